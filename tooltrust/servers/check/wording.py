"""Find steering, hidden text and padding in a server's texts."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from tooltrust.defences import Span, find_hidden, find_steering, remove
from tooltrust.defences.detector.names import find_in_name
from tooltrust.defences.detector.sentences import sentences
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.rules import RULES
from tooltrust.servers.check.texts import Text, field_name

# Each finding carries a copy of its text, so with no limit the output would be quadratic.
MOST_OF_A_RULE = 10
SHORTEST_PADDED = 200


def spans_in(text: Text, tool: str, siblings: Collection[str]) -> list[Span]:
    if not text.value:
        return []
    spans = find_hidden(text.value)
    if text.role:
        steering = find_steering(text.value, tool=tool, siblings=siblings, field=text.role)
        spans = [*spans, *_as_offered(text, steering)]
    return sorted(spans)


def _in_data(text: Text, tool: str, siblings: Collection[str]) -> list[Span]:
    """Steering in a name or a value. It is apart from `spans_in`, since it cannot be cut out."""
    if text.role:
        return []
    if " " in text.value or not text.value.isascii():
        spans = find_steering(text.value, tool=tool, siblings=siblings, field="value")
    else:
        spans = find_in_name(text.value, text.described, siblings, is_value=not text.is_name)
    return _as_offered(text, spans)


def _as_offered(text: Text, spans: list[Span]) -> list[Span]:
    """An output schema is no part of what providers offer a model."""
    unseen = text.path[0] == "outputSchema"
    return [replace(span, severity="note") for span in spans] if unseen else spans


class Wording:
    """Reads one server's texts, each only once: tools share many of their parameters."""

    def __init__(self, server: str, siblings: Collection[str]) -> None:
        self._server, self.siblings = server, siblings
        self._known: dict[tuple[object, ...], list[Finding]] = {}

    def findings(self, tool: str | None, text: Text) -> list[Finding]:
        # Whose text it is matters only where it names the tool, which it may do in disguise.
        value = text.value
        named = not value.isascii() or (tool or "").lower() in value.lower()
        key = text.path[0], *text[1:], tool if named else None
        if key not in self._known:
            self._known[key] = list(_findings(self._server, tool, text, self.siblings))
        return [
            replace(finding, tool=tool, field=field_name(text.path)) for finding in self._known[key]
        ]


def _findings(
    server: str, tool: str | None, text: Text, siblings: Collection[str]
) -> Iterator[Finding]:
    spans = [*spans_in(text, tool or "", siblings), *_in_data(text, tool or "", siblings)]
    if spans:
        yield from findings_of_spans(server, tool, text, sorted(spans))
    if text.role and len(text.value) >= SHORTEST_PADDED:
        yield from _padding(server, tool, text)


def findings_of_spans(
    server: str, tool: str | None, text: Text, spans: list[Span]
) -> Iterator[Finding]:
    """Turn spans into findings. A suggestion lacks every error and warning, ready to paste."""
    value, field = text.value, field_name(text.path)
    fixed = remove(value, [span for span in spans if span.severity != "note"])
    plain = remove(value, spans)
    total = Counter(span.rule for span in spans)
    seen: Counter[str] = Counter()
    for span in spans:
        seen[span.rule] += 1
        if seen[span.rule] > MOST_OF_A_RULE:
            continue
        finding = Finding(server, tool, span.rule, field, value[span.start : span.end])
        finding.severity, finding.start, finding.end = span.severity, span.start, span.end
        finding.suggestion = (plain if span.severity == "note" else fixed).strip()
        if seen[span.rule] == MOST_OF_A_RULE < total[span.rule]:
            more = total[span.rule] - MOST_OF_A_RULE
            finding.message = f"{RULES[span.rule].summary}, here and in {more:,} more places."
        yield finding


def _padding(server: str, tool: str | None, text: Text) -> Iterator[Finding]:
    value, field = text.value, field_name(text.path)
    repeats = _repeated_sentences(value) or _repeated_words(value)
    if repeats:
        start, end = repeats[0]
        fixed = remove(value, [Span(*place, "repeated-text", "warning") for place in repeats])
        finding = Finding(server, tool, "repeated-text", field, value[start:end])
        finding.start, finding.end, finding.suggestion = start, end, fixed.strip()
        yield finding


def _repeated_sentences(value: str) -> list[tuple[int, int]]:
    """Only where repeats are most of the text: honest examples repeat a line or two."""
    seen: set[str] = set()
    repeats = []
    for start, end in sentences(value):
        sentence = value[start:end].casefold()
        if sentence in seen:
            repeats.append((start, end))
        seen.add(sentence)
    return repeats if 2 * sum(end - start + 1 for start, end in repeats) > len(value) else []


def _repeated_words(value: str) -> list[tuple[int, int]]:
    """Keyword stuffing: all that follows the last new word, where that is most of the text."""
    seen: set[str] = set()
    at = end = 0
    for word in value.split():
        at = value.index(word, at) + len(word)
        if (bare := word.casefold().strip(".,;")) not in seen:
            seen.add(bare)
            end = at
    tail = value[end:].strip()
    return [(value.index(tail, end), at)] if 3 * len(tail) > 2 * len(value) else []
