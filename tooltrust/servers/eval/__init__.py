"""How often queries reach the right tool, and whether a change made that worse."""
