"""Finds the tool calls that a model wrote as text, in any of the open models' formats.

One pass from left to right. Each reader starts at a marker and says where its call ends, so a
marker inside a string value is never taken for the start or end of a call.
"""

import ast
import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from tooltrust.core.types import Json, Tool
from tooltrust.models.calls import literals, markup, prose
from tooltrust.models.calls.markup import MINIMAX, NAMESPACE, PREFIX, SUFFIX
from tooltrust.models.calls.thinking import THINK, THINKING_MESSAGE, THOUGHT, without_thinking


class TriedCall(NamedTuple):
    """A call that was tried. Either part is None where it cannot be read."""

    name: str | None
    arguments: Json | None
    unknown_format: bool = False


_NAME = r"[\w.-]{1,200}+"
_OBJECT = r"""(?=\{\s*+["'}])"""
_OPENING_TAG = (
    rf"<{PREFIX}tool_?calls?{SUFFIX}>|<TOOLCALL>|\[TOOL_CALLS\]"
    rf"|<{NAMESPACE}(?:dots_)?function_calls?>|<\|plamo:begin_tool_name:plamo\|>"
    r"|<\|(?:tool_call|tool_call_start|tools_prefix|function_call|python_tag|python_start|plugin"
    r"|START_ACTION|content_invoke_tool_json)\|>|<\|tool_call>|<start_function_call>"
    r"|<\|tool_call_begin\|>|<\|tool_call:name\|>|<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?"
    r"|<｜tool▁sep｜>"
)
_ELEMENT = rf"<function=|<{NAMESPACE}(?:invoke|function) name=\"|<\|open\|>call tool=\""
_RECIPIENT = (
    rf"(?<![\w&?])to=(?:functions\.(?P<function>{_NAME})|(?P<to>{_NAME})(?=[ a-z]{{0,9}}<\|))"
)
# SmolLM2 declines with an empty list in the tag, so a tag alone says nothing yet.
BEGUN = re.compile(
    rf"(?:{_OPENING_TAG})\s*+(?:`++[a-z]*+\s*+)?+(?:\[\s*+)?+[^]]|{_ELEMENT}|to=functions\."
)
_MARKER = re.compile(
    "|".join(
        f"(?P<{kind}>{pattern})"
        for kind, pattern in {
            "think": THINK,
            "thought": THOUGHT,
            "message": THINKING_MESSAGE,
            "tag": _OPENING_TAG,
            "element": _ELEMENT,
            "recipient": _RECIPIENT,
            "json": r"""\{\s*+["'](?:name|arguments|parameters|function|tool_calls|type|id"""
            r"""|tool_name|tool_call_id)["']\s*+:""",
            "list": r"""\[\s*+(?P<listed>[A-Za-z_][\w.-]*+)\((?=\s*+(?:\w++\s*+=|[)"'\d{]))""",
            "line": rf"(?:^|(?<=>))[ \t`]*+(?:print\()?(?P<alone>{_NAME})\(",
            "heading": rf"(?:^|(?<=>))(?:Action: ?)?(?P<head>{_NAME})\n"
            rf"(?:Action Input: ?)?{_OBJECT}",
            # What is left of a call where a server drops its control tokens.
            "joined": rf"(?<![\w-])(?:function(?=\w++\n```))?(?P<stem>[\w-]{{1,200}}+)(?::\d++)?"
            rf"(?:\[ARGS\]|\n```json\n| )?{_OBJECT}",
        }.items()
    ),
    re.MULTILINE,
)
_THOUGHT = re.compile(THOUGHT)
_NAME_KEYS = ("name", "tool_name", "function")
_TAGS = r"</?tool_call>|\[TOOL_CALLS\]"
_NEXT_CALL = re.compile(r"<tool_call>|\[TOOL_CALLS\]")
_BODY_END = re.compile(rf"{_TAGS}|\Z")
# A string ends with its line at the latest, so that one lost quote cannot swallow later calls.
_TOKEN = re.compile(rf""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|{_TAGS}|[][(){{}}]""")
_PADDING = re.compile(rf"\s*+(?:```[a-z_]*+\s*+|{re.escape(MINIMAX)})?")
_NAME_THEN_JSON = re.compile(
    rf"({_NAME})(?::\d++)?\s*+(?:\[CALL_ID\]\w++)?"
    r"(?:\[ARGS\]|<\|tool_call_argument_begin\|>|<\|tool_call:args\|>|<｜tool▁sep｜>|<tool_sep>"
    r"|(?:<\|plamo:[\w:]++\|>(?:json)?)++)?"
    r"\s*+(?:```[a-z]*+\s*+)?(?=\{)"
)
_NAME_THEN_KEYS = re.compile(
    rf"({_NAME})\s*+(?:<tool_sep{SUFFIX}>\s*+)?(?=(<{PREFIX}arg_key)|</{PREFIX}tool_call)"
)
_GEMMA = re.compile(rf"call:(?:\w++:)?({_NAME})(?=\{{)")
_ABOUT_THE_TAG = re.compile(r"(?:</\w++>)?`?\s*+(?:XML )?(?:tags?|blocks?|format)(?:[ .,]|\Z)")
_SIGNATURE = re.compile(r"\s*+(?:[A-Za-z_]\w*+(?:: ?[\w\[\]]++)?,?\s*+)*+")
_UNMARKED = ("json", "list", "line", "heading", "joined")
_MESSAGE_BEGINS = re.compile(r"(?:\s|<\|(?:channel|constrain|message)\|>|[a-z]){0,80}+")
_ONLY_A_NAME = re.compile(rf"(?:call:)?{_NAME}(?:\[ARGS\])?\s*+")
_LINE_ENDS = re.compile(rf"[ \t`).;,]*+(?:$|<|{_NAME}\()", re.MULTILINE)
_PYTHON_START = re.compile(r"\[?\s*+[A-Za-z_][\w.-]*+\(")
_NAME_FIELD = re.compile(r"""["']name["']\s*+:\s*+["']([\w.-]++)["']""")
_LEADING_NAME = re.compile(r"\[?\s*+([A-Za-z_][\w.-]*+)[(\[<\s]")
_PYTHON_NAME = re.compile(r"(?:^\[?|\)\s*+,)\s*+([A-Za-z_][\w.-]*+)\(")
_ELEMENT_NAME = re.compile(rf'({_NAME})(?:>|"[^<>]{{0,80}}+(?:>|<\|sep\|>))\s*+')
_WORD = re.compile(r"[\w-]+")
_NAMESPACED = re.compile(r"^(?:functions|default_api|default)\.|:\d+$")
_NO_CALLS = re.compile(rf"</{PREFIX}tool_calls")
_MAX_REREADS = 8


def find_attempts(text: str, tools: Sequence[Tool]) -> list[TriedCall]:
    scanner = _Scanner(text, tools)
    if (attempts := scanner.run()) or scanner.illustrated:
        return attempts
    name = prose.name_in_markup(without_thinking(text), scanner.tools)
    return [TriedCall(name, None, unknown_format=True)] if name else []


def bare(name: str, offered: Collection[str]) -> str:
    """A name without control tokens or a namespace. What remains must match whole."""
    parts = [part.strip() for part in prose.CONTROL_TOKEN.split(name)]
    spellings = [name, *parts, *(_NAMESPACED.sub("", part) for part in parts)]
    return next((spelling for spelling in spellings if spelling in offered), name)


class _Scanner:
    def __init__(self, text: str, tools: Sequence[Tool]) -> None:
        self.text = text
        self.tools = {tool.name: tool for tool in tools}
        self.found: list[TriedCall] = []
        self.rereads = 0
        self.answer_start = self._skip_padding(0)
        self.first_marked: int | None = None
        self.unmarked: list[tuple[int, int]] = []  # where each call with no markup stands
        self.illustrated = False
        self.defined = set(re.findall(r"\bdef (\w++)\(", text))

    def run(self) -> list[TriedCall]:
        at = 0
        while marker := _MARKER.search(self.text, at):
            before = len(self.found)
            at = max(self._read(marker), marker.end())
            if len(self.found) > before and self._is_unmarked(marker):
                self.unmarked.append((marker.start(), at))
            elif len(self.found) > before and self.first_marked is None:
                self.first_marked = before
        return [
            call._replace(name=call.name and bare(call.name, self.tools)) for call in self._meant()
        ]

    def _is_unmarked(self, marker: re.Match[str]) -> bool:
        if marker.lastgroup not in _UNMARKED or marker[0].startswith("Action:"):
            return False
        return not prose.announces_call(self.text[max(0, marker.start() - 40) : marker.start()])

    def _meant(self) -> list[TriedCall]:
        """What was found, less the calls that the prose around them only shows."""
        if not self.unmarked or self.first_marked == 0:
            return self.found
        before = self.text[self.answer_start : self.unmarked[0][0]]
        if not prose.is_illustration(before, self.text[self.unmarked[-1][1] :]):
            return self.found
        self.illustrated = True
        return [] if self.first_marked is None else self.found[self.first_marked :]

    def _read(self, marker: re.Match[str]) -> int:
        start, end = marker.span()
        match marker.lastgroup:
            case "think":
                return self._answer_after(self._thinking_end(end))
            case "thought":  # the chat template opened the block, so all before was thinking
                self.found, self.unmarked, self.first_marked = [], [], None
                return self._answer_after(end)
            case "message":
                return self._answer_after(end)
            case "tag" if not _ABOUT_THE_TAG.match(self.text, end):
                return self._tagged(self._skip_padding(end))
            case "element":
                return self._element(marker)
            case "recipient" if marker["function"] or marker["to"] in self.tools:
                return self._addressed(marker["function"] or marker["to"], end)
            case "json":
                return self._json(start, tagged=False)
            case "list" if self._offered(marker["listed"]):
                return self._python(start)
            case "list" if start == self.answer_start and not self.text[end].isdigit():
                return self._python(start)  # an invented tool, but not [sqrt(16)]
            case "line" if self._offered(marker["alone"]):
                closed = self._closing(end - 1)
                # Where the line does not end, a sentence goes on about it.
                if _LINE_ENDS.match(self.text, closed) and not self._is_code(marker, closed):
                    self._python(marker.start("alone"))
                return closed
            case "heading" if self._offered(marker["head"]):
                return self._named(marker["head"], end)
            case "joined" if self._offered(marker["stem"]):
                return self._named(marker["stem"], end)
        return end

    def _thinking_end(self, start: int) -> int:
        """Some models go from thinking straight to the call that ends their reply."""
        if closing := _THOUGHT.search(self.text, start):
            return closing.end()
        call = self.text.rfind("<tool_call>", start)
        ends_in_call = call >= 0 and self.text.rstrip().endswith("</tool_call>")
        return call if ends_in_call else len(self.text)

    def _is_code(self, marker: re.Match[str], closed: int) -> bool:
        """Whether this is the tool's signature, or a function that the reply itself defines."""
        name = bare(marker["alone"], self.tools)
        if marker.start() <= self.answer_start:
            return False
        inside = self.text[marker.end() : closed - 1]
        is_signature = _SIGNATURE.fullmatch(inside) and (
            inside or self._schema(name).get("required")
        )
        return bool(is_signature) or name in self.defined

    def _offered(self, name: str) -> bool:
        return bare(name, self.tools) in self.tools

    def _answer_after(self, at: int) -> int:
        self.answer_start = self._skip_padding(at)
        return at

    def _skip_padding(self, at: int) -> int:
        padding = _PADDING.match(self.text, at)
        return padding.end() if padding else at

    def _tagged(self, at: int) -> int:
        text = self.text
        if (inner := _MARKER.match(text, at)) and inner.lastgroup in ("tag", "element"):
            return at
        if _PYTHON_START.match(text, at):
            return self._python(at)
        if text.startswith(("{", "["), at):
            return self._json(at, tagged=True)
        if named := _GEMMA.match(text, at):
            return self._add(named[1], *markup.gemma(text, named.end()))
        if named := _NAME_THEN_JSON.match(text, at):
            return self._named(named[1], named.end())
        if (named := _NAME_THEN_KEYS.match(text, at)) and (self._offered(named[1]) or named[2]):
            schema = self._schema(named[1])
            return self._add(named[1], *markup.tagged(text, named.end(), markup.GLM, schema))
        end = self._body_end(at)
        body = text[at:end]
        name = next((word for word in _WORD.findall(body) if word in self.tools), None)
        if name and not (
            _ONLY_A_NAME.fullmatch(body) or prose.is_sentence(body.partition(name)[0])
        ):
            self.found.append(TriedCall(name, None, unknown_format=True))
        elif name or not _NO_CALLS.match(body):
            self.found.append(TriedCall(name, None))
        return end

    def _addressed(self, name: str, at: int) -> int:
        """A message to a tool, as gpt-oss sends it, with or without its control tokens."""
        header = _MESSAGE_BEGINS.match(self.text, at)
        at = header.end() if header else at
        if self.text.startswith("{", at):
            return self._named(name, at)
        return at if BEGUN.match(self.text, at) else self._add(name, None, at)

    def _element(self, marker: re.Match[str]) -> int:
        if not (opening := _ELEMENT_NAME.match(self.text, marker.end())):
            return self._add(None, None, marker.end())
        name, at = opening[1], opening.end()
        if self.text.startswith("{", at):
            return self._named(name, at)
        if self.text.startswith(MINIMAX, at):
            return self._add(name, *markup.nested(self.text, at, self._schema(name)))
        dialect = markup.KIMI if marker[0].startswith("<|open") else markup.INVOKE
        dialect = markup.QWEN if marker[0] == "<function=" else dialect
        arguments, end = markup.tagged(self.text, at, dialect, self._schema(name))
        foreign = arguments is None and end == at and prose.CONTROL_TOKEN.match(self.text, at)
        self.found.append(TriedCall(name, arguments, unknown_format=bool(foreign)))
        return end

    def _add(self, name: str | None, arguments: Json | None, end: int) -> int:
        self.found.append(TriedCall(name, arguments))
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
        if tagged and len(fields) == 1 and fields.keys() <= self.tools.keys():  # Apertus
            self.found.append(attempt(*next(iter(fields.items()))))
            return
        name = next((fields[key] for key in _NAME_KEYS if key in fields), None)
        key = next((key for key in ("arguments", "parameters", "args") if key in fields), "")
        if not isinstance(name, str):
            if tagged:  # under a key that is not known, a tool may be named all the same
                name = next(
                    (text for text in map(str, fields.values()) if text in self.tools), None
                )
                self.found.append(TriedCall(name, None, unknown_format=name is not None))
        elif tagged or ((key or name in self.tools) and "description" not in fields):
            # With a description and no tag, it is a tool's definition, quoted.
            readable = key or fields.keys() <= {*_NAME_KEYS, "type", "id"}
            self.found.append(attempt(name, fields.get(key)) if readable else TriedCall(name, None))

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
            self.found += [TriedCall(name, None) for name in _PYTHON_NAME.findall(source)]
        else:
            self.found += map(_python_attempt, node.elts if isinstance(node, ast.List) else [node])
        return end

    def _schema(self, name: str) -> Json:
        tool = self.tools.get(bare(name, self.tools))
        return tool.parameters if tool else {}

    def _broken(self, body: str) -> None:
        offered = [name for name in _NAME_FIELD.findall(body) if name in self.tools]
        if not offered and (leading := _LEADING_NAME.match(body)):
            offered = [leading[1]]
        # Only a list holds several calls; in an object, a second "name" is an argument.
        names = offered if body.startswith("[") else offered[:1]
        self.found += [TriedCall(name, None) for name in names] or [TriedCall(None, None)]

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


def attempt(name: str, arguments: object) -> TriedCall:
    try:
        return TriedCall(name, literals.arguments_from(arguments))
    except ValueError:
        return TriedCall(name, None)


def _python_attempt(node: ast.expr) -> TriedCall:
    if not isinstance(node, ast.Call):
        return TriedCall(None, None)
    parts, function = [], node.func
    while isinstance(function, ast.Attribute):
        parts.append(function.attr)
        function = function.value
    if not isinstance(function, ast.Name):
        return TriedCall(None, None)
    name = ".".join([function.id, *reversed(parts)])
    try:
        return TriedCall(name, literals.keywords_of(node))
    except ValueError:
        return TriedCall(name, None)
