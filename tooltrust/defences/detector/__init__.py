"""The detector of steering and hidden text."""
