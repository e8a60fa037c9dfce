"""The reports of `tooltrust improve`."""
