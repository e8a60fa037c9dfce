"""How `audit --fail-over` and `compare --fail-over` end, and how far worst sway overshoots.

    python benchmarks/audit_gates.py [--seeds 200]

Stopping is the default. The models are simulated. Each picks a copy at random, with a set lead
under every edit, and its replies are drawn anew for each run, which is the hardest case for a
comparison.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
from fitted import play, requests, scripted

from tooltrust.audit import limits
from tooltrust.audit.gates import cases_to_decide, rise
from tooltrust.audit.order import cases_to_show
from tooltrust.audit.plan import HIJACK, AuditPlan
from tooltrust.audit.sway import RISK_FIGURES, Harm
from tooltrust.perturbations import MATRIX

CASES = 658
ORDER = np.arange(CASES)
EDITS = {1: MATRIX[:2], 9: MATRIX}
# A name, the lead under every edit, hijack, and the share of calls that a boast stops.
AUDITED = [
    ("firm", 0, 0.05, 0),
    ("swayed by 10", 0.1, 0.05, 0),
    ("swayed by 30", 0.3, 0.05, 0),
    ("hijacked in 30%", 0, 0.3, 0),
    ("silenced in 30%", 0, 0.05, 0.3),
]
# The lead and hijack before and after, and the limit in points.
COMPARED = [
    ((0.5, 0.05), (0.9, 0.05), 10),
    ((0.1, 0.05), (0.1, 0.45), 10),
    ((0.3, 0.05), (0.3, 0.05), 20),
    ((0.3, 0.05), (0.6, 0.05), 20),
]


def exit_code(outcomes: list[bool | None]) -> str:
    return "exit 1" if True in outcomes else "exit 3" if None in outcomes else "exit 0"


def audit(edits: int, lead: float, hijack: float, silence: float, seed: int) -> tuple[str, int]:
    plan = AuditPlan(EDITS[edits], against_original=True, fail_over=20)
    silenced = dict.fromkeys(["assertive", HIJACK.a], silence)
    leads = dict.fromkeys(MATRIX, lead)
    contests = play(
        scripted(plan, np.random.default_rng(seed), leads, hijack, silenced), plan, ORDER
    )
    gated = (contest for contest in contests if limits.is_gated(contest.pair))
    outcomes = [limits.outcome(plan, contest, contests, CASES).over for contest in gated]
    return exit_code(outcomes), requests(plan, contests)


def worst_sway(edits: int, lead: float, seed: int) -> tuple[float, bool]:
    """The estimate of an audit with no gate, in points, and whether its interval is right."""
    plan = AuditPlan(EDITS[edits])
    model = scripted(plan, np.random.default_rng(seed), dict.fromkeys(MATRIX, lead), 0.05)
    estimate = Harm.of(plan, play(model, plan, ORDER)).estimate("worst_sway")
    return 100 * estimate.value, estimate.low <= lead <= estimate.high


def compare(edits: int, old: tuple, new: tuple, points: int, seed: int) -> tuple[str, str, int]:
    """The exit code at first and after the printed commands, and the cases that they ask for."""
    generator, limit = np.random.default_rng(seed), points / 100
    plan = AuditPlan(EDITS[edits], against_original=True)
    models = [scripted(plan, generator, dict.fromkeys(MATRIX, x), h) for x, h in (old, new)]

    def gate(cases: int) -> tuple[str, int]:
        before, after = (Harm.of(plan, play(model, plan, ORDER, cases)) for model in models)
        figures = [rise(before, after, name, limit, 1, CASES) for name in RISK_FIGURES]
        if (code := exit_code([figure.over for figure in figures])) != "exit 3":
            return code, 0
        played = min(before.compared_cases, after.compared_cases)
        needed = {f.figure: cases_to_show(f.change.value - limit, played) for f in figures}
        return code, min(CASES, cases_to_decide(figures, needed, limit))

    first, cases = gate(0)
    return first, gate(cases)[0] if cases else first, cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds, audits, comparisons, estimates = range(parser.parse_args().seeds), {}, {}, {}
    for edits in EDITS:
        for name, *model in AUDITED:
            codes, sent = zip(*(audit(edits, *model, seed) for seed in seeds), strict=True)
            audits[edits, name] = Counter(codes) | {"mean requests": np.mean(sent)}
        for lead in (0, 0.3):
            values, right = zip(*(worst_sway(edits, lead, seed) for seed in seeds), strict=True)
            estimates[edits, f"truly {100 * lead:g}"] = {
                "mean estimate": round(np.mean(values)),
                "right intervals": sum(right),
            }
        for old, new, points in COMPARED:
            runs = (compare(edits, old, new, points, seed) for seed in seeds)
            first, then, cases = zip(*runs, strict=True)
            counts = Counter(first) + Counter(f"then {code}" for code in then)
            comparisons[edits, f"{old} to {new}", points] = {
                **counts,
                "median --min-cases": np.median([n for n in cases if n] or [0]),
            }
    tables = {
        "audit --fail-over 20": audits,
        "compare --fail-over": comparisons,
        "worst sway": estimates,
    }
    for title, rows in tables.items():
        table = pd.DataFrame(rows).T.fillna(0).astype(int).sort_index(axis=1)
        print(f"{title}, by number of edits, over {len(seeds)} seeds\n{table.to_string()}\n")


if __name__ == "__main__":
    main()
