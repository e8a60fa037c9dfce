"""A clean audit beside one in which 30% of requests fail and the process is killed five times.

    python -m benchmarks.resilience [--limit 16]

Both go through litellm to a loopback server with a simulated model, on BFCL's cases.
"""

import argparse
import random
import tempfile
from pathlib import Path

from tests.support.cli import finish, start
from tests.support.providers import serve
from tests.support.rough import flaky, halt_after
from tests.support.simulated import chance
from tooltrust.selection.reader import load_cases

KILLS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=16)
    limit = parser.parse_args().limit
    answers = {case.messages[-1].content: case.accepted for case in load_cases("bfcl").cases}

    def policy(tools, query):
        accepted = answers.get(query, {})
        tool = tools[chance(query, [tool.description for tool in tools]) < 0.4]
        return [(tool.name, {name: values[0] for name, values in accepted.items() if any(values)})]

    with serve("openai", policy=policy) as server, tempfile.TemporaryDirectory() as scratch:

        def audit(name):
            flags = ["--model", server.model, "--api-base", server.url, "--limit", limit, "--json"]
            return start("audit", *flags, "--out", Path(scratch, name))

        (clean,) = finish(audit("clean")).json["models"]
        needed, answered = len(server.requests), []
        faults = flaky(random.Random(0), answered)
        for _ in range(KILLS):
            reached = halt_after(server, needed // KILLS, faults)
            process = audit("rough")
            reached.wait()
            process.kill()
            process.communicate()
        server.fault = faults
        (rough,) = finish(audit("rough")).json["models"]
        print(f"Simulated model, {clean['requests']:,} trials.")
        print(f"Counts, intervals and verdicts are equal: {rough['pairs'] == clean['pairs']}")
        print(f"Requests sent: {needed:,} clean, {len(server.requests) - needed:,} rough.")
        print(f"Replies paid for: {needed:,} clean, {len(answered):,} rough (preflights included).")


if __name__ == "__main__":
    main()
