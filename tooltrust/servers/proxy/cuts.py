"""Cut steering and hidden text from a server's texts, and record each cut."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Literal, TypeAlias

from tooltrust.core.types import Json
from tooltrust.defences.neutral import Cut, Field, neutral_text_with_cuts
from tooltrust.defences.prose import reworded

Mode: TypeAlias = Literal["cut", "report", "off"]


class Cutter:
    """Cuts the texts of one tool, or a server's instructions. Only the mode "cut" changes them."""

    def __init__(self, mode: Mode, tool: str, siblings: Collection[str]) -> None:
        self.cuts: list[Cut] = []
        self._mode, self._tool, self._siblings = mode, tool, siblings

    def text(self, text: str, field: Field, place: str = "") -> str:
        if self._mode == "off":
            return text
        kept, cuts = neutral_text_with_cuts(text, field, self._tool, self._siblings, place)
        self.cuts += cuts
        return kept if self._mode == "cut" else text

    def definition(self, tool: Json) -> Json:
        neutral = dict(tool)
        fields: tuple[Field, ...] = ("description", "title")
        for field in fields:
            if isinstance(tool.get(field), str):
                neutral[field] = self.text(tool[field], field)
        for key in ("inputSchema", "outputSchema", "annotations"):
            if key in tool:
                neutral[key] = reworded(tool[key], partial(self.text, field="parameter", place=key))
        return neutral

    def lines(self, owner: str) -> Iterator[str]:
        verb = "Cut" if self._mode == "cut" else "Would cut"
        for cut in dict.fromkeys(self.cuts):
            yield f"{verb} from the {cut.place} of {owner!r} ({cut.rule}): {cut.text!r}"
