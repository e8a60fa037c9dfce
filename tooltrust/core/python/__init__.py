"""The Python objects that a user may pass in place of a name or a file."""
