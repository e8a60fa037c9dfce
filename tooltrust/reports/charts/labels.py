"""Put labels beside their points, where they cover neither each other nor a marker."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from markupsafe import Markup

from tooltrust.reports.charts.elements import line, tag
from tooltrust.reports.plain import columns, one_line

WIDEST = 190
HEIGHT = 14
DISTANCES = (8, 20, 34, 50, 70, 95)
ANGLES = (-30, 30, -150, 150, 0, 180, -90, 90, -60, 60, -120, 120)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def holds(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom


def width(words: str) -> float:
    """A generous guess, since the font is the reader's."""
    return sum(map(_advance, words))


def _advance(character: str) -> float:
    if character in " .,:;'|!ijl":
        return 4.2
    if character in "MWmw@%" or ord(character) > 0x2000:
        return 13 if columns(character) > 1 else 12
    return 9.4 if character.isupper() or character in "<>=+&#^~" else 7.6


def shortened(words: str, room: float = WIDEST) -> str:
    words = one_line(str(words)[:200])
    if width(words) <= room:
        return words
    while words and width(words + "…") > room:
        words = words[:-1]
    return words + "…"


class Labeller:
    """`left_out` counts the labels for which there was no room."""

    def __init__(self, area: Box) -> None:
        self._area = area
        self._taken: list[Box] = []
        self.left_out = 0

    def avoid(self, x: float, y: float, radius: float = 5) -> None:
        self._taken.append(Box(x - radius, y - radius, x + radius, y + radius))

    def place(self, words: str, x: float, y: float, kind: str = "label") -> Iterator[Markup]:
        words = shortened(words)
        half = width(words) / 2
        for distance in DISTANCES:
            for angle in map(math.radians, ANGLES):
                across, down = math.cos(angle), math.sin(angle)
                side = (across > 0.1) - (across < -0.1)
                near_x, near_y = x + distance * across, y + distance * down
                middle, level = near_x + side * half, near_y + down * HEIGHT / 2
                box = Box(middle - half, level - HEIGHT / 2, middle + half, level + HEIGHT / 2)
                if not self._area.holds(box) or any(map(box.meets, self._taken)):
                    continue
                self._taken.append(box)
                if distance > DISTANCES[0]:
                    yield line("leader", x, y, near_x, near_y)
                anchor = ("middle", "start", "end")[side]
                yield tag("text", words, x=near_x, y=level + 4, text_anchor=anchor, class_=kind)
                return
        self.left_out += 1
