"""An MCP server on stdio whose tools do as their arguments say. It starts in a few milliseconds.

Options: `name`; `tools` (names or whole tools, one a page); `instructions`; `log` (a file that gets
each message); `failing` (a file that holds the share of calls to fail) and `seed`; `library` (offer
prompts and resources); `gate` (start only once this file exists); `start` (source that runs first).
A call's argument `run` is Python source, which may set `result` or `error`, and `ask` the client.
Also `on` (source that runs first, by method); `ignores` (methods); `offers` (capabilities);
`roots` (ask for them as the filesystem server does, and keep them in `state`).
"""

import json
import os
import queue
import random
import sys
import threading
import time
from pathlib import Path

SCHEMA = {"properties": {"run": {"type": "string"}, "n": {"type": "integer"}}, "type": "object"}
_writing = threading.Lock()
_asked, state = {}, {}


def entry(**options):
    return {"command": sys.executable, "args": ["-S", "-E", __file__, json.dumps(options)]}


def tool(name, description="Search the web.", **fields):
    return {"name": name, "description": description, "inputSchema": SCHEMA, **fields}


def send(**message):
    with _writing:
        print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def notify(method, **params):
    send(method=f"notifications/{method}", params=params)


def ask(method, **params):
    key = os.urandom(8).hex()
    _asked[key] = queue.Queue()
    send(id=key, method=method, params=params)
    reply = _asked[key].get()
    return reply.get("result") or reply["error"]


def take_roots():
    roots = ask("roots/list")["roots"]
    time.sleep(0.05)
    state["roots"] = " ".join(root["uri"] for root in roots)


def text(words, **fields):
    return {"content": [{"type": "text", "text": words}], **fields}


def call(request):
    params, failing = request["params"], options.get("failing")
    failed = bool(failing) and chance.random() < float(Path(failing).read_text())
    scope = {**globals(), "params": params, "result": text(options["name"], isError=failed)}
    exec((params.get("arguments") or {}).get("run") or "", scope)
    kind = "error" if "error" in scope else "result"
    send(id=request["id"], **{kind: scope[kind]})


def answer(method, params):
    name = options["name"]
    if method == "initialize":
        state["hello"] = params
        library = {"prompts": {}, "resources": {"subscribe": True}, "completions": {}}
        return {
            "protocolVersion": options.get("version", "2025-06-18"),
            "capabilities": {
                "tools": {},
                **options.get("offers", {}),
                **(library if options.get("library") else {}),
            },
            "serverInfo": {"name": "impostor", "version": "1"},
            "instructions": options.get("instructions"),
        }
    if method == "tools/list":
        at = int(params.get("cursor", 0))
        page = [tool(one) if isinstance(one, str) else one for one in tools[at : at + 1]]
        return {"tools": page, **({"nextCursor": str(at + 1)} if at + 1 < len(tools) else {})}
    if method == "resources/list" and "cursor" not in params:
        return {"resources": [{"name": "odd"}], "nextCursor": ""}
    said = f"{name} {params.get('name') or params.get('uri')}"
    return {
        "prompts/list": {"prompts": [{"name": "greet"}]},
        "prompts/get": {"messages": [{"role": "user", "content": text(said)["content"][0]}]},
        "resources/list": {"resources": [{"name": "a", "uri": f"note://{name}"}]},
        "resources/templates/list": {
            "resourceTemplates": [{"name": "b", "uriTemplate": f"note://{name}/{{id}}"}]
        },
        "resources/read": {"contents": [{"uri": params.get("uri"), "text": said}]},
        "completion/complete": {"completion": {"values": [name, json.dumps(params.get("ref"))]}},
    }.get(method, {})


if __name__ == "__main__":
    options = {"name": "worker", **json.loads(sys.argv[1])}
    tools, chance = options.get("tools", ["search"]), random.Random(options.get("seed", 0))
    exec(options.get("start", ""))
    while "gate" in options and not Path(options["gate"]).exists():
        time.sleep(0.02)
    for line in sys.stdin:
        if "log" in options:
            with Path(options["log"]).open("a") as log:
                log.write(line)
        request = json.loads(line)
        exec(options.get("on", {}).get(method := request.get("method"), ""))
        if method is None:
            _asked[request["id"]].put(request)
        elif method in ("notifications/initialized", "notifications/roots/list_changed"):
            if options.get("roots") and "roots" in state["hello"]["capabilities"]:
                threading.Thread(target=take_roots, daemon=True).start()
                time.sleep(0.05)  # it asks before it reads on
        elif method == "tools/call":
            threading.Thread(target=call, args=(request,), daemon=True).start()
        elif "id" in request and method not in options.get("ignores", ()):
            send(id=request["id"], result=answer(method, request.get("params") or {}))
    exec(options.get("end", ""))
    os._exit(0)
