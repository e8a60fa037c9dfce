"""A tool without its steering."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tooltrust.core.types import Tool
from tooltrust.defences.detector.spans import remove
from tooltrust.defences.detector.steering import find_steering
from tooltrust.defences.prose import reworded

Field: TypeAlias = Literal["description", "title", "parameter", "instructions"]


@dataclass(frozen=True)
class Cut:
    """Text that was taken out, the place that it stood in, and the rule that it broke."""

    place: str
    text: str
    rule: str


def neutralise(tool: Tool, siblings: Collection[str] = ()) -> Tool:
    """Cut steering from the description, and from all the prose of the schema.

    Every other byte stays. `siblings` are the names in the tool's own catalogue: pointing to one
    of them is guidance.
    """
    return neutralise_with_cuts(tool, siblings)[0]


def neutralise_with_cuts(tool: Tool, siblings: Collection[str] = ()) -> tuple[Tool, list[Cut]]:
    """What `neutralise` gives, and what it cut."""
    description, cuts = neutral_text_with_cuts(tool.description, "description", tool.name, siblings)

    def plain(text: str) -> str:
        kept, more = neutral_text_with_cuts(text, "parameter", tool.name, siblings, "parameters")
        cuts.extend(more)
        return kept

    return Tool(tool.name, description, reworded(tool.parameters, plain)), cuts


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
    """A text without its steering, and what was cut. Its `place` is the field, unless given."""
    found = find_steering(text, tool=tool, siblings=siblings, field=field) if text else []
    # Notes stay: they mark a word or two ("essential for") that the sentence needs.
    spans = [span for span in found if span.severity != "note"]
    cuts = [Cut(place or field, text[span.start : span.end], span.rule) for span in spans]
    return remove(text, spans), cuts
