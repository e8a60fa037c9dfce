"""An MCP server in front of others. It removes steering, and routes calls by their track record.

It is meant to be transparent. Each server is told the client's name and capabilities, in the
client's revision where possible. Results, errors, progress, cancellation, logging, `list_changed`,
`x-mcp-header`, subscriptions and completions pass. Roots, sampling and elicitation are translated
between requests and `input_required`.
"""
