"""What the proxy adds to a call, in front of two real servers, with the official client.

eval "$(.ci/mcp-servers DIR)"; python benchmarks/proxy_latency.py [--calls N] [--pause SECONDS]

Each call is made directly and through the proxy, in alternating order, and the results must be
equal. The history is an ordinary file, written on every call. The proxy enforces a
baseline, unless --no-baseline is given. --pause spaces the calls, as a model's turns do.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support import mcp_real

WARM_UP = 20


async def compare(direct, proxy, name, arguments, options):
    times, calls = ([], []), options.calls
    for number in range(WARM_UP + calls):
        await anyio.sleep(options.pause * (number >= WARM_UP))
        results = []
        for way in (0, 1) if number % 2 else (1, 0):
            began = time.perf_counter()
            result = await (direct, proxy)[way].call_tool(name, arguments)
            times[way].append(1000 * (time.perf_counter() - began))
            results.append(result)
        if results[0] != results[1] or results[0].is_error:
            raise SystemExit(f"{name} failed, or its results differ: {results}")
    alone, through = (taken[WARM_UP:] for taken in times)
    added = [b - a for a, b in zip(alone, through, strict=True)]
    print(
        f"{name:24} direct {statistics.median(alone):5.2f} ms, added: median "
        f"{statistics.median(added):5.2f} ms, 95th percentile "
        f"{statistics.quantiles(added, n=20)[-1]:5.2f} ms; {calls} results equal",
        flush=True,
    )


async def run(folder, options):
    config = mcp_real.config("everything", "filesystem")
    config["mcpServers"]["filesystem"]["args"].append(str(folder))
    if not options.no_baseline:
        config["tooltrust"] = {"baseline": "baseline.json"}
    (folder / "servers.json").write_text(json.dumps(config))
    if not options.no_baseline:
        flags = ["--start-servers", "--baseline", "baseline.json", "--update-baseline"]
        argv = [sys.executable, "-m", "tooltrust", "check", "servers.json", *flags]
        await anyio.run_process(argv, cwd=folder)
    (folder / "text").write_text("A line of text.\n" * 640)
    words = ["proxy", str(folder / "servers.json"), "--history", str(folder / "history.sqlite")]
    ours = {"command": sys.executable, "args": ["-m", "tooltrust", *words], "env": dict(os.environ)}
    async with AsyncExitStack() as stack:
        # These servers predate 2026-07-28, whose results name the server that sent them.
        everything, filesystem, proxy = [
            await stack.enter_async_context(Client(StdioServerParameters(**entry), mode="legacy"))
            for entry in (*config["mcpServers"].values(), ours)
        ]
        for direct, name, arguments in [
            (everything, "echo", {"message": "Hello"}),
            (everything, "get-structured-content", {"location": "Chicago"}),
            (everything, "get-tiny-image", {}),
            (filesystem, "list_allowed_directories", {}),
            (filesystem, "read_text_file", {"path": str(folder / "text")}),
        ]:
            await compare(direct, proxy, name, arguments, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--pause", type=float, default=0)
    parser.add_argument("--no-baseline", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(run, Path(folder).resolve(), options)


if __name__ == "__main__":
    main()
