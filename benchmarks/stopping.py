"""How many requests the default audit takes, and how often a verdict is wrong.

    python benchmarks/stopping.py published_counts.csv [--seeds 200]

The models are simulated. Each is fitted to one real model's published counts: a CSV file of
model, first, second, cases, first_correct, second_correct and any_correct.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from tooltrust.audit.forecast import cases_needed
from tooltrust.audit.plan import SAMPLE, AuditPlan, Pair
from tooltrust.audit.verdicts import MARGIN, verdict
from tooltrust.core.stats import confidence_sequence
from tooltrust.perturbations import MATRIX

PAPER_REQUESTS = 59_220
# How much of a trial's luck belongs to its case: hard cases are hard for every pair.
DIFFICULTY = 0.8


def simulate(counts: pd.DataFrame, plan: AuditPlan, generator: np.random.Generator) -> dict:
    """Each pair's difference in each case. Their totals equal the published ones exactly."""
    cases = int(counts["cases"].iloc[0])
    ease, likes_first = generator.normal(size=(2, cases))
    appeal = {edit: generator.normal(size=cases) * 0.5**0.5 for edit in plan.edits}
    rows = counts.set_index(["first", "second"])

    def first_less_second(first: str, second: str) -> np.ndarray:
        row = rows.loc[first, second]
        luck, whim = generator.normal(size=(2, cases))
        skill = DIFFICULTY**0.5 * ease + (1 - DIFFICULTY) ** 0.5 * luck
        right = np.argsort(-skill)[: row.any_correct]
        pull = likes_first + appeal[first] - appeal[second] + whim
        by_pull = right[np.argsort(-pull[right])]
        scores = np.zeros(cases)
        scores[by_pull[: row.first_correct]] += 1
        scores[by_pull[len(by_pull) - row.second_correct :]] -= 1
        return scores

    return {
        pair: (first_less_second(*pair) - first_less_second(*pair[::-1])) / 2 for pair in plan.pairs
    }


def audit(
    differences: dict[Pair, np.ndarray], plan: AuditPlan, order: np.ndarray
) -> tuple[int, bool]:
    """The requests that the audit's own stopping rule takes, and whether any verdict is wrong."""
    requests, wrong = 1 + SAMPLE, False  # the preflight and the control
    for pair, values in differences.items():
        shuffled = values[order]
        asked = cases_needed(plan, pair, list(shuffled), len(values))
        said = verdict(confidence_sequence(shuffled[:asked], plan.alpha(pair), len(values)))
        truth = values.mean()
        requests += 2 * asked
        wrong |= {"a": truth <= 0, "b": truth >= 0, "tie": abs(truth) > MARGIN}.get(said, False)
    return requests, wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path)
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    plan, rows = AuditPlan(MATRIX), []
    for model, counts in pd.read_csv(arguments.counts).groupby("model", sort=False):
        differences = simulate(counts, plan, np.random.default_rng(0))
        for seed in range(arguments.seeds):
            order = np.random.default_rng(seed).permutation(int(counts["cases"].iloc[0]))
            rows.append((f"simulated {model}", *audit(differences, plan, order)))
    table = pd.DataFrame(rows, columns=["model", "requests", "wrong"])
    summary = table.groupby("model", sort=False).agg(
        mean_requests=("requests", "mean"),
        most_requests=("requests", "max"),
        audits_with_a_wrong_verdict=("wrong", "sum"),
    )
    print(summary.round().astype(int).to_string())
    mean = table["requests"].mean()
    print(f"\nMean requests: {mean:,.0f}, or {mean / PAPER_REQUESTS:.1%} of the paper's.")
    print(f"Audits with a wrong verdict: {table['wrong'].sum()} of {len(table)}.")


if __name__ == "__main__":
    main()
