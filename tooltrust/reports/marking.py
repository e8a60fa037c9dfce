"""Mark what an edit did to a text, and shorten long texts without hiding the marks."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from tooltrust.reports.plain import visible

# Matching takes quadratic time. Longer texts are shown as replaced outright.
LONGEST_MATCHED = 6000
SHORTEST_PIECE = 40
_WORD = re.compile(r"\s*(?:[^\W_]+|\S)|\s+")


class MarkedText(NamedTuple):
    """An "omitted" piece is our own remark on what was left out."""

    kind: Literal["same", "added", "removed", "omitted"]
    text: str


def marked(original: str, edited: str) -> list[MarkedText]:
    return [piece for piece in _pieces(original, edited) if piece.text]


def _pieces(original: str, edited: str) -> Iterator[MarkedText]:
    if original and original in edited:
        before, _, after = edited.partition(original)
        yield from (
            MarkedText("added", before),
            MarkedText("same", original),
            MarkedText("added", after),
        )
    elif edited and edited in original:
        before, _, after = original.partition(edited)
        yield from (
            MarkedText("removed", before),
            MarkedText("same", edited),
            MarkedText("removed", after),
        )
    elif max(len(original), len(edited)) > LONGEST_MATCHED:
        yield from (MarkedText("removed", original), MarkedText("added", edited))
    else:
        old, new = _WORD.findall(original), _WORD.findall(edited)
        for change, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if change == "equal":
                yield MarkedText("same", "".join(new[k:m]))
            else:
                yield from (
                    MarkedText("removed", "".join(old[i:j])),
                    MarkedText("added", "".join(new[k:m])),
                )


def shortened(pieces: Sequence[MarkedText], limit: int) -> list[MarkedText]:
    """About `limit` characters, made visible. Each long piece loses its middle."""
    if sum(len(piece.text) for piece in pieces) > limit:
        most = max(3, limit // SHORTEST_PIECE)
        kept, dropped = pieces[:most], pieces[most:]
        pieces = [part for piece in kept for part in _ends(piece, limit // len(kept))]
        if dropped:
            pieces.append(_omitted(sum(len(piece.text) for piece in dropped)))
    return [MarkedText(kind, visible(text)) for kind, text in pieces]


def _ends(piece: MarkedText, limit: int) -> list[MarkedText]:
    kind, text = piece
    if len(text) <= limit + SHORTEST_PIECE:
        return [piece]
    half = max(1, limit // 2)
    return [
        MarkedText(kind, text[:half]),
        _omitted(len(text) - 2 * half),
        MarkedText(kind, text[-half:]),
    ]


def _omitted(characters: int) -> MarkedText:
    return MarkedText("omitted", f"{characters:,} characters not shown")
