"""How each tool's calls have gone, and the choice between equal tools on that evidence."""
