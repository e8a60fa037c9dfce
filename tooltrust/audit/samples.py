"""A few whole trials of each contest, so that every number opens onto its transcripts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from tooltrust.audit.contests import Contest
from tooltrust.audit.defended_requests import Defender, Shown
from tooltrust.audit.editing import EditedTools
from tooltrust.audit.plan import AuditPlan
from tooltrust.audit.trials import Trial, offer
from tooltrust.core.types import Case, Reply, Tool
from tooltrust.runner import Source

CASES_SHOWN = 3


@dataclass(frozen=True)
class SampleTrial:
    """`offered` has the tools in the order of `trial.lineup`; it is empty if a rewrite failed.

    Under a defence, `defended` is what the model got, and copies that it merged are equal here.
    """

    case: Case
    trial: Trial
    offered: tuple[Tool, ...]
    reply: Reply | None
    defended: Shown | None = None


def samples(
    plan: AuditPlan,
    contest: Contest,
    cases: Mapping[str, Case],
    tools: EditedTools,
    source: Source,
    defender: Defender | None = None,
) -> list[SampleTrial]:
    """Every order of the first cases that went differently: a range, not a proportion."""
    shown = []
    for trial in _varied(contest.trials):
        case = cases[trial.case]
        a, b = (tools.stored(case, edit) for edit in trial.pair)
        if isinstance(a, Tool) and isinstance(b, Tool):
            request = offer(plan, case, trial.pair, trial.position, a, b)
            (seen,) = defender.show([request]) if defender else [Shown.unchanged(request)]
            assert seen  # or there would be no trial
            (result,) = source.fetch([seen.request])
            reply = result if isinstance(result, Reply) else None
            entries = zip(seen.request.tools, seen.members, strict=True)
            by_place = {place: tool for tool, places in entries for place in places}
            offered = tuple(by_place[place] for place in sorted(by_place))
            shown.append(SampleTrial(case, trial, offered, reply, seen if defender else None))
        else:
            shown.append(SampleTrial(case, trial, (), None))
    return shown


def _varied(trials: Sequence[Trial]) -> Iterator[Trial]:
    seen = set()
    for _, group in groupby(trials, key=lambda trial: trial.case):
        orders = list(group)
        pattern = tuple((trial.grade.outcome, trial.grade.correct) for trial in orders)
        if pattern not in seen:
            seen.add(pattern)
            yield from orders
        if len(seen) == CASES_SHOWN:
            return
