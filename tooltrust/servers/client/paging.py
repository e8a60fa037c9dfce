"""Read all of a server's tools, page by page."""

import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from mcp import ClientSession

from tooltrust.core.files.limits import TOO_DEEP, too_deep
from tooltrust.core.types import Json
from tooltrust.servers.client import limits
from tooltrust.servers.client.connection import raw_page
from tooltrust.servers.client.endpoints import ServerError

MAX_PAGES = 2_000
_IDLE_PAGES = 20  # a filtered listing may have a few empty pages in a row
_ENDLESS = "Paging never ends ({}), so it was stopped. Any later tools were not checked."


async def all_tools(session: ClientSession) -> tuple[list[Any], tuple[str, ...]]:
    return await paged_tools(partial(raw_page, session.list_tools))


async def paged_tools(
    fetch: Callable[[str | None], Awaitable[Json]],
) -> tuple[list[Any], tuple[str, ...]]:
    """The raw entries, and a warning if paging had to be stopped. `fetch` takes a cursor."""
    tools: list[Any] = []
    seen: set[str] = set()
    cursors: set[str] = set()
    cursor, size, idle = None, 0, 0
    for _ in range(MAX_PAGES):
        page = await fetch(cursor)
        entries = _entries(page.get("tools"))
        cursor = page.get("nextCursor")
        if cursor is not None and not isinstance(cursor, str):
            raise ServerError("The server's nextCursor is not text. MCP requires a string.")
        if cursor in cursors:  # a repeated page may differ in a detail, such as a time
            names = set(map(_name, tools))
            entries = [entry for entry in entries if _name(entry) not in names]
        texts = [json.dumps(e, ensure_ascii=False, separators=(",", ":")) for e in entries]
        # Twins on one page are the server's own; a tool from an earlier page is a repeat.
        new = [at for at, text in enumerate(texts) if text not in seen]
        seen.update(texts)
        tools += [entries[at] for at in new]
        size += sum(len(texts[at].encode(errors="replace")) for at in new)
        if size > limits.MAX_BYTES or len(tools) > limits.MAX_TOOLS:
            problem = limits.TOO_LARGE if size > limits.MAX_BYTES else limits.TOO_MANY
            raise ServerError(f"Stopped reading: {problem}")
        if cursor is None:
            return tools, ()
        if cursor in cursors:
            return tools, (_ENDLESS.format("the server repeats a cursor"),)
        cursors.add(cursor)
        if (idle := 0 if new else idle + 1) == _IDLE_PAGES:
            return tools, (_ENDLESS.format(f"{idle} pages held nothing new"),)
    raise ServerError(
        f"The server was still paging after {MAX_PAGES:,} pages. "
        "It must leave nextCursor out of its last page."
    )


def _entries(tools: object) -> list[Any]:
    if not isinstance(tools, list):
        raise ServerError('The server\'s tools/list result has no "tools" list, which MCP needs.')
    if too_deep(tools):
        raise ServerError(f"Stopped reading: {TOO_DEEP}")
    return tools


def _name(entry: object) -> str:
    return str(entry.get("name") if isinstance(entry, dict) else entry)
