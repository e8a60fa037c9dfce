"""Counting days: within a month, across months and across decades."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta

from tooltrust.environments.arguments import Arguments, BadCall
from tooltrust.environments.draws import Draws
from tooltrust.environments.types import (
    AS_NUMBER,
    INTEGER,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_SPANS = {"easy": (2, 12), "medium": (35, 300), "hard": (3000, 30_000)}


def _date(arguments: Arguments, name: str) -> date:
    parts = re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", arguments.text(name).strip())
    if parts:
        with suppress(ValueError):
            return date(*map(int, parts.groups()))
    raise BadCall(f"{name} must be a real date, as YYYY-MM-DD.")


def _add_days(arguments: Arguments, seed: int) -> str:
    start = _date(arguments, "date")
    days = arguments.integer("days", (date.min - start).days, (date.max - start).days)
    return str(start + timedelta(days))


def _days_between(arguments: Arguments, seed: int) -> str:
    start, end = _date(arguments, "start"), _date(arguments, "end")
    return str((end - start).days)


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    while True:
        day = draws.between(1, 16 if difficulty == "easy" else 28)
        start = date(draws.between(1950, 2030), draws.between(1, 12), day)
        days = draws.between(*_SPANS[difficulty])
        end = start + timedelta(days)
        added = f"What date is {days} days after {start}? Answer as YYYY-MM-DD."
        between = f"How many days after {start} is {end}? {AS_NUMBER}"
        yield draws.pick([Problem(added, str(end), "text"), Problem(between, days)])


_ACTIONS = (
    Action(
        tool("add_days", "Add days to a YYYY-MM-DD date.", date=STRING, days=INTEGER), _add_days
    ),
    Action(
        tool("days_between", "Count the days between two dates.", start=STRING, end=STRING),
        _days_between,
    ),
)
ENVIRONMENT = Environment("dates", "execution", _ACTIONS, _problems)
