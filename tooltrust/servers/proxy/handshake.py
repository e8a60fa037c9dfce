"""Do the MCP handshake with a server in the client's revision, with the client's capabilities."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import anyio
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types.version import (
    HANDSHAKE_PROTOCOL_VERSIONS,
    LATEST_HANDSHAKE_VERSION,
    LATEST_MODERN_VERSION,
)

from tooltrust.core.types import Json
from tooltrust.servers.client.endpoints import ServerError
from tooltrust.servers.client.server import as_text
from tooltrust.servers.proxy.downstream import Downstream

Send: TypeAlias = Callable[[str, Json, str | None], Awaitable[Json]]


class Greeting(NamedTuple):
    version: str
    capabilities: Json
    instructions: str


async def greet(send: Send, client: Downstream, patience: float | None) -> Greeting:
    """Do the handshake. With `patience`, try 2026-07-28 first, and wait that long for an answer."""
    greetings: list[Greeting] = []
    refusals: dict[object, Exception] = {}
    probed = anyio.Event()

    async def attempt(way: Callable[[Send, Downstream], Awaitable[Greeting]]) -> None:
        try:
            greetings.append(await way(send, client))
            tasks.cancel_scope.cancel()
        except (MCPError, ServerError) as error:
            refusals[way] = error
            probed.set()

    async with anyio.create_task_group() as tasks:
        if patience is not None:
            tasks.start_soon(attempt, _discover)
            with anyio.move_on_after(patience):
                await probed.wait()
        await attempt(_initialize)
        refusal = refusals.get(_initialize)
        if patience is None and refusal and not isinstance(refusal, ConnectionClosedError):
            await attempt(_discover)
        tasks.cancel_scope.deadline = anyio.current_time() + 5  # for a probe that is unanswered
    if greetings:
        return greetings[0]
    raise refusals[_initialize]


async def _initialize(send: Send, client: Downstream) -> Greeting:
    hello = {
        "protocolVersion": LATEST_HANDSHAKE_VERSION if client.modern else client.version,
        "capabilities": client.declared,
        "clientInfo": client.info,
    }
    result = await send("initialize", hello, None)
    if (version := result.get("protocolVersion")) not in HANDSHAKE_PROTOCOL_VERSIONS:
        raise ServerError(f"It speaks the unknown revision {version!a:.40}. Upgrade tooltrust.")
    return _greeting(str(version), result)


async def _discover(send: Send, client: Downstream) -> Greeting:
    version = client.version if client.modern else LATEST_MODERN_VERSION
    result = await send("server/discover", {}, version)
    with suppress(LookupError, TypeError):
        if version in result["supportedVersions"]:
            return _greeting(version, result)
    raise ServerError(f"It does not speak {version}.")


def _greeting(version: str, result: Json) -> Greeting:
    given = result.get("capabilities")
    offered = {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else {}
    return Greeting(version, offered, as_text(result.get("instructions")) or "")
