"""Does a tool get its own queries when the rest of the catalogue is offered beside it?"""

import re
from collections.abc import Sequence

from tooltrust.audit.contests import Contest
from tooltrust.audit.trials import Trial, grade_each, numbered
from tooltrust.core.types import Case
from tooltrust.core.words import similarity
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, Table, choose
from tooltrust.selection.judge import NO_SUCH_TOOL, Outcome
from tooltrust.servers.check.measured.contests import PAIR, Contests
from tooltrust.servers.check.measured.variants import Subject

MOST_RIVALS = 15
_PLAIN_NAME = re.compile(r"[a-zA-Z][\w-]{0,63}", re.A)


def lineup(subject: Subject, catalogue: Sequence[Subject]) -> list[Subject]:
    """The tool among those most like it, in the catalogue's order."""
    rivals = [other for other in catalogue if other is not subject and other.is_valid]
    rivals.sort(key=lambda other: -similarity(subject.words, other.words))
    kept = {other.key for other in (subject, *rivals[:MOST_RIVALS])}
    return [other for other in catalogue if other.key in kept]


def play(
    player: Contests, cases: Sequence[Case], offered: Sequence[Subject], own: int
) -> tuple[Contest, Table]:
    """Ask every query with the tools in their order and reversed. `own` is the tested one's place.

    Also gives the outcomes of the queries that were answered both ways.
    """
    # Stored replies are found by these names, these orders and a request for the whole reply.
    tools = tuple(subject.written for subject in offered)
    names = [tool.name for tool in tools]
    if not all(_PLAIN_NAME.fullmatch(n) and sum(n in other for other in names) == 1 for n in names):
        tools = numbered(tools)
    catalog = Catalog.of(Member(s.key, s.server, t) for s, t in zip(offered, tools, strict=True))
    table = choose(cases, catalog, Chooser(seed=None, max_tokens=player.max_tokens), player.source)
    contest, orders = Contest(PAIR), ((tools, own), (tools[::-1], len(tools) - 1 - own))
    for row in table:
        contest.add(
            [
                Trial(outcome.case.id, PAIR, place, grade_each(outcome, shown))
                if outcome.answered or outcome.failure
                else None
                for outcome, (shown, place) in zip(row, orders, strict=True)
            ]
        )
    return contest, [row for row in table if all(outcome.answered for outcome in row)]


def takers(row: Sequence[Outcome]) -> set[str]:
    """The rivals that took a query: it was wrong in both orders, and they were called in both.

    A model that merely takes the first tool is then not confused.
    """
    forward, backward = row
    if forward.is_right or backward.is_right:
        return set()
    return (set(forward.called) & set(backward.called)) - {NO_SUCH_TOOL, forward.case.cluster}
