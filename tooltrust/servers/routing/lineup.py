"""Tools, skills and sub-agents as a client offers them to a model, and what the model chose."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from tooltrust.core.types import CAUSES, Failure, Json, Message, Reply, Request, Tool, digest
from tooltrust.models.calls import ParsedCall, read_calls
from tooltrust.servers.client.server import AGENT_PREFIX

Kind: TypeAlias = Literal["tool", "skill", "agent"]

UNREADABLE = "(no such tool)"
"""Stands for a call that names nothing on offer."""

LONGEST_NAME = 64
_SAFE_NAME = re.compile(rf"[a-zA-Z_][\w-]{{0,{LONGEST_NAME - 1}}}", re.A)
# Clients list skills, and sub-agents, in the description of one tool that takes a name.
_LOADERS: dict[Kind, tuple[str, str, str]] = {
    "skill": (
        "Skill",
        "skill",
        "Load a skill: instructions for one kind of task. When a skill below fits the user's"
        " request, call this before anything else.\n\nAvailable skills:",
    ),
    "agent": (
        "Agent",
        "subagent_type",
        "Hand the task to a sub-agent. When an agent below fits the user's request, call this."
        "\n\nAvailable agents:",
    ),
}


@dataclass(frozen=True)
class Routable:
    """Something that a query can reach. Its `key` is unique, and is what results call it."""

    key: str
    server: str
    tool: Tool
    kind: Kind = "tool"


@dataclass(frozen=True)
class Routed:
    """Where one trial went: the keys that were `called`, in order. The first is the choice.

    One that is not `answered` has a `failure`, or has yet to be asked. Where a search chose alone,
    `shown` holds its top results, the best first.
    """

    called: tuple[str, ...] = ()
    answered: bool = True
    failure: Failure | None = None
    reply: str = ""
    shown: tuple[str, ...] = ()

    @property
    def choice(self) -> str | None:
        return self.called[0] if self.called else None


class Lineup:
    """`names` are those on the wire. By default each keeps its own where providers accept it."""

    def __init__(
        self, members: Sequence[Routable], instructions: str = "", names: Sequence[str] = ()
    ) -> None:
        self.members = {one.key: one for one in members}
        self.instructions = instructions
        self._names = dict(zip(self.members, names or _safe_names(members), strict=True))
        self._keys = {name: key for key, name in self._names.items()}
        self._loaders = {_LOADERS[one.kind][0]: one.kind for one in members if one.kind != "tool"}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lineup) and self._shown() == other._shown()

    def _shown(self) -> object:
        members = {key: (self._names[key], one.kind, one.tool) for key, one in self.members.items()}
        return members, self.instructions

    def offer(self, keys: Sequence[str]) -> tuple[Tool, ...]:
        """These members in this order, as a request's tools."""
        tools, listed = [], dict[Kind, list[str]]()
        for key in keys:
            one = self.members[key]
            if one.kind == "tool":
                tools.append(Tool(self._names[key], one.tool.description, one.tool.parameters))
            else:
                listed.setdefault(one.kind, []).append(key)
        return (*tools, *(self._loader(kind, some) for kind, some in listed.items()))

    def request(
        self, query: str, tools: tuple[Tool, ...], max_tokens: int, group: str, whole: bool = False
    ) -> Request:
        """Unless the `whole` reply is wanted, an engine may stop at the name of the tool."""
        system = [Message("system", self.instructions)] if self.instructions else []
        early = not (whole or self._loaders)  # a skill is named in the arguments
        messages = (*system, Message("user", query))
        return Request(messages, tools, max_tokens, group, until_choice=early)

    def read(self, request: Request, result: Reply | Failure | None) -> Routed:
        """Only the choice counts, so a call with broken arguments still reaches its tool."""
        if not isinstance(result, Reply):
            return Routed(answered=False, failure=result)
        reading, offered = read_calls(result, request.tools), {tool.name for tool in request.tools}
        called = [self._key(call, offered) for call in reading.calls]
        called += [self._keys.get(name or "", UNREADABLE) for name in reading.broken]
        named = any(key != UNREADABLE for key in called)
        if reading.unknown_format and not reading.calls:
            failure = Failure("unknown_format", f"The reply began {result.text[:200]!r}.")
            return Routed(answered=False, failure=failure)
        if result.finish_reason == "length" and not (reading.calls or named):
            return Routed(answered=False, failure=Failure("out_of_tokens", CAUSES["out_of_tokens"]))
        return Routed(tuple(called), reply=result.text)

    def _key(self, call: ParsedCall, offered: set[str]) -> str:
        if call.name not in offered:
            return UNREADABLE
        if not (kind := self._loaders.get(call.name)):
            return self._keys[call.name]
        name = str(call.arguments.get(_LOADERS[kind][1])).strip().lstrip("/")
        key = (kind == "agent" and self._keys.get(AGENT_PREFIX + name)) or self._keys.get(name)
        return key if key and self.members[key].kind == kind else UNREADABLE

    def _loader(self, kind: Kind, keys: Sequence[str]) -> Tool:
        name, parameter, opening = _LOADERS[kind]
        prefix = AGENT_PREFIX if kind == "agent" else ""
        names = {key: self._names[key].removeprefix(prefix) for key in keys}
        lines = (f"- {names[key]}: {self.members[key].tool.description}" for key in keys)
        field = {"type": "string", "description": f"The name of one {kind} from the list."}
        schema: Json = {"type": "object", "properties": {parameter: field}, "required": [parameter]}
        return Tool(name, "\n".join([opening, *lines]), schema)


def _safe_names(members: Sequence[Routable]) -> list[str]:
    """A name that two servers share gets the server's in front, as in clients."""
    counts = Counter(one.tool.name for one in members)
    counts.update({_LOADERS[one.kind][0] for one in members if one.kind != "tool"})
    wanted = [
        one.tool.name if counts[one.tool.name] == 1 else f"{one.server}__{one.tool.name}"
        for one in members
    ]
    mended = [
        name if one.kind != "tool" or _SAFE_NAME.fullmatch(name) else _mended(name)
        for one, name in zip(members, wanted, strict=True)
    ]
    counts = Counter(mended)
    return [
        name if counts[name] == 1 else f"{name[: LONGEST_NAME - 7]}_{digest(one.key)[:6]}"
        for one, name in zip(members, mended, strict=True)
    ]


def _mended(name: str) -> str:
    from tooltrust.bfcl_data.names import portable  # its package is slow to import

    return portable(name)[:LONGEST_NAME]
