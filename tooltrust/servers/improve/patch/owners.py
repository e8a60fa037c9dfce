"""Which field of which tool a literal is written for, by the names around it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tooltrust.core.schemas import NAMED
from tooltrust.servers.catalogs import Server
from tooltrust.servers.improve.facts.statements import parameters_of
from tooltrust.servers.improve.patch.slots import Slot

_OTHER_KEYS = {"name", "title", "default", "const", "text", "message", "instructions"}
_OTHER_SCOPES = re.compile(
    r"(?:register|add|list)?_?(?:prompt|resource)(?:s|Argument|_?Template|sRequestSchema)?"
    r"|output_?schema",
    re.I,
)
_AFFIXES = re.compile(r"^(?:handle|register)|(?:tool|args|arguments|input|params|request|schema)+$")


class Owner(NamedTuple):
    tool: str | None
    parameter: str | None = None


NO_TOOL = Owner(None)  # a title, a prompt's text, an output's and so on


def _normal(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


class Owners:
    """The tools and parameters of one server, as names to look for."""

    def __init__(self, server: Server) -> None:
        self._parameters = {
            tool["name"]: {p.name for p in parameters_of(tool.get("inputSchema", {}))}
            for tool in reversed(server.tools)
        }
        self._any_parameter = set[str]().union(*self._parameters.values())
        self._known: dict[Slot, Owner | None] = {}
        self._by_normal = defaultdict(list)
        for name in self._parameters:
            self._by_normal[_normal(name)].append(name)

    def of_each(self, slots: Iterable[Slot]) -> dict[Slot, Owner | None]:
        """A literal under a name like `TrackArgs` yields to one under the tool's exact name."""
        owners = {slot: self.of(slot) for slot in slots}
        exact = {s for s, owner in owners.items() if owner and owner.tool in _flat(_scopes(s))}
        taken = {owners[slot] for slot in exact}
        return {s: None if o in taken and s not in exact else o for s, o in owners.items()}

    def of(self, slot: Slot) -> Owner | None:
        """None if the literal stands in no tool's definition, as a constant does."""
        if slot not in self._known:
            self._known[slot] = self._find(slot)
        return self._known[slot]

    def _find(self, slot: Slot) -> Owner | None:
        scopes = _scopes(slot)
        if slot.literal.key in _OTHER_KEYS and not (slot.literal.is_constant or slot.is_new):
            return NO_TOOL
        if slot.literal.key in self._parameters and not slot.parameter:  # a table of texts
            scopes = ((slot.literal.key,), *scopes)
        # From the outside in, since a parameter may have a tool's name.
        for depth in reversed(range(len(scopes))):
            inner = _flat(scopes[:depth])
            if tool := self._tool_in(scopes[depth], inner):
                path = self._path(tool, inner)
                if _is_for_no_tool(set(_flat(scopes)) - {*path, tool}):
                    return NO_TOOL
                return Owner(tool, ".".join(path) or None)
        return NO_TOOL if _is_for_no_tool(set(_flat(scopes)) - self._any_parameter) else None

    def may_be_for(self, slot: Slot, owner: Owner) -> bool:
        """Whether a literal in no tool's definition is not plainly another parameter's."""
        names = (name for name in _flat(_scopes(slot)) if name in self._any_parameter)
        nearest = next(names, None)
        return nearest is None or f".{owner.parameter}".endswith(f".{nearest}")

    def _path(self, tool: str, inner: Sequence[str]) -> list[str]:
        """The parameters among the names within a tool's definition, from the outside in."""
        if "properties" not in inner:
            return [n for n in dict.fromkeys(reversed(inner)) if n in self._parameters[tool]]
        names = reversed(inner)  # a parameter may be called "items", or "properties"
        return [next(names, "") for name in names if name in NAMED]

    def _tool_in(self, names: Sequence[str], inner: Sequence[str]) -> str | None:
        """The tool that a construct defines, unless a construct within it names another."""
        tools = [name for name in names if name in self._parameters][-1:]
        if not tools:
            forms = (
                form for name in map(_normal, names) for form in (name, _AFFIXES.sub("", name))
            )
            tools = next((self._by_normal[form] for form in forms if form in self._by_normal), [])
        if len(tools) != 1:
            return None
        others = self._parameters.keys() - {tools[0], *self._parameters[tools[0]]}
        return tools[0] if others.isdisjoint(inner) else None


def _scopes(slot: Slot) -> tuple[tuple[str, ...], ...]:
    scopes = slot.literal.scopes
    return ((slot.parameter,), *scopes) if slot.parameter else scopes


def _flat(scopes: Iterable[Sequence[str]]) -> list[str]:
    return [name for names in scopes for name in names if name]


def _is_for_no_tool(names: Iterable[str]) -> bool:
    return any(map(_OTHER_SCOPES.fullmatch, names))
