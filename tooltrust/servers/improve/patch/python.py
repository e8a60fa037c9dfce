"""The string literals and docstrings of a Python file."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

from tooltrust.servers.improve.patch.changes import CannotPlace
from tooltrust.servers.improve.patch.literals import (
    DOCSTRING,
    Literal,
    Span,
    escaped,
    last_indent,
    member_removal,
    pieces,
)

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_TRIMMING = {"strip", "lstrip", "rstrip", "dedent", "cleandoc"}
_OPENING = re.compile(r"[\s(]*([A-Za-z]*)(\"\"\"|'''|\"|')")
_OTHER_ENCODING = re.compile(r"(?:.*\n)??[ \t]*#.*?coding[:=][ \t]*(?!utf-?8)\w", re.I)
_WIDE = "\\U{:08x}"


def python_literals(text: str) -> list[Literal]:
    if _OTHER_ENCODING.match(text):
        raise CannotPlace("it declares another encoding than UTF-8")
    try:
        with warnings.catch_warnings(action="ignore"):  # about the file's own escapes
            return list(_Reader(text).literals(ast.parse(text), []))
    except (SyntaxError, ValueError, RecursionError) as error:
        raise CannotPlace(f"this version of Python cannot parse it ({error})") from None


def _value(node: ast.AST) -> str | None:
    """The value of a string, or of strings that are added or joined."""
    parts: list[ast.expr]
    match node:
        case ast.Constant(value=str(value)):
            return value
        case ast.JoinedStr(values=parts):
            joint = ""
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            joint, parts = "", [left, right]
        case ast.Call(
            func=ast.Attribute(value=ast.Constant(value=str(joint)), attr="join"),
            args=[ast.List(elts=parts) | ast.Tuple(elts=parts)],
        ):
            pass
        case _:
            return None
    values = [text for part in parts if (text := _value(part)) is not None]
    return joint.join(values) if len(values) == len(parts) else None


def _name(node: ast.AST | None) -> str:
    """What an expression is called: "x" for `"x"`, `x`, `a.x`, `a.x.value` and `a.x()`."""
    match node:
        case ast.Constant(value=str(name)) | ast.Name(id=name):
            return name
        case ast.Attribute(value=inner, attr="value") | ast.Call(func=inner):
            return _name(inner)
        case ast.Attribute(attr=name):
            return name
    return ""


def _names_on(node: ast.AST, child: ast.AST) -> tuple[str, ...]:
    """The names that a construct gives to one of its children. The first is the child's key."""
    match node:
        case ast.keyword(arg=str(name)) | ast.arg(arg=name):
            return (name,)
        case ast.Assign(targets=[target, *_]) | ast.AnnAssign(target=target):
            return (_name(target),)
        case ast.Dict(keys=keys, values=values):
            pairs = list(zip(map(_name, keys), values, strict=True))
            own = next((key for key, value in pairs if value is child), "")
            return (own, *(_name(value) for key, value in pairs if key == "name"))
        case ast.Call():
            return _call_names(node)
        case ast.arguments(posonlyargs=only, args=args, defaults=defaults):
            with_defaults = [
                *zip(reversed([*only, *args]), reversed(defaults), strict=False),
                *zip(node.kwonlyargs, node.kw_defaults, strict=True),
            ]
            return tuple(arg.arg for arg, default in with_defaults if default is child)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return (node.name, *_declared_names(node))
    return ()


def _declared_names(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> Iterator[str]:
    """The names in a definition's decorators, and a class's `name` attribute."""
    for decorator in node.decorator_list:
        yield from _call_names(decorator) if isinstance(decorator, ast.Call) else [_name(decorator)]
    for statement in node.body if isinstance(node, ast.ClassDef) else ():
        match statement:
            case ast.Assign(targets=[ast.Name("name")]) | ast.AnnAssign(target=ast.Name("name")):
                yield _name(statement.value)


def _call_names(call: ast.Call) -> tuple[str, ...]:
    named = [keyword.value for keyword in call.keywords if keyword.arg == "name"]
    return _name(call), *map(_name, named or call.args[:1])


def _is_trimming(node: ast.AST) -> bool:
    return isinstance(node, ast.Call | ast.Attribute) and _name(node) in _TRIMMING


class _Reader:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    def literals(self, node: ast.AST, parents: list[ast.AST]) -> Iterator[Literal]:
        if isinstance(node, ast.expr) and (value := _value(node)) is not None:
            if literal := self._literal(node, value, parents):
                yield literal
        elif not isinstance(node, ast.JoinedStr):
            for child in ast.iter_child_nodes(node):
                yield from self.literals(child, [node, *parents])

    def _literal(self, node: ast.expr, value: str, parents: list[ast.AST]) -> Literal | None:
        """None if the string is only an ingredient of another, or is compared with one."""
        chain = [node, *parents]
        while _is_trimming(chain[1]):
            del chain[0]
        parent = chain[1]
        if isinstance(parent, ast.BinOp | ast.Attribute | ast.Compare | ast.AugAssign):
            return None
        scopes = [
            names for pair in zip(chain[1:], chain, strict=False) if (names := _names_on(*pair))
        ]
        is_docstring = isinstance(parent, ast.Expr)
        if is_docstring and not (isinstance(chain[2], _DEFINITIONS) and chain[2].body[0] is parent):
            return None
        key = DOCSTRING if is_docstring else ""
        if not is_docstring and _names_on(parent, chain[0]):
            key, scopes[0] = scopes[0][0], scopes[0][1:]
        span = self._span(node)
        column = span.start - self._text.rfind("\n", 0, span.start) - 1
        return Literal(
            span,
            value,
            partial(_spell, self._text[span.start : span.end], column),
            key,
            tuple(scopes),
            is_constant=isinstance(parent, ast.Assign | ast.AnnAssign),
            is_dedented=is_docstring or chain[0] is not node,
            removal=self._removal(chain) if key == "description" else None,
        )

    def _removal(self, chain: list[ast.AST]) -> Span | None:
        match chain:
            case [_, ast.keyword() as keyword, ast.Call() as call, *_] if _name(call) == "Field":
                return member_removal(self._text, self._span(keyword))
            case [ast.expr() as value, ast.Dict(keys=keys, values=values), *_]:
                key = keys[values.index(value)]
                if key and "type" in map(_name, keys):
                    member = Span(self._span(key).start, self._span(value).end)
                    source = self._text[member.start : self._span(value).start]
                    return None if "(" in source else member_removal(self._text, member)
        return None

    def _span(self, node: ast.expr | ast.keyword) -> Span:
        start = self._offset(node.lineno, node.col_offset)
        return Span(start, self._offset(node.end_lineno or 0, node.end_col_offset or 0))

    def _offset(self, line: int, column: int) -> int:
        """The parser counts columns in bytes."""
        return self._starts[line - 1] + len(self._lines[line - 1].encode()[:column].decode())


def _spell(source: str, column: int, value: str) -> str:
    opening = _OPENING.match(source)
    prefix, quote = opening.groups() if opening else ("", '"')
    if len(quote) == 3:
        if prefix in ("r", "R"):
            return _triple_quoted(value, quote, prefix)
        continued = "\\\n" if source.startswith(f"{prefix}{quote}\\\n") else ""
        return quote + continued + _triple_quoted(value, quote, "")[3:]
    parts = [value]
    # Strings on several lines with no backslash stand between brackets, so ours can too.
    if "\n" in source and "\\\n" not in source and not source.endswith(")"):
        parts = pieces(value, column)
    strings = (quote + escaped(part, quote, False, _WIDE) + quote for part in parts)
    return f"\n{last_indent(source)}".join(strings)


def _triple_quoted(value: str, quote: str, raw: str) -> str:
    is_plain = value.replace("\n", "").isprintable() and quote not in value
    if raw and is_plain and not value.endswith(("\\", quote[0])):
        return f"{raw}{quote}{value}{quote}"
    body = escaped(value, "", True, _WIDE)
    return quote + re.sub(f"{quote[0]}(?={quote[:2]}|{quote[0]}*\\Z)", r"\\\g<0>", body) + quote
