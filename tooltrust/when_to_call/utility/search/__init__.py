"""The search tool, which is an MCP server's, a folder's or simulated, and its stored results."""
