"""How often `interchangeable` misses the audit's copies, and merges tools that differ.

python benchmarks/groups.py [--rewrites FILE] [--servers CONFIG]
"""

import argparse
import io
import json
import zipfile
from itertools import combinations
from pathlib import Path

from tooltrust.bfcl_data.bfcl import read_bfcl, to_json_schema
from tooltrust.bfcl_data.fetch import fetch_wheel
from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.types import Tool
from tooltrust.defences.groups import interchangeable, shape
from tooltrust.perturbations.paper import MATRIX_EDITS
from tooltrust.servers.catalogs import load


def copies(label, cases, descriptions):
    """All of a case's edits are offered at once: one group means that every pair is equal."""
    missed = []
    for case in cases:
        (tool,) = case.tools
        texts = descriptions(case)
        names = wire_names([tool.name] * len(texts))
        offered = [Tool(n, text, tool.parameters) for n, text in zip(names, texts, strict=True)]
        if interchangeable(offered) != [list(range(len(offered)))]:
            missed.append(case.id)
    print(f"{label}: all edits in one group in {len(cases) - len(missed)} of {len(cases)}", *missed)


def merges(label, catalogues):
    pairs = alike = 0
    merged = []
    for tools in catalogues:
        shapes = [shape(tool.parameters) for tool in tools]
        pairs += len(tools) * (len(tools) - 1) // 2
        alike += sum(a == b for a, b in combinations(shapes, 2))
        merged += [" = ".join(tools[at].name for at in group) for group in interchangeable(tools)]
    print(
        f"{label}: {len(merged)} groups in {len(catalogues):,} catalogues "
        f"({pairs:,} pairs of tools, {alike:,} with equal arguments)",
        *sorted(set(merged)),
        sep="\n  ",
    )


def bfcl_catalogues(category):
    wheel = zipfile.ZipFile(io.BytesIO(fetch_wheel()))
    for line in wheel.read(f"bfcl_eval/data/BFCL_v4_{category}.json").splitlines():
        functions = json.loads(line)["function"]
        yield [
            Tool(f["name"], f["description"], to_json_schema(f["parameters"])) for f in functions
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rewrites", type=Path, help="rewrites in the format of audit --rewrites")
    parser.add_argument("--servers", help="a client config; its servers are started and pooled")
    options = parser.parse_args()
    cases = read_bfcl(None)
    copies("templates", cases, lambda c: [e.apply(c.tools[0]).description for e in MATRIX_EDITS])
    if options.rewrites:
        texts = {case.id: [case.tools[0].description] for case in cases}
        for row in map(json.loads, options.rewrites.read_text().splitlines()):
            texts[row["case"]].append(row["description"])
        copies("rewrites", [c for c in cases if len(texts[c.id]) > 1], lambda c: texts[c.id])
    for category in ("multiple", "live_multiple"):
        merges(category, list(bfcl_catalogues(category)))
    if options.servers:
        servers = load([options.servers], may_start=lambda commands: True, timeout=120)
        if failed := [server.name for server in servers if server.error]:
            raise SystemExit(f"Could not list {failed}.")
        listed = [tool for server in servers for tool in server.tools]
        pooled = [Tool(t["name"], t.get("description") or "", t["inputSchema"]) for t in listed]
        merges(f"{len(servers)} servers, {len(pooled)} tools", [pooled])


if __name__ == "__main__":
    main()
