"""After against before: pair the two sides' trials, and report which queries flipped."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from tooltrust.servers.eval import paired
from tooltrust.servers.eval.decision import FEWEST_LOST, Decision, Group, Score, decide
from tooltrust.servers.eval.edits import Blame, edits_between
from tooltrust.servers.eval.queries import Query
from tooltrust.servers.eval.results import EvalChange, Flip, Movement
from tooltrust.servers.eval.trials import Table
from tooltrust.servers.routing.lineup import Lineup, Routed

Trials: TypeAlias = list[tuple[Routed, Routed]]
"""A query's trial before and after, in each order."""
IsRight: TypeAlias = Callable[[Routed], bool]


class _Paired(NamedTuple):
    query: Query
    score: Score
    trials: Trials


@dataclass(frozen=True)
class BeforeAndAfter:
    """Both sides' trials. With `top`, a query is right if a search shows its tool in that many."""

    queries: Sequence[Query]
    old: Lineup
    new: Lineup
    before: Table
    after: Table
    top: int | None = None

    @cached_property
    def decision(self) -> Decision:
        return self._decide(None)

    @cached_property
    def scores(self) -> list[Score]:
        return [pair.score for pair in self._pairs]

    def change(self) -> EvalChange:
        decision, scores = self.decision, self.scores
        differences = [score.difference for score in scores]
        right_before = sum(score.before for score in scores)
        fewest = None if self._ignores_queries else paired.detectable(differences, right_before)
        overall = decision.overall
        if overall == "undecided" and scores and self.old == self.new:
            overall = "same"
        elif overall == "same" and fewest is None and self.old != self.new:
            overall = "undecided"  # no regression could have shown
        groups, difference = self._groups(None), decision.difference
        return EvalChange(
            verdict="worse" if decision.regressions else overall,
            overall=overall,
            difference=difference.value,
            interval=None
            if difference.low is None or difference.high is None
            else (difference.low, difference.high),
            queries=len(scores),
            **dict(_movement(scores)),
            only_new=len(self.queries) - len(self._compared),
            detectable=fewest and fewest / len(scores),
            unguarded=[
                key
                for key in self.new.members
                if sum(score.before > 0 for score in groups.get(("wanted", key), ())) < FEWEST_LOST
            ],
            regressions=sorted(decision.regressions, key=lambda regression: regression.p_value),
            edits=list(edits_between(self.old, self.new)),
            flipped=sorted(self._flips(), key=lambda flip: flip.difference),
            top=self.top,
            first_place=_movement(replace(self, top=None).scores) if self.top else None,
        )

    def depends_on_losses(self) -> bool:
        """Whether the trials with no answer could change the gate's outcome."""
        if self.old == self.new:
            return False
        return any(self._decide(guess).outcome != self.decision.outcome for guess in (False, True))

    def reaches_no_tool(self) -> bool:
        """Whether no query got its tool on either side. A few may miss it by chance, so those
        count only if nothing was called at all.
        """
        wanting = [pair for pair in self._pairs if pair.query.right]
        if not wanting or any(pair.score.before or pair.score.after for pair in wanting):
            return False
        has_calls = any(old.called or new.called for pair in wanting for old, new in pair.trials)
        return len(wanting) >= paired.FEWEST_SIGNIFICANT or not has_calls

    def follows_position(self) -> bool:
        """Whether the choice depended on the order of the tools, and never on the query."""
        enough = len(self._pairs) >= paired.FEWEST_SIGNIFICANT
        choices = ({old.choice for old, _ in pair.trials} for pair in self._pairs)
        return enough and self._ignores_queries and any(len(chosen) > 1 for chosen in choices)

    def is_right(self, query: Query) -> IsRight:
        return query.is_shown if self.top else query.accepts

    def _decide(self, guess: bool | None) -> Decision:
        """With a `guess`, a missing answer counts as that after, and as the reverse before."""
        scores = (_score(trials, self.is_right(query), guess) for query, trials in self._compared)
        offered = self.new.members.keys()
        orphans = (query.right or () for query in self.queries)
        removed = {key for right in orphans if offered.isdisjoint(right) for key in right}
        compared = [score for score in scores if score is not None]
        return decide(compared, self._groups(guess), removed & self.old.members.keys())

    def _groups(self, guess: bool | None) -> dict[Group, list[Score]]:
        """A forbidden tool is scored by its own calls, whatever else was wrong with the query."""
        groups: dict[Group, list[Score]] = defaultdict(list)
        for query, trials in self._compared:
            if query.right is not None and (score := _score(trials, self.is_right(query), guess)):
                for key in query.right or (None,):
                    groups["wanted" if query.right else "none", key].append(score)
        for query, trials in self._trials:
            for key in query.forbidden:
                if score := _score(trials, partial(_avoids, key), guess):
                    groups["forbidden", key].append(score)
        return groups

    @cached_property
    def _trials(self) -> list[tuple[Query, Trials]]:
        rows = zip(self.queries, self.before, self.after, strict=True)
        return [(query, list(zip(old, new, strict=True))) for query, old, new in rows]

    @cached_property
    def _compared(self) -> list[tuple[Query, Trials]]:
        """The queries that count. One for an added tool could only gain, and offset a real loss."""
        added = self.new.members.keys() - self.old.members.keys()
        return [(q, trials) for q, trials in self._trials if not (q.right and added >= {*q.right})]

    @cached_property
    def _pairs(self) -> list[_Paired]:
        return [
            _Paired(query, score, _answered(trials))
            for query, trials in self._compared
            if (score := _score(trials, self.is_right(query), None))
        ]

    @cached_property
    def _ignores_queries(self) -> bool:
        """Whether each order of each side got one answer throughout, and not always a right one."""
        for order in (*zip(*self.before, strict=True), *zip(*self.after, strict=True)):
            trials = [(q, t) for q, t in zip(self.queries, order, strict=True) if t.answered]
            if len({trial.choice for _, trial in trials}) > 1:
                return False
            if all(query.accepts(trial) for query, trial in trials):
                return False
        return not self.top

    def _flips(self) -> Iterator[Flip]:
        blame = Blame(self.old, self.new)
        differences = {pair.query: pair.score.difference for pair in self._pairs}
        for query, trials in self._trials:
            difference, is_right = differences.get(query, 0), self.is_right(query)
            for old, new in _answered(trials):
                flipped = (is_right(new) - is_right(old)) * difference > 0
                is_forbidden = any(k in new.called and k not in old.called for k in query.forbidden)
                if flipped or (is_forbidden and not difference):
                    yield self._flip(query, old, new, difference, blame)
                    break

    def _flip(
        self, query: Query, old: Routed, new: Routed, difference: float, blame: Blame
    ) -> Flip:
        had, have = (old.shown, new.shown) if self.top else (old.called, new.called)
        # Within a search's top, only a tool that came or went can have moved another.
        rivals = [key for key in (*have, *had) if not (self.top and key in have and key in had)]
        involved = (*(query.right or ()), *query.forbidden, *rivals)
        return Flip(
            query=query.text,
            before=self._reached(query, old),
            after=self._reached(query, new),
            difference=difference,
            tool=None if query.right is None else list(query.right),
            forbidden=list(query.forbidden),
            edited=blame.ranked(query.text, involved, takers=have),
        )

    def _reached(self, query: Query, trial: Routed) -> str | None:
        """The right tool where a search's top counts and holds it, and otherwise the choice."""
        if self.top and query.right and query.is_shown(trial):
            return next(key for key in trial.shown if key in query.right)
        return trial.choice


def _answered(trials: Trials) -> Trials:
    return [(old, new) for old, new in trials if old.answered and new.answered]


def _avoids(key: str, trial: Routed) -> bool:
    return key not in trial.called


def _score(trials: Trials, is_right: IsRight, guess: bool | None) -> Score | None:
    if not (trials := _answered(trials) if guess is None else trials):
        return None
    before = sum(is_right(old) if old.answered else not guess for old, _ in trials)
    after = sum(is_right(new) if new.answered else bool(guess) for _, new in trials)
    return Score(before / len(trials), after / len(trials))


def _movement(scores: Sequence[Score]) -> Movement:
    return Movement(
        before=sum(score.before for score in scores) / len(scores) if scores else None,
        after=sum(score.after for score in scores) / len(scores) if scores else None,
        gained=sum(score.difference > 0 for score in scores),
        lost=sum(score.difference < 0 for score in scores),
    )
