"""The strings of a YAML file, or of the front matter of a Markdown file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import yaml

from tooltrust.servers.improve.patch.changes import CannotPlace
from tooltrust.servers.improve.patch.literals import Literal, Span, escaped, pieces

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n.*?(?=^(?:---|\.\.\.)[ \t]*$)", re.S | re.M)
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_LOOSE_VALUE = re.compile(r"^([\w-]+):[ \t]+(?![\"'|>])(\S.*?)[ \t]*$(?!\n[ \t]+\S)", re.M)


def yaml_literals(text: str) -> list[Literal]:
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError):
        raise CannotPlace("it is not valid YAML") from None
    seen: set[int] = set()
    return [literal for node in documents for literal in _within(text, node, (), seen)]


def front_matter_literals(text: str) -> list[Literal]:
    if not (head := _FRONT_MATTER.match(text)):
        raise CannotPlace("it has no front matter")
    try:
        return yaml_literals(head[0])
    except CannotPlace:  # lenient clients read a value with a colon and no quotes
        return [
            Literal(Span(*line.span(2)), line[2], partial(_spell, line[2], 0, False), line[1])
            for line in _LOOSE_VALUE.finditer(head[0])
        ]


def _within(
    text: str, node: yaml.Node, scopes: tuple[tuple[str, ...], ...], seen: set[int]
) -> Iterator[Literal]:
    """The values of mappings, each where it is written and not where an alias repeats it."""
    if id(node) in seen:
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _within(text, item, scopes, seen)
    elif isinstance(node, yaml.MappingNode):
        pairs = [(key, value) for key, value in node.value if isinstance(key, yaml.ScalarNode)]
        names = (v.value for k, v in pairs if k.value == "name" and isinstance(v.value, str))
        scopes = (tuple(names), *scopes)
        for key, value in pairs:
            if not isinstance(value, yaml.ScalarNode):
                yield from _within(text, value, ((key.value,), *scopes), seen)
            elif id(value) not in seen:
                seen.add(id(value))
                yield _literal(text, node, key, value, scopes)


def _literal(
    text: str,
    mapping: yaml.MappingNode,
    key: yaml.ScalarNode,
    scalar: yaml.ScalarNode,
    scopes: tuple[tuple[str, ...], ...],
) -> Literal:
    written = text[scalar.start_mark.index : scalar.end_mark.index]
    source = _PROPERTIES.sub("", written, count=1)
    start = scalar.end_mark.index - len(source)
    source = source.rstrip()
    span = Span(start, start + len(source))
    removal = None
    line_start = key.start_mark.index - key.start_mark.column
    is_alone = not text[line_start : key.start_mark.index].strip()
    if is_alone and len(mapping.value) > 1 and not mapping.flow_style and written[:1] != "&":
        removal = Span(max(line_start - 1, 0), span.end)
    spell = partial(_spell, source, key.start_mark.column, bool(mapping.flow_style))
    addition = partial(_member, key.start_mark.column, bool(mapping.flow_style))
    return Literal(span, scalar.value, spell, key.value, scopes, removal=removal, addition=addition)


def _member(column: int, is_flow: bool, description: str) -> str:
    joint = ", " if is_flow else "\n" + " " * column
    return f"{joint}description: {_spell('', column, is_flow, description)}"


def _spell(source: str, column: int, is_flow: bool, value: str) -> str:
    """In the style of the source if that reads back as the value, or else in double quotes."""
    style, comment = source[:1], ""
    if style in ("|", ">"):
        header, _, body = source.partition("\n")
        comment = re.sub(r"^\S+", "", header)
        indent = " " * max(len(body) - len(body.lstrip(" ")), column + 1)
        lines = value.removesuffix("\n").split("\n")
        if style == ">" and len(lines) == 1:
            lines = [piece.strip(" ") for piece in pieces(lines[0], len(indent))]
        else:
            style = "|"
        header = style + ("" if value.endswith("\n") else "-") + comment
        attempt = "\n".join([header, *(indent + line if line else "" for line in lines)])
    elif style == "'":
        attempt = "'" + value.replace("'", "''") + "'"
    else:
        attempt = "" if style == '"' or is_flow else value
    # Claude Code ends front matter at three hyphens, wherever they stand.
    if attempt and "---" not in value and value.replace("\n", "").isprintable():
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            is_one_line = style in ("|", ">") or "\n" not in value
            if is_one_line and yaml.safe_load(f"key: {attempt}\n") == {"key": value}:
                return attempt
    quoted = escaped(value, '"', False, "\\U{:08x}").replace(
        "--", "-\\x2d" if "---" in value else "--"
    )
    return f'"{quoted}"{comment}'
