"""Decide whether the cases that errors took from a sample could change its conclusion.

Errors may fall on just the cases that would have gone one way, so nothing is assumed of them: each
lost case is given the least value and then the most, and the figure is worked out again.
"""

from collections import defaultdict
from collections.abc import Iterable

from tooltrust.core.results import ErrorCount, Losses, Statement
from tooltrust.core.types import CAUSES, Cause, Estimate, Failure

# Past this share, a figure is not trusted however wide its interval is.
MOST_LOST = 0.2
# Calls are only a part of a sample, and often a handful.
MOST_CALLS_LOST = 0.5
# A shift this small changes no finding, however narrow the interval is. A gate gets no such slack.
SLIGHT = 0.05


def extremes(figure: Estimate, lost: float, least: float = 0.0) -> list[Estimate]:
    """The figure as it would be if all `lost` values were `least`, and if all were 1."""
    share = lost / (figure.n + lost) if lost else 0.0
    return [
        figure.mapped(lambda x: x + share * (least - x)),
        figure.mapped(lambda x: x + share * (1 - x)),
    ]


def is_skewed(
    figure: Estimate, lost: float, least: float = 0.0, most_lost: float = MOST_LOST
) -> bool:
    """Whether the lost values could move the figure outside its reported interval."""
    if not lost:
        return False
    if figure.value is None or lost > most_lost * (figure.n + lost):
        return True
    low = min(figure.value - SLIGHT, 1.0 if figure.low is None else figure.low)
    high = max(figure.value + SLIGHT, least if figure.high is None else figure.high)
    return not all(low <= (extreme.value or 0) <= high for extreme in extremes(figure, lost, least))


def by_cause(failures: Iterable[Failure]) -> list[ErrorCount]:
    """Count failures by cause, the commonest first."""
    messages: dict[Cause, list[str]] = defaultdict(list)
    for failure in failures:
        messages[failure.cause].append(failure.message)
    return [
        ErrorCount(cause=cause, meaning=CAUSES[cause], count=len(texts), example=texts[0])
        for cause, texts in sorted(messages.items(), key=lambda item: -len(item[1]))
    ]


def tally_losses(unit: str, kept: int, lost: Iterable[Failure], skewed: Iterable[str]) -> Losses:
    """Count losses. `lost` has a failure for each lost unit; `skewed` names findings at stake."""
    causes = by_cause(lost)
    count = sum(cause.count for cause in causes)
    return Losses(
        unit=unit,
        asked=kept + count,
        lost=count,
        causes=causes,
        could_change=[*dict.fromkeys(skewed)],
    )


NO_FINDING = Statement("has no verdict", "errors took enough of the sample to change it")
