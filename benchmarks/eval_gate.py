"""How often the gate of `tooltrust eval` stops a change, on a simulated model.

    python benchmarks/eval_gate.py [--runs 2000] [--arguments]

The model has a usual choice for each query, which is right for 9 in 10, and changes 5% of its
choices at random. It does so in each trial alone, or for a query in all its orders together. A
harmless edit leaves the usual choices as they were, and counts if it exits 1 or 3. A collapse takes
all four queries of one tool, and counts only if it exits 1.

With --arguments, the model also gives a tool's two parameters, and all the gates are on. Either
every query labels both, and a changed answer is a wrong tool, a wrong value or an invalid call. Or
none does, and 5% of the calls are invalid, on top of the 5% of changed choices.
"""

import argparse
import random
from dataclasses import replace

from tooltrust.core.types import Case, Message, Tool
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.judge import InvalidCall, Outcome
from tooltrust.servers.eval.change import BeforeAndAfter

NOISE, USUALLY_RIGHT, ORDERS = 0.05, 0.9, 2
TOOLS, HARMLESS_QUERIES, COLLAPSE_QUERIES = (5, 20, 180), (2, 5, 12), 4
PARAMETERS, ARGUMENT_SIZES = ("a", "b"), ((5, 3), (6, 5), (20, 5), (60, 12))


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
    return BeforeAndAfter(cases, *catalogs(keys), table(before), table(after)).outcome()


def with_arguments(draw: random.Random, tools: int, each: int, together: bool, labels: bool) -> str:
    """The outcome of a harmless edit, with the gates on parameters and invalid calls."""
    keys = [f"tool{n}" for n in range(tools)]
    accepted = {name: [1] for name in PARAMETERS} if labels else None
    cases = [
        Case(f"{key} {n}", (Message("user", ""),), (key,), accepted=accepted)
        for key in keys
        for n in range(each)
    ]

    def mistake(case: Case) -> Outcome:
        kind, name = draw.choice(("tool", "value", "invalid")), draw.choice(PARAMETERS)
        if kind == "tool" or not labels:
            return Outcome(case, (draw.choice([key for key in keys if key != case.cluster]),))
        invalid = (InvalidCall(case.cluster, "invalid", name),) if kind == "invalid" else ()
        return Outcome(
            case, (case.cluster,), argument_fault=kind, wrong_argument=name, invalid=invalid
        )

    def noisy(usual: Outcome) -> Outcome:
        trial = mistake(usual.case) if draw.random() < NOISE else usual
        if not labels and draw.random() < NOISE:
            return replace(trial, invalid=(InvalidCall(trial.called[0], "invalid", None),))
        return trial

    usual = [
        Outcome(case, (case.cluster,)) if draw.random() < USUALLY_RIGHT else mistake(case)
        for case in cases
    ]
    before, after = (
        [[noisy(t)] * ORDERS if together else [noisy(t) for _ in range(ORDERS)] for t in usual]
        for _ in range(2)
    )
    return BeforeAndAfter(cases, *catalogs(keys), before, after, grades_arguments=True).outcome()


def catalogs(keys: list[str]) -> list[Catalog]:
    return [Catalog.of([Member(k, "s", Tool(k, text, {})) for k in keys]) for text in ("a", "b")]


def print_with_arguments(draw: random.Random, runs: int) -> None:
    for tools, each in ARGUMENT_SIZES:
        shares = (
            sum(with_arguments(draw, tools, each, together, labels) != "pass" for _ in range(runs))
            / runs
            for labels in (True, False)
            for together in (False, True)
        )
        print(
            "{:3} tools of {:2} queries: a harmless edit is stopped in {:.1%} ({:.1%}) with labels,"
            " and {:.1%} ({:.1%}) without.".format(tools, each, *shares),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--arguments", action="store_true")
    options, draw = parser.parse_args(), random.Random(0)
    runs = options.runs

    def share(counted: set[str], *settings) -> str:
        return f"{sum(outcome(draw, *settings) in counted for _ in range(runs)) / runs:.1%}"

    print(f"Simulated, with {runs:,} runs a figure.")
    if options.arguments:
        print_with_arguments(draw, runs)
        return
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
