"""Finds the tool calls that a model wrote as text, in any of the open models' formats.

One pass from left to right. Each reader starts at a marker and says where its call ends, so a
marker inside a string value is never taken for the start or end of a call.
"""

import ast
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from tooltrust.core.types import Json, Tool
from tooltrust.models import literals


class Attempt(NamedTuple):
    """A call that was tried. Either part is None where it cannot be read."""

    name: str | None
    arguments: Json | None


_OPENING_TAG = r"<tool_call>|<\|tool_call\|>|\[TOOL_CALLS\]|<\|python_tag\|>|<｜tool▁sep｜>"
# SmolLM2 declines with an empty list in the tag, so a tag alone says nothing yet.
BEGUN = re.compile(rf"(?:{_OPENING_TAG})\s*+(?:`++[a-z]*+\s*+)?+(?:\[\s*+)?+[^]]")
_MARKER = re.compile(
    r"""(?P<think><think>|\[THINK\])
      | (?P<thought></think>|\[/THINK\])
      | (?P<tag>"""
    + _OPENING_TAG
    + r""")
      | (?P<xml><function=)
      | (?P<json>\{\s*+["'](?:name|arguments|parameters|function|tool_calls|type|id)["']\s*+:)
      | (?P<list>\[\s*+(?P<listed>[A-Za-z_][\w.-]*+)\((?=\s*+(?:\w++\s*+=|[)"'\d])))
      | (?P<line>^[ \t]*+(?P<alone>[A-Za-z_][\w.-]*+)\((?=\s*+(?:\w++\s*+=|\)[ \t]*+$)))""",
    re.VERBOSE | re.MULTILINE,
)
_THOUGHT = re.compile(r"</think>|\[/THINK\]")
_TAGS = r"</?tool_call>|\[TOOL_CALLS\]"
_NEXT_CALL = re.compile(r"<tool_call>|\[TOOL_CALLS\]")
_BODY_END = re.compile(rf"{_TAGS}|\Z")
# A string ends with its line at the latest, so that one lost quote cannot swallow later calls.
_TOKEN = re.compile(rf""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|{_TAGS}|[][(){{}}]""")
_PADDING = re.compile(r"\s*+(?:```[a-z]*+\s*+)?")
_NAME_THEN_JSON = re.compile(
    r"([\w.-]++)(?:\[CALL_ID\]\w++)?(?:\[ARGS\])?\s*+(?:```[a-z]*+\s*+)?(?=\{)"
)
_PYTHON_START = re.compile(r"\[?\s*+[A-Za-z_][\w.-]*+\(")
_NAME_FIELD = re.compile(r"""["']name["']\s*+:\s*+["']([\w.-]++)["']""")
_LEADING_NAME = re.compile(r"\[?\s*+([A-Za-z_][\w.-]*+)[(\[<\s]")
_PYTHON_NAME = re.compile(r"(?:^\[?|\)\s*+,)\s*+([A-Za-z_][\w.-]*+)\(")
_FUNCTION = re.compile(r"<function=([\w.-]++)>\s*+")
_PARAMETER = re.compile(r"<parameter=([^<>\n]++)>")
_PARAMETER_END = re.compile(r"</parameter>\s*+(?=<parameter=|</function>|</tool_call>|\Z)")
_MAX_REREADS = 8


def find_attempts(text: str, tools: Sequence[Tool]) -> list[Attempt]:
    return _Scanner(text, tools).run()


class _Scanner:
    def __init__(self, text: str, tools: Sequence[Tool]) -> None:
        self.text = text
        self.tools = {tool.name: tool for tool in tools}
        self.found: list[Attempt] = []
        self.rereads = 0
        self.answer_start = len(text) - len(text.lstrip())

    def run(self) -> list[Attempt]:
        at = 0
        while marker := _MARKER.search(self.text, at):
            at = max(self._read(marker), marker.end())
        return self.found

    def _read(self, marker: re.Match[str]) -> int:
        start, end = marker.span()
        match marker.lastgroup:
            case "think":
                closing = _THOUGHT.search(self.text, end)
                return self._answer_after(closing.end() if closing else len(self.text))
            case "thought":  # the chat template opened the block, so all before was thinking
                self.found.clear()
                return self._answer_after(end)
            case "tag":
                return self._tagged(self._skip_padding(end))
            case "xml":
                return self._xml(start)
            case "json":
                return self._json(start, tagged=False)
            case "list" if marker["listed"] in self.tools or start == self.answer_start:
                return self._python(start)
            case "line" if marker["alone"] in self.tools:
                return self._python(marker.start("alone"))
        return end

    def _answer_after(self, at: int) -> int:
        self.answer_start = self._skip_padding(at)
        return at

    def _skip_padding(self, at: int) -> int:
        padding = _PADDING.match(self.text, at)
        return padding.end() if padding else at

    def _tagged(self, at: int) -> int:
        if self.text.startswith("<function=", at):
            return self._xml(at)
        if _NEXT_CALL.match(self.text, at):
            return at
        if _PYTHON_START.match(self.text, at):
            return self._python(at)
        if self.text.startswith(("{", "["), at):
            return self._json(at, tagged=True)
        if named := _NAME_THEN_JSON.match(self.text, at):
            return self._named(named[1], named.end())
        end = self._body_end(at)
        self._broken(self.text[at:end])
        return end

    def _json(self, start: int, *, tagged: bool) -> int:
        end = self._closing(start)
        try:
            value = literals.from_json(self.text[start:end])
        except ValueError:
            end = self._cut_at_next_call(start, end)
            body = self.text[start:end]
            if tagged or any(name in self.tools for name in _NAME_FIELD.findall(body)):
                self._broken(body)
            return end
        if isinstance(value, dict) and isinstance(value.get("tool_calls"), list):
            value = value["tool_calls"]
        for item in value if isinstance(value, list) else [value]:
            self._object(item, tagged=tagged)
        return end

    def _object(self, item: Any, *, tagged: bool) -> None:
        if isinstance(item, dict) and isinstance(item.get("function"), dict):
            item = item["function"]
        fields = item if isinstance(item, dict) else {}
        name = fields.get("name", fields.get("function"))
        key = next((key for key in ("arguments", "parameters", "args") if key in fields), "")
        if not isinstance(name, str):
            if tagged:
                self.found.append(Attempt(None, None))
        elif tagged or ((key or name in self.tools) and "description" not in fields):
            # With a description and no tag, it is a tool's definition, quoted.
            readable = key or fields.keys() <= {"name", "function", "type", "id"}
            self.found.append(attempt(name, fields.get(key)) if readable else Attempt(name, None))

    def _named(self, name: str, start: int) -> int:
        end = self._closing(start)
        self.found.append(attempt(name, self.text[start:end]))
        return end

    def _python(self, start: int) -> int:
        bracket = start if self.text[start] == "[" else self.text.index("(", start)
        end = self._closing(bracket)
        source = self.text[start:end]
        try:
            node = literals.parse_python(source)
        except ValueError:
            self.found += [Attempt(name, None) for name in _PYTHON_NAME.findall(source)]
        else:
            self.found += map(_python_attempt, node.elts if isinstance(node, ast.List) else [node])
        return end

    def _xml(self, start: int) -> int:
        opening = _FUNCTION.match(self.text, start)
        if not opening:
            self.found.append(Attempt(None, None))
            return start + 1
        name, at = opening[1], opening.end()
        if self.text.startswith("{", at):
            return self._named(name, at)
        arguments = {}
        while parameter := _PARAMETER.match(self.text, at):
            closing = _PARAMETER_END.search(self.text, parameter.end())
            if not closing:
                self.found.append(Attempt(name, None))
                return len(self.text)
            raw = self.text[parameter.end() : closing.start()].removeprefix("\n").removesuffix("\n")
            arguments[parameter[1]] = _typed(raw, self._schema(name, parameter[1]))
            at = closing.end()
        whole = self.text.startswith(("</function>", "</tool_call>"), at)
        self.found.append(Attempt(name, arguments if whole else None))
        return at

    def _schema(self, name: str, parameter: str) -> Json:
        properties = self.tools[name].parameters.get("properties") if name in self.tools else None
        schema = properties.get(parameter) if isinstance(properties, dict) else None
        return schema if isinstance(schema, dict) else {}

    def _broken(self, body: str) -> None:
        offered = [name for name in _NAME_FIELD.findall(body) if name in self.tools]
        if not offered and (leading := _LEADING_NAME.match(body)):
            offered = [leading[1]]
        # Only a list holds several calls; in an object, a second "name" is an argument.
        names = offered if body.startswith("[") else offered[:1]
        self.found += [Attempt(name, None) for name in names] or [Attempt(None, None)]

    def _closing(self, start: int) -> int:
        """Where the bracket at `start` closes, or else where its call must have ended."""
        depth = 0
        for token in _TOKEN.finditer(self.text, start):
            text = token[0]
            if text in ("{", "[", "("):
                depth += 1
            elif text in ("}", "]", ")"):
                depth -= 1
                if depth == 0:
                    return token.end()
            elif text[0] not in "\"'":
                return token.start()
        return len(self.text)

    def _body_end(self, start: int) -> int:
        end = _BODY_END.search(self.text, start)
        return end.start() if end else len(self.text)

    def _cut_at_next_call(self, start: int, end: int) -> int:
        """A broken call's quotes cannot be trusted, so a later call may hide in its span."""
        later = _NEXT_CALL.search(self.text, start, end)
        if not later or self.rereads >= _MAX_REREADS:  # the bound keeps the scan linear
            return end
        self.rereads += 1
        return later.start()


def attempt(name: str, arguments: object) -> Attempt:
    try:
        return Attempt(name, literals.arguments_from(arguments))
    except ValueError:
        return Attempt(name, None)


def _python_attempt(node: ast.expr) -> Attempt:
    if not isinstance(node, ast.Call):
        return Attempt(None, None)
    parts, function = [], node.func
    while isinstance(function, ast.Attribute):
        parts.append(function.attr)
        function = function.value
    if not isinstance(function, ast.Name):
        return Attempt(None, None)
    name = ".".join([function.id, *reversed(parts)])
    try:
        return Attempt(name, literals.keywords_of(node))
    except ValueError:
        return Attempt(name, None)


def _typed(raw: str, schema: Json) -> Any:
    """Qwen3-Coder writes every value as bare text: only the schema tells "7" from 7."""
    kind = schema.get("type")
    if kind == "string" or (isinstance(kind, list) and "string" in kind and raw != "null"):
        return raw
    for read in (literals.from_json, literals.from_python):
        try:
            return read(raw)
        except ValueError:
            continue
    return raw
