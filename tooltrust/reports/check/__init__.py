"""The reports of `tooltrust check`."""
