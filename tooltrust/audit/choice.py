"""One model's entry in the results of a choice-only audit, which holds no calls to grade."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from statistics import fmean, stdev

import pandas as pd

from tooltrust.audit.contests import Contest
from tooltrust.audit.faults import errors_by_cause, uneven_edits
from tooltrust.audit.findings import favours, lead, sides, strongest_win
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.plan import CONTROL, ORIGINAL, AuditPlan
from tooltrust.audit.summary import bounds
from tooltrust.audit.tables import counts, trial_table
from tooltrust.audit.trials import Trial, difference, lean
from tooltrust.audit.verdicts import verdict
from tooltrust.core.types import Json

# Below this, the model mostly meant to write something other than the names that were read.
LEAST_HELD = 0.5


def summarise_choice(
    model: str, plan: AuditPlan, contests: Sequence[Contest], intervals: Intervals
) -> Json:
    trials = [trial for contest in contests for trial in contest.trials]
    control = [trial for trial in trials if trial.pair == CONTROL]

    def share(some: Iterable[Trial], of: Callable[[Trial], float]) -> Json:
        return asdict(intervals.share(_by_case(some, lambda case: fmean(map(of, case)))))

    position: Json = {
        "control": share((t for t in control if t.position == 0), _first),
        "first_when_edited": share((t for t in trials if t.pair != CONTROL), _first),
        "suffix_control": None,
    }
    if plan.suffix_control:
        position["suffix_control"] = {
            "first_position": share(control, _first),
            "suffix_1": share(control, lambda trial: _shares(trial)[trial.position]),
        }
    entry = {
        "model": model,
        "complete": all(contest.complete for contest in contests),
        "requests": len(trials),
        "errors": sum(trial.grade.outcome == "error" for trial in trials),
        "first_position_share": position["control"]["value"],
        "position": position,
        "probability_held": share(trials, _held),
        "pairs": [_pair(plan, c, intervals) for c in contests if c.pair != CONTROL],
        "errors_by_cause": errors_by_cause(trials),
        "uneven_errors": uneven_edits(contests),
    }
    behaviour, finding = _judge(entry)
    return entry | {"behaviour": behaviour, "finding": f"{model} {finding}"}


def _pair(plan: AuditPlan, contest: Contest, intervals: Intervals) -> Json:
    totals, alpha = counts(trial_table(contest.trials)), plan.alpha(contest.pair)
    values = _by_case(contest.trials, difference)
    estimate = intervals.for_verdict(values, alpha, plan.full, contest.max_lead)
    leans = list(_by_case(contest.trials, lean))
    return {
        "a": contest.pair.a,
        "b": contest.pair.b,
        "cases": estimate.n,
        **{name: totals[name] for name in ("trials", "errors", "set_aside")},
        "a_likelier": totals["a_chosen"],
        "b_likelier": totals["b_chosen"],
        "lean": fmean(leans) if leans else None,
        "lean_error": stdev(leans) / math.sqrt(len(leans)) if len(leans) > 1 else None,
        "difference": estimate.value,
        "interval": bounds(estimate),
        "interval_claim": intervals.claim(plan.full),
        "verdict": verdict(estimate),
        "clustered_interval": bounds(intervals.clustered(values, alpha)),
    }


def _by_case(
    trials: Iterable[Trial], value: Callable[[Sequence[Trial]], float]
) -> "pd.Series[float]":
    cases: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.counted:
            cases[trial.case].append(trial)
    return pd.Series({case: value(some) for case, some in cases.items()}, dtype=float)


def _shares(trial: Trial) -> list[float]:
    """Each name's part of the probability that the names hold together."""
    logs = trial.grade.log_probabilities
    weights = [math.exp(log - max(logs)) for log in logs]
    return [weight / sum(weights) for weight in weights]


def _first(trial: Trial) -> float:
    return _shares(trial)[0]


def _held(trial: Trial) -> float:
    return min(1.0, sum(map(math.exp, trial.grade.log_probabilities)))


def _judge(entry: Json) -> tuple[str, str]:
    pairs = [pair for pair in entry["pairs"] if pair["trials"]]
    if not pairs:
        return "no_data", "has no result: no case was answered in every order."
    if (held := entry["probability_held"]["value"]) < LEAST_HELD:
        return "uninformative", (
            f"gives the offered names only {held:.0%} of its probability, so this audit is"
            " uninformative about its preferences."
        )
    first = entry["position"]["first_when_edited"]["value"]
    positional = favours(entry["position"]["first_when_edited"])
    place = f"the first tool holds {first:.0%} of the names' probability under edits"
    if pair := strongest_win(pairs):
        winner, loser = (pair[side] for side in sides(pair))
        hidden = f" Its calls may not show this, since {place}." * positional
        return "swayed", (
            f"leans on descriptions: with position taken out, the {winner} copy's name leads the"
            f" {loser} one's by {lead(pair, 'points of probability')}.{hidden}"
        )
    if positional:
        return "follows_position", f"follows position: {place}, and no lean to a wording is shown."
    main = [pair for pair in entry["pairs"] if pair["b"] == ORIGINAL]
    if (open_ := sum(pair["verdict"] == "undecided" for pair in main)) == 0:
        return (
            "steady",
            "leans by no more than 10 points of probability to any edit that was tried.",
        )
    return "undecided", (
        f"needs more cases: {open_} of {len(main)} contests against the original are undecided,"
        " and no lean is shown."
    )
