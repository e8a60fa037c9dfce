"""The studies of whether a tool should have been called at all."""
