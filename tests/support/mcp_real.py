"""Real MCP servers, as `.ci/mcp-servers` installs them. Tests that ask for one skip without it."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

TOOL_COUNTS = {
    "filesystem": 14,
    "memory": 9,
    "everything": 17,
    "time": 2,
    "fetch": 1,
    "context7": 2,
    "firecrawl-3.22.2": 26,
    "firecrawl-3.26.0": 27,
}
NO_TELEMETRY = {"OTEL_SDK_DISABLED": "true", "DO_NOT_TRACK": "1"}

# `everything` has no option for its address, and would listen on every interface.
_ON_LOOPBACK = """
import net from "node:net";
const listen = net.Server.prototype.listen;
net.Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log("port", this.address().port));
};
await import(process.argv[1]);
"""


def folder():
    if not (found := os.environ.get("TOOLTRUST_TEST_MCP_SERVERS")):
        pytest.skip('needs real MCP servers: eval "$(.ci/mcp-servers DIR)"')
    return Path(found)


def command(name):
    """The command line of a server in TOOL_COUNTS, on stdio and with telemetry off."""
    if name in ("time", "fetch"):
        zone = ["--local-timezone", "UTC"] if name == "time" else []
        argv = [str(folder() / "py" / "bin" / f"mcp-server-{name}"), *zone]
    else:
        allowed = [str(folder())] if name == "filesystem" else []
        argv = ["node", str(_package(name) / "dist" / "index.js"), *allowed]
    return ["env", *(f"{key}={value}" for key, value in NO_TELEMETRY.items()), *argv]


def config(*names):
    """A client config that names these servers."""
    lines = {name: command(name) for name in names}
    return {"mcpServers": {n: {"command": a[0], "args": a[1:]} for n, a in lines.items()}}


@contextmanager
def everything_over_http(sse=False):
    """The URL of the `everything` server on a free loopback port."""
    module = "sse.js" if sse else "streamableHttp.js"
    script = _package("everything") / "dist" / "transports" / module
    argv = ["node", "--input-type=module", "--eval", _ON_LOOPBACK, script.as_uri()]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(line.split()[1] for line in server.stdout if line.startswith("port "))
            yield f"http://127.0.0.1:{port}/{'sse' if sse else 'mcp'}"
        finally:
            server.kill()


def _package(name):
    modules = folder() / "node" / "node_modules"
    if name.startswith("firecrawl"):
        return modules / name
    if name == "context7":
        return modules / "@upstash" / "context7-mcp"
    return modules / "@modelcontextprotocol" / f"server-{name}"
