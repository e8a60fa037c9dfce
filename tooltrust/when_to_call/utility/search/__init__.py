"""The search tool: an MCP server's, a folder's or a simulated one, and the store before it."""
