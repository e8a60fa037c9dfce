"""How often each retriever of `tooltrust eval` puts the right tool first, and how long it takes.

    python benchmarks/eval_retrievers.py TARGET QUERIES [--retriever bm25 hybrid]

TARGET is a target of `eval`, or JSON Lines of skills, each with a `path` and its `front_matter`.
Times are of the whole command, start-up included.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def unpacked(target: Path, folder: Path) -> Path:
    if target.suffix != ".jsonl":
        return target
    for skill in map(json.loads, target.read_text(encoding="utf-8").splitlines()):
        file = folder / Path(skill["path"]).parent.name / "SKILL.md"
        file.parent.mkdir(exist_ok=True)
        file.write_text(skill["front_matter"], encoding="utf-8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--retriever", nargs="+", default=["bm25", "embeddings", "hybrid"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        target = unpacked(given.target, Path(folder))
        for retriever in given.retriever:
            flags = ["--queries", given.queries, "--retriever", retriever, "--json"]
            cpu, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
            printed = subprocess.check_output(
                [sys.executable, "-m", "tooltrust", "eval", target, *flags]
            )
            wall = time.perf_counter() - start
            cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu
            results = json.loads(printed)
            shares = (
                f"{name} {one['value']:.1%} of {one['n']}"
                for name in ("accuracy", "right_tool", "found", "forbidden_calls")
                if (one := results[name])["n"]
            )
            print(f"{retriever}: {', '.join(shares)}; {cpu:.1f} s of CPU, {wall:.1f} s", flush=True)


if __name__ == "__main__":
    main()
