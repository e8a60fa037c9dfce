"""The years of events."""

from collections.abc import Iterator
from functools import lru_cache

from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws
from tooltrust.environments.knowledge.pages import Pages, facts
from tooltrust.environments.types import (
    CELL,
    DIFFICULTIES,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_INVENTED = ("the Battle of {}", "the signing of the Treaty of {}", "the fall of {}")


def _events(seed: int, difficulty: Difficulty) -> list[tuple[str, ...]]:
    if difficulty != "hard":
        return list(facts("history", difficulty))
    draws = Draws(seed, "invented events")
    return [
        (draws.pick(_INVENTED).format(name), str(draws.between(1000, 1950)))
        for name in draws.names(CELL)
    ]


@lru_cache(maxsize=4)
def _pages(seed: int) -> Pages:
    events = [event for difficulty in DIFFICULTIES for event in _events(seed, difficulty)]
    return Pages({event: f"{year}: {event}" for event, year in events})


def _look_up(arguments: Arguments, seed: int) -> str:
    return _pages(seed).look_up(arguments.text("event"))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    for event, year in draws.shuffled(_events(draws.seed, difficulty)):
        yield Problem(f"In what year was {event}? Answer with a number.", year)


_TOOL = tool("look_up_year", "Find the year of a historical event.", event=STRING)
ENVIRONMENT = Environment("history", "knowledge", (Action(_TOOL, _look_up),), _problems)
