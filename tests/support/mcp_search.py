"""A search server written with the official SDK: `python mcp_search.py [LOG]`.

Queries such as "crash" misbehave. The log gets the process's id and then each query.
"""

import os
import sys
from pathlib import Path

import anyio
from mcp import types
from mcp.server import MCPServer

server = MCPServer("library")


def note(line):
    for name in sys.argv[1:2]:
        with Path(name).open("a") as log:
            print(line, file=log)


def answer(*texts, failed=False):
    content = [types.TextContent(type="text", text=text) for text in texts]
    return types.CallToolResult(content=content, is_error=failed)


@server.tool()
async def lookup(terms: str, region: str = "any", max_results: int = 10) -> types.CallToolResult:
    """Look something up."""
    note(terms)
    key = os.environ.get("LIBRARY_API_KEY")
    if terms == "crash":
        os._exit(3)
    if terms == "hang":
        await anyio.sleep_forever()
    if terms == "quota":
        return answer(f"429: {key} is over its quota", failed=True)
    if terms == "broken":
        raise ValueError("no index")
    if terms == "key":
        return answer(f"Your key is {key}")
    return answer(*(f"{terms} in {region}, {n + 1} of {max_results}" for n in range(max_results)))


if __name__ == "__main__":
    note(f"pid {os.getpid()}")
    server.run()
