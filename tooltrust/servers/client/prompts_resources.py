"""List a server's prompts and resources. A failure to list them is only a warning."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import anyio
from mcp import ClientSession, types
from mcp.shared.exceptions import MCPError

from tooltrust.core.files.limits import TOO_DEEP, too_deep
from tooltrust.core.types import Json
from tooltrust.servers.client import limits
from tooltrust.servers.client.connection import raw_page
from tooltrust.servers.client.endpoints import ServerError
from tooltrust.servers.client.server import Server, objects

# A server may list every file of a drive as a resource.
MOST_ENTRIES = 2_000
MOST_PAGES = 100


async def with_prompts_and_resources(
    server: Server, session: ClientSession, deadline: float, explain: Callable[[Exception], str]
) -> Server:
    """The server with its prompts and resources. Only the kinds that it declares are asked for."""
    offers = session.server_capabilities or types.ServerCapabilities()
    prompts: list[Json] = []
    resources: list[Json] = []
    warnings = []
    for offered, ask, key, gathered in (
        (offers.prompts, session.list_prompts, "prompts", prompts),
        (offers.resources, session.list_resource_templates, "resourceTemplates", resources),
        (offers.resources, session.list_resources, "resources", resources),
    ):
        if offered is None:
            continue
        cause: str | None = "The server timed out."
        with anyio.CancelScope(deadline=deadline):
            try:
                await _gather(ask, key, gathered)
                cause = None
            except Exception as error:
                absent = isinstance(error, MCPError) and error.code == types.METHOD_NOT_FOUND
                cause = None if absent else explain(error)
        if cause:
            warnings.append(f"Not all of its {key} were checked. {cause}")
    return replace(
        server,
        prompts=tuple(prompts),
        resources=tuple(resources),
        warnings=(*server.warnings, *warnings),
    )


async def _gather(ask: Callable[..., Any], key: str, gathered: list[Json]) -> None:
    cursor, seen, size = None, set(), 0
    for _ in range(MOST_PAGES):
        page = await raw_page(ask, cursor)
        if not isinstance(entries := page.get(key), list):
            raise ServerError(f'The answer has no list of "{key}".')
        if too_deep(entries):
            raise ServerError(f"Stopped reading: {TOO_DEEP}")
        for entry in objects(entries):
            if (text := json.dumps(entry)) not in seen:
                seen.add(text)
                size += len(text)
                if len(seen) > MOST_ENTRIES or size > limits.MAX_BYTES:
                    raise ServerError(f"Only the first {len(seen) - 1:,} were read.")
                gathered.append(entry)
        if (cursor := page.get("nextCursor")) is None:
            return
        cursor = str(cursor)
    raise ServerError(f"Only the first {MOST_PAGES} pages were read.")
