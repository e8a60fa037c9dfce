"""A file to patch, which keeps every byte that an edit does not cover."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

from tooltrust.core.files.text import line_at
from tooltrust.servers.improve.patch import python, script, yaml_scalars
from tooltrust.servers.improve.patch.changes import CannotPlace
from tooltrust.servers.improve.patch.literals import Literal, Span
from tooltrust.servers.improve.patch.slots import Slot, slots_with

_READERS: dict[str, Callable[[str], list[Literal]]] = {
    ".py": python.python_literals,
    **dict.fromkeys((".ts", ".mts", ".cts"), script.typescript_literals),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx", ".tsx"), script.javascript_literals),
    **dict.fromkeys((".json", ".jsonc", ".jsonl", ".ndjson"), script.json_literals),
    **dict.fromkeys((".yaml", ".yml"), yaml_scalars.yaml_literals),
    ".md": yaml_scalars.front_matter_literals,
}
_UNSEEN = re.compile(r"\A\ufeff|\r(?=\n)")


class SourceFile:
    """A parsed file. Offsets are in its text without a byte order mark, and with plain line ends.

    Raises:
        CannotPlace: With a clause that says why the file cannot be patched.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if (reader := _READERS.get(path.suffix.lower())) is None:
            raise CannotPlace(
                "only Python, TypeScript, JavaScript, JSON, YAML and skills are patched"
            )
        try:
            self.content = path.read_bytes().decode()
        except OSError as error:
            raise CannotPlace(f"it cannot be read ({error.strerror})") from None
        except UnicodeDecodeError:
            raise CannotPlace("it is not in UTF-8") from None
        self._text = _UNSEEN.sub("", self.content)
        if "\r" in self._text or "\0" in self._text:
            raise CannotPlace("it is not UTF-8 text with LF or CRLF line ends")
        unseen = _UNSEEN.finditer(self.content)
        self._unseen = [match.start() - count for count, match in enumerate(unseen)]
        self._read = reader
        self.literals = reader(self._text)

    def line(self, literal: Literal) -> int:
        return line_at(self._text, literal.span.start)

    def slots_with(self, text: str) -> list[Slot]:
        word = max(text.split(), key=len, default="")
        literals = (literal for literal in self.literals if word in literal.value)
        return [slot for literal in literals for slot in slots_with(literal, text)]

    def edited(self, texts: Mapping[Slot, str]) -> str:
        """The file's content with these texts in their slots, parsed again as a check."""
        by_literal: dict[Literal, dict[Slot, str]] = defaultdict(dict)
        expected = Counter(literal.value for literal in self.literals)
        edits = {}
        for slot, text in texts.items():
            if slot.is_new and slot.literal.addition:
                edits[Span(slot.literal.span.end, slot.literal.span.end)] = slot.literal.addition(
                    text
                )
                expected[text] += 1
            else:
                by_literal[slot.literal][slot] = text
        for literal, own in by_literal.items():
            value = _new_value(literal, own)
            expected[literal.value] -= 1
            if literal.removal and not value.strip():
                edits[literal.removal] = ""
            else:
                edits[literal.span] = literal.spell(value)
                expected[value] += 1
        content = self._with(edits)
        values = Counter(literal.value for literal in self._read(_UNSEEN.sub("", content)))
        # Quotes can turn lenient front matter into YAML, in which more values are then read.
        if expected - values if self.path.suffix == ".md" else expected != values:
            raise CannotPlace("the new text would not be read back from it as it is")
        return content

    def _with(self, edits: Mapping[Span, str]) -> str:
        content = self.content
        for span, source in sorted(edits.items(), reverse=True):
            start, end = map(self._in_content, span)
            line_end = re.compile(r"\r?\n").search(self.content, start)
            newline = line_end[0] if line_end else "\r\n" if "\r\n" in self.content else "\n"
            content = content[:start] + source.replace("\n", newline) + content[end:]
        return content

    def _in_content(self, offset: int) -> int:
        """An offset at a line end stands before its carriage return."""
        skipped = bisect_left(self._unseen, offset)
        return offset + (skipped or int(self.content.startswith("\ufeff")))


def _new_value(literal: Literal, texts: Mapping[Slot, str]) -> str:
    value, limit = literal.value, len(literal.value)
    for slot in sorted(texts, key=lambda slot: slot.span, reverse=True):
        start, end = slot.span
        if end > limit:
            raise CannotPlace("two of the texts overlap in one docstring")
        if not texts[slot]:
            start = len(value[:start].rstrip())
        value, limit = value[:start] + slot.filled(texts[slot]) + value[end:], start
    return value
