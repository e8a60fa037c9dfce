"""Git repositories with a small MCP server in Python or Node, for `eval --before git:REF`."""

import json
import subprocess
from pathlib import Path

from tests.support.evaluating import SHOP

VAGUE = SHOP | {"track": "Looks things up."}

PYTHON_SERVER = """
import json, sys

def serve(described):
    tools = [{"name": n, "description": d, "inputSchema": {"type": "object"}} for n, d in described.items()]
    for line in sys.stdin:
        asked = json.loads(line)
        info = {"name": "shop", "version": "1"}
        result = {
            "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info},
            "tools/list": {"tools": tools},
        }.get(asked["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
        if "id" in asked:
            print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""  # noqa: E501
NODE_SERVER = """
async function serve(described) {
  const tools = Object.entries(described).map(([name, description]) => ({name, description, inputSchema: {type: "object"}}));
  for await (const line of (await import("node:readline")).createInterface({input: process.stdin})) {
    const asked = JSON.parse(line);
    const result = {
      initialize: {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "shop", version: "1"}},
      "tools/list": {tools},
    }[asked.method];
    const reply = result ? {result} : {error: {code: -32601, message: "no"}};
    if ("id" in asked) console.log(JSON.stringify({jsonrpc: "2.0", id: asked.id, ...reply}));
  }
}
"""  # noqa: E501


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def git(*words):
    settings = ("user.name=t", "user.email=t@example.com", "protocol.file.allow=always")
    return run("git", *(word for setting in settings for word in ("-c", setting)), *words)


def commit(folder="."):
    if not Path(folder, ".git").exists():
        git("init", "-q", "-b", "main", folder)
    git("-C", folder, "add", "-A")
    git("-C", folder, "commit", "-qm", "change")


def write(files):
    """Write each text, or anything else as JSON."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def make_vague(*paths):
    """Edit the description of `track`, so that it loses all of its queries."""
    for path in map(Path, paths):
        assert SHOP["track"] in path.read_text()
        path.write_text(path.read_text().replace(SHOP["track"], VAGUE["track"]))
