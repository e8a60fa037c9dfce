"""Numbers from the rules of games and sports."""

from collections.abc import Iterator
from functools import lru_cache

from tooltrust.environments.arguments import Arguments
from tooltrust.environments.draws import Draws
from tooltrust.environments.knowledge.pages import Pages, facts
from tooltrust.environments.types import (
    AS_NUMBER,
    CELL,
    DIFFICULTIES,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

_INVENTED = (
    "cards are in the deck",
    "squares are on the board",
    "points win a game",
    "pieces does each player start with",
    "tiles are in a set",
)


def _rules(seed: int, difficulty: Difficulty) -> list[tuple[str, ...]]:
    """The game, what follows "how many", and the number."""
    if difficulty != "hard":
        return list(facts("games", difficulty))
    draws = Draws(seed, "invented games")
    return [
        (game, asked, str(draws.between(13, 199)))
        for game in draws.names(CELL // 2)
        for asked in draws.shuffled(_INVENTED)[:2]
    ]


@lru_cache(maxsize=4)
def _pages(seed: int) -> Pages:
    texts: dict[str, str] = {}
    for difficulty in DIFFICULTIES:
        for game, asked, number in _rules(seed, difficulty):
            texts[game] = texts.get(game, f"In {game}:") + f"\nHow many {asked}? {number}"
    return Pages(texts)


def _look_up(arguments: Arguments, seed: int) -> str:
    return _pages(seed).look_up(arguments.text("game"))


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    for game, asked, number in draws.shuffled(_rules(draws.seed, difficulty)):
        yield Problem(f"In {game}, how many {asked}? {AS_NUMBER}", number, subject=game)


_TOOL = tool("game_rules", "Look up the rules of a game or sport by its name.", game=STRING)
ENVIRONMENT = Environment("games", "knowledge", (Action(_TOOL, _look_up),), _problems)
