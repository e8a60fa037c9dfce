"""How often the gate of `tooltrust eval` fails, on a simulated model.

    python benchmarks/eval_gate.py [--runs 400]

The model has a usual choice for each query, which is right for 9 in 10, and changes 5% of its
choices at random. It does so in each trial alone, or for a query in all its orders together.
"""

import argparse
import random

from tooltrust.core.types import Tool
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.eval.queries import Query
from tooltrust.servers.routing.lineup import Lineup, Routable, Routed

NOISE, USUALLY_RIGHT, A_TOOL, ORDERS = 0.05, 0.9, 12, 2


def fails(draw: random.Random, tools: int, together: bool, collapse: bool) -> bool:
    """With `collapse`, the first tool had all its queries, and then loses them to the second."""
    keys = [f"tool{n}" for n in range(tools)]
    routed = [Routed((key,)) for key in keys]
    owners = [n for n in range(tools) for _ in range(A_TOOL)]

    def other(n: int) -> int:
        return (n + draw.randrange(1, tools)) % tools

    def noisy(n: int) -> Routed:
        return routed[other(n) if draw.random() < NOISE else n]

    def table(usual: list[int]) -> list[list[Routed]]:
        return [
            [noisy(n)] * ORDERS if together else [noisy(n) for _ in range(ORDERS)] for n in usual
        ]

    before = [
        n if (collapse and not n) or draw.random() < USUALLY_RIGHT else other(n) for n in owners
    ]
    after = [1] * A_TOOL + before[A_TOOL:] if collapse else before
    old, new = (Lineup([Routable(k, "s", Tool(k, text, {})) for k in keys]) for text in ("a", "b"))
    queries = [Query(str(at), (keys[n],)) for at, n in enumerate(owners)]
    return BeforeAndAfter(queries, old, new, table(before), table(after)).fails()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400)
    runs, draw = parser.parse_args().runs, random.Random(0)
    print(f"Simulated: {runs} runs a figure, {A_TOOL} queries a tool.")
    for tools in (5, 20, 180):
        for together in (False, True):
            harmless, collapse = (
                sum(fails(draw, tools, together, lost) for _ in range(runs)) / runs
                for lost in (False, True)
            )
            print(
                f"{tools:3} tools, noise by {'query' if together else 'trial'}: a harmless edit"
                f" fails in {harmless:.1%}, and a tool that loses all in {collapse:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main()
