"""The interface of a search, and the formatting of its results for a model."""

from collections.abc import Sequence
from typing import Protocol

from tooltrust.core.types import Failure, Json, Tool

RESULTS = 5
LONGEST_RESULT = 600
LONGEST_QUERY = 400  # hosted searches refuse more
NOTHING = "No results."
# One tool for every search, so that a comparison of two is not one of their descriptions.
TOOL = Tool(
    "search",
    "Search for information. Returns the top five results.",
    {
        "type": "object",
        "properties": {"query": {"type": "string", "description": "What to search for."}},
        "required": ["query"],
    },
)


class Search(Protocol):
    """A search. `identity` is equal where results are, has a "label", and holds no secret."""

    identity: Json

    def start(self) -> None:
        """Raise InputError now if it cannot work. Otherwise the first `search` does."""

    def search(self, query: str) -> str | Failure: ...

    def close(self) -> None: ...


def cleaned(query: str) -> str:
    return one_line(query)[:LONGEST_QUERY].strip()


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def shown(results: Sequence[str]) -> str:
    """Format results for a model. A lone one may be five run together, so it gets their room."""
    texts = [text for result in results if (text := one_line(result[:100_000]))][:RESULTS]
    room = LONGEST_RESULT * (RESULTS if len(texts) == 1 else 1)
    cut = (text if len(text) <= room else text[: room - 3] + "..." for text in texts)
    return "\n".join(f"[{rank}] {text}" for rank, text in enumerate(cut, 1)) or NOTHING
