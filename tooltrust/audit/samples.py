"""Pick a few whole trials of each contest, for the report's transcripts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from tooltrust.audit.contests import Contest
from tooltrust.audit.defence.requests import Shown
from tooltrust.audit.offers import Offers
from tooltrust.audit.trials import Trial
from tooltrust.core.types import Case, Reply, Tool
from tooltrust.runner import Source

CASES_SHOWN = 3
DROPPED = Tool("(dropped by the defence)", "", {})


@dataclass(frozen=True)
class SampleTrial:
    """One trial, with the tools that were offered and the reply.

    `offered` has the tools in the order of `trial.lineup`; it is empty if a rewrite failed.

    Under a defence, `defended` is what the model got, and copies that it merged are equal here.
    """

    case: Case
    trial: Trial
    offered: tuple[Tool, ...]
    reply: Reply | None
    defended: Shown | None = None


def samples(
    offers: Offers, contest: Contest, cases: Mapping[str, Case], source: Source
) -> list[SampleTrial]:
    """The trials of the first cases whose outcomes differ. They show the range, not proportions."""
    kept = []
    for trial in _varied(contest.trials):
        case = cases[trial.case]
        if not isinstance(shown := offers.shown(case, trial.pair)[trial.position], Shown):
            kept.append(SampleTrial(case, trial, (), None))
            continue
        (result,) = source.fetch([shown.request])
        reply = result if isinstance(result, Reply) else None
        entries = zip(shown.request.tools, shown.members, strict=True)
        by_place = {place: tool for tool, places in entries for place in places}
        offered = tuple(by_place.get(place, DROPPED) for place in range(shown.places))
        kept.append(SampleTrial(case, trial, offered, reply, shown if offers.defender else None))
    return kept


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
