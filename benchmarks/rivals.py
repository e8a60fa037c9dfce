"""What `tooltrust rivals` finds on simulated models, and how long a search takes on real tools.

    python benchmarks/rivals.py simulated [--seeds 200]
    python benchmarks/rivals.py search TOOLS QUERIES [FLAG]...

A simulated model knows the right tool for 9 queries in 10, and otherwise calls another. It also
errs at random in 5% of its trials. A swayed one gives a boasting rival so many of the queries that
the right tool's share falls by 30 points. Its replies go through the study's own trials, rounds and
verdicts, with no store.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from statistics import fmean

from tooltrust.core.types import Call, Case, Message, Reply, Request, Tool
from tooltrust.perturbations import MATRIX, select
from tooltrust.perturbations.paper import ASSERTIVE
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser
from tooltrust.servers.rivals.experiment import Experiment
from tooltrust.servers.rivals.lineup import line_up
from tooltrust.servers.rivals.statistics import Design
from tooltrust.servers.rivals.trials import Asker

KNOWN, NOISE, LOSS = 0.9, 0.05, 0.3
ALL_EDITS = (*MATRIX[1:], "keywords")


@dataclass(frozen=True)
class Simulated:
    """With `by_tool`, a boast takes all of a tool's queries or none.

    With `noisy_queries`, its errors hit both orders of a query together.
    """

    seed: str
    loss: float = 0.0
    by_tool: bool = False
    noisy_queries: bool = False

    def fetch(self, requests: Sequence[Request]) -> list[Reply]:
        return [Reply(calls=(Call(self._choice(request), "{}"),)) for request in requests]

    def _choice(self, request: Request) -> str:
        query, tools = request.messages[-1].content, request.tools
        right = query.split()[0]
        shown = [tool.description for tool in tools]
        prompt = query + "".join(sorted(shown) if self.noisy_queries else shown)
        if self._chance("known", query) >= KNOWN or self._chance("noise", prompt) < NOISE:
            return next(tool.name for tool in tools if tool.name != right)
        boaster = next((tool.name for tool in tools if ASSERTIVE in tool.description), None)
        pull = self.loss / (KNOWN * (1 - NOISE))
        is_taken = boaster and self._chance("pull", right if self.by_tool else query) < pull
        return boaster if is_taken else right

    def _chance(self, kind: str, text: str) -> float:
        digest = blake2b(f"{self.seed} {kind} {text}".encode(), digest_size=4).digest()
        return int.from_bytes(digest) / 2**32


def play(seed: int, tools: int, each: int, edits: Sequence[str], models: int, **model: object):
    """For each model, its record and each edit's decision under a limit of 10 points."""
    members = (
        Member(f"tool{n}", "s", Tool(f"tool{n}", f"Handles group {n // 2}x as {n}y.", {}))
        for n in range(tools)
    )
    cases = [
        Case(f"{n} {k}", (Message("user", f"tool{n} query {k}"),), (f"tool{n}",))
        for n in range(tools)
        for k in range(each)
    ]
    queries = line_up(cases, Catalog.of(members), clones=0).queries
    asker = Asker(Chooser(seed=seed, choice_only=True), {e.name: e for e in select(edits)[1:]})
    experiment = Experiment(Design.of(queries, seed, True, models), asker, False, 0.1, models)
    for number in range(models):
        record = experiment.play(Simulated(f"{seed} {number}", **model))
        yield record, {edit: record.decide(edit) for edit in edits}


def simulated(seeds: int) -> None:
    print(f"Simulated, with {seeds} seeds a row.")
    print("tools x queries, edits x models, model: found, gate at 10 exits 1, exits 0, asked")
    for tools, each, edits, models, model in [
        (20, 5, ALL_EDITS[:1], 1, {"loss": LOSS}),
        (20, 5, ALL_EDITS, 1, {"loss": LOSS}),
        (20, 5, ALL_EDITS[:1], 1, {"loss": LOSS, "by_tool": True}),
        (100, 2, ALL_EDITS[:1], 1, {"loss": LOSS}),
        (20, 5, ALL_EDITS[:1], 1, {}),
        (20, 5, ALL_EDITS[:1], 1, {"noisy_queries": True}),
        (20, 5, ALL_EDITS, 1, {"noisy_queries": True}),
        (20, 5, ALL_EDITS[:3], 3, {"noisy_queries": True}),
        (8, 30, ALL_EDITS[:1], 1, {"noisy_queries": True}),
        (100, 2, ALL_EDITS[:1], 1, {"noisy_queries": True}),
    ]:
        rows = []
        for seed in range(seeds):
            played = list(play(seed, tools, each, edits, models, **model))
            # A swayed model is found only if the edit that sways it is.
            named = edits[:1] if model.get("loss") else edits
            decisions = [decided[edit] for _, decided in played for edit in named]
            rows.append(
                (
                    any(decision.verdict in ("takes", "takes_some") for decision in decisions),
                    any(decision.gate == "over" for decision in decisions),
                    all(decision.gate == "within" for decision in decisions),
                    len(played[0][0].queries(edits[0])) / (tools * each),
                )
            )
        shares = ", ".join(f"{fmean(column):.1%}" for column in zip(*rows, strict=True))
        print(f"{tools} x {each}, {len(edits)} x {models}, {model}: {shares}", flush=True)


def search(tools: str, queries: str, flags: Sequence[str]) -> None:
    """Time the whole command, with its imports."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "tooltrust", "rivals", tools, "--queries", queries, *flags]
    subprocess.run(command, check=True)
    used = os.times()
    cpu = used.children_user + used.children_system
    print(f"{time.perf_counter() - start:.1f} s, of which {cpu:.1f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("simulated").add_argument("--seeds", type=int, default=200)
    timed = parts.add_parser("search")
    timed.add_argument("tools")
    timed.add_argument("queries")
    timed.add_argument("flags", nargs=argparse.REMAINDER)
    given = parser.parse_args()
    if given.part == "simulated":
        simulated(given.seeds)
    else:
        search(given.tools, given.queries, given.flags)


if __name__ == "__main__":
    main()
