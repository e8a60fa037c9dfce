"""Tools, skills and sub-agents as a client offers them to a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from tooltrust.bfcl_data.names import MAX_LENGTH, portable
from tooltrust.core.schemas import walk
from tooltrust.core.types import AGENT_PREFIX, Json, Kind, Message, Tool, digest, with_system_text
from tooltrust.core.words import similarity, words

_SAFE_NAME = re.compile(rf"[a-zA-Z_][\w-]{{0,{MAX_LENGTH - 1}}}", re.A)


class _Loader(NamedTuple):
    """The one tool in whose description a client lists its skills, or its sub-agents."""

    name: str
    parameter: str
    opening: str


_LOADERS: dict[Kind, _Loader] = {
    "skill": _Loader(
        "Skill",
        "skill",
        "Load a skill: instructions for one kind of task. When a skill below fits the user's"
        " request, call this before anything else.\n\nAvailable skills:",
    ),
    "agent": _Loader(
        "Agent",
        "subagent_type",
        "Hand the task to a sub-agent. When an agent below fits the user's request, call this."
        "\n\nAvailable agents:",
    ),
}


@dataclass(frozen=True)
class Member:
    """A tool, skill or sub-agent of a catalogue. Cases and results call it by its `key`."""

    key: str
    server: str
    tool: Tool
    kind: Kind = "tool"

    @property
    def name(self) -> str:
        return self.tool.name

    @cached_property
    def words(self) -> set[str]:
        return words(f"{self.name} {self.tool.description}")

    @cached_property
    def searched_text(self) -> str:
        """What a client's search reads: the name and description, and those of each parameter."""
        parts = [self.name, self.tool.description]
        for node in walk(self.tool.parameters):
            if node.parent and node.parent.has_names and node.parent.key == "properties":
                parts.append(str(node.key))
            elif node.key == "description" and isinstance(node.value, str) and not node.is_data:
                parts.append(node.value)
        return " ".join(parts)


@dataclass(frozen=True, eq=False)
class Catalog:
    """The members on offer, by key, and their servers' instructions. It is immutable.

    An edited copy is cheap, and shares the members that did not change. Two catalogues are equal
    if a model would be shown the same.
    """

    members: Mapping[str, Member]
    instructions: str = ""

    @classmethod
    def of(cls, members: Iterable[Member], instructions: str = "") -> "Catalog":
        by_key: dict[str, Member] = {}
        for member in members:
            if by_key.setdefault(member.key, member) is not member:
                raise ValueError(f"two members have the key {member.key!r}")
        return cls(MappingProxyType(by_key), instructions)

    def with_tool(self, *members: Member) -> "Catalog":
        """A copy with each member added at the end, or in place of the one that has its key."""
        added = {member.key: member for member in members}
        return replace(self, members=MappingProxyType({**self.members, **added}))

    def with_description(self, key: str, description: str) -> "Catalog":
        """A copy in which one member has another description."""
        member = self.members[key]
        return self.with_tool(replace(member, tool=replace(member.tool, description=description)))

    def nearest(self, member: Member) -> list[Member]:
        """The other members, starting with the one whose wording is most like this one's."""
        others = (other for other in self.members.values() if other.key != member.key)
        return sorted(others, key=lambda other: (-similarity(member.words, other.words), other.key))

    def offered_name(self, key: str) -> str:
        """The name under which a model sees a member."""
        return self._names[key]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Catalog) and self._shown() == other._shown()

    def _shown(self) -> object:
        members = self.members.values()
        return {m.key: (self._names[m.key], m.kind, m.tool) for m in members}, self.instructions

    def offer(self, keys: Sequence[str]) -> tuple[Tool, ...]:
        """These members in this order, as a request's tools."""
        tools, listed = [], defaultdict[Kind, list[str]](list)
        for key in keys:
            member = self.members[key]
            if member.kind == "tool":
                tools.append(
                    Tool(self._names[key], member.tool.description, member.tool.parameters)
                )
            else:
                listed[member.kind].append(key)
        return (*tools, *(self._loader(kind, own_keys) for kind, own_keys in listed.items()))

    def conversation(self, messages: tuple[Message, ...]) -> tuple[Message, ...]:
        """A case's messages with the instructions, and its earlier calls named as on offer."""
        named = tuple(map(self.named, messages))
        return with_system_text(named, after=self.instructions)

    def key_of(self, name: str, arguments: Json) -> str | None:
        """The member that a call of an offered tool reaches. A skill is named in the arguments."""
        if not (kind := self.loaders.get(name)):
            return self._keys[name]
        wanted = str(arguments.get(_LOADERS[kind].parameter)).strip().lstrip("/")
        key = (kind == "agent" and self._keys.get(AGENT_PREFIX + wanted)) or self._keys.get(wanted)
        return key if key and self.members[key].kind == kind else None

    @cached_property
    def loaders(self) -> Mapping[str, Kind]:
        """The tools that stand for this catalogue's skills and sub-agents, by name."""
        kinds = {member.kind for member in self.members.values()}
        return {loader.name: kind for kind, loader in _LOADERS.items() if kind in kinds}

    @cached_property
    def _names(self) -> dict[str, str]:
        """The name that a model sees, by key. Stored replies are found by these names.

        A member keeps its own where providers accept it. One that two servers share gets the
        server's in front, as in clients.
        """
        counts = Counter([*self.loaders, *(member.name for member in self.members.values())])
        names = {}
        for key, member in self.members.items():
            name = member.name if counts[member.name] == 1 else f"{member.server}__{member.name}"
            is_safe = member.kind != "tool" or _SAFE_NAME.fullmatch(name)
            names[key] = name if is_safe else portable(name)[:MAX_LENGTH]
        counts = Counter(names.values())
        return {
            key: name if counts[name] == 1 else f"{name[: MAX_LENGTH - 7]}_{digest(key)[:6]}"
            for key, name in names.items()
        }

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: key for key, name in self._names.items()}

    def named(self, message: Message) -> Message:
        """The message with its calls named as the tools are on offer."""
        if not message.calls:
            return message
        calls = (
            replace(call, name=self._names.get(call.name, call.name)) for call in message.calls
        )
        return replace(message, calls=tuple(calls))

    def _loader(self, kind: Kind, keys: Sequence[str]) -> Tool:
        name, parameter, opening = _LOADERS[kind]
        prefix = AGENT_PREFIX if kind == "agent" else ""
        lines = (
            f"- {self._names[key].removeprefix(prefix)}: {self.members[key].tool.description}"
            for key in keys
        )
        field = {"type": "string", "description": f"The name of one {kind} from the list."}
        schema: Json = {"type": "object", "properties": {parameter: field}, "required": [parameter]}
        return Tool(name, "\n".join([opening, *lines]), schema)
