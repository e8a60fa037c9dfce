"""The measured check: what a description does to one model's choice."""
