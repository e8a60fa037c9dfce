"""Read users' files within size limits, and write ours without overwriting theirs."""
