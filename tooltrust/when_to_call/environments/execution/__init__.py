"""Tasks whose rules are plain, but whose steps are many."""
