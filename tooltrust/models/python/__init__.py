"""Call a user's Python function, and let one stand as a model."""
