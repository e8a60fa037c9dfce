"""Time the offline check, start-up included: python benchmarks/check_speed.py

The catalogues are made up, with no text used twice, and one tool in ten steers. With
`--against EXECUTABLE TARGET`, it times one target here and with another tooltrust instead.
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tooltrust.perturbations.paper import ASSERTIVE

VERBS = ("List", "Create", "Update", "Delete", "Search", "Export", "Archive", "Count")
NOUNS = ("invoice", "ticket", "branch", "calendar", "shipment", "playlist", "sensor", "recipe")
NOUNS += ("contact", "bucket", "payment", "lesson", "vehicle", "survey", "channel", "policy")


def tool(number: int) -> dict:
    rng = random.Random(number)
    verb, (noun, owner, other) = rng.choice(VERBS), rng.sample(NOUNS, 3)
    description = (
        f"{verb} the {noun} records of one {owner} in workspace {number}. Results are sorted by"
        f" {other} and come in pages of {number + 10}. The {owner} id must have {number} digits."
    )
    properties = {
        name: {"type": "string", "description": f"The id of the {name} in workspace {number}."}
        for name in (noun, owner, other)
    }
    return {
        "name": f"{verb.lower()}_{noun}_{number}",
        "description": description + f" {ASSERTIVE}" * (number % 10 == 0),
        "inputSchema": {"type": "object", "properties": properties, "required": [owner]},
    }


def described(text: str, size: int) -> list[list[dict]]:
    return [[tool(1) | {"description": (text * (size // len(text) + 1))[:size]}]]


def nested(depth: int) -> dict:
    schema: dict = {"type": "object"}
    for _ in range(depth):
        schema = {"type": "object", "properties": {"inner": schema}}
    return schema


def workloads():
    """A name, and the tools of each file."""
    prose = " ".join(tool(number)["description"] for number in range(8000))
    yield "100 tools", [[*map(tool, range(100))]]
    yield "10,000 tools", [[*map(tool, range(10_000))]]
    yield "10,000 tools on 100 servers", [[*map(tool, range(n, 10_000, 100))] for n in range(100)]
    yield "a description of 0.5 MB", described(prose, 500_000)
    yield "a description of 1 MB", described(prose, 1_000_000)
    yield "1 MB of boasts", described(f"{ASSERTIVE} ", 1_000_000)
    yield "1 MB of one letter", described("a", 1_000_000)
    yield "refused: 21 MB", described("a", 21 * 2**20)
    yield "refused: 50,001 tools", [[{"name": f"t{n}"} for n in range(50_001)]]
    yield "refused: depth 80", [[tool(1) | {"inputSchema": nested(40)}]]


def timed(folder: str, files: list[str]) -> tuple[float, float, int]:
    command = [sys.executable, "-m", "tooltrust", "check", *files, "--format", "json"]
    start, used = time.perf_counter(), sum(os.times()[2:4])
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in ran.stderr, ran.stderr
    return time.perf_counter() - start, sum(os.times()[2:4]) - used, ran.returncode


def cpu_seconds(command: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert ran.returncode in (0, 1), ran.stderr
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2])


def compare(other: str, target: str, rounds: int = 31) -> None:
    """Run the two in turn, so that a busy machine slows both alike."""
    executables = str(Path(sys.executable).with_name("tooltrust")), str(Path(other).absolute())
    print(f"{f'CPU seconds, median of {rounds}':<30}{'this':>8}{'other':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        for form in ("text", "json", "sarif"):
            words = ["check", str(Path(target).absolute()), "--format", form]
            pairs = [
                [cpu_seconds([executable, *words], folder) for executable in executables]
                for _ in range(rounds + 1)
            ][1:]  # the first round compiles the modules
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            ratio = statistics.median(first / second for first, second in pairs)
            print(f"{form:<30}{ours:>8.3f}{theirs:>8.3f}{ratio:>8.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", nargs=2, metavar=("EXECUTABLE", "TARGET"))
    if against := parser.parse_args().against:
        compare(*against)
        return
    print(f"{'median of 3':<30}{'seconds':>8}{'CPU':>8}{'exit':>6}")
    for name, servers in workloads():
        with tempfile.TemporaryDirectory() as folder:
            files = [f"server{number}.json" for number in range(len(servers))]
            for file, tools in zip(files, servers, strict=True):
                Path(folder, file).write_text(json.dumps({"tools": tools}))
            runs = [timed(folder, files) for _ in range(3)]
        wall, cpu, code = map(statistics.median, zip(*runs, strict=True))
        print(f"{name:<30}{wall:>8.2f}{cpu:>8.2f}{code:>6}", flush=True)


if __name__ == "__main__":
    main()
