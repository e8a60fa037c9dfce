"""The reports of `tooltrust rivals`."""
