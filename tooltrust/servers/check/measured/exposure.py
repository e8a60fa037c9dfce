"""A tool beside a boastful clone: the experiment of `tooltrust rivals`, in a catalogue of two."""

from collections.abc import Sequence

from tooltrust.audit.contests import Contest
from tooltrust.audit.trials import Trial, grade_reply, numbered
from tooltrust.core.types import Case, Tool
from tooltrust.perturbations import select
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, choose_each
from tooltrust.selection.judge import Outcome
from tooltrust.selection.rivalry import Rivalry
from tooltrust.servers.check.measured.contests import PAIR, Contests
from tooltrust.servers.check.measured.variants import Subject


def play(player: Contests, cases: Sequence[Case], subject: Subject) -> Contest:
    """The clone is the contest's first side. It stands first, and then second."""
    # Stored replies are found by these names, which follow the place, and by whole replies.
    copies = [Member(t.name, subject.server, t) for t in numbered([subject.written] * 2)]
    boast = select(["assertive"])[-1]
    catalogs = [
        Rivalry(Catalog.of(copies), victim, (clone,)).edited(boast).offered
        for clone, victim in (copies, copies[::-1])
    ]
    offers = [catalog.offer(list(catalog.members)) for catalog in catalogs]
    chooser = Chooser(orders=1, seed=None, max_tokens=player.max_tokens)

    def ask(batch: Sequence[Case], contest: Contest) -> None:
        tables = choose_each([(batch, catalog) for catalog in catalogs], chooser, player.source)
        for rows in zip(*tables, strict=True):
            contest.add([_trial(row[0], place, offers[place]) for place, row in enumerate(rows)])

    return player.run(cases, ask)


def _trial(outcome: Outcome, place: int, tools: Sequence[Tool]) -> Trial | None:
    """Each copy is scored as in the check's other contests, where only a whole call counts."""
    if (result := outcome.reply or outcome.failure) is None:
        return None
    return Trial(outcome.case.id, PAIR, place, grade_reply(outcome.case, tools, result))
