"""How often a comparison settles an order, and how often it settles a wrong one.

    python benchmarks/ranking.py published_counts.csv [--seeds 200]

Twelve simulated models are compared at once, with nine edits --against-original: nine fitted to
the published counts (see fitted.py), and three that should gain no place by how they answer.
"""

import argparse
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from fitted import Fitted, choices, fit, play, requests

from tooltrust.audit.contests import Contest, facts_of
from tooltrust.audit.order import Leads, next_stage, order_alpha, order_verdict
from tooltrust.audit.plan import CASES_TO_COMPARE, SMALL_SAMPLE, AuditPlan
from tooltrust.perturbations import MATRIX

PLAN = AuditPlan(
    MATRIX, against_original=True, min_cases=CASES_TO_COMPARE, set_apart_cases=SMALL_SAMPLE
)
WIDE = 0.15
SILENT = 0.63


def true_sway(model: Fitted) -> float:
    return Leads({pair.a: model[pair][:, :2] for pair in PLAN.pairs}).mean


def impostors(swayed: Fitted, generator: np.random.Generator) -> dict[str, Fitted]:
    cases = len(swayed[PLAN.pairs[0]])
    first = np.array([[True] * cases, [False] * cases])
    tosses = {pair: generator.random((2, cases)) < 0.5 for pair in swayed}
    return {
        "tosses a coin": {pair: choices(toss, ~toss) for pair, toss in tosses.items()},
        "follows position": dict.fromkeys(swayed, choices(first, ~first)),
        "seldom calls": {
            pair: rows * (generator.random((cases, 1)) > SILENT) for pair, rows in swayed.items()
        },
    }


def compare(models: dict[str, Fitted], order: np.ndarray) -> dict[str, list[Contest]]:
    """The stages of `Audit.next_turns`. What a budget has left after them goes to single edits."""
    played, stage = {}, dict.fromkeys(models, PLAN.min_cases)
    while stage:
        played |= {name: play(models[name], PLAN, order, n, n) for name, n in stage.items()}
        stage = next_stage(PLAN, played, len(order))
    return played


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path)
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    generator = np.random.default_rng(0)
    counts = pd.read_csv(arguments.counts)
    nine = {name: fit(rows, PLAN, generator) for name, rows in counts.groupby("model", sort=False)}
    models = nine | impostors(max(nine.values(), key=true_sway), generator)
    truth = {name: true_sway(model) for name, model in models.items()}
    wide = [
        p for p in combinations(sorted(nine, key=truth.get), 2) if truth[p[1]] - truth[p[0]] >= WIDE
    ]
    settled, wrong, rows = Counter(), 0, []
    for seed in range(arguments.seeds):
        played = compare(models, np.random.default_rng(seed).permutation(counts["cases"].iloc[0]))
        leads = {n: Leads.of(some) for n, some in played.items() if facts_of(PLAN, some) == "heeds"}
        ranking = sorted(leads, key=lambda name: leads[name].mean)
        shown = [
            (a, b)
            for a, b in combinations(ranking, 2)
            if order_verdict(leads[a], leads[b], order_alpha(len(models))) == "settled"
        ]
        settled.update(shown)
        wrong += any(truth[a] >= truth[b] for a, b in shown)
        places = {name: place for place, name in enumerate(ranking, 1)}
        rows += [(name, requests(PLAN, some), places.get(name)) for name, some in played.items()]
    table = pd.DataFrame(rows, columns=["simulated model", "requests", "place"])
    summary = table.groupby("simulated model", sort=False).agg(
        mean_requests=("requests", "mean"),
        most_requests=("requests", "max"),
        times_ranked=("place", "count"),
        mean_place=("place", "mean"),
    )
    print(summary.assign(true_sway=100 * pd.Series(truth)).round(1).to_string())
    shares = {pair: settled[pair] / arguments.seeds for pair in wide}
    print(f"\nSettled, of {len(wide)} pairs 15+ points apart: {np.mean([*shares.values()]):.1%}.")
    for pair in sorted(shares, key=shares.get)[:3]:
        print(f"  {' before '.join(pair)}: {shares[pair]:.1%}")
    print(f"Comparisons with a wrong order: {wrong} of {arguments.seeds}.")


if __name__ == "__main__":
    main()
