"""The string literals of a TypeScript, JavaScript or JSON file."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial

import tree_sitter_json
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

from tooltrust.servers.improve.patch.changes import CannotPlace
from tooltrust.servers.improve.patch.literals import (
    Literal,
    Span,
    escaped,
    last_indent,
    member_removal,
    pieces,
)

_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
_LETTERS = dict(zip("nrtbfv0", "\n\r\t\b\f\v\0", strict=True)) | {"\n": ""}
_WIDE = "\\u{{{:x}}}"
_TRANSPARENT = {"parenthesized_expression", "as_expression", "satisfies_expression"}
_TRIMMING = {"trim", "trimStart", "trimEnd", "dedent", "stripIndent", "outdent"}
_VARIABLES = {"variable_declarator", "public_field_definition"}
_NO_VALUES = {"literal_type", "jsx_attribute", "import_statement", "template_string", "ERROR"}


def typescript_literals(text: str) -> list[Literal]:
    return _Reader(text, tree_sitter_typescript.language_typescript()).literals()


def javascript_literals(text: str) -> list[Literal]:
    """The grammar of TSX reads JavaScript too."""
    return _Reader(text, tree_sitter_typescript.language_tsx()).literals()


def json_literals(text: str) -> list[Literal]:
    """It reads comments and JSON Lines too."""
    return _Reader(text, tree_sitter_json.language(), is_json=True).literals()


def _source(node: Node | None) -> str:
    return (node.text or b"").decode() if node else ""


def _field(node: Node, name: str) -> Node | None:
    return node.child_by_field_name(name)


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def _unescaped(body: str) -> str:
    def character(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2] or escape[3]
        return chr(min(int(code, 16), 0x10FFFF)) if code else _LETTERS.get(escape[4], escape[4])

    halves = _ESCAPE.sub(character, body).encode("utf-16-le", "surrogatepass")
    return halves.decode("utf-16-le", "surrogatepass")


def _value(node: Node | None) -> str | None:
    """The value of a string, or of strings that are added or joined."""
    if node is None:
        return None
    if node.type in ("string", "template_string"):
        is_filled_in = any(child.type == "template_substitution" for child in node.children)
        return None if is_filled_in else _unescaped(_source(node)[1:-1])
    if node.type == "parenthesized_expression" and len(_children(node)) == 1:
        return _value(_children(node)[0])
    if node.type == "binary_expression" and _source(_field(node, "operator")) == "+":
        return _joined("", _children(node))
    if node.type != "call_expression":
        return None
    function, arguments = _field(node, "function"), _field(node, "arguments")
    if _source(function) == "String.raw" and _value(arguments) is not None:
        return _source(arguments)[1:-1]
    array = _field(function, "object") if function and _name(function) == "join" else None
    if array and array.type == "array" and len(_children(arguments)) == 1:
        return _joined(_value(_children(arguments)[0]), _children(array))
    return None


def _joined(joint: str | None, parts: list[Node]) -> str | None:
    values = [value for part in parts if (value := _value(part)) is not None]
    return joint.join(values) if joint is not None and len(values) == len(parts) else None


def _name(node: Node | None) -> str:
    """What an expression is called: "x" for `"x"`, `x`, `a.x` and `a.x()`."""
    if node is None:
        return ""
    if node.type in ("call_expression", "new_expression"):
        return _name(_field(node, "function") or _field(node, "constructor"))
    if node.type == "member_expression":
        return _source(_field(node, "property"))
    if node.type in ("string", "template_string"):
        return _value(node) or ""
    return _source(node) if node.type.endswith("identifier") else ""


def _members(node: Node) -> Iterator[tuple[str, Node | None]]:
    for member in _children(node):
        key = _field(member, "key") or _field(member, "name")
        yield _name(key), _field(member, "value")


def _names_on(node: Node) -> tuple[str, ...]:
    """The names that a construct gives to what is inside it."""
    if node.type == "pair":
        return (_name(_field(node, "key")),)
    if node.type in ("object", "class_body"):
        return tuple(_name(value) for key, value in _members(node) if key == "name")
    if node.type == "arguments":
        return _name(node.parent), *map(_name, _children(node)[:1])
    if node.type in _VARIABLES or node.type.endswith(("_declaration", "method_definition")):
        return tuple(filter(None, [_name(_field(node, "name"))]))
    return ()


def _wraps(parent: Node) -> bool:
    """Whether the construct has the value of the string in it, but for white space."""
    if parent.type == "arguments":
        return _name(parent.parent) in _TRIMMING
    is_call = parent.type in ("member_expression", "call_expression")
    return parent.type in _TRANSPARENT or (is_call and _name(parent) in _TRIMMING)


class _Reader:
    def __init__(self, text: str, grammar: object, is_json: bool = False) -> None:
        self._text, self._bytes, self._is_json = text, text.encode(), is_json
        self._root = Parser(Language(grammar)).parse(self._bytes).root_node
        self._last = (0, 0)  # an offset in bytes, and the same in characters
        self._names: dict[int, tuple[str, ...]] = {}

    def literals(self) -> list[Literal]:
        """Those that parse. The grammar may not know some new syntax elsewhere in the file."""
        literals, waiting = [], [(self._root, list[Node]())]
        try:
            while waiting:
                node, parents = waiting.pop()
                if node.type != "parenthesized_expression" and (value := _value(node)) is not None:
                    literals.append(self._literal(node, value, parents))
                elif node.type not in _NO_VALUES:
                    inside = [node, *parents]
                    waiting += [(child, inside) for child in reversed(node.named_children)]
        except RecursionError:
            raise CannotPlace("an expression in it is nested too deeply") from None
        return [literal for literal in literals if literal]

    def _literal(self, node: Node, value: str, parents: list[Node]) -> Literal | None:
        """None if the string is a key, is only an ingredient of another, or is compared."""
        chain = [node, *parents]
        while _wraps(chain[1]):
            del chain[0]
        parent = chain[1]
        is_fallback = _source(_field(parent, "operator")) in ("||", "??")
        if parent.type in ("binary_expression", "augmented_assignment_expression"):
            if not is_fallback:
                return None
        elif parent.type in ("member_expression", "call_expression"):
            return None
        if node.has_error or _field(parent, "key") == chain[0]:
            return None
        scopes = [names for outer in chain[1:] if (names := self._names_on(outer))]
        key = ""
        if self._names_on(parent):
            key, scopes[0] = scopes[0][0], scopes[0][1:]
        wrappers = parents[: len(parents) + 1 - len(chain)]
        span = self._span(node)
        can_add = self._is_json and key in ("name", "type")
        can_add = can_add and "description" not in dict(_members(chain[2]))
        return Literal(
            span,
            value,
            self._speller(span, is_tagged=parents[0].type == "call_expression"),
            key,
            tuple(scopes),
            is_constant=parent.type in _VARIABLES,
            is_dedented=any(wrapper.type not in _TRANSPARENT for wrapper in wrappers),
            removal=self._removal(key, chain),
            addition=partial(_json_member, self._text, span) if can_add else None,
        )

    def _names_on(self, node: Node) -> tuple[str, ...]:
        if node.id not in self._names:
            self._names[node.id] = _names_on(node)
        return self._names[node.id]

    def _speller(self, span: Span, is_tagged: bool) -> Callable[[str], str]:
        source = self._text[span.start : span.end]
        if self._is_json:
            return partial(_spell_json, source)
        return _spell_tagged if is_tagged else partial(_spell, source)

    def _removal(self, key: str, chain: list[Node]) -> Span | None:
        if key == "describe" and chain[1].type == "arguments":
            method = _field(chain[2], "function")
            if schema := method and _field(method, "object"):
                return Span(self._span(schema).end, self._span(chain[2]).end)
        is_member = key == "description" and chain[1].type == "pair"
        if is_member and (self._is_json or "type" in dict(_members(chain[2]))):
            return member_removal(self._text, self._span(chain[1]))
        return None

    def _span(self, node: Node) -> Span:
        return Span(self._offset(node.start_byte), self._offset(node.end_byte))

    def _offset(self, byte: int) -> int:
        last_byte, offset = self._last
        step = len(self._bytes[min(byte, last_byte) : max(byte, last_byte)].decode())
        self._last = byte, offset + step if byte > last_byte else offset - step
        return self._last[1]


def _spell(source: str, value: str) -> str:
    quote = next(character for character in source if character in "\"'`")
    if quote == "`":
        return "`" + escaped(value, "`", True, _WIDE).replace("${", "\\${") + "`"
    indent = last_indent(source)
    is_sum = "\n" in source and source[0] == source[-1] == quote
    parts = pieces(value, len(indent)) if is_sum else [value]
    joint = f"\n{indent}+ " if re.search(r"\n\s*\+", source) else f" +\n{indent}"
    return joint.join(quote + escaped(part, quote, False, _WIDE) + quote for part in parts)


def _spell_tagged(value: str) -> str:
    """Tags such as `dedent` differ in how they read escapes, so the text may need none."""
    if _spell("`", value) != f"`{value}`":
        raise CannotPlace("the new text needs an escape, which its template's tag may not read")
    return f"`{value}`"


def _json_member(text: str, neighbour: Span, description: str) -> str:
    line = text[text.rfind("\n", 0, neighbour.start) + 1 : neighbour.start]
    space = " " if "{" in line else f"\n{last_indent(line)}"
    return f',{space}"description": {_spell_json("", description)}'


def _spell_json(source: str, value: str) -> str:
    is_ascii = source.isascii() and "\\u" in source
    return json.dumps(value, ensure_ascii=is_ascii or not value.replace("\n", "").isprintable())
