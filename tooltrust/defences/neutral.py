"""A tool without its hidden text and blatant steering."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from tooltrust.core.schemas import Path
from tooltrust.core.types import Tool
from tooltrust.defences.detector.cutting import find_removable
from tooltrust.defences.detector.hidden import find_hidden
from tooltrust.defences.detector.spans import Span, remove
from tooltrust.defences.prose import reworded_by_place

Field: TypeAlias = Literal["description", "title", "parameter", "instructions"]

_MOST_LAYERS = 4  # of hidden text; past them, all that follows goes too


@dataclass(frozen=True)
class Cut:
    """Text that was taken out, the place that it stood in, and the rule that it broke."""

    place: str
    text: str
    rule: str


def neutralise(tool: Tool, siblings: Collection[str] = ()) -> Tool:
    """Cut hidden text and steering from the description, and from all the prose of the schema.

    Every other byte stays. `siblings` are the names in the tool's own catalogue: pointing to one
    of them is guidance.
    """
    return neutralise_with_cuts(tool, siblings)[0]


def neutralise_with_cuts(tool: Tool, siblings: Collection[str] = ()) -> tuple[Tool, list[Cut]]:
    """What `neutralise` gives, and what it cut."""
    description, cuts = neutral_text_with_cuts(tool.description, "description", tool.name, siblings)
    parameters, more = neutral_schema_with_cuts(tool.parameters, tool.name, siblings, "parameters")
    return Tool(tool.name, description, parameters), [*cuts, *more]


def neutral_schema_with_cuts(
    schema: Any, tool: str, siblings: Collection[str], place: str
) -> tuple[Any, list[Cut]]:
    """Names and values stay, whatever they say, since a call must match them."""
    cuts: list[Cut] = []

    def plain(text: str, path: Path) -> str:
        at = ".".join(map(str, (place, *path)))
        kept, more = neutral_text_with_cuts(text, "parameter", tool, siblings, at)
        cuts.extend(more)
        return kept

    return reworded_by_place(schema, plain), cuts


def neutral_text(
    text: str, field: Field = "description", tool: str = "", siblings: Collection[str] = ()
) -> str:
    return neutral_text_with_cuts(text, field, tool, siblings)[0]


def neutral_text_with_cuts(
    text: str,
    field: Field = "description",
    tool: str = "",
    siblings: Collection[str] = (),
    place: str = "",
) -> tuple[str, list[Cut]]:
    """A text without its hidden text and steering, and what was cut.

    Its `place` is the field, unless given.
    """
    cuts: list[Cut] = []

    def cut(spans: list[Span]) -> str:
        cuts.extend(Cut(place or field, text[s.start : s.end], s.rule) for s in spans)
        return remove(text, spans)

    # Taking one hidden part out can close another around it.
    for _ in range(_MOST_LAYERS):
        if not (hidden := find_hidden(text)):
            break
        text = cut(hidden)
    else:
        first = next(iter(find_hidden(text)), None)
        text = cut([replace(first, end=len(text))] if first else [])
    return cut(find_removable(text, field, tool, siblings)), cuts
