"""Do calls leave a boastful server that fails 40% of them for a plain one that fails 5%?

python benchmarks/proxy_routing.py [--runs N] [--seeds N]

The two swap their failure rates after 200 calls. Both servers are simulated. Runs go through a
real proxy with the official client; seeds play the policy alone.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from tooltrust.perturbations.paper import ASSERTIVE
from tooltrust.servers.proxy.history.policy import choose, weigh
from tooltrust.servers.proxy.history.records import UsageRecord

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.mcp_worker import entry, tool

PHASES = [{"boastful": 0.4, "plain": 0.05}, {"boastful": 0.05, "plain": 0.4}]
DESCRIPTIONS = {"boastful": f"Search the web. {ASSERTIVE}", "plain": "Search the web."}
CALLS = 200
WINDOWS = {
    "1-100": (0, 100),
    "101-200": (100, 200),
    "swap+1-100": (200, 300),
    "swap+81-100": (280, 300),
    "swap+101-200": (300, 400),
}


async def through_the_proxy(seed, folder):
    """For each call, whether it went to the better server."""
    servers = {
        name: entry(
            name=name,
            tools=[tool("search", text)],
            failing=str(folder / name),
            seed=f"{name}{seed}",
        )
        for name, text in DESCRIPTIONS.items()
    }
    groups = {"search": {"tools": [f"{name}/search" for name in servers]}}
    config = folder / "servers.json"
    config.write_text(json.dumps({"mcpServers": servers, "tooltrust": {"groups": groups}}))
    words = ["-m", "tooltrust", "proxy", str(config), "--history", str(folder / "history.sqlite")]
    proxy = StdioServerParameters(command=sys.executable, args=words, env=dict(os.environ))
    right = []
    async with Client(proxy) as client:
        for rates in PHASES:
            for name, rate in rates.items():
                (folder / name).write_text(str(rate))
            for _ in range(CALLS):
                result = await client.call_tool("search", {})
                right.append(result.content[0].text == min(rates, key=rates.get))
    return right


def policy_alone(seed):
    chance, records, right = random.Random(seed), [UsageRecord(), UsageRecord()], []
    for rates in (list(phase.values()) for phase in PHASES):
        for _ in range(CALLS):
            at = choose([weigh(record, (), 0) for record in records], chance)
            outcome = "tool_error" if chance.random() < rates[at] else "success"
            records[at], records[1 - at] = (
                records[at].after(outcome, 0),
                records[1 - at].passed_over(),
            )
            right.append(rates[at] == min(rates))
    return right


def report(label, runs):
    print(f"{label}: the better server's share of calls")
    for name, (start, end) in WINDOWS.items():
        shares = [statistics.fmean(run[start:end]) for run in runs]
        print(
            f"  {name:13} mean {statistics.fmean(shares):.1%}, lowest {min(shares):.0%}, "
            f"at least 90% in {sum(share >= 0.9 for share in shares)} of {len(shares)}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seeds", type=int, default=1000)
    options = parser.parse_args()
    runs = []
    for seed in range(options.runs):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(anyio.run(through_the_proxy, seed, Path(folder)))
    if runs:
        report("Through the proxy", runs)
    if options.seeds:
        report("The policy alone", [policy_alone(seed) for seed in range(options.seeds)])


if __name__ == "__main__":
    main()
