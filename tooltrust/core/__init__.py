"""The types and errors that every layer shares."""
