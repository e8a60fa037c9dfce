"""An MCP server with the faults of real ones. Run as a script it serves stdio.

It is written on the wire, without the SDK, which would refuse to misbehave. Its options:
`tools`, `name`, `instructions`; `pages` (cursor, or "first", to result); `endless` ("same" or
"new" tools); `errors` (method to code); `before` (method to Python source that runs first);
`log` (a file that gets each method); `start` and `end` (source that runs then);
`results` (a method such as prompts/list to its result, which also declares the capability).
"""

import json
import os
import signal
import subprocess
import sys
import time


def tool(name, description="Does it."):
    return {"name": name, "description": description, "inputSchema": {"type": "object"}}


def command(**options):
    return [sys.executable, "-S", "-E", __file__, json.dumps(options)]


def entry(env=None, **options):
    """The server as an entry of a client config."""
    program, *args = command(**options)
    return {"command": program, "args": args, "env": env or {}}


def answer(request, options):
    """The reply to one message, or None."""
    method = request.get("method")
    if "log" in options:
        with open(options["log"], "a") as log:  # noqa: PTH123
            print(method, file=log)
    exec(options.get("before", {}).get(method, ""))
    if "id" not in request or method is None:
        return None
    reply = {"jsonrpc": "2.0", "id": request["id"]}
    code = options.get("errors", {}).get(method)
    results = options.get("results", {})
    if method in results and not code:
        return {**reply, "result": results[method]}
    if code or method not in ("initialize", "tools/list"):
        return {**reply, "error": {"code": code or -32601, "message": options.get("says", "No.")}}
    if method == "tools/list":
        return {**reply, "result": _page((request.get("params") or {}).get("cursor"), options)}
    result = {
        "protocolVersion": "2025-06-18",
        "capabilities": {name.partition("/")[0]: {} for name in ("tools", *results)},
        "serverInfo": {"name": options.get("name", "faulty")},
        "instructions": options.get("instructions"),
    }
    return {**reply, "result": result}


def _page(cursor, options):
    if "pages" in options:
        return options["pages"]["first" if cursor is None else cursor]
    if "endless" in options:
        number = int(cursor or 0)
        name = f"t{number}" if options["endless"] == "new" else "t"
        return {"tools": [tool(name)], "nextCursor": str(number + 1)}
    return {"tools": options.get("tools", [tool("search")])}


def stubborn_grandchild(path):
    """Start a process that ignores SIGTERM and holds our pipes, and write both ids to `path`."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(120)"])
    with open(f"{path}.part", "w") as file:  # noqa: PTH123
        print(os.getpid(), child.pid, file=file)
    os.rename(f"{path}.part", path)  # noqa: PTH104


def hang():
    time.sleep(120)


def main():
    options = json.loads(sys.argv[1])
    exec(options.get("start", ""))
    for line in sys.stdin:
        if reply := answer(json.loads(line), options):
            print(json.dumps(reply), flush=True)
    exec(options.get("end", ""))


if __name__ == "__main__":
    main()
