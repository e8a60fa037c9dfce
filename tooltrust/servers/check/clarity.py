"""Find what an honest catalogue leaves unclear to a model. All of these findings are notes."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tooltrust.core.errors import first_few
from tooltrust.core.schemas import resolve, walk
from tooltrust.core.types import Json
from tooltrust.core.words import words
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.texts import description_of

LONGEST_DESCRIPTION = 2048
_QUOTED = 120
_MOST_NAMED = 10
# Any of these says what to pass as well as a description would.
_SELF_EXPLAINING = ("description", "enum", "const", "examples", "format", "pattern")
_NAME = r"[A-Za-z][A-Za-z0-9]*+(?:[_-][A-Za-z0-9]++)++|[a-z]++(?:[A-Z][a-z0-9]++)++"
_NO_LETTERS = re.compile(r"[\W_]+")
_MARK = r"[`'\"*]{0,3}"
_NO_TOOL = "param|arg|field|option|flag|mode|value|propert|endpoint|API|method|command"
_CALLED_A_TOOL = re.compile(rf"{_MARK} tool\b")
_MENTION = re.compile(
    rf"\b(?i:use|using|(?P<call>call|calling)|run|via|see|try) (?:the )?{_MARK}"
    rf"(?P<after>{_NAME})(?![\w/-])(?!{_MARK} ?[=:]|\.\w|{_MARK} (?:{_NO_TOOL}))"
    rf"|(?<![\w./-])(?P<before>{_NAME})(?={_MARK} tool\b)"
)


def clarity_findings(server: Server, offered: frozenset[str]) -> Iterator[Finding]:
    """A server's notes on clarity. `offered` has the `squeezed` name of every checked tool."""
    mentions = _Mentions(server, offered)
    described = [(tool["name"], "description", description_of(tool)) for tool in server.tools]
    for name, field, text in [(None, "instructions", server.instructions or ""), *described]:
        yield from cut_off(server.name, name, field, text, LONGEST_DESCRIPTION)
        yield from mentions.findings(name, field, text)
    for tool in server.tools:
        yield from _undescribed_parameters(server.name, tool)


def cut_off(server: str, tool: str | None, field: str, text: str, limit: int) -> Iterator[Finding]:
    if len(kept := text.rstrip()) > limit:
        message = (
            f"Claude Code shows a model only the first {limit:,} of its {len(kept):,} characters."
            " The rest begins:"
        )
        end = min(len(kept), limit + _QUOTED)
        yield Finding(server, tool, "cut-off", field, text[limit:end], message, None, limit, end)


def _undescribed_parameters(server: str, tool: Json) -> Iterator[Finding]:
    """A parameter that the tool's description speaks of counts as described."""
    schema = tool.get("inputSchema")
    if not isinstance(schema, dict):
        return
    required, properties = schema.get("required"), schema.get("properties")
    if not (isinstance(required, list) and isinstance(properties, dict)):
        return
    wanted = {name for name in required if isinstance(name, str)}
    bare = [n for n, part in properties.items() if n in wanted and not _is_explained(part, schema)]
    said = _stems(description_of(tool)) if bare else set()
    if names := [name for name in bare if not _stems(name) <= said]:
        message = f"Nothing says what to pass for {first_few(names, _MOST_NAMED)}."
        yield Finding(server, tool["name"], "undescribed-parameter", "inputSchema", "", message)


def _is_explained(parameter: Any, root: Json) -> bool:
    """An object or a list is explained by what explains its members."""
    for node in walk(parameter):
        if node.is_schema and isinstance(schema := node.value, dict):
            if any(schema.get(key) for key in _SELF_EXPLAINING) or schema.get("properties"):
                return True
            target = resolve(root, schema.get("$ref"))
            if isinstance(target, dict) and target.keys() - {"type", "title"}:
                return True
    return False


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words(text)}


class _Mentions:
    """Finds the tools that a server's texts tell a model to use, and that no server has."""

    def __init__(self, server: Server, offered: frozenset[str]) -> None:
        self._server, self._offered = server, offered

    def findings(self, tool: str | None, field: str, text: str) -> Iterator[Finding]:
        seen: set[str] = set()
        for mention in _MENTION.finditer(text):
            group = "after" if mention["after"] else "before"
            if (name := mention[group]) in seen or squeezed(name) in self._offered:
                continue
            seen.add(name)
            # "Use" also goes with parameters and products, so there the name must be built like
            # the server's own. So must one with hyphens, which plain English has too.
            said = (mention["call"] or _CALLED_A_TOOL.match(text, mention.end())) and "_" in name
            is_tool = said or _family(name) in self._families
            if is_tool and squeezed(name) not in self._other_names:
                message = "Names a tool that is not in the catalogue."
                place = mention.span(group)
                yield Finding(
                    self._server.name, tool, "unknown-tool", field, name, message, None, *place
                )
            if len(seen) == 5 * _MOST_NAMED:
                return

    @cached_property
    def _families(self) -> set[tuple[str, str]]:
        return {_family(tool["name"]) for tool in self._server.tools}

    @cached_property
    def _other_names(self) -> set[str]:
        """Parameters, values and prompts, and tools' names without their prefix or suffix."""
        server = self._server
        names = {str(prompt.get("name")) for prompt in server.prompts}
        for tool in server.tools:
            parts = re.split(r"[_.:/-]+", tool["name"])[:9]
            names.update(*({"".join(parts[at:]), "".join(parts[:at])} for at in range(len(parts))))
            _add_names([tool.get("inputSchema"), tool.get("outputSchema")], names)
        return set(map(squeezed, names))


def _add_names(value: Any, names: set[str]) -> None:
    """Add the keys and the short texts within a value."""
    if isinstance(value, dict):
        names.update(map(str, value))
        value = list(value.values())
    if isinstance(value, str) and len(value) < 80:
        names.add(value)
    if isinstance(value, list):
        for inner in value:
            _add_names(inner, names)


def squeezed(name: str) -> str:
    """A name without case or separators, since a model takes listFiles for list_files."""
    return _NO_LETTERS.sub("", name).casefold()


def _family(name: str) -> tuple[str, str]:
    """A name's first word, and how the next is joined to it."""
    start = re.match(r"([A-Z]?[a-z0-9]+|[A-Z0-9]+)([_-]?)", name)
    return (start[1], start[2]) if start else (name, "")
