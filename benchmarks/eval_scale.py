"""The time and memory of `tooltrust eval` on 2,000 tools and 6,000 queries, with a search alone.

    python benchmarks/eval_scale.py TOOLS QUERIES RELEASE

RELEASE is the `tooltrust` program of an earlier release. The tools are repeated under other names,
and each copy gets the queries of its original, with a word of its own. With --before, the earlier
catalogue has shorter descriptions for a tenth of the tools.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import count, islice
from pathlib import Path

TOOLS, QUERIES = 2000, 6000


def write_files(tools_file: Path, queries_file: Path, folder: Path) -> None:
    originals = json.loads(tools_file.read_text())["tools"]
    copies = ({**tool, "name": f"{tool['name']}_copy{n}"} for n in count() for tool in originals)
    tools = list(islice(copies, TOOLS))
    names = [tool["name"] for tool in tools]
    labelled = [json.loads(line) for line in queries_file.read_text().splitlines()]
    queries = (
        {"query": f"{line['query']} copy{n % 12} case{n}", "tool": name}
        for n in count()
        for line in labelled
        if (name := f"{line['tool']}_copy{n % 12}") in names
    )
    lines = (json.dumps(query) + "\n" for query in islice(queries, QUERIES))
    (folder / "queries.jsonl").write_text("".join(lines))
    (folder / "tools.json").write_text(json.dumps({"tools": tools}))
    for tool in tools[::10]:
        tool["description"] = tool["description"][: len(tool["description"]) // 2]
    (folder / "before").mkdir()
    (folder / "before" / "tools.json").write_text(json.dumps({"tools": tools}))


def measure(command: list[str], folder: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak of resident memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3) or b"Traceback" in errors:
        sys.exit(errors.decode())
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tools", "queries", "release"):
        parser.add_argument(name, type=lambda text: Path(text).absolute())
    given = parser.parse_args()
    programs = {"now": [sys.executable, "-m", "tooltrust"], "release": [str(given.release)]}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(given.tools, given.queries, folder)
        for flags in ([], ["--before", "before/tools.json", "--out", "{}"]):
            seconds = []
            for label, program in programs.items():
                command = [*program, "eval", "tools.json", "--queries", "queries.jsonl"]
                wall, cpu, peak = measure(command + [f.format(label) for f in flags], folder)
                print(f"{label} {flags[:1]}: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.0f} MB")
                seconds.append(wall)
            print(f"That is {seconds[0] / seconds[1]:.0%} of the release's time.")


if __name__ == "__main__":
    main()
