"""Test a writer's proposals on a real catalogue, beside two baselines that need no writer.

    python -m benchmarks.improve_proposals TOOLS QUERIES PROPOSALS --out DIR [--retriever hybrid]
    python -m benchmarks.improve_proposals TOOLS QUERIES PROPOSALS --out DIR --shrink --model M

Write PROPOSALS from the brief that `tooltrust improve TOOLS --queries QUERIES --out DIR` gives.
Each baseline fills a description up to twice its length, with the tool's training queries or with
their most distinctive words. The baselines pass no guard, so the proposals are also given so.
"""

import argparse
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean

import tooltrust
from tooltrust.core.types import Case
from tooltrust.selection.chooser import Chooser, choose_each
from tooltrust.selection.options import ChooserOptions
from tooltrust.selection.reader import read_queries
from tooltrust.selection.retrievers import open_retriever, word_parts
from tooltrust.servers.catalogs import load
from tooltrust.servers.eval.results import EvalChange
from tooltrust.servers.eval.sides import sides_of
from tooltrust.servers.improve.results import ImproveResults
from tooltrust.servers.improve.split import split

GROWTH = 2


def filled(description: str, additions: Iterable[str]) -> str:
    return " ".join([description, *additions])[: GROWTH * len(description)]


def distinctive_words(queries: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Each tool's words by TF-IDF, where a tool's queries are one document."""
    counts = {key: Counter(word_parts(" ".join(own))) for key, own in queries.items()}
    holders = Counter(word for own in counts.values() for word in own)
    return {
        key: sorted(own, key=lambda w: (-own[w] * math.log(len(counts) / holders[w]), w))
        for key, own in counts.items()
    }


def print_baselines(given: argparse.Namespace, results: ImproveResults) -> None:
    sides = sides_of(load([str(given.tools)], may_start=lambda _: False))
    cases, _ = read_queries(given.queries, sides.names, strict=False)
    parts = split(cases, results.split.seed)
    queries = defaultdict(list)
    for case in parts.training:
        for key in case.wanted:
            queries[key].append(case.query)
    originals = {key: member.tool.description for key, member in sides.after.members.items()}
    rewrites = {
        "the originals": {},
        "pasted training queries": {k: filled(originals[k], own) for k, own in queries.items()},
        "a keyword list": {
            k: filled(originals[k], w) for k, w in distinctive_words(queries).items()
        },
        "all proposals, unguarded": {change.tool: change.after for change in results.changes},
    }
    retriever = open_retriever(given.retriever or "bm25", ChooserOptions.embedding_model)
    chooser = Chooser(retriever, seed=results.split.seed)

    def first_place(cases: Sequence[Case], texts: Mapping[str, str]) -> float:
        catalog = sides.after
        for key, text in texts.items():
            catalog = catalog.with_description(key, text)
        [table] = choose_each([(cases, catalog)], chooser, None)
        return fmean(trial.is_right for row in table for trial in row)

    for label, texts in rewrites.items():
        print(f"{label}: {first_place(parts.held_out, texts):.1%} first")


def print_change(label: str, change: EvalChange | None) -> None:
    if change and change.interval:
        low, high = (100 * end for end in change.interval)
        print(
            f"{label}: {change.before:.1%} to {change.after:.1%} of {change.queries} queries"
            f" ({low:+.1f} to {high:+.1f} points), {change.gained} gained and {change.lost} lost"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tools", "queries", "proposals"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--retriever")
    parser.add_argument("--model")
    parser.add_argument("--orders", type=int, default=2)
    parser.add_argument("--shrink", action="store_true")
    given = parser.parse_args()
    flags = {name: value for name, value in vars(given).items() if value and name != "tools"}
    results = tooltrust.run_improve(given.tools, skip_unknown=True, **flags).results
    outcomes = Counter(change.refusal or "accepted" for change in results.changes)
    print(f"{results.verdict}, at use {results.split.uses} of the held-out part: {dict(outcomes)}")
    print_change("first choice", results.held_out)
    print_change("the search's top", results.held_out_search)
    tokens = results.tokens
    print(f"descriptions: {tokens.descriptions_before:,} to {tokens.descriptions_after:,} tokens")
    print(f"catalogue: {tokens.before:,} to {tokens.after:,} tokens")
    growth = max(len(change.after) / len(change.before) for change in results.changes)
    print(f"the longest proposal has {growth:.2f} times the length of its original")
    if not given.shrink:
        print_baselines(given, results)


if __name__ == "__main__":
    main()
