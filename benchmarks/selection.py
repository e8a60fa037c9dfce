"""What `choose` costs with a search alone: over many edited catalogues, and on a large one.

    python benchmarks/selection.py TOOLS QUERIES

The loop sets five clones beside each tool that has queries, in a catalogue of its own. The large
catalogue repeats the tools under other names. Its memory is the whole process's peak.
"""

import argparse
import resource
import time
from collections import defaultdict
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from tooltrust.core.types import Message
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, choose
from tooltrust.selection.reader import read_queries
from tooltrust.selection.retrievers import BM25
from tooltrust.servers import catalogs
from tooltrust.servers.eval.sides import sides_of

CLONES, LARGE_TOOLS, LARGE_QUERIES = 5, 2000, 6000


def clone(member: Member, number: int, description: str) -> Member:
    tool = replace(member.tool, name=f"{member.name}_{number}", description=description)
    return Member(tool.name, member.server, tool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools")
    parser.add_argument("queries", type=Path)
    given = parser.parse_args()
    sides = sides_of(catalogs.load([given.tools], may_start=lambda _: False))
    cases = [case for case in read_queries(given.queries, sides.names, False)[0] if case.right]
    by_tool = defaultdict(list)
    for case in cases:
        by_tool[case.cluster].append(case)

    start = time.perf_counter()
    choose(cases, sides.after, Chooser(BM25()))
    once, start, chooser = time.perf_counter() - start, time.perf_counter(), Chooser(BM25())
    for key, own_cases in by_tool.items():
        catalog, member = sides.after, sides.after.members[key]
        for number in range(CLONES):
            catalog = catalog.with_tool(clone(member, number, f"{member.tool.description} {key}"))
        choose(own_cases, catalog, chooser)
    looped = time.perf_counter() - start
    print(
        f"{len(by_tool)} catalogues with {CLONES} clones each: {looped:.1f} s, which is"
        f" {looped / once:.1f} times one search of the unedited catalogue"
    )

    members = enumerate(islice(cycle(sides.after.members.values()), LARGE_TOOLS))
    large = Catalog.of(clone(m, number, m.tool.description) for number, m in members)
    many = [
        replace(case, messages=(Message("user", f"{case.query} {number}"),))
        for number, case in enumerate(islice(cycle(cases), LARGE_QUERIES))
    ]
    start = time.perf_counter()
    choose(many, large, Chooser(BM25()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{LARGE_TOOLS:,} tools and {LARGE_QUERIES:,} queries: {time.perf_counter() - start:.1f} s,"
        f" at most {peak:.0f} MB"
    )


if __name__ == "__main__":
    main()
