"""The audit: offer a model identical tools with edited descriptions, and count its choices."""
