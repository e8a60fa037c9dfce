"""After against before: pair the two sides' trials, and report which queries flipped."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeAlias

from tooltrust.core.stats import paired
from tooltrust.core.types import Case
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval import verdicts
from tooltrust.servers.eval.decision import (
    FEWEST_LOST,
    LARGE_RISE,
    Decision,
    Group,
    Score,
    decide,
    regression_of,
)
from tooltrust.servers.eval.edits import Blame, edits_between
from tooltrust.servers.eval.parameters import Labels, Parameter, labelled
from tooltrust.servers.eval.results import (
    EvalChange,
    Flip,
    Movement,
    ParameterEdit,
    Regression,
    RegressionReason,
)
from tooltrust.servers.eval.tokens import token_changes

Trials: TypeAlias = list[tuple[Outcome, Outcome]]
"""A query's trial before and after, in each order."""
IsRight: TypeAlias = Callable[[Outcome], bool | None]
"""A verdict on a trial, or None where the trial says nothing on the question."""


class _Paired(NamedTuple):
    case: Case
    score: Score
    trials: Trials


@dataclass(frozen=True)
class BeforeAndAfter:
    """Both sides' trials. With `top`, a query is right if a search shows its tool in that many.

    With `grades_arguments`, the trials have verdicts on arguments, and invalid calls are gated too.
    For a search alone, `ungraded` has the cases with their labels, which the schemas must allow.
    """

    cases: Sequence[Case]
    old: Catalog
    new: Catalog
    before: Table
    after: Table
    top: int | None = None
    grades_arguments: bool = False
    ungraded: Sequence[Case] = ()

    @cached_property
    def decision(self) -> Decision:
        return self._decide(None)

    @cached_property
    def validity(self) -> Decision:
        """The same decision on whether the calls fit their schemas."""
        return self._decide_validity(None)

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
        regressions = [*decision.regressions, *self._invalid_regressions()]
        parameters = list(self._parameter_edits())
        return EvalChange(
            verdict="worse" if regressions else overall,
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
                if sum(score.before > 0 for score in groups.get(Group("wanted", key), ()))
                < FEWEST_LOST
            ],
            regressions=sorted(regressions, key=lambda regression: regression.p_value),
            edits=list(edits_between(self.old, self.new)),
            flipped=sorted(self._flips(), key=lambda flip: flip.difference),
            top=self.top,
            first_place=_movement(replace(self, top=None).scores) if self.top else None,
            valid_calls=_movement(self._valid_scores(None)[0]) if self.grades_arguments else None,
            parameters=parameters,
            uncovered=[f"{edit.tool}.{edit.parameter}" for edit in parameters if not edit.queries],
            tokens=token_changes(self.old, self.new),
        )

    def depends_on_losses(self) -> bool:
        """Whether the trials with no answer could change the gate's outcome."""
        if self.old == self.new:
            return False
        return any(self.outcome(guess) != self.outcome() for guess in (False, True))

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

    def dropped_parameters(self) -> list[Parameter]:
        """The removed parameters that seem to be needed, where no label says if they are."""
        cases = self.cases if self.grades_arguments else self.ungraded
        return self._labels.dropped(cases, (trial for row in self.before for trial in row))

    def is_right(self, trial: Outcome) -> bool:
        return trial.is_shown if self.top else trial.is_right

    def outcome(self, guess: bool | None = None) -> str:
        """The worse outcome of the two decisions. For `guess`, see `_decide`."""
        outcomes = self._decide(guess).outcome, self._decide_validity(guess).outcome
        return max(outcomes, key=("pass", "undecided", "fail").index)

    def _decide(self, guess: bool | None) -> Decision:
        """With a `guess`, a missing answer counts as that after, and as the reverse before."""
        scores = (_score(trials, self.is_right, guess) for _, trials in self._compared)
        compared = [score for score in scores if score is not None]
        return decide(compared, self._groups(guess), self._broken)

    def _groups(self, guess: bool | None) -> dict[Group, list[Score]]:
        groups: dict[Group, list[Score]] = defaultdict(list)
        for case, trials in self._compared:
            for group, is_right in self._questions(case):
                if score := _score(trials, is_right, guess):
                    groups[group].append(score)
        # A forbidden tool is scored by its own calls, whatever else was wrong with the case.
        for case, trials in self._trials:
            for key in case.forbidden:
                if score := _score(trials, partial(verdicts.avoids, key), guess):
                    groups[Group("forbidden", key)].append(score)
        for case in self.ungraded:
            for parameter in dict.fromkeys(self._labels.lost(case)):
                groups[Group("argument", *parameter)].append(Score(1, 0))
        return groups

    def _questions(self, case: Case) -> Iterator[tuple[Group, IsRight]]:
        """The groups that a case belongs to, each with its own verdict on a trial."""
        if case.right == ():
            yield Group("none", None), self.is_right
        for key in case.wanted:
            yield Group("wanted", key), partial(self._is_right_for, key)
        for parameter in labelled(case) if self.grades_arguments else ():
            group = Group("argument", *parameter)
            is_own = partial(verdicts.is_right_for_parameter, parameter)
            yield group, self.is_right if group in self._broken else is_own

    def _is_right_for(self, key: str, trial: Outcome) -> bool | None:
        return trial.is_shown if self.top else verdicts.is_right_for_tool(key, trial)

    @cached_property
    def _broken(self) -> dict[Group, RegressionReason]:
        """The groups with a query that cannot be right any more, whatever the model does."""
        offered = self.new.members.keys()
        rights = (step.right or () for case in self.cases for step in case.expected)
        tools = {key for right in rights if offered.isdisjoint(right) for key in right}
        broken: dict[Group, RegressionReason] = {
            Group("wanted", key): "removed" for key in tools & self.old.members.keys()
        }
        lost = [parameter for case in self.ungraded for parameter in self._labels.lost(case)]
        for case, trials in self._trials if self.grades_arguments else ():
            lost += self._labels.lost(case, {key for old, _ in trials for key in old.called})
        for parameter in lost:
            is_gone = self._labels.changes[parameter].change == "removed"
            broken[Group("argument", *parameter)] = "removed" if is_gone else "narrowed"
        return broken

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.old, self.new)

    def _parameter_edits(self) -> Iterator[ParameterEdit]:
        covering = Counter(
            parameter
            for case, trials in (self._trials if self.grades_arguments else ())
            for parameter in labelled(case)
            if any(
                parameter.tool in trial.called and verdicts.is_right_for_tool(parameter.tool, trial)
                for pair in _answered(trials)
                for trial in pair
            )
        )
        for parameter, edit in self._labels.changes.items():
            yield ParameterEdit(
                tool=parameter.tool,
                parameter=parameter.name,
                change=edit.change,
                diff=edit.diff,
                queries=covering[parameter],
            )

    def _decide_validity(self, guess: bool | None) -> Decision:
        return decide(*self._valid_scores(guess), {}, LARGE_RISE)

    def _valid_scores(self, guess: bool | None) -> tuple[list[Score], dict[Group, list[Score]]]:
        """Each query's share of valid calls, overall and for each tool that it called."""
        scores, groups = [], defaultdict[Group, list[Score]](list)
        for case, trials in self._compared if self.grades_arguments else ():
            alike = [
                (old, new)
                for old, new in trials
                if not (old.answered and new.answered) or _has_like_calls(old, new)
            ]
            if not (score := _score(alike, partial(verdicts.is_valid, None), guess)):
                continue
            scores.append(score)
            called = (key for old, new in alike for key in (*old.called, *new.called))
            for key in dict.fromkeys(called) or case.wanted:
                if own := _score(alike, partial(verdicts.is_valid, key), guess):
                    groups[Group("valid", key)].append(own)
        return scores, groups

    def _invalid_regressions(self) -> Iterator[Regression]:
        yield from self.validity.regressions
        if self.validity.overall == "worse" and not self.validity.regressions:
            scores = self._valid_scores(None)[0]
            yield regression_of(Group("valid", None), scores, "significant")

    @cached_property
    def _trials(self) -> list[tuple[Case, Trials]]:
        rows = zip(self.cases, self.before, self.after, strict=True)
        compared = self._labels.as_compared
        return [
            (case, [(old, compared(old, new)) for old, new in zip(before, after, strict=True)])
            for case, before, after in rows
        ]

    @cached_property
    def _compared(self) -> list[tuple[Case, Trials]]:
        """The queries that count. One for an added tool could only gain, and offset a real loss."""
        added = self.new.members.keys() - self.old.members.keys()
        return [
            (case, trials)
            for case, trials in self._trials
            if not any(step.right and added.issuperset(step.right) for step in case.expected)
        ]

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
            if all(trial.has_right_tool for trial in trials):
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
                is_invalid = _has_like_calls(old, new) and new.invalid and not old.invalid
                if flipped or ((is_forbidden or is_invalid) and not difference):
                    yield self._flip(old, new, difference, blame)
                    break

    def _flip(self, old: Outcome, new: Outcome, difference: float, blame: Blame) -> Flip:
        case = new.case
        had, have = (old.shown, new.shown) if self.top else (old.called, new.called)
        # Within a search's top, only a tool that came or went can have moved another.
        rivals = [key for key in (*have, *had) if not (self.top and key in have and key in had)]
        wrong = old if difference > 0 else new
        culprit, fault, parameter = _fault_of(wrong)
        if not difference and new.invalid and not old.invalid:
            culprit, fault, parameter = new.invalid[0]
        involved = (*(wrong.right or ()), *case.forbidden, *rivals)
        edited = blame.ranked(case.query, involved, takers=have)
        return Flip(
            query=case.query,
            before=self._reached(old, wrong),
            after=self._reached(new, wrong),
            difference=difference,
            tool=None if wrong.right is None else list(wrong.right),
            forbidden=list(case.forbidden),
            edited=sorted(edited, key=lambda key: key != culprit),
            step=wrong.step + 1 if case.steps else None,
            fault=fault,
            parameter=parameter,
        )

    def _reached(self, trial: Outcome, wrong: Outcome) -> str | None:
        """The choice at the step that went `wrong`, or the right tool if a search's top has it."""
        if trial.step != wrong.step:
            return next((key for key in trial.called if key in (wrong.right or ())), None)
        if self.top and (right := trial.case.right) and trial.is_shown:
            return next(key for key in trial.shown if key in right)
        return trial.choice


def _answered(trials: Trials) -> Trials:
    return [(old, new) for old, new in trials if old.answered and new.answered]


def _has_like_calls(old: Outcome, new: Outcome) -> bool:
    """Whether validity can be compared. A call that replaces a wrong one, or none, is no loss."""
    return bool(old.called and new.called) and (old.has_right_tool or old.choice == new.choice)


def _fault_of(trial: Outcome) -> tuple[str | None, str | None, str | None]:
    """The tool, the reason and the parameter of what is wrong with a trial's arguments."""
    if trial.argument_fault:
        return trial.choice, trial.argument_fault, trial.wrong_argument
    return trial.invalid[0] if trial.invalid and trial.has_right_tool else (None, None, None)


def _score(trials: Trials, is_right: IsRight, guess: bool | None) -> Score | None:
    if not (trials := _answered(trials) if guess is None else trials):
        return None
    judged = (
        (is_right(old) if old.answered else not guess, is_right(new) if new.answered else guess)
        for old, new in trials
    )
    if not (pairs := [(was, now) for was, now in judged if was is not None and now is not None]):
        return None
    before, after = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    return Score(before, after)


def _movement(scores: Sequence[Score]) -> Movement:
    return Movement(
        before=sum(score.before for score in scores) / len(scores) if scores else None,
        after=sum(score.after for score in scores) / len(scores) if scores else None,
        gained=sum(score.difference > 0 for score in scores),
        lost=sum(score.difference < 0 for score in scores),
    )
