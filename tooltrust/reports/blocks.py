"""A report as a list of blocks, which is rendered for a terminal or as Markdown.

Blocks hold plain text. Both renderers escape it, so a user's or a model's words stay text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from tooltrust.reports.plain import Tone, clipped, one_line, table, toned, tones_of, visible, wrap

LONGEST_LINE = 400


class Code(str):
    """A name or a path within a title. Markdown sets it as code."""


class Verdict(NamedTuple):
    """A report's answer. The `headline` says it in words, and the `tone` repeats it in colour."""

    tone: Tone
    headline: str
    detail: str = ""


class Paragraph(NamedTuple):
    text: str
    strong: bool = False


class Notes(NamedTuple):
    """Sentences that each start a line, or a bullet."""

    sentences: Sequence[str]


class Detail(NamedTuple):
    """An indented line of a section. It is not wrapped, so a log can be searched for it."""

    text: str


class Quote(NamedTuple):
    """Someone else's text, exactly as it is."""

    text: str
    label: str = ""


class Diff(NamedTuple):
    text: str
    most_lines: int = 40


class Command(NamedTuple):
    """A command on one line, so that it can be copied."""

    text: str


class Table(NamedTuple):
    """Rows, of which the first is the heading. `align` has < or > for each column."""

    rows: Sequence[Sequence[str]]
    align: str


class Examples(NamedTuple):
    """Pairs of what happened and the text that it happened to, under two `headings`."""

    headings: tuple[str, str]
    rows: Sequence[tuple[str, str]]


class Section(NamedTuple):
    """Blocks that stand together. Markdown folds a `minor` one, and a terminal leaves it out.

    The parts of the `title` are joined with no space.
    """

    title: Sequence[str]
    blocks: Sequence["Block"]
    minor: bool = False


Block: TypeAlias = (
    Verdict | Paragraph | Notes | Detail | Quote | Diff | Command | Table | Examples | Section
)


class GateReport(NamedTuple):
    """The report of a gate, whose `summary` has its most important block first.

    Markdown starts with the `title` and the summary. A log is read from its end, so a terminal gets
    the `details`, then the summary in reverse, and last the `verdict`, in its `tone`.
    """

    title: str
    verdict: str
    summary: Sequence[Block]
    details: Sequence[Block]
    tone: Tone = "neutral"

    def text(self) -> str:
        first, *rest = self.summary
        ending = Section("", [first, Verdict(self.tone, self.verdict)])
        return as_text([*self.details, *rest[::-1], ending])

    def markdown(self, most_bytes: int) -> str:
        return as_markdown(self.title, [*self.summary, *self.details], most_bytes)


def left_out(number: int, what: str) -> Paragraph:
    """A line that says how many more there are, if there are any."""
    return Paragraph(f"({number:,} more {what}; --format json has them all)" if number > 0 else "")


def next_steps(sentences: Iterable[str], commands: Iterable[str] = ()) -> Section:
    """What to do, in sentences and then as commands to copy. With neither, it is left out."""
    steps, lines = list(sentences), list(map(Command, commands))
    return Section("What to do:" if steps or lines else "", [Notes(steps), *lines])


def as_text(blocks: Iterable[Block]) -> str:
    """Plain text for a terminal, with no newline at its end. Empty blocks are left out."""
    lines: list[str] = []
    for block in blocks:
        if written := list(_lines(block)):
            lines += ["", *written] if lines else written
    tones = {number: tones_of(line)[0] for number, line in enumerate(lines) if tones_of(line)}
    return toned("\n".join(lines), tones)


def as_markdown(title: str, blocks: Iterable[Block], most_bytes: int | None = None) -> str:
    """Markdown under a title, as far as it fits. Empty blocks are left out."""
    kept, size = [f"## {prose(title)}"], 0
    for part in filter(None, map(_markdown, blocks)):
        size += len(part.encode()) + 2
        if most_bytes and size > most_bytes:
            kept.append("The rest is left out for its size. `--format json` has it all.")
            break
        kept.append(part)
    return "\n\n".join(kept)


def prose(text: str) -> str:
    """Text as Markdown, escaped so that nothing in it becomes a link, a tag or an image."""
    return re.sub(r"[\\`*_\[\]<>|~&#@$!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", one_line(text))


def fenced(text: str, language: str = "text") -> str:
    fence = _ticks(text, 3)
    return f"{fence}{language}\n{visible(text)}\n{fence}"


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Verdict(tone, headline, detail):
            yield from (toned(line, {0: tone}) for line in wrap(headline))
            yield from wrap(detail)
        case Paragraph(text):
            yield from wrap(text)
        case Notes(sentences):
            yield from (line for sentence in sentences for line in wrap(sentence, "  "))
        case Detail(text) if text:
            yield from (f"    {line}" for line in visible(text).split("\n"))
        case Quote(text, label) if text:
            yield f"    {f'{label}:' if label else '>'} {one_line(text)}"
        case Diff():
            yield from (f"    {one_line(line)}" for line in _shortened(block))
        case Command(text):
            yield f"  {one_line(text)}"
        case Table(rows, align):
            yield from table(rows, align)
        case Examples(_, examples):
            for happened, text in examples:
                yield from (f"  {one_line(happened)}", f"    > {one_line(text)}")
        case Section(title, blocks, minor=False):
            if title:
                yield one_line("".join(title))
            yield from (line for inner in blocks for line in _lines(inner))


def _markdown(block: Block) -> str:
    match block:
        case Verdict(_, headline, detail) if headline:
            return f"**{prose(headline)}** {prose(detail)}".rstrip()
        case Paragraph(text, strong=True) if text:
            return f"**{prose(text)}**"
        case Paragraph(text) | Detail(text):
            return prose(text)
        case Notes(sentences):
            return "\n".join(f"- {prose(sentence)}" for sentence in sentences if sentence)
        case Quote(text, label) if text:
            return f"{prose(label)}:\n\n{fenced(text)}" if label else fenced(text)
        case Diff(text) if text:
            return fenced("\n".join(_shortened(block)), "diff")
        case Command(text):
            return fenced(one_line(text), "sh")
        case Table(rows, align):
            head, *body = (list(map(prose, row)) for row in rows)
            rule = ["---" if side == "<" else "--:" for side in align]
            return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
        case Examples(headings, examples):
            return _markdown(Table([headings, *examples], "<<"))
        case Section():
            return _section(block)
    return ""


def _section(section: Section) -> str:
    parts = [section.title] if isinstance(section.title, str) else section.title
    title = "".join(_code(part) if isinstance(part, Code) else prose(part) for part in parts)
    title, body = title.removesuffix(":"), [*filter(None, map(_markdown, section.blocks))]
    if section.minor:
        return "\n\n".join([f"<details><summary>{title}</summary>", *body, "</details>"])
    return "\n\n".join([f"### {title}", *body] if title else body)


def _shortened(diff: Diff) -> list[str]:
    lines = diff.text.split("\n") if diff.text else []
    kept = [clipped(line, LONGEST_LINE) for line in lines[: diff.most_lines]]
    more = left_out(len(lines) - diff.most_lines, "lines").text
    return [*kept, more] if more else kept


def _code(text: str) -> str:
    text = one_line(clipped(text, 500))
    marks, pad = _ticks(text, 1), " " if "`" in text else ""
    return f"{marks}{pad}{text}{pad}{marks}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max(fewest, 1 + max(map(len, re.findall("`+", text)), default=0))
