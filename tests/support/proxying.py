"""A proxy in this process or in its own, with its files in the current folder."""

import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters
from mcp.client._memory import InMemoryTransport

from tooltrust.servers.proxy.config import load_config
from tooltrust.servers.proxy.history import Recorder, open_history
from tooltrust.servers.proxy.hub import Hub
from tooltrust.servers.proxy.reaper import Reaper
from tooltrust.servers.proxy.server import ProxyServer

CONFIG, HISTORY = Path("servers.json"), Path("history.sqlite")
ARGUMENTS = ["proxy", str(CONFIG), "--history", str(HISTORY)]


def configure(servers, **settings):
    CONFIG.write_text(json.dumps({"mcpServers": servers, "tooltrust": settings}))


def as_command():
    arguments = ["-m", "tooltrust", *ARGUMENTS]
    return StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))


@asynccontextmanager
async def proxied(servers, mode="legacy", heard=None, **settings):
    """The official client, connected to a proxy. `heard` collects notifications' methods."""

    async def hear(message):
        if heard is not None:
            heard.append(getattr(message, "method", message))

    configure(servers, **settings)
    with Recorder.open(HISTORY) as recorder, anyio.fail_after(90):
        hub = Hub(load_config(CONFIG), recorder, Reaper())
        transport = InMemoryTransport(ProxyServer(hub))
        async with hub.running(), Client(transport, mode=mode, message_handler=hear) as client:
            yield client


def records():
    with open_history(HISTORY) as history:
        return {"/".join(key): record for key, _, record in history.rows()}


def logged(path, method):
    lines = Path(path).read_text().splitlines() if Path(path).exists() else []
    return [message for message in map(json.loads, lines) if message.get("method") == method]


async def until(condition):
    with anyio.fail_after(60):
        while not condition():
            await anyio.sleep(0.02)


async def names(client):
    return [tool.name for tool in (await client.session.list_tools()).tools]


async def said(client, name="search", **arguments):
    return (await client.call_tool(name, arguments)).content[0].text
