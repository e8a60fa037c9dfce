"""A proxy in this process or in its own, with its files in the current folder."""

import json
import os
import subprocess
import sys
import threading
from contextlib import asynccontextmanager, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anyio
import psutil
from mcp import Client, StdioServerParameters
from mcp.client._memory import InMemoryTransport

from tooltrust.servers.proxy.call_log import CallLog
from tooltrust.servers.proxy.config import load_config
from tooltrust.servers.proxy.history.database import open_history
from tooltrust.servers.proxy.history.recorder import Recorder
from tooltrust.servers.proxy.reaper import Reaper
from tooltrust.servers.proxy.server import ProxyServer
from tooltrust.servers.proxy.sessions import Sessions
from tooltrust.servers.proxy.shared import Shared

CONFIG, HISTORY = Path("servers.json"), Path("history.sqlite")
LOG, SEEN = Path("calls.jsonl"), Path("seen.json")
ARGUMENTS = ["proxy", str(CONFIG), "--history", str(HISTORY)]


def configure(servers, **settings):
    CONFIG.write_text(json.dumps({"mcpServers": servers, "tooltrust": settings}))


def as_command():
    arguments = ["-m", "tooltrust", *ARGUMENTS]
    return StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))


@asynccontextmanager
async def proxied(servers, mode="legacy", heard=None, client=None, **settings):
    """The official client, connected to a proxy. `heard` collects notifications' methods.

    `client` holds more of the client's arguments, such as its callbacks.
    """

    async def hear(message):
        if heard is not None:
            heard.append(getattr(message, "method", message))

    configure(servers, **settings)
    with Recorder.open(HISTORY) as recorder, anyio.fail_after(90):
        shared = Shared(load_config(CONFIG), recorder, Reaper(), CallLog(LOG), SEEN)
        async with Sessions.running(shared) as sessions:
            transport = InMemoryTransport(ProxyServer(sessions))
            async with Client(transport, mode=mode, message_handler=hear, **client or {}) as opened:
                yield opened


@contextmanager
def started(*flags):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    argv = [sys.executable, "-m", "tooltrust", *ARGUMENTS, *flags]
    with subprocess.Popen(argv, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def send(process, method, number=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params}
    message |= {} if number is None else {"id": number}
    print(json.dumps(message), file=process.stdin, flush=True)


def receive(process):
    return json.loads(process.stdout.readline())


def greet(process, version="2025-06-18"):
    info = {"name": "test", "version": "1"}
    send(process, "initialize", 0, protocolVersion=version, capabilities={}, clientInfo=info)
    assert receive(process)["result"]["protocolVersion"] == version
    send(process, "notifications/initialized")


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def changing(*arguments):
    script = Path(__file__).with_name("mcp_changing.py")
    return {"command": sys.executable, "args": [str(script), *arguments]}


@contextmanager
def remote(answer):
    """The URL of a server on loopback. `answer(message, headers)` gives a status and a result."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, result, *session = answer(message, self.headers)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            for name in session:
                self.send_header("Mcp-Session-Id", name)
            self.end_headers()
            if result is not None:
                kind = "result" if status < 400 else "error"
                reply = {"jsonrpc": "2.0", "id": message.get("id"), kind: result}
                with suppress(OSError):
                    self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp"
        finally:
            server.shutdown()


def calls():
    return [json.loads(line) for line in LOG.read_text().splitlines()]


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
