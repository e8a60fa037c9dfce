"""Find a text in a file, however the file quotes, escapes, wraps or joins it.

Only letters and digits are compared, so one search serves every language. It says where a text
is. Whoever rewrites the text must still parse the literal that is there.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import read_text

MOST_MATCHES = 500
# Source code may write a character outside the first plane as two escapes.
_WORD = r"[^\W_\U00010000-\U0010ffff]+"
_TOKEN = re.compile(
    r"\\(?:u(?P<long>[0-9a-fA-F]{4})|x(?P<short>[0-9a-fA-F]{2})|U\w{8}|u\{\w+\}|[nrt\\])"
    rf"|(?<=\s)[rf]{{1,2}}(?=[\"'])|(?P<word>{_WORD})"
)
_NO_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_NAME = re.compile(r"""name(?<!\wname)["']?[ \t]*:[ \t]*["']?([^"'\r\n,}]{1,200})""")
_OPENING = re.compile(r"(?:[\"'`:|>]|\A|\n)[\W_]*\Z")
_CLOSING = re.compile(r"[\W_]*(?:[\"'`\n]|\Z)")
_COMMENT = re.compile(r"\s*(?:#(?!\[)|//(?!/))")


def letters(text: str) -> str:
    """The part of a text that is compared."""
    return "".join(re.findall(_WORD, text))


class Excerpt:
    """The letters of part of a file, with its escapes decoded, and the offset of each."""

    def __init__(self, text: str, start: int, end: int) -> None:
        words, count = [], 0
        self._counts: list[int] = []
        self._offsets: list[int] = []
        for token in _TOKEN.finditer(text, start, end):
            code = token["long"] or token["short"]
            if word := letters(chr(int(code, 16))) if code else token["word"]:
                words.append(word)
                self._counts.append(count)
                self._offsets.append(token.start())
                count += len(word)
        self._letters = "".join(words)

    def matches(self, wanted: str) -> list[int]:
        """The index of the first letter of each match."""
        indexes: list[int] = []
        index = self._letters.find(wanted) if wanted else -1
        while index >= 0 and len(indexes) < MOST_MATCHES:
            indexes.append(index)
            index = self._letters.find(wanted, index + len(wanted))
        return indexes

    def offset(self, index: int) -> int:
        word = bisect_right(self._counts, index) - 1
        return self._offsets[word] + index - self._counts[word]


class File:
    """A file that is read when it is first searched. One that cannot be read is empty."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._excerpts: dict[tuple[int, int], Excerpt] = {}
        self._definitions: dict[str, int | None] = {}

    @cached_property
    def text(self) -> str:
        with suppress(OSError, InputError):
            if self.path.is_file():  # a pipe has been read once already
                return read_text(self.path, "source")
        return ""

    @cached_property
    def names(self) -> dict[str, list[int]]:
        """Where a tool list gives each name. One file can hold thousands of servers."""
        places = defaultdict(list)
        for match in _NAME.finditer(self.text):
            name = match[1].partition(" #")[0].strip()  # YAML's comment
            if "\\" in name:
                with suppress(ValueError):
                    name = json.loads(f'"{name}"')
            places[name].append(match.start())
        return places

    @cached_property
    def _breaks(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    @cached_property
    def _ascii_letters(self) -> bytes:
        return self.text.replace(' f"', "").encode("ascii", "ignore").translate(None, _NO_LETTERS)

    def has_word(self, word: str) -> bool:
        if word.isascii():
            return word.encode() in self._ascii_letters
        return word in self.text or json.dumps(word)[1:-1] in self.text

    def line(self, offset: int) -> int:
        return bisect_left(self._breaks, offset) + 1

    def excerpt(self, start: int = 0, end: int | None = None) -> Excerpt:
        bounds = start, len(self.text) if end is None else end
        if bounds not in self._excerpts:
            self._excerpts[bounds] = Excerpt(self.text, *bounds)
        return self._excerpts[bounds]

    def is_whole_value(self, start: int, end: int) -> bool:
        """Whether the match is not just part of a longer text."""
        before = self.text[max(0, start - 80) : start].replace("\\n", "\n")
        after = self.text[end : end + 80].replace("\\n", "\n")
        return bool(_OPENING.search(before) and _CLOSING.match(after))

    def is_comment(self, offset: int) -> bool:
        return bool(_COMMENT.match(self.text, self.text.rfind("\n", 0, offset) + 1))

    def defines(self, tool: str) -> int | None:
        """Where code seems to define a tool: a function of its name, or else the name in quotes."""
        if tool not in self._definitions:
            self._definitions[tool] = next(self._mentions(tool), None)
        return self._definitions[tool]

    def _mentions(self, tool: str) -> Iterator[int]:
        function = r"\b(?:def|fn|func|function) {}\b"
        unprefixed = tool.partition("_")[2]  # a server that is mounted in another gets a prefix
        forms = [(tool, function), (tool, "[\"'`]{}[\"'`]"), (unprefixed, function)]
        for name, form in (*forms, (tool, r"\b{}\b")):
            if name and name in self.text:
                pattern = form.format(re.escape(name))
                yield from (match.start() for match in re.finditer(pattern, self.text))
