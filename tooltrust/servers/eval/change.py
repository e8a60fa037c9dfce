"""After against before: what was edited, which queries flipped, and whether that is settled."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from tooltrust.core.types import Estimate
from tooltrust.servers.check.changes import diff
from tooltrust.servers.eval import paired
from tooltrust.servers.eval.queries import Query
from tooltrust.servers.eval.results import (
    Asks,
    CatalogEdit,
    ChangeVerdict,
    EvalChange,
    Flip,
    Regression,
)
from tooltrust.servers.eval.trials import Table
from tooltrust.servers.routing.lineup import Lineup, Routed

SAME_WITHIN = 0.1

Group: TypeAlias = tuple[Asks, str | None]


class _Paired(NamedTuple):
    query: Query
    before: float
    after: float
    trials: list[tuple[Routed, Routed]]

    @property
    def difference(self) -> float:
        return self.after - self.before


@dataclass(frozen=True)
class BeforeAndAfter:
    queries: Sequence[Query]
    old: Lineup
    new: Lineup
    before: Table
    after: Table

    def change(self) -> EvalChange:
        pairs, edits = self._pairs(), list(edits_between(self.old, self.new))
        differences = [one.difference for one in pairs]
        estimate, regressions = paired.difference(differences), list(_regressions(pairs))
        right_before = sum(one.before for one in pairs)
        is_blind = all(map(self._ignores_queries, (self.before, self.after)))
        fewest = None if is_blind else paired.detectable(differences, right_before)
        overall = _verdict(estimate)
        if overall == "undecided" and pairs and self.old == self.new:
            overall = "same"
        elif overall == "same" and fewest is None and self.old != self.new:
            overall = "undecided"  # nothing could have fallen
        groups, edited = _groups(pairs), {edit.tool for edit in edits}
        return EvalChange(
            verdict="worse" if regressions else overall,
            overall=overall,
            difference=estimate.value,
            interval=None
            if estimate.low is None or estimate.high is None
            else (estimate.low, estimate.high),
            queries=len(pairs),
            before=right_before / len(pairs) if pairs else None,
            after=sum(one.after for one in pairs) / len(pairs) if pairs else None,
            gained=sum(one > 0 for one in differences),
            lost=sum(one < 0 for one in differences),
            only_new=len(self.queries) - len(self._compared),
            detectable=fewest and fewest / len(pairs),
            unguarded=[
                key
                for key in self.new.members
                if sum(one.before > 0 for one in groups["wanted", key]) < paired.FEWEST_LOST
            ],
            regressions=regressions,
            edits=edits,
            flipped=[
                _flip(one, edited)
                for one in sorted(pairs, key=lambda one: one.difference)
                if one.difference
            ],
        )

    def hangs_on_losses(self) -> bool:
        """Whether the trials with no answer could turn a pass into a failure, or the reverse."""
        if self.old == self.new:
            return False
        return len({self.fails(after_right) for after_right in (None, False, True)}) > 1

    def fails(self, after_right: bool | None = None) -> bool:
        pairs = self._pairs(after_right)
        overall = _verdict(paired.difference([one.difference for one in pairs]))
        return overall == "worse" or any(_regressions(pairs))

    def _ignores_queries(self, table: Table) -> bool:
        """Whether each order got one answer throughout, though that was not always right."""
        for order in zip(*table, strict=True):
            trials = [(q, one) for q, one in zip(self.queries, order, strict=True) if one.answered]
            if len({one.choice for _, one in trials}) > 1:
                return False
            if all(query.accepts(one) for query, one in trials):
                return False
        return True

    @cached_property
    def _compared(self) -> list[tuple[Query, list[Routed], list[Routed]]]:
        """A query for an added tool could only gain, and so would offset a real loss."""
        added = self.new.members.keys() - self.old.members.keys()
        rows = zip(self.queries, self.before, self.after, strict=True)
        return [row for row in rows if not (row[0].right and added.issuperset(row[0].right))]

    def _pairs(self, after_right: bool | None = None) -> list[_Paired]:
        """With `after_right`, a missing answer counts as that after, and the reverse before."""
        pairs = []
        for query, before, after in self._compared:
            trials = list(zip(before, after, strict=True))
            if after_right is None:
                trials = [(old, new) for old, new in trials if old.answered and new.answered]
            was = sum(query.accepts(old) if old.answered else not after_right for old, _ in trials)
            now = sum(
                query.accepts(new) if new.answered else bool(after_right) for _, new in trials
            )
            if trials:
                pairs.append(_Paired(query, was / len(trials), now / len(trials), trials))
        return pairs


def edits_between(old: Lineup, new: Lineup) -> Iterator[CatalogEdit]:
    if old.instructions != new.instructions:
        shown = diff(old.instructions, new.instructions)
        yield CatalogEdit(tool=None, change="changed", was=None, diff=shown)
    for key, one in new.members.items():
        now = one.tool
        if key not in old.members:
            yield CatalogEdit(tool=key, change="added", was=None, diff=_diff("", now.description))
        elif (was := old.members[key].tool) != now:
            renamed = was.name != now.name
            parts = _diff(was.description, now.description), _diff(was.parameters, now.parameters)
            yield CatalogEdit(
                tool=key,
                change="renamed" if renamed else "changed",
                was=was.name if renamed else None,
                diff="\n".join(filter(None, parts)),
            )
    for key, one in old.members.items():
        if key not in new.members:
            shown = _diff(one.tool.description, "")
            yield CatalogEdit(tool=key, change="removed", was=None, diff=shown)


def _diff(old: object, new: object) -> str:
    return "" if old == new else diff(old, new)


def _verdict(estimate: Estimate) -> ChangeVerdict:
    if estimate.low is None or estimate.high is None:
        return "undecided"
    if estimate.high < 0 or estimate.low > 0:
        return "worse" if estimate.high < 0 else "better"
    return "same" if estimate.low >= -SAME_WITHIN and estimate.high <= SAME_WITHIN else "undecided"


def _groups(pairs: Sequence[_Paired]) -> dict[Group, list[_Paired]]:
    groups: dict[Group, list[_Paired]] = defaultdict(list)
    for one in pairs:
        for key in one.query.right or ():
            groups["wanted", key].append(one)
        for key in one.query.forbidden:
            groups["forbidden", key].append(one)
        if one.query.right == ():
            groups["none", None].append(one)
    return groups


def _regressions(pairs: Sequence[_Paired]) -> Iterator[Regression]:
    groups = _groups(pairs)
    settled = paired.fallen({key: [one.difference for one in some] for key, some in groups.items()})
    for (asks, tool), chance in sorted(settled.items(), key=lambda item: item[1]):
        some = groups[asks, tool]
        yield Regression(
            tool=tool,
            asks=asks,
            queries=len(some),
            before=sum(one.before for one in some) / len(some),
            after=sum(one.after for one in some) / len(some),
            p_value=chance,
        )


def _flip(one: _Paired, edited: set[str | None]) -> Flip:
    query, rose = one.query, one.difference > 0
    old, new = next((o, n) for o, n in one.trials if query.accepts(n) == rose != query.accepts(o))
    involved = dict.fromkeys((*(query.right or ()), *query.forbidden, *old.called, *new.called))
    return Flip(
        query=query.text,
        before=old.choice,
        after=new.choice,
        difference=one.difference,
        tool=None if query.right is None else list(query.right),
        forbidden=list(query.forbidden),
        edited=[key for key in involved if key in edited],
    )
