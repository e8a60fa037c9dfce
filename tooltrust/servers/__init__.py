"""MCP servers: reaching them, reading their catalogues, checking them and proxying them."""
