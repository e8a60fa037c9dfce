"""A real model on Arcade's own cases, with one toolkit on offer at a time, as its makers do.

python benchmarks/eval_arcade.py TOOLS.json QUERIES.jsonl spotify reddit --out runs/arcade
"""

import argparse
import json
from pathlib import Path

from tooltrust import run_eval
from tooltrust.models import DEFAULT_MODEL
from tooltrust.reports.eval.wording import figures, within


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("toolkits", nargs="+")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    tools = json.loads(given.tools.read_text(encoding="utf-8"))["tools"]
    lines = given.queries.read_text(encoding="utf-8").splitlines(keepends=True)
    given.out.mkdir(parents=True, exist_ok=True)
    for toolkit in given.toolkits:
        prefix = toolkit.replace("_", "") + "_"
        own = [tool for tool in tools if tool["name"].lower().startswith(prefix)]
        catalog, queries = given.out / f"{toolkit}.json", given.out / f"{toolkit}.jsonl"
        catalog.write_text(json.dumps({"tools": own}), encoding="utf-8")
        asked = (line for line in lines if json.loads(line)["toolkit"] == toolkit)
        queries.write_text("".join(asked), encoding="utf-8")
        run = run_eval(catalog, queries=queries, model=given.model, out=given.out / toolkit)
        losses = run.results.models[0].losses
        print(f"{toolkit}: {len(own)} tools, {losses.lost} of {losses.asked} trials lost")
        for label, figure in figures(run.results):
            print(f"  {label}: {within(figure)}")


if __name__ == "__main__":
    main()
