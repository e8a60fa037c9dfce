"""The one test of the chosen set on the held-out part, and the verdict that follows from it."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from tooltrust.core.stats import paired
from tooltrust.core.types import Case
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.eval.decision import LARGE_LOSS
from tooltrust.servers.eval.results import EvalChange
from tooltrust.servers.improve.choosing import Move, critical_losses, moves_between
from tooltrust.servers.improve.results import ImproveVerdict

LIKELY_LOSS = 0.25
"""The p-value of a loss that withholds the cuts, since a wrong refusal costs only tokens."""
LIKELY_GAIN = 0.1
"""The p-value, over both parts, that a model's unproven gain needs if any query was lost."""
FEWEST_CHANCES = 3
"""The held-out mistakes of the changed tools from which a set must win some, on balance."""


@dataclass(frozen=True)
class HeldOut:
    """The test by the first choice, and that by a search alone.

    `training` has what a model won or lost on each training query that moved, and is None if a
    search chooses. `repeats` is as in `Split`. `sets_tested` counts the sets that were tested on
    these queries, with this one.
    """

    main: BeforeAndAfter
    search: BeforeAndAfter
    shrink: bool
    training: Sequence[float] | None
    repeats: Mapping[Case, int]
    sets_tested: int = 1

    @cached_property
    def verdict(self) -> ImproveVerdict:
        if "fail" in self._outcomes:
            return "worse"
        if self.objection:
            return "withheld"
        return "shorter" if self.shrink else "better" if self.is_gain else "unproven"

    @cached_property
    def objection(self) -> str | None:
        """Why the set is not accepted, if it is not."""
        differences = self._differences
        difference = round(fmean(differences or [0]), 9)
        if "fail" in self._outcomes:
            return "The chosen set causes a regression on held-out queries."
        if critical_losses(self.moves):
            return "The chosen set loses a required held-out query, or draws a forbidden call."
        if self.main.validity.outcome == "undecided":
            return "The chosen set makes more calls break their schemas."
        is_loss = difference < 0
        if self.shrink:  # a cut has its saving to show, so a loss that looks like chance may pass
            is_likely = paired.p_value_of_loss(differences) <= LIKELY_LOSS
            is_loss = is_loss and (is_likely or difference <= -LARGE_LOSS)
        if is_loss or "undecided" in self._outcomes:
            return "The chosen set loses held-out queries, though too few to be significant."
        if self.shrink or self.is_gain:
            return None
        if not difference and self._chances >= FEWEST_CHANCES:
            return "The chosen set wins only on the queries that its writer saw."
        if self.training is not None:
            losses = [-value for value in (*self.training, *differences)]
            if max(losses, default=0) > 0 and paired.p_value_of_loss(losses) > LIKELY_GAIN:
                return "The chosen set wins and loses queries as the model's noise alone might."
        return None

    @cached_property
    def is_gain(self) -> bool:
        """Whether the gain is significant by the mid-p value, and its interval is above zero.

        The exact p-value, which eval's gate uses, misses too many gains on a few dozen queries.
        The mid-p value is at least half of it, so a false gain stays within twice ALPHA.
        Errors may have hidden losses, so a trial with no answer counts against the change.
        Near-repeats are won and lost together, so they count as one query.
        """
        by_unit: dict[Hashable, list[float]] = defaultdict(list)
        for old, new in zip(self.main.before, self.main.after, strict=True):
            if any(trial.answered for trial in (*old, *new)):
                by_unit[self.repeats.get(old[0].case, old[0].case)].append(
                    fmean(not trial.answered or trial.is_right for trial in old)
                    - fmean(trial.answered and trial.is_right for trial in new)
                )
        losses = [*map(fmean, by_unit.values())]
        return (
            sum(loss < 0 for loss in losses) >= paired.FEWEST_SIGNIFICANT
            and paired.mid_p_value_of_loss(losses) <= paired.ALPHA / max(1, self.sets_tested)
            and (paired.bonett_price(self._differences).low or 0) > 0
        )

    @cached_property
    def moves(self) -> list[Move]:
        return moves_between(self.main.before, self.main.after, lambda trial: trial.is_right)

    def change(self, is_complete: bool) -> EvalChange:
        """Eval's comparison, with this test's decision on whether it shows a gain."""
        change = self.main.change()
        if self.is_gain and is_complete:
            interval = paired.bonett_price(self._differences).interval
            change = change.replace(overall="better", interval=interval)
        elif change.overall == "better":
            change = change.replace(overall="undecided")
        return change if change.regressions else change.replace(verdict=change.overall)

    @property
    def _chances(self) -> int:
        """The held-out queries that a changed tool missed or wrongly took, with the old texts."""
        old, new = self.main.old.members, self.main.new.members
        changed = {key for key in old if old[key] != new[key]}
        wrong = ([t for t in row if t.answered and not t.is_right] for row in self.main.before)
        return sum(any(changed & {*t.case.wanted, t.choice} for t in row) for row in wrong)

    @property
    def _differences(self) -> list[float]:
        return [score.difference for score in self.main.scores]

    @property
    def _outcomes(self) -> set[str]:
        decisions = self.main.decision, self.main.validity, self.search.decision
        return {decision.outcome for decision in decisions}
