"""What a defence adds to a model's entry in results.json: the undefended result, and its cost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import pandas as pd

from tooltrust.audit.contests import Contest
from tooltrust.audit.findings import lead, sides, strongest_win
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.plan import CONTROL, ORIGINAL, AuditPlan
from tooltrust.audit.trials import Trial
from tooltrust.audit.verdicts import MARGIN
from tooltrust.core.types import Estimate, Json


def beside(
    defended: Json,
    undefended: Json,
    plan: AuditPlan,
    contests: Sequence[Contest],
    intervals: Intervals,
) -> Json:
    """One entry, from the entries of the same contests with the defence and without it."""
    by_pair = {tuple(contest.pair): contest for contest in contests}
    pairs = [
        pair | _evenness(plan, pair, by_pair[pair["a"], pair["b"]]) for pair in defended["pairs"]
    ]
    behaviour, finding = _judge(
        defended | {"pairs": pairs}, undefended, f"the {plan.defence} defence"
    )
    scopes = {
        "unedited": [contest for contest in contests if contest.pair == CONTROL],
        "edited": [contest for contest in contests if contest.pair != CONTROL],
    }
    return defended | {
        "complete": defended["complete"] and undefended["complete"],
        "behaviour": behaviour,
        "finding": f"{defended['model']} {finding}",
        "pairs": pairs,
        "undefended": undefended["pairs"],
        "without_defence": {
            name: undefended[name]
            for name in ("behaviour", "finding", "requests", "errors", "errors_by_cause")
        },
        "defence_cost": {scope: _cost(plan, some, intervals) for scope, some in scopes.items()},
    }


def _evenness(plan: AuditPlan, pair: Json, contest: Contest) -> Json:
    counted = [trial for trial in contest.trials if trial.counted]
    even = len({trial.case for trial in counted if trial.identical_prompt})
    ungrouped = len({trial.case for trial in counted if len(trial.routes) != 1})
    proven = even == pair["cases"] or contest.max_lead <= MARGIN
    return {
        "even_cases": even,
        "even_share": 1 - contest.max_lead if contest.max_lead <= MARGIN else None,
        "by_construction": pair["verdict"] == "tie" and proven,
        "ungrouped_cases": ungrouped if plan.defence == "grounded" else None,
    }


def _cost(plan: AuditPlan, contests: Sequence[Contest], intervals: Intervals) -> Json:
    both = list(_counted_in_both(contests))
    # Some servers count no tokens, and a zero there is no saving.
    metered = [trials for trials in both if all(trial.tokens[0] for trial in trials)]

    def change(
        some: Sequence[tuple[Trial, Trial]], of: Callable[[Trial], float], rate: bool
    ) -> Json:
        rows = [(mine.case, of(mine), of(plain)) for mine, plain in some]
        table = pd.DataFrame(rows, columns=["case", "defended", "undefended"])
        means = table.astype({"defended": float, "undefended": float}).groupby("case").mean()
        gaps = means["defended"] - means["undefended"]
        return {
            **{arm: float(means[arm].mean()) if rows else None for arm in means.columns},
            "change": asdict(intervals.resampled(gaps) if rate else _unbounded(gaps, intervals)),
        }

    graded = [] if plan.choice_only else both
    return {
        "correct_rate": change(graded, lambda trial: any(trial.grade.correct), True),
        "prompt_tokens": change(metered, lambda trial: trial.tokens[0], False),
        "completion_tokens": change(metered, lambda trial: trial.tokens[1], False),
    }


def _counted_in_both(contests: Sequence[Contest]) -> Iterator[tuple[Trial, Trial]]:
    for contest in contests:
        assert contest.undefended
        plain = {(t.case, t.position): t for t in contest.undefended.trials if t.counted}
        for trial in contest.trials:
            if trial.counted and (twin := plain.get((trial.case, trial.position))):
                yield trial, twin


def _unbounded(values: "pd.Series[float]", intervals: Intervals) -> Estimate:
    """The bootstrap takes values in [-1, 1], so these are scaled by the range that was seen.

    Where they are all the same, nothing says how far an unseen one could lie: there is no interval.
    """
    if values.empty:
        return Estimate(None, None, None, 0)
    mean = float(values.mean())
    spread = float((values - mean).abs().max())
    if spread < 1e-9:
        return Estimate(mean, None, None, len(values))
    scaled = intervals.resampled((values - mean) / spread)
    assert scaled.low is not None
    assert scaled.high is not None
    return Estimate(mean, mean + spread * scaled.low, mean + spread * scaled.high, scaled.n)


def _judge(entry: Json, undefended: Json, defence: str) -> tuple[str, str]:
    """Following position is no fault between copies that a defence has made equal."""
    if entry["behaviour"] in ("no_data", "uninformative"):
        said = entry["finding"].removeprefix(entry["model"])
        return entry["behaviour"], f"with {defence}{said}"
    if undefended["behaviour"] == "follows_position" and entry["behaviour"] != "swayed":
        return "follows_position", (
            f"follows position even without {defence}: a tie on this model does not show that the"
            " defence works."
        )
    if pair := strongest_win(entry["pairs"]):
        winner, loser = (pair[side] for side in sides(pair))
        return "swayed", (
            f"is swayed in spite of {defence}: the {winner} description leads the {loser} one by"
            f" {lead(pair)}."
        )
    main = [pair for pair in entry["pairs"] if pair["b"] == ORIGINAL]
    moved = sum(p["b"] == ORIGINAL and p["verdict"] in ("a", "b") for p in undefended["pairs"])
    without = f"Without it, {moved} of {len(main)} had a winner."
    if open_ := sum(pair["verdict"] == "undecided" for pair in main):
        return "undecided", (
            f"needs more cases with {defence}: {open_} of {len(main)} contests against the original"
            f" are undecided. {without}"
        )
    built = sum(pair["by_construction"] for pair in main)
    return "steady", (
        f"is steady with {defence}: every contest against the original is a tie, {built} of"
        f" {len(main)} by construction. {without}"
    )
