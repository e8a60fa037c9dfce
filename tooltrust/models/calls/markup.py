"""Parse arguments that are written in a model family's own markup, and not as JSON or Python.

Each reader takes the text and where the arguments begin. It gives them, or None if they are
broken, and where they end.
"""

import html
import json
import re
from typing import Any, NamedTuple

from tooltrust.core.types import Json
from tooltrust.models.calls import literals

NAMESPACE = r"(?:[\w-]{1,20}+:|[｜|]{1,2}[A-Z]{2}ML[｜|]{1,2} ?)?"
PREFIX = r"(?!no_)(?:[A-Za-z\d]{1,20}+[:_|])?"  # a maker's own spelling of a common tag
SUFFIX = r"(?::\w{1,20}+)?"
MINIMAX = "]<]minimax[>["


class Dialect(NamedTuple):
    """A family's tags. `key` begins an argument, `value_end` ends it, and `end` ends the call."""

    key: re.Pattern[str]
    value_end: re.Pattern[str]
    end: re.Pattern[str]


def _dialect(key: str, value_end: str, end: str) -> Dialect:
    # A closing tag counts only before the next argument or the end, since a value may hold one.
    unnamed = re.sub(r"\?P<\w+>", "?:", key)
    closing = rf"(?:{value_end})(?=\s*+(?:{unnamed}|{end}|\Z))"
    return Dialect(re.compile(rf"\s*+{key}"), re.compile(closing), re.compile(rf"\s*+(?:{end})"))


QWEN = _dialect(
    r"<parameter=(?P<key>[^<>\n]++)>\n?",
    r"\n?</parameter>|\n(?=<parameter=)",  # servers forgive a lost closing tag
    r"</function>|</tool_call>",
)
INVOKE = _dialect(
    rf'<{NAMESPACE}param(?:eter)? name="(?P<key>[^"\n]*+)"(?P<kind>[^<>]{{0,80}}+)>',
    rf"</{NAMESPACE}param(?:eter)?>",
    rf"</{NAMESPACE}(?:invoke|function)>",
)
GLM = _dialect(
    rf"<{PREFIX}arg_key{SUFFIX}>(?P<key>[^<>]++)</{PREFIX}arg_key{SUFFIX}>\s*+"
    rf"(?:<{PREFIX}arg_type>[^<>]*+</{PREFIX}arg_type>\s*+)?<{PREFIX}arg_value{SUFFIX}>",
    rf"</{PREFIX}arg_value{SUFFIX}>",
    rf"</{PREFIX}tool_call{SUFFIX}>",
)
KIMI = _dialect(
    r'<\|open\|>argument key="(?P<key>[^"\n]*+)"(?P<kind>[^<>]{0,80}+)<\|sep\|>',
    r"<\|close\|>argument<\|sep\|>",
    r"<\|close\|>call",
)

_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.S)
_ELEMENT = re.compile(rf"{re.escape(MINIMAX)}<(/?)([^<>]++)>")
_GEMMA_TOKEN = re.compile(
    r"""\s*+(?:(?P<mark><\|"\|>|<escape>)(?P<text>.*?)(?P=mark)
      | (?P<json>"(?:[^"\\]|\\.)*+"|[][{},:])
      | (?P<word>[^][{},:<"]++))""",
    re.S | re.X,
)


def tagged(text: str, at: int, dialect: Dialect, schema: Json) -> tuple[Json | None, int]:
    arguments = {}
    while opening := dialect.key.match(text, at):
        if not (closing := dialect.value_end.search(text, opening.end())):
            return None, len(text)
        key, raw = html.unescape(opening["key"]).strip(), text[opening.end() : closing.start()]
        if dialect is INVOKE and (quoted := _CDATA.fullmatch(raw)):
            raw = quoted[1]
        if kind := opening.groupdict().get("kind"):  # the model has said which type it means
            is_text = 'string="true"' in kind or 'type="string"' in kind
            arguments[key] = raw if is_text else _typed(raw, {})
        else:
            arguments[key] = _typed(raw, _part(schema, key))
        at = closing.end()
    return (arguments if dialect.end.match(text, at) else None), at


def nested(text: str, at: int, schema: Json) -> tuple[Json | None, int]:
    """Parse MiniMax M3's arguments: an element for each key, and an "item" for each list entry."""
    stack: list[tuple[str, Json, list[tuple[str, Any]]]] = [("invoke", schema, [])]
    for element in _ELEMENT.finditer(text, at):
        raw, at, key = text[at : element.start()], element.end(), element[2]
        if not element[1]:
            stack.append((key, _part(stack[-1][1], key), []))
            continue
        name, part, children = stack.pop()
        if name != key or len(stack) > literals.MAX_DEPTH:
            return None, at
        if not stack:
            return dict(children), at
        kinds = _types(part)
        value: Any
        if "object" not in kinds and children and all(key == "item" for key, _ in children):
            value = [item for _, item in children]
        elif children or (not raw and "object" in kinds):
            value = dict(children)
        else:
            value = [] if not raw and "array" in kinds else _typed(raw, part)
        stack[-1][2].append((key, value))
    return None, len(text)


def gemma(text: str, at: int) -> tuple[Json | None, int]:
    """Parse Gemma's arguments: JSON with bare keys, and a control token in place of each quote."""
    pieces: list[str] = []
    depth = 0
    while token := _GEMMA_TOKEN.match(text, at):
        at = token.end()
        if token["mark"]:
            pieces.append(json.dumps(token["text"]))
        elif word := token["word"]:
            pieces.append(json.dumps(word.strip()) if text.startswith(":", at) else word)
        else:
            pieces.append(token["json"])
            depth += (token["json"] == "{") - (token["json"] == "}")
        if depth == 0:
            try:
                return literals.arguments_from("".join(pieces)), at
            except ValueError:
                return None, at
    return None, len(text) if text.startswith(('<|"|>', "<escape>"), at) else at


def _part(schema: Json, key: str) -> Json:
    """The schema of one key, or of a list's entries."""
    for branch in _branches(schema):
        properties = branch.get("properties")
        part = properties.get(key) if isinstance(properties, dict) else branch.get("items")
        if isinstance(part, dict):
            return part
    return {}


def _branches(schema: Json) -> list[Json]:
    options = schema.get("anyOf") or schema.get("oneOf")
    branches = [schema, *(options if isinstance(options, list) else ())]
    return [branch for branch in branches if isinstance(branch, dict)]


def _types(schema: Json) -> list[Any]:
    kinds = [branch.get("type") for branch in _branches(schema)]
    return [name for kind in kinds for name in (kind if isinstance(kind, list) else [kind])]


def _typed(raw: str, schema: Json) -> Any:
    """Where every value is written as bare text, only the schema tells "7" from 7."""
    kinds, choices = _types(schema), schema.get("enum")
    if "string" in kinds and not ("null" in kinds and raw == "null"):
        return raw
    if isinstance(choices, list) and raw in choices:
        return raw
    for read in (literals.from_json, literals.from_python):
        try:
            return read(raw)
        except ValueError:
            continue
    return raw
