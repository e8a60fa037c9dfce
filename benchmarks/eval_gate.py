"""How often the gate of `tooltrust eval` stops a change, on a simulated model.

    python benchmarks/eval_gate.py [--runs 2000]

The model has a usual choice for each query, which is right for 9 in 10, and changes 5% of its
choices at random. It does so in each trial alone, or for a query in all its orders together. A
harmless edit leaves the usual choices as they were, and counts if it exits 1 or 3. A collapse takes
all four queries of one tool, and counts only if it exits 1.
"""

import argparse
import random

from tooltrust.core.types import Case, Message, Tool
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval.change import BeforeAndAfter

NOISE, USUALLY_RIGHT, ORDERS = 0.05, 0.9, 2
TOOLS, HARMLESS_QUERIES, COLLAPSE_QUERIES = (5, 20, 180), (2, 5, 12), 4


def outcome(draw: random.Random, tools: int, each: int, together: bool, collapse: bool) -> str:
    """With `collapse`, the first tool had all its queries, and then loses them to the second."""
    keys = [f"tool{n}" for n in range(tools)]
    owners = [n for n in range(tools) for _ in range(each)]
    cases = [Case(str(at), (Message("user", ""),), (keys[n],)) for at, n in enumerate(owners)]

    def other(n: int) -> int:
        return (n + draw.randrange(1, tools)) % tools

    def noisy(case: Case, n: int) -> Outcome:
        return Outcome(case, (keys[other(n) if draw.random() < NOISE else n],))

    def table(usual: list[int]) -> list[list[Outcome]]:
        return [
            [noisy(case, n)] * ORDERS if together else [noisy(case, n) for _ in range(ORDERS)]
            for case, n in zip(cases, usual, strict=True)
        ]

    before = [
        n if (collapse and not n) or draw.random() < USUALLY_RIGHT else other(n) for n in owners
    ]
    after = [1] * each + before[each:] if collapse else before
    old, new = (
        Catalog.of([Member(k, "s", Tool(k, text, {})) for k in keys]) for text in ("a", "b")
    )
    return BeforeAndAfter(cases, old, new, table(before), table(after)).decision.outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs, draw = parser.parse_args().runs, random.Random(0)

    def share(counted: set[str], *settings) -> str:
        return f"{sum(outcome(draw, *settings) in counted for _ in range(runs)) / runs:.1%}"

    print(f"Simulated, with {runs:,} runs a figure.")
    for tools in TOOLS:
        for together in (False, True):
            harmless = (
                f"{share({'fail', 'undecided'}, tools, each, together, False)} with {each}"
                for each in HARMLESS_QUERIES
            )
            print(
                f"{tools:3} tools, noise by {'query' if together else 'trial'}: a harmless edit is"
                f" stopped in {', '.join(harmless)} queries a tool. A collapse fails in"
                f" {share({'fail'}, tools, COLLAPSE_QUERIES, together, True)}.",
                flush=True,
            )


if __name__ == "__main__":
    main()
