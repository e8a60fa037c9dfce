"""Does a tool get its own queries when the rest of the catalogue is offered beside it?"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from tooltrust.audit.contests import Contest
from tooltrust.audit.trials import Trial
from tooltrust.bfcl_data import wire_names
from tooltrust.core.types import Case, Request
from tooltrust.servers.check.measured.contests import PAIR, Contests, graded
from tooltrust.servers.check.measured.variants import Subject
from tooltrust.servers.check.overlap import similarity

MOST_RIVALS = 15


def lineup(subject: Subject, catalogue: Sequence[Subject]) -> list[Subject]:
    """The tool among those most like it, in the catalogue's order."""
    rivals = [other for other in catalogue if other is not subject and other.is_valid]
    rivals.sort(key=lambda other: -similarity(subject.words, other.words))
    kept = {id(one) for one in (subject, *rivals[:MOST_RIVALS])}
    return [one for one in catalogue if id(one) in kept]


def play(arena: Contests, cases: Sequence[Case], offered: Sequence[Subject], own: int) -> Contest:
    """Every query, with the tools in their order and reversed. `own` is the tested one's place."""
    names = [one.name for one in offered]
    usable = all(
        re.fullmatch(r"[a-zA-Z][\w-]{0,63}", name, re.A) and sum(name in n for n in names) == 1
        for name in names
    )
    names = names if usable else wire_names(names)
    tools = tuple(replace(one.written, name=n) for one, n in zip(offered, names, strict=True))
    orders = ((tools, own), (tools[::-1], len(tools) - 1 - own))
    requests = [
        Request(case.messages, some, arena.plan.max_tokens, case.id)
        for case in cases
        for some, _ in orders
    ]
    answers = iter(zip(requests, arena.source.fetch(requests), strict=True))
    contest = Contest(PAIR)
    for case in cases:
        grades = [(graded(case, *next(answers)), place) for _, place in orders]
        contest.add([Trial(case.id, PAIR, place, g) if g else None for g, place in grades])
    return contest


def takers(contest: Contest) -> tuple[list[bool], Counter[int]]:
    """Whether each query was lost, and how many each rival took.

    It is lost when the same rival, and not the tool, is called in both orders. A model that
    merely takes the first tool is then not confused.
    """
    counted = [trial for trial in contest.trials if trial.counted]
    lost, taken = [], Counter[int]()
    for forward, backward in zip(counted[::2], counted[1::2], strict=True):
        pairs = list(zip(forward.grade.chosen, backward.grade.chosen[::-1], strict=True))
        rivals = [] if any(pairs[forward.position]) else [n for n, p in enumerate(pairs) if all(p)]
        lost.append(bool(rivals))
        taken.update(rivals)
    return lost, taken
