"""Connections to running MCP servers."""
