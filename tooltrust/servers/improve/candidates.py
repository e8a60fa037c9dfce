"""A proposed change to one tool's texts, and the catalogue with such changes in place."""

from collections.abc import Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tooltrust.core.schemas import Path, walk
from tooltrust.core.types import AGENT_PREFIX, Json, Tool
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.skills import LONGEST_ENTRY
from tooltrust.servers.check.texts import description_of
from tooltrust.servers.check.tokens import text_tokens
from tooltrust.servers.improve.results import RefusalKind


class Refusal(NamedTuple):
    kind: RefusalKind
    reason: str


class Rewording(NamedTuple):
    """A new text for one `parameter`, or with None, for the tool's description."""

    parameter: str | None
    before: str
    after: str


@dataclass(frozen=True, eq=False)
class Candidate:
    """New texts for one tool, which are accepted or refused together. Nothing else can change.

    `member` is the tool as it is, with its whole description. `basis` says why each cut was made.
    """

    member: Member
    texts: tuple[Rewording, ...]
    basis: Mapping[str | None, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        member: Member,
        texts: Mapping[str | None, str],
        basis: Mapping[str | None, str] | None = None,
    ) -> "Candidate":
        """`texts` are by parameter. Those that change nothing are left out."""
        old: dict[str | None, str] = {None: member.tool.description}
        old.update(parameter_texts(member.tool.parameters).items())
        new = (Rewording(name, old[name], text.strip()) for name, text in texts.items())
        changed = tuple(text for text in new if text.after != text.before.strip())
        return cls(member, changed, basis or {})

    @property
    def key(self) -> str:
        return self.member.key

    @property
    def tool(self) -> Tool:
        """The tool with the new texts."""
        tool = self.member.tool
        new = (text.after for text in self.texts if text.parameter is None)
        return Tool(tool.name, next(new, tool.description), _reworded(tool.parameters, self.texts))

    @property
    def reasons(self) -> list[str]:
        known = (self.basis.get(text.parameter) for text in self.texts)
        return list(dict.fromkeys(filter(None, known)))

    @property
    def tokens_saved(self) -> int:
        return sum(text_tokens(text.before) - text_tokens(text.after) for text in self.texts)


def parameter_paths(schema: Any) -> dict[str, Path]:
    """Where each parameter is defined. A nested one is named with dots, as in "files.path"."""
    paths: dict[str, Path] = {}
    for node in walk(schema):
        is_parameter = node.parent and node.parent.has_names and node.parent.key == "properties"
        if is_parameter and node.is_schema and isinstance(node.value, dict):
            names, step = [], node
            while step.parent:
                names += [str(step.key)] if step.parent.has_names else []
                step = step.parent
            paths.setdefault(".".join(reversed(names)), node.path)
    return paths


def parameter_texts(schema: Any) -> dict[str, str]:
    paths = parameter_paths(schema)
    return {name: description_of(_at(schema, path)) for name, path in paths.items()}


def edited(catalog: Catalog, candidates: Iterable[Candidate]) -> Catalog:
    """The catalogue as a client would offer it with these changes."""
    for candidate in candidates:
        tool = candidate.tool
        if candidate.member.kind == "skill":
            tool = replace(tool, description=tool.description[:LONGEST_ENTRY])
        catalog = catalog.with_tool(replace(candidate.member, tool=tool))
    return catalog


def places_of(catalog: Catalog, servers: Sequence[Server]) -> dict[str, tuple[int, int]]:
    """For each member that these servers define, the place of its server and of its tool there."""
    places: dict[tuple[str, str, str], tuple[int, int]] = {}
    for number, server in enumerate(servers):
        skills = dict(enumerate(server.skills))
        # Of several entries with one name, clients list a standard skill, or else the first.
        ranks = {at: (not s.offered, s.form != "standard") for at, s in skills.items()}
        for at in sorted(range(len(server.tools)), key=lambda at: ranks.get(at, ())):
            kind = skills[at].kind if skills else "tool"
            places.setdefault((server.name, kind, server.tools[at]["name"]), (number, at))
    found = {}
    for key, member in catalog.members.items():
        name = member.name.removeprefix(AGENT_PREFIX) if member.kind == "agent" else member.name
        if place := places.get((member.server, member.kind, name)):
            found[key] = place
    return found


def edited_servers(
    servers: Sequence[Server],
    places: Mapping[str, tuple[int, int]],
    candidates: Iterable[Candidate],
) -> list[Server]:
    """The servers with these changes. `places` has each key's server and its tool there."""
    tools = [list(server.tools) for server in servers]
    for candidate in candidates:
        server, at = places[candidate.key]
        raw = tools[server][at] = dict(tools[server][at])
        for text in candidate.texts:
            if text.parameter is None:
                raw["description"] = text.after
        if any(text.parameter is not None for text in candidate.texts):
            raw["inputSchema"] = _reworded(raw["inputSchema"], candidate.texts)
    return [replace(server, tools=tuple(own)) for server, own in zip(servers, tools, strict=True)]


def _reworded(schema: Json, texts: Sequence[Rewording]) -> Json:
    if all(text.parameter is None for text in texts):
        return schema
    schema, paths = deepcopy(schema), parameter_paths(schema)
    for name, _, after in texts:
        if name is not None and after:
            _at(schema, paths[name])["description"] = after
        elif name is not None:
            _at(schema, paths[name]).pop("description", None)
    return schema


def _at(value: Any, path: Path) -> Any:
    for step in path:
        value = value[step]
    return value
