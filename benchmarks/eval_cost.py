"""What an eval costs with Anthropic's prompt cache, against the cost of an earlier release.

    python -m benchmarks.eval_cost TOOLS QUERIES RELEASE

RELEASE is the `tooltrust` program of the earlier release. Both are run against a stand-in for
Anthropic, which keeps its own bill by the rules in tests/support/providers_caching.py.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import deque
from pathlib import Path

from tests.support.providers import serve
from tests.support.providers_caching import CachingClaude


def bill(program: list[str], python_path: str, tools: Path, queries: Path) -> float:
    with serve("anthropic") as server, tempfile.TemporaryDirectory() as folder:
        server.wire, server.requests = CachingClaude(), deque(maxlen=1)
        command = [*program, "eval", tools, "--queries", queries, "--out", "run", "--json"]
        command += ["--model", CachingClaude.model, "--api-base", server.url]

        def run(*flags: str) -> dict:
            environment = os.environ | server.environment | {"PYTHONPATH": python_path}
            ran = subprocess.run(
                [*command, *flags], cwd=folder, env=environment, stdout=subprocess.PIPE, check=True
            )
            return json.loads(ran.stdout)["models"][0]

        expected, spent = run("--dry-run")["expected"], run()["spent"]
    print(
        f"{spent['requests']:,} requests, of which {server.wire.writes} wrote to the cache. Billed"
        f" ${server.wire.dollars:.2f}, reported ${spent['cost']:.2f},"
        f" forecast ${expected['cost']:.2f}."
    )
    return server.wire.dollars


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tools", "queries", "release"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    given = parser.parse_args()
    now = bill([sys.executable, "-m", "tooltrust"], str(Path.cwd()), given.tools, given.queries)
    before = bill([given.release], "", given.tools, given.queries)
    print(f"This checkout costs {now / before:.1%} of what the release does.")


if __name__ == "__main__":
    main()
