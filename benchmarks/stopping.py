"""How many requests the default audit takes, and how often a verdict is wrong.

    python benchmarks/stopping.py published_counts.csv [--seeds 200]

The models are simulated: see fitted.py.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from fitted import Fitted, fit, play, requests

from tooltrust.audit.contests import Contest
from tooltrust.audit.plan import CONTROLS, AuditPlan
from tooltrust.audit.verdicts import MARGIN, progress, verdict
from tooltrust.core.stats.sequential import confidence_sequence
from tooltrust.perturbations import MATRIX

PAPER_REQUESTS = 59_220


def is_wrong(contest: Contest, model: Fitted) -> bool:
    values, alpha, cases = np.array(contest.differences), contest.alpha, len(model[contest.pair])
    seen, truth = values.mean(), model[contest.pair][:, 1].mean()
    # An interval holds its estimate, so most contests need not have theirs worked out.
    suspect = seen * truth <= 0 or abs(seen) <= MARGIN < abs(truth)
    if not suspect or progress(values, alpha, cases)[-1] < 1:
        return False
    said = verdict(confidence_sequence(values, alpha, cases))
    return {"a": truth <= 0, "b": truth >= 0, "tie": abs(truth) > MARGIN}.get(said, False)


def audit(model: Fitted, plan: AuditPlan, order: np.ndarray) -> tuple[int, bool]:
    """The requests that the audit takes, controls included, and whether any verdict is wrong."""
    contests = play(model, plan, order)
    wrong = any(is_wrong(one, model) for one in contests if one.pair not in CONTROLS)
    return requests(plan, contests), wrong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=Path)
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    plan, rows = AuditPlan(MATRIX), []
    for model, counts in pd.read_csv(arguments.counts).groupby("model", sort=False):
        fitted = fit(counts, plan, np.random.default_rng(0))
        for seed in range(arguments.seeds):
            order = np.random.default_rng(seed).permutation(int(counts["cases"].iloc[0]))
            rows.append((f"simulated {model}", *audit(fitted, plan, order)))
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
