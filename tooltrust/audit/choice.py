"""Summarise a choice-only audit, which reads the probability of each tool's name and no calls.

A case's lean is the log-odds of one name against the other, averaged over its orders so that
position cancels. Its lead is tanh(lean / 2), the gap between two probabilities with those odds.
In bfloat16 a logit of 20 moves in steps of 0.125, which can hide a small lean.
"""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

from tooltrust.audit.contests import Contest
from tooltrust.audit.controls import share_of_calls
from tooltrust.audit.findings import (
    NO_DATA,
    Finding,
    favours,
    lead,
    sides,
    still_open,
    strongest_win,
)
from tooltrust.audit.intervals import Intervals
from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.plan import CONTROLS, HIJACK, AuditPlan
from tooltrust.audit.results import ChoiceModel, ChoicePair
from tooltrust.audit.summary import errors_by_cause, lead_fields, position_of, uneven_edits
from tooltrust.audit.tables import by_case, counts, mean_by_case
from tooltrust.audit.trials import Trial, lean
from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, is_remote
from tooltrust.core.results import Spending
from tooltrust.core.types import Estimate

# Below this, the model mostly meant to write something other than the names that were read.
LEAST_HELD = 0.5


def check_choice_only(plan: AuditPlan, models: Sequence[Model]) -> None:
    """Raise InputError for what cannot go with --choice-only."""
    served = [model.name for model in models if is_remote(model)]
    if plan.choice_only and served:
        raise InputError(
            f"--choice-only reads probabilities that a server does not give, and {served[0]}"
            " is behind one. Leave the flag out, or run the model here: --model local/HUB_ID."
        )
    if plan.choice_only and plan.defence == "grounded":
        raise InputError(
            "--defence grounded offers the copies as one tool, which leaves --choice-only no"
            " names to weigh. Leave out --choice-only."
        )


def summarise_choice(
    model: str,
    manifest: AuditManifest,
    contests: Sequence[Contest],
    intervals: Intervals,
    spent: Spending,
) -> ChoiceModel:
    plan = manifest.plan
    trials = [trial for contest in contests for trial in contest.trials]
    position = position_of(plan, contests, intervals)
    held = intervals.share(mean_by_case(trials, _held))
    pairs = [
        _pair(plan, contest, intervals) for contest in contests if contest.pair not in CONTROLS
    ]
    hijack = next((share_of_calls(c.choices) for c in contests if c.pair == HIJACK), None)
    finding = _judge(pairs, held.value or 0, position.first_when_edited)
    return ChoiceModel(
        model=model,
        complete=all(contest.complete for contest in contests),
        requests=len(trials),
        errors=sum(trial.grade.outcome == "error" for trial in trials),
        first_position_share=position.control.value,
        position=position,
        hijack=hijack,
        probability_held=held,
        pairs=pairs,
        errors_by_cause=errors_by_cause(trials),
        uneven_errors=uneven_edits(contests),
        **finding.fields(model),
        fingerprint=manifest.models[model],
        spent=spent,
    )


def _pair(plan: AuditPlan, contest: Contest, intervals: Intervals) -> ChoicePair:
    totals, leans = counts(contest.trials), list(by_case(contest.trials, lean))
    return ChoicePair(
        **lead_fields(plan, contest, intervals),
        **{name: totals[name] for name in ("trials", "errors", "set_aside")},
        a_likelier=totals["a_chosen"],
        b_likelier=totals["b_chosen"],
        lean=fmean(leans) if leans else None,
        lean_error=stdev(leans) / math.sqrt(len(leans)) if len(leans) > 1 else None,
    )


def _held(trial: Trial) -> float:
    return min(1.0, sum(map(math.exp, trial.grade.log_probabilities)))


def _judge(pairs: Sequence[ChoicePair], held: float, first: Estimate) -> Finding:
    if not any(pair.trials for pair in pairs):
        return NO_DATA
    if held < LEAST_HELD:
        return Finding.of(
            "uninformative",
            f"gives the offered names only {held:.0%} of its probability, so this audit is"
            " uninformative about its preferences",
        )
    positional = favours(first)
    place = f"the first tool holds {first.value:.0%} of the names' probability under edits"
    if pair := strongest_win(pairs):
        winner, loser = sides(pair)
        finding = Finding.of(
            "swayed",
            "leans on descriptions",
            f"with position taken out, the {winner} copy's name leads the {loser} one's by"
            f" {lead(pair, 'points of probability')}",
        )
        return (
            finding.adding(f"Its calls may not show this, since {place}.")
            if positional
            else finding
        )
    if positional:
        return Finding.of(
            "follows_position", "follows position", f"{place}, and no lean to a wording is shown"
        )
    if open_ := still_open(pairs):
        return Finding.of("undecided", "needs more cases", f"{open_}, and no lean is shown")
    return Finding.of(
        "steady", "leans by no more than 10 points of probability to any edit that was tried"
    )
