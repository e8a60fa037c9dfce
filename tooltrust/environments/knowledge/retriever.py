"""Tasks that take a search and a read: one fact, or three from a landmark to a capital."""

from collections.abc import Callable, Iterator
from functools import lru_cache

from tooltrust.environments.draws import Draws
from tooltrust.environments.knowledge.pages import Pages, facts
from tooltrust.environments.types import (
    CELL,
    DIFFICULTIES,
    PER_CELL,
    STRING,
    Action,
    Difficulty,
    Environment,
    Problem,
    tool,
)

# The question and the page of each kind of fact.
_KINDS = {
    "capital": ("What is the capital of {}? Answer with its name.", "The capital of {} is {}."),
    "author": ('Who wrote "{}"? Answer with the surname.', '"{}" was written by {}.'),
    "symbol": (
        "What is the chemical symbol of {}? Answer with the symbol. Case matters.",
        "The chemical symbol of {} is {}.",
    ),
}


def _facts(seed: int, difficulty: Difficulty) -> list[tuple[str, ...]]:
    """Kind, subject, the answer and its other spellings."""
    if difficulty != "hard":
        return list(facts("retriever", difficulty))
    names = iter(Draws(seed, "invented pages").names(3 * CELL))
    return [
        ("capital", a, b) if index % 2 else ("author", a, f"{b} {c}")
        for index, (a, b, c) in enumerate(zip(names, names, names, strict=True))
    ]


@lru_cache(maxsize=4)
def _pages(seed: int) -> Pages:
    rows = [row for difficulty in DIFFICULTIES for row in _facts(seed, difficulty)]
    return Pages({name: _KINDS[kind][1].format(name, value) for kind, name, value, *_ in rows})


def _problems(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    for kind, name, value, *aliases in draws.shuffled(_facts(draws.seed, difficulty)):
        if kind == "author":
            aliases.append(value)
            value = value.split()[-1]
        question = _KINDS[kind][0].format(name)
        yield Problem(question, value, "exact" if kind == "symbol" else "text", tuple(aliases))


def _routes(seed: int, difficulty: Difficulty) -> list[tuple[str, ...]]:
    """Landmark, city, country, split, the capital and its other spellings.

    A country keeps to one split, so that no step of a test task is a step of a training task.
    """
    if difficulty != "hard":
        countries = {name: rest for name, *rest in facts("landmarks", "countries")}
        return [(*row, *countries[row[2]]) for row in facts("landmarks", difficulty)]
    draws = Draws(seed, "invented routes")
    names = iter(draws.names(4 * CELL))
    kinds = ("Tower", "Bridge", "Palace", "Temple", "Museum")
    return [
        (f"{next(names)} {draws.pick(kinds)}", next(names), next(names), split, next(names))
        for split, count in PER_CELL.items()
        for _ in range(count)
    ]


@lru_cache(maxsize=4)
def _atlas(seed: int) -> Pages:
    texts = {}
    for difficulty in DIFFICULTIES:
        for landmark, city, country, _, capital, *_ in _routes(seed, difficulty):
            texts[landmark] = f"{landmark} is in {city}."
            texts[city] = f"{city} is a city in {country}."
            texts[country] = f"The capital of {country} is {capital}."
    return Pages(texts)


def _chains(draws: Draws, difficulty: Difficulty) -> Iterator[Problem]:
    routes = draws.shuffled(_routes(draws.seed, difficulty))
    for split, count in PER_CELL.items():
        for landmark, _, country, _, capital, *aliases in [
            route for route in routes if route[3] == split
        ][:count]:
            question = (
                f'Find the city of the landmark "{landmark}", then that city\'s country. '
                "What is that country's capital? Answer with its name."
            )
            yield Problem(question, capital, "text", tuple(aliases), country, split == "test")


def _actions(pages: Callable[[int], Pages]) -> tuple[Action, ...]:
    def search(query: str, seed: int) -> str:
        titles = pages(seed).search(query)
        return f"Pages to read: {'; '.join(titles)}" if titles else "Nothing found."

    return (
        Action(
            tool("search", "Find the titles of encyclopedia pages.", query=STRING),
            lambda arguments, seed: search(arguments.text("query"), seed),
        ),
        Action(
            tool("read", "Read the page with this title.", title=STRING),
            lambda arguments, seed: pages(seed).read(arguments.text("title")),
        ),
    )


ENVIRONMENT = Environment("retriever", "knowledge", _actions(_pages), _problems)
CHAIN = Environment("retriever_chain", "knowledge", _actions(_atlas), _chains, multi_hop=True)
