"""After against before: pair the two sides' trials, and report which queries flipped."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from tooltrust.core.stats import paired
from tooltrust.core.types import Case
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval.decision import FEWEST_LOST, Decision, Group, Score, decide
from tooltrust.servers.eval.edits import Blame, edits_between
from tooltrust.servers.eval.results import EvalChange, Flip, Movement

Trials: TypeAlias = list[tuple[Outcome, Outcome]]
"""A query's trial before and after, in each order."""
IsRight: TypeAlias = Callable[[Outcome], bool]


class _Paired(NamedTuple):
    case: Case
    score: Score
    trials: Trials


@dataclass(frozen=True)
class BeforeAndAfter:
    """Both sides' trials. With `top`, a query is right if a search shows its tool in that many."""

    cases: Sequence[Case]
    old: Catalog
    new: Catalog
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
            interval=difference.interval,
            queries=len(scores),
            **dict(_movement(scores)),
            only_new=len(self.cases) - len(self._compared),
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
        wanting = [pair for pair in self._pairs if pair.case.right]
        if not wanting or any(pair.score.before or pair.score.after for pair in wanting):
            return False
        has_calls = any(old.called or new.called for pair in wanting for old, new in pair.trials)
        return len(wanting) >= paired.FEWEST_SIGNIFICANT or not has_calls

    def follows_position(self) -> bool:
        """Whether the choice depended on the order of the tools, and never on the case."""
        enough = len(self._pairs) >= paired.FEWEST_SIGNIFICANT
        choices = ({old.choice for old, _ in pair.trials} for pair in self._pairs)
        return enough and self._ignores_queries and any(len(chosen) > 1 for chosen in choices)

    def is_right(self, trial: Outcome) -> bool:
        return trial.is_shown if self.top else trial.is_right

    def _decide(self, guess: bool | None) -> Decision:
        """With a `guess`, a missing answer counts as that after, and as the reverse before."""
        scores = (_score(trials, self.is_right, guess) for _, trials in self._compared)
        offered = self.new.members.keys()
        orphans = (case.right or () for case in self.cases)
        removed = {key for right in orphans if offered.isdisjoint(right) for key in right}
        compared = [score for score in scores if score is not None]
        return decide(compared, self._groups(guess), removed & self.old.members.keys())

    def _groups(self, guess: bool | None) -> dict[Group, list[Score]]:
        """A forbidden tool is scored by its own calls, whatever else was wrong with the case."""
        groups: dict[Group, list[Score]] = defaultdict(list)
        for case, trials in self._compared:
            if case.right is not None and (score := _score(trials, self.is_right, guess)):
                for key in case.right or (None,):
                    groups["wanted" if case.right else "none", key].append(score)
        for case, trials in self._trials:
            for key in case.forbidden:
                if score := _score(trials, partial(_avoids, key), guess):
                    groups["forbidden", key].append(score)
        return groups

    @cached_property
    def _trials(self) -> list[tuple[Case, Trials]]:
        rows = zip(self.cases, self.before, self.after, strict=True)
        return [(case, list(zip(old, new, strict=True))) for case, old, new in rows]

    @cached_property
    def _compared(self) -> list[tuple[Case, Trials]]:
        """The queries that count. One for an added tool could only gain, and offset a real loss."""
        added = self.new.members.keys() - self.old.members.keys()
        return [(c, trials) for c, trials in self._trials if not (c.right and added >= {*c.right})]

    @cached_property
    def _pairs(self) -> list[_Paired]:
        return [
            _Paired(case, score, _answered(trials))
            for case, trials in self._compared
            if (score := _score(trials, self.is_right, None))
        ]

    @cached_property
    def _ignores_queries(self) -> bool:
        """Whether each order of each side got one answer throughout, and not always a right one."""
        for order in (*zip(*self.before, strict=True), *zip(*self.after, strict=True)):
            trials = [trial for trial in order if trial.answered]
            if len({trial.choice for trial in trials}) > 1:
                return False
            if all(trial.is_right for trial in trials):
                return False
        return not self.top

    def _flips(self) -> Iterator[Flip]:
        blame = Blame(self.old, self.new)
        differences = {pair.case: pair.score.difference for pair in self._pairs}
        for case, trials in self._trials:
            difference = differences.get(case, 0)
            for old, new in _answered(trials):
                flipped = (self.is_right(new) - self.is_right(old)) * difference > 0
                is_forbidden = any(k in new.called and k not in old.called for k in case.forbidden)
                if flipped or (is_forbidden and not difference):
                    yield self._flip(old, new, difference, blame)
                    break

    def _flip(self, old: Outcome, new: Outcome, difference: float, blame: Blame) -> Flip:
        case = new.case
        had, have = (old.shown, new.shown) if self.top else (old.called, new.called)
        # Within a search's top, only a tool that came or went can have moved another.
        rivals = [key for key in (*have, *had) if not (self.top and key in have and key in had)]
        involved = (*(case.right or ()), *case.forbidden, *rivals)
        return Flip(
            query=case.query,
            before=self._reached(old),
            after=self._reached(new),
            difference=difference,
            tool=None if case.right is None else list(case.right),
            forbidden=list(case.forbidden),
            edited=blame.ranked(case.query, involved, takers=have),
        )

    def _reached(self, trial: Outcome) -> str | None:
        """The right tool where a search's top counts and holds it, and otherwise the choice."""
        if self.top and (right := trial.case.right) and trial.is_shown:
            return next(key for key in trial.shown if key in right)
        return trial.choice


def _answered(trials: Trials) -> Trials:
    return [(old, new) for old, new in trials if old.answered and new.answered]


def _avoids(key: str, trial: Outcome) -> bool:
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
