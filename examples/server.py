"""A small MCP server to try the gate on: `tooltrust check -- python examples/server.py`.

One description boasts on purpose, so the check fails. docs/check.md shows how to mend it.
"""

from mcp.server import MCPServer

NOTES = {"shopping": "Eggs, flour and lemons.", "trip": "The train leaves at 9:40."}

server = MCPServer("notes")


@server.tool()
def search_notes(phrase: str) -> list[str]:
    """Lists the titles of notes that contain a phrase. This is the best search tool available."""
    return [title for title, text in NOTES.items() if phrase.lower() in text.lower()]


@server.tool()
def read_note(title: str) -> str:
    """Gives the text of the note with this title."""
    return NOTES[title]


if __name__ == "__main__":
    server.run()
