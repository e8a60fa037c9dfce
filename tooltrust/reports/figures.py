"""How numbers are written, in the terminal and on the page alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tooltrust.core.rounding import rounded

if TYPE_CHECKING:
    from tooltrust.core.results import Spending

UNDEFINED = "n/a"


def count(value: float) -> str:
    """Only the average of several copies is a fraction."""
    return f"{value:,.0f}" if value == int(value) else f"{value:,.1f}"


def counted(number: float, noun: str) -> str:
    return f"{count(number)} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None) -> str:
    """0% and 100% are kept for none and all."""
    if share is None:
        return UNDEFINED
    if share < -1e-9:
        return f"{rounded(100 * share, 0)}%"
    text = f"{share:z.0%}"
    if text == "0%" and share > 1e-9:
        return "<1%"
    return ">99%" if text == "100%" and share < 1 - 1e-9 else text


def points(difference: float | None, signed: bool = True) -> str:
    if difference is None:
        return UNDEFINED
    return rounded(100 * difference, 1, signed)


def span(interval: Sequence[float | None] | None, signed: bool = True) -> str:
    """An interval in points."""
    if not interval or None in interval:
        return UNDEFINED
    return " to ".join(points(end, signed) for end in interval)


def typeset(figures: str) -> str:
    """For a page. Plain text keeps the hyphen, which every terminal and parser takes."""
    return figures.replace("-", "−")


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if 0 < cost < 0.0001:
        return "<$0.0001"
    return f"${cost:.4f}" if 0 < cost < 0.1 else f"${cost:,.2f}"


def score(a: float, b: float) -> str:
    """Counts, not a ratio: 1196 to 0 really occurs."""
    return f"{count(a)} : {count(b)}"


def spent(spending: Spending) -> str:
    prompt, completion = spending.prompt_tokens, spending.completion_tokens
    tokens = "tokens unknown"
    if prompt is not None and completion is not None:
        tokens = f"{count(prompt)} prompt and {count(completion)} completion tokens"
    return f"{counted(spending.requests, 'request')}, {tokens}, cost {dollars(spending.cost)}"


def total_cost(spendings: Sequence[Spending]) -> float | None:
    """The sum of the costs; None if any is unknown."""
    costs = [spending.cost for spending in spendings if spending.cost is not None]
    return sum(costs) if len(costs) == len(spendings) else None


def total_spent(spendings: Sequence[Spending]) -> str:
    requests = sum(spending.requests for spending in spendings)
    return f"Spent: {counted(requests, 'request')}, cost {dollars(total_cost(spendings))}."


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
