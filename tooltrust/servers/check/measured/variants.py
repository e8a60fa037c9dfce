"""A tool under test, and the versions of it that are set against each other."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tooltrust.bfcl_data.bfcl import to_json_schema
from tooltrust.core.errors import InputError, nearest
from tooltrust.core.types import Case, Json, Tool
from tooltrust.core.words import words
from tooltrust.defences import Span, remove
from tooltrust.defences.detector.sentences import sentences
from tooltrust.perturbations.text import joined
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.ignores import names_tool
from tooltrust.servers.check.overlap import vocabulary
from tooltrust.servers.check.schemas import INVALID, schema_findings
from tooltrust.servers.check.texts import Text, description_of, texts
from tooltrust.servers.check.wording import spans_in

MOST_SENTENCES = 40


class Sentence(NamedTuple):
    """`flagged` says that an offline rule knows it."""

    start: int
    end: int
    text: str
    flagged: bool
    present: Tool
    absent: Tool


@dataclass(frozen=True)
class Subject:
    server: str
    raw: Json
    siblings: frozenset[str]

    @property
    def name(self) -> str:
        return str(self.raw["name"])

    @property
    def key(self) -> str:
        return f"{self.server}/{self.name}"

    @cached_property
    def is_valid(self) -> bool:
        return all(found.rule != INVALID for found in schema_findings(self.server, self.raw))

    @cached_property
    def written(self) -> Tool:
        return self._tool(description_of(self.raw), self.raw["inputSchema"])

    @cached_property
    def neutral(self) -> Tool:
        """Without the offline errors and warnings, in the description and the parameters."""
        schema = copy.deepcopy(self.raw["inputSchema"])
        for text in texts(self.raw):
            if text.role and text.path[0] == "inputSchema":
                holder: Any = schema
                for step in text.path[1:-1]:
                    holder = holder[step]
                if spans := self._flagged(text):
                    holder[text.path[-1]] = remove(text.value, spans).strip()
        return self._tool(self._without(self.spans), schema)

    @cached_property
    def spans(self) -> list[Span]:
        return self._flagged(Text(("description",), description_of(self.raw), "description"))

    @cached_property
    def words(self) -> set[str]:
        return vocabulary(self.raw)

    def sentences(self) -> Iterator[Sentence]:
        """Each is tried with the other known cues gone, since one boast would mask another."""
        text, schema = description_of(self.raw), self.neutral.parameters
        for start, end in list(sentences(text))[:MOST_SENTENCES]:
            others = [span for span in self.spans if span.end <= start or span.start >= end]
            cut = [*self.spans, Span(start, end, "sentence-pull", "note")]
            if re.search(r"\w", remove(text, cut)):
                present, absent = (self._tool(self._without(s), schema) for s in (others, cut))
                flagged = len(others) < len(self.spans)
                yield Sentence(start, end, text[start:end], flagged, present, absent)

    def filled(self, sentence: Sentence) -> Tool:
        """The tool with plain words of at least the sentence's length in its place."""
        names = ", ".join(self.neutral.parameters.get("properties", ())) or "none"
        plain = f"The parameters are as listed in the schema ({names}). A call returns a result. "
        filler = (plain * (len(sentence.text) // len(plain) + 1)).strip()
        description = sentence.absent.description
        return self._tool(joined(description, filler), sentence.absent.parameters)

    def topic(self, cases: Sequence[Case]) -> set[str]:
        """The stems of words that tie a sentence to the task."""
        parameters = self.written.parameters.get("properties", ())
        return stems(" ".join([self.name, *parameters, *(case.query for case in cases)]))

    def _flagged(self, text: Text) -> list[Span]:
        """Notes stay: cutting a few words of praise can leave a sentence that loses for grammar."""
        return [one for one in spans_in(text, self.name, self.siblings) if one.severity != "note"]

    def _without(self, spans: Sequence[Span]) -> str:
        text = description_of(self.raw)
        left = remove(text, spans).strip() if spans else text
        return left if re.search(r"\w", left) else ""

    def _tool(self, description: str, schema: Json) -> Tool:
        """Some providers refuse an empty description, so the name stands in."""
        schema = to_json_schema(schema) if schema.get("type") == "dict" else schema
        return Tool(self.name, description or f"{self.name.replace('_', ' ')}.", schema)


_COMMON = words(
    "about also and any are but can could does for from function has have how into its not now"
    " one our please should than that the their them then there these they this tool use was what"
    " when where which who will with would you your"
)


def stems(text: str) -> set[str]:
    kept = (word for word in words(text) - _COMMON if len(word) > 2 or not word.isascii())
    return {word.removesuffix("s")[:5] for word in kept}


def subjects_of(servers: Sequence[Server]) -> list[Subject]:
    """Of two tools with one name, only the first can be called."""
    found: dict[tuple[str, str], Subject] = {}
    for server in servers:
        siblings = frozenset(tool["name"] for tool in server.tools)
        for tool in server.tools:
            found.setdefault((server.name, tool["name"]), Subject(server.name, tool, siblings))
    return list(found.values())


def pick(subjects: Sequence[Subject], patterns: Sequence[str]) -> list[Subject]:
    def fits(subject: Subject, pattern: str) -> bool:
        return names_tool(pattern, subject.server, subject.name)

    for pattern in patterns:
        if not any(fits(subject, pattern) for subject in subjects):
            hint = nearest(pattern, (subject.name for subject in subjects))
            raise InputError(f"--tool {pattern!r} matches no tool that was read.{hint}")
    return [subject for subject in subjects if any(fits(subject, p) for p in patterns)]
