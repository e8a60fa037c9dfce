"""The gates that need no earlier side: required queries, and `--fail-under`."""

from collections.abc import Iterator
from dataclasses import dataclass

from tooltrust.selection.chooser import Table
from tooltrust.servers.eval.figures import Answers
from tooltrust.servers.eval.results import FailureReason

_ROUNDING = 1e-9


@dataclass(frozen=True)
class Limits:
    """`fail_under` is in percent."""

    table: Table
    fail_under: float | None

    def failures(self, is_complete: bool) -> Iterator[FailureReason]:
        """A wrong required query fails at once, since no further trial could put it right."""
        required = (trial for row in self.table for trial in row if trial.case.required)
        if any(trial.answered and not trial.is_right for trial in required):
            yield "required"
        if is_complete and self._is_under(Answers(self.table).accuracy().value or 0):
            yield "fail_under"

    def at_stake(self) -> Iterator[str]:
        """The gates that the trials lost to errors leave open."""
        lost = [trial for row in self.table for trial in row if trial.failure]
        if any(trial.case.required for trial in lost):
            yield "a required query"
        if lost and self._is_under(self._accuracy(False)) != self._is_under(self._accuracy(True)):
            yield "--fail-under"

    def _is_under(self, accuracy: float) -> bool:
        return self.fail_under is not None and 100 * accuracy < self.fail_under - _ROUNDING

    def _accuracy(self, guess: bool) -> float:
        """The accuracy if every trial with no answer were right, or wrong."""
        trials = [trial for row in self.table for trial in row]
        return sum(trial.is_right if trial.answered else guess for trial in trials) / len(trials)
