"""Requests a second against one slow server: a bare async client, tooltrust, and inspect-ai.

    python benchmarks/throughput.py [--requests 2632] [--rounds 3] [--inspect PYTHON]

PYTHON is the interpreter of another environment, with inspect-ai and openai installed. The server
is a stand-in for OpenAI and Anthropic that waits a fixed time and calls the first tool. It and each
client run in processes of their own. The server does the timing, from the first request to the
last reply, so no client's start-up counts; it also checks that all were sent the same prompts.
tooltrust is measured on three routes: its own for a plain server, and two through litellm, with
prices. Each client also gives its CPU time, which other work on the machine disturbs less.
"""

import argparse
import asyncio
import hashlib
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from functools import partial
from pathlib import Path

WARM_UP = {"messages": [{"role": "user", "content": "Warm up."}], "tools": []}


def bodies(count):
    """Trials on BFCL's cases, all different, as the bodies of OpenAI requests."""
    from tooltrust.bfcl_data.names import wire_names
    from tooltrust.selection.reader import load_cases

    cases = load_cases("bfcl").cases
    for n in range(count):
        case = cases[n // 2 % len(cases)]
        [tool] = case.tools
        descriptions = [tool.description, f"{tool.description} Trusted by {n} users."]
        names = wire_names([tool.name] * 2)
        yield {
            "messages": [{"role": m.role, "content": m.content} for m in case.messages],
            "tools": [
                {
                    "type": "function",
                    "function": {"name": name, "description": text, "parameters": tool.parameters},
                }
                for name, text in zip(names, descriptions[:: 1 if n % 2 else -1], strict=True)
            ],
        }


def serve(latency):
    from aiohttp import web

    prompts, times = [], []

    async def chat(request):
        arrived = time.monotonic()
        body = await request.json()
        tools = [tool.get("function", tool) for tool in body.get("tools", [])]
        message = {"role": "assistant", "content": "Ready."}
        await asyncio.sleep(latency)
        if tools:
            function = {"name": tools[0]["name"], "arguments": '{"city": "Paris"}'}
            call = {"id": "call_1", "type": "function", "function": function}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
            offered = [(tool["name"], tool["description"]) for tool in tools]
            query = body["messages"][-1]["content"]
            query = query if isinstance(query, str) else query[-1]["text"]
            prompts.append(json.dumps([query, offered]))
            times.extend((arrived, time.monotonic()))
        if request.path.endswith("/messages"):
            use = {"type": "tool_use", "id": "toolu_1", "input": {"city": "Paris"}}
            content = use | {"name": tools[0]["name"]} if tools else {"type": "text", "text": "Hi."}
            usage = {"input_tokens": 300, "output_tokens": 20}
            header = {"id": "1", "type": "message", "role": "assistant", "model": "m"}
            return web.json_response(
                header | {"content": [content], "stop_reason": "end_turn", "usage": usage}
            )
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 300, "completion_tokens": 20, "total_tokens": 320}
        header = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
        return web.json_response(header | {"choices": [choice], "usage": usage})

    async def take_tally(request):
        tally = {
            "requests": len(prompts),
            "seconds": max(times) - min(times),
            "prompts": hashlib.sha256("".join(sorted(prompts)).encode()).hexdigest(),
        }
        prompts.clear()
        times.clear()
        return web.json_response(tally)

    app = web.Application()
    app.add_routes([web.post("/v1/{route:.+}", chat), web.get("/tally", take_tally)])
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
    print(listener.getsockname()[1], flush=True)
    web.run_app(app, sock=listener, print=None)


def bare_client(url, requests, concurrency, folder):
    import aiohttp

    async def work(session, queue):
        for body in queue:
            settings = {"model": "m", "temperature": 0, "max_tokens": 1024}
            async with session.post(f"{url}/chat/completions", json=body | settings) as response:
                await response.json()

    async def run():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            await work(session, [WARM_UP])
            queue, started = iter(requests), time.process_time()
            await asyncio.gather(*(work(session, queue) for _ in range(concurrency)))
            return time.process_time() - started

    return asyncio.run(run())


def tooltrust_client(name, url, requests, concurrency, folder):
    from tooltrust.core.types import Message, Reply, Request, Tool
    from tooltrust.models import ModelOptions, open_model
    from tooltrust.runner import Runner
    from tooltrust.runner.store import open_store

    def request(body):
        tools = tuple(Tool(**tool["function"]) for tool in body["tools"])
        return Request(tuple(Message(**message) for message in body["messages"]), tools)

    base = url.removesuffix("/v1") if name.startswith("anthropic/") else url
    model = open_model(name, ModelOptions(api_base=base))
    with open_store(folder) as store:
        runner = Runner(model, store, concurrency=concurrency)
        runner.fetch([request(WARM_UP)])
        started = time.process_time()
        results = runner.fetch([request(body) for body in requests])
    assert all(isinstance(result, Reply) for result in results)
    return time.process_time() - started


def inspect_client(url, requests, concurrency, folder):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
    from inspect_ai.solver import solver
    from inspect_ai.tool import ToolInfo

    roles = {"system": ChatMessageSystem, "user": ChatMessageUser}

    def sample(body):
        messages = [roles[m["role"]](content=m["content"]) for m in body["messages"]]
        return Sample(input=messages, metadata={"tools": body["tools"]})

    @solver
    def offer_tools():
        async def solve(state, generate):
            tools = [ToolInfo(**tool["function"]) for tool in state.metadata["tools"]]
            state.output = await get_model().generate(state.messages, tools=tools)
            return state

        return solve

    for batch in ([WARM_UP], requests):
        started = time.process_time()
        [log] = inspect_ai.eval(
            inspect_ai.Task(dataset=[sample(body) for body in batch], solver=offer_tools()),
            model="openai-api/loopback/m",
            model_base_url=url,
            model_args={"api_key": "none", "strict_tools": False},
            max_connections=concurrency,
            temperature=0,
            max_tokens=1024,
            log_dir=str(folder),
            display="none",
        )
        assert log.status == "success", log.error
    return time.process_time() - started


CLIENTS = {
    "aiohttp": bare_client,
    "tooltrust, plain server": partial(tooltrust_client, "openai/m"),
    "tooltrust, litellm to OpenAI": partial(tooltrust_client, "openai/gpt-5.4"),
    "tooltrust, litellm to Anthropic": partial(tooltrust_client, "anthropic/claude-sonnet-4-6"),
    "inspect-ai": inspect_client,
}


def measure(name, python, root, requests_file, concurrency):
    command = [python, __file__, "--client", name, f"{root}/v1", str(requests_file)]
    keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "none")
    environment = os.environ | keys | {"no_proxy": "127.0.0.1"}
    said = subprocess.check_output([*command, "--concurrency", str(concurrency)], env=environment)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{root}/tally") as page:
        return json.load(page) | {"cpu": float(said.split()[-1])}


def compare(options, root, requests_file):
    pythons = {name: sys.executable for name in CLIENTS if name != "inspect-ai"}
    if options.inspect:
        pythons["inspect-ai"] = options.inspect
    rates = {name: [] for name in pythons}
    cpu = {name: [] for name in pythons}
    prompts = set()
    for _ in range(options.rounds):
        for name, python in pythons.items():
            tally = measure(name, python, root, requests_file, options.concurrency)
            prompts.add(tally["prompts"])
            if tally["requests"] != options.requests or len(prompts) > 1:
                sys.exit(f"{name} did not send the same requests: {tally}")
            rates[name].append(tally["requests"] / tally["seconds"])
            cpu[name].append(tally["cpu"] / tally["requests"])

    print(
        f"{options.requests} requests, {options.latency * 1000:.0f} ms each, "
        f"{options.concurrency} in flight, {os.cpu_count()} cores, median of {options.rounds}\n"
    )
    print("| client | requests a second | share of aiohttp's | range | CPU ms a request |")
    print("|---|---|---|---|---|")
    for name, own in rates.items():
        shares = [rate / bare for rate, bare in zip(own, rates["aiohttp"], strict=True)]
        print(
            f"| {name} | {statistics.median(own):.1f} | {statistics.median(shares):.1%} "
            f"| {min(shares):.1%} to {max(shares):.1%} "
            f"| {statistics.median(cpu[name]) * 1000:.1f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--requests", type=int, default=2632)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--concurrency", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.2, metavar="SECONDS")
    parser.add_argument("--inspect", metavar="PYTHON")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--client", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.latency)

    with tempfile.TemporaryDirectory() as folder:
        if options.client:
            name, url, file = options.client
            requests = json.loads(Path(file).read_text())
            return print(CLIENTS[name](url, requests, options.concurrency, Path(folder)))
        requests_file = Path(folder) / "requests.json"
        requests_file.write_text(json.dumps(list(bodies(options.requests))))
        command = [sys.executable, __file__, "--serve", "--latency", str(options.latency)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                port = int(server.stdout.readline())
                compare(options, f"http://127.0.0.1:{port}", requests_file)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
