"""Does a tool get its own queries when the rest of the catalogue is offered beside it?"""

import re
from collections import Counter
from collections.abc import Sequence

from tooltrust.audit.contests import Contest
from tooltrust.audit.trials import Trial
from tooltrust.bfcl_data import wire_names
from tooltrust.core.types import Case
from tooltrust.servers.check.measured.contests import PAIR, Contests, graded
from tooltrust.servers.check.measured.variants import Subject
from tooltrust.servers.check.overlap import similarity
from tooltrust.servers.routing.lineup import UNREADABLE, Lineup, Routable, Routed

MOST_RIVALS = 15


def lineup(subject: Subject, catalogue: Sequence[Subject]) -> list[Subject]:
    """The tool among those most like it, in the catalogue's order."""
    rivals = [other for other in catalogue if other is not subject and other.is_valid]
    rivals.sort(key=lambda other: -similarity(subject.words, other.words))
    kept = {id(one) for one in (subject, *rivals[:MOST_RIVALS])}
    return [one for one in catalogue if id(one) in kept]


def play(
    player: Contests, cases: Sequence[Case], offered: Sequence[Subject], own: int
) -> tuple[Contest, list[tuple[Routed, Routed]]]:
    """Every query, with the tools in their order and reversed. `own` is the tested one's place.

    Also gives where each query went that was answered both ways. A tool's key is its place.
    """
    names = [one.name for one in offered]
    usable = all(
        re.fullmatch(r"[a-zA-Z][\w-]{0,63}", name, re.A) and sum(name in n for n in names) == 1
        for name in names
    )
    members = [Routable(str(at), one.server, one.written) for at, one in enumerate(offered)]
    # Stored replies are found by these names, these orders and a request for the whole reply.
    shown = Lineup(members, names=names if usable else wire_names(names))
    tools = shown.offer(list(shown.members))
    orders = ((tools, own), (tools[::-1], len(tools) - 1 - own))
    requests = [
        shown.request(case.id, some, player.plan.max_tokens, case.id, whole=True)
        for case in cases
        for some, _ in orders
    ]
    answers = iter(zip(requests, player.source.fetch(requests), strict=True))
    contest, routes = Contest(PAIR), []
    for case in cases:
        both = [next(answers) for _ in orders]
        grades = [(graded(case, *one), at) for one, (_, at) in zip(both, orders, strict=True)]
        contest.add([Trial(case.id, PAIR, place, g) if g else None for g, place in grades])
        if all(grade and not grade.failure for grade, _ in grades):
            routes.append((shown.read(*both[0]), shown.read(*both[1])))
    return contest, routes


def takers(routes: Sequence[tuple[Routed, Routed]], own: int) -> tuple[list[bool], Counter[int]]:
    """Whether each query was lost, and how many each rival took.

    It is lost when the same rival, and not the tool, is called in both orders. A model that
    merely takes the first tool is then not confused.
    """
    lost, taken = [], Counter[int]()
    for forward, backward in routes:
        kept = str(own) in forward.called + backward.called
        rivals = set() if kept else (set(forward.called) & set(backward.called)) - {UNREADABLE}
        lost.append(bool(rivals))
        taken.update(sorted(map(int, rivals)))
    return lost, taken
