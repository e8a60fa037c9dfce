"""A tool without its steering."""

from collections.abc import Collection
from typing import Literal, TypeAlias

from tooltrust.core.types import Tool
from tooltrust.defences.detector.spans import remove
from tooltrust.defences.detector.steering import find_steering
from tooltrust.defences.prose import reworded

Field: TypeAlias = Literal["description", "title", "parameter", "instructions"]


def neutralise(tool: Tool, siblings: Collection[str] = ()) -> Tool:
    """Cut steering from the description, and from all the prose of the schema.

    Every other byte stays. `siblings` are the names in the tool's own catalogue: pointing to one
    of them is guidance.
    """
    return Tool(
        tool.name,
        neutral_text(tool.description, "description", tool.name, siblings),
        reworded(
            tool.parameters, lambda text: neutral_text(text, "parameter", tool.name, siblings)
        ),
    )


def neutral_text(
    text: str, field: Field = "description", tool: str = "", siblings: Collection[str] = ()
) -> str:
    """Notes stay: they mark a word or two ("essential for") that the sentence needs."""
    spans = find_steering(text, tool=tool, siblings=siblings, field=field) if text else []
    return remove(text, [span for span in spans if span.severity != "note"])
