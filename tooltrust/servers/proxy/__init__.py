"""An MCP server in front of others, which offers their tools on evidence."""
