"""The catalogue as it is and as it was, with one key for each tool on both sides."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.python.lists import Listed
from tooltrust.core.types import Json, Tool
from tooltrust.core.words import similarity, words
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.names import ToolNames
from tooltrust.servers import catalogs
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.documents import STDIN, is_skills, read_document
from tooltrust.servers.catalogs.skills import for_routing, listed_description
from tooltrust.servers.catalogs.tool_files import join_tool_files
from tooltrust.servers.check.baseline import Pin, match, pin, read_baseline
from tooltrust.servers.check.overlap import SIMILAR
from tooltrust.servers.check.texts import description_of
from tooltrust.servers.client.server import Skill
from tooltrust.servers.eval.git import files as git_files
from tooltrust.servers.eval.options import CatalogOptions, EvalOptions

SERVER_SECONDS = 30.0
# A ref may hold a colon between braces, as in main@{10:00}.
_GIT = re.compile(r"git:(?!//)((?:[^:{]|\{[^}]*\}?)*)(?::(.+))?", re.S)


class _Listed(NamedTuple):
    member: Member
    offered: bool


@dataclass(frozen=True)
class Sides:
    """`known` has all that a query may name: also what is gone, and skills that are not offered.

    `beside` names the servers that are not under test.
    """

    servers: Sequence[Server]
    beside: frozenset[str]
    after: Catalog
    before: Catalog | None
    known: Sequence[Member]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def names(self) -> ToolNames:
        return ToolNames(self.known, self.beside, self._skill_aliases())

    def _skill_aliases(self) -> Iterator[tuple[str, str]]:
        """A plugin's skill goes by its name with or without the plugin's."""
        taken = {one.tool.name for one in self.known}
        for server in self.servers:
            for tool, skill in zip(server.tools, server.skills, strict=False):
                bare = tool["name"].rpartition(":")[2]
                for alias in {bare, f"{skill.plugin}:{bare}" if skill.plugin else bare} - taken:
                    yield alias, f"{server.name}/{tool['name']}"


def load_own(options: CatalogOptions) -> list[Server]:
    """The servers under test."""
    return _load(options, options.named("targets"), options.command)


def load_beside(options: CatalogOptions, own: Sequence[Server]) -> list[Server]:
    """The servers of `--beside`, under names that differ from those under test."""
    others = options.named("beside")
    beside = _load(options, others, headers=False) if others else []
    taken = {server.name for server in own}
    return [replace(s, name=f"{s.name} (beside)") if s.name in taken else s for s in beside]


def load_sides(options: EvalOptions) -> Sides:
    own = load_own(options)
    beside = load_beside(options, own)
    before = _earlier(options, own, beside) if options.before else None
    if options.renamed and before is None:
        raise InputError("--renamed is for a comparison. Add --before.")
    return sides_of(own, beside, before, [*options.renamed])


def sides_of(
    own: Sequence[Server],
    beside: Sequence[Server] = (),
    before: Sequence[Server] | None = None,
    renamed: Sequence[str] = (),
) -> Sides:
    """The servers of `before` have the names that they have today."""
    servers = [for_routing(server) for server in (*own, *beside)]
    others = frozenset(server.name for server in beside)
    notes = [f"{server.name}: {warning}" for server in servers for warning in server.warnings]
    now = [one for server in servers for one in _listed(server, notes)]
    counts = Counter(one.member.tool.name for one in now)
    now = [_keyed(one, counts[one.member.tool.name] > 1) for one in now]
    after, known = _catalog(now, servers), [one.member for one in now]
    if not after.members:
        why = notes[0] if notes else "A skill needs a description, and must be open to the model."
        raise InputError(f"The targets offer a model nothing to choose. {why}")
    if before is None:
        return Sides(servers, others, after, None, known, notes)
    then = [one for server in before for one in _listed(for_routing(server), [])]
    then = _followed(then, [one for one in known if one.server not in others], renamed, counts)
    then += [one for one in now if one.member.server in others]
    known += [one.member for one in then]
    return Sides(servers, others, after, _catalog(then, [*before, *beside]), known, notes)


def _load(
    options: CatalogOptions,
    targets: Sequence[str],
    command: Sequence[str] = (),
    headers: bool = True,
) -> list[Server]:
    """A header is a key to the server under test, and is not for those beside it."""
    return _whole(
        catalogs.load(
            targets,
            command,
            timeout=options.timeout,
            headers=options.server_headers() if headers else {},
            may_start=options.may_start,
            may_sign_in=lambda host: options.sign_in,
        )
    )


def _whole(servers: list[Server], when: str = "") -> list[Server]:
    for server in servers:  # its tools would seem to be gone
        if server.error:
            raise InputError(f"{server.name} could not be read{when}. {server.error}")
    return servers


def _earlier(options: EvalOptions, own: Sequence[Server], beside: Sequence[Server]) -> list[Server]:
    servers: list[Server] = []
    pins: list[Pin] = []
    for target in options.named("before"):
        if (git := _GIT.fullmatch(target)) and git[2]:
            with git_files.path_at(git[1], git[2]) as path:
                if _is_baseline(str(path)):
                    pins += read_baseline(path)
                else:
                    servers += _whole(git_files.read_earlier(path), f" at {target}")
        elif git:
            servers += _at_ref(options, git[1], own)
        elif isinstance(target, Listed):
            servers += _load(options, [target])
        elif target != STDIN and "://" not in target and not os.path.exists(target):  # noqa: PTH110
            raise InputError(f"--before: there is no file {target}. For a ref, write git:{target}.")
        elif _is_baseline(target):
            pins += read_baseline(Path(target))
        else:
            servers += _load(options, [target])
    servers = join_tool_files(servers) + [_unpinned(one) for one in pins]
    servers = [
        replace(s, name=f"{s.name}-{n}") if any(o.name == s.name for o in servers[:n]) else s
        for n, s in enumerate(servers)
    ]
    # A baseline may hold the neighbours too. They stand on both sides as they are today.
    matched = match([*own, *beside], [pin(server) for server in servers])
    today = {old.name: name for name, old in matched.items()}
    if len(own) == len(servers) == 1:
        today = {servers[0].name: own[0].name}
    by_name, pinned = {server.name: server for server in own}, {one.name for one in pins}
    kept = []
    for server in servers:
        name = today.get(server.name)
        if name is None:
            kept.append(server)
        elif name in by_name:
            skills = _as_skills(server, by_name[name]) if server.name in pinned else server.skills
            kept.append(replace(server, name=name, skills=skills))
    return kept


def _at_ref(options: EvalOptions, ref: str, own: Sequence[Server]) -> list[Server]:
    """The targets and the server's command, as they were at a git ref."""
    targets = options.named("targets")
    servers = _whole(git_files.targets_at(ref, targets, own), f" at git:{ref}")
    if options.command:
        from tooltrust.servers.eval.git.server import server_at  # slow to import

        servers.append(server_at(ref, options.command, own[-1], options.timeout or SERVER_SECONDS))
    if not servers:
        raise InputError(
            f"git:{ref} does not hold {', '.join(targets)}. Name a ref at which it was committed"
            " under that name, or give --before a file."
        )
    return servers


def _is_baseline(target: str) -> bool:
    if target == STDIN or not Path(target).is_file() or is_skills(target):
        return False
    fields = [one.keys() for one in read_document(target).values if isinstance(one, dict)]
    if any(keys >= {"format", "passed"} for keys in fields):
        # Its tools have names alone, and anything would be better than those.
        raise InputError(
            f"{target} holds results, which keep no descriptions. Give --before the earlier tools,"
            " git:REF, or a baseline of `tooltrust check`."
        )
    return any(keys == {"format", "servers"} for keys in fields)


def _unpinned(one: Pin) -> Server:
    """A baseline holds a second tool of one name as "name (2)"."""
    tools = tuple(
        {"name": _name_in(one, label), "description": "", **tool}
        for label, tool in one.tools.items()
        if _name_in(one, label) not in one.disabled
    )
    return Server(one.name, tools, one.instructions)


def _name_in(baseline: Pin, label: str) -> str:
    name = label.rpartition(" (")[0]
    return name if label.endswith(")") and name in baseline.tools else label


def _as_skills(old: Server, now: Server) -> tuple[Skill, ...]:
    """A baseline does not say which entries are skills, nor which only a user may invoke."""
    if not now.skills:
        return ()
    today = dict(zip(pin(now).tools, zip(now.tools, now.skills, strict=True), strict=True))
    skills = []
    for label, tool in zip(pin(old).tools, old.tools, strict=True):
        new, skill = today.get(label, ({}, now.skills[0]))
        unchanged = new.get("description") == tool["description"]
        skills.append(skill if unchanged else replace(skill, offered=bool(tool["description"])))
    return tuple(skills)


def _listed(server: Server, notes: list[str]) -> Iterator[_Listed]:
    seen = set()
    for at, raw in enumerate(server.tools):
        name, skill = raw["name"], server.skills[at] if server.skills else None
        if name in seen:
            notes.append(f"{server.name} has {name} twice. Only the first is offered.")
            continue
        seen.add(name)
        text = listed_description(raw, skill) if skill else description_of(raw)
        if skill and skill.error:
            cause = skill.without_path(skill.error)
            notes.append(f"{name} is not offered, as {skill.file} cannot be read: {cause}")
        tool = Tool(name, text or "", _schema(raw))
        member = Member(name, server.name, tool, skill.kind if skill else "tool")
        yield _Listed(member, text is not None)


def _schema(raw: Json) -> Json:
    """One schema that is no object's would have a provider refuse the whole catalogue."""
    schema = raw.get("inputSchema")
    if isinstance(schema, dict) and schema.get("type") == "dict":
        from tooltrust.bfcl_data.bfcl import to_json_schema

        return to_json_schema(schema)
    if not isinstance(schema, dict) or schema.get("type", "object") != "object":
        return {"type": "object", "properties": {}}
    return schema if "type" in schema else {"type": "object", **schema}


def _keyed(one: _Listed, shared: bool) -> _Listed:
    member = one.member
    key = f"{member.server}/{member.tool.name}" if shared else member.tool.name
    return _Listed(replace(member, key=key), one.offered)


def _catalog(listed: Sequence[_Listed], servers: Sequence[Server]) -> Catalog:
    """Clients put each server's instructions in the system prompt."""
    said = sorted((s.name, s.instructions.strip()) for s in servers if s.instructions)
    instructions = "\n\n".join(text for _, text in said if text)
    return Catalog.of([one.member for one in listed if one.offered], instructions)


def _followed(
    then: Sequence[_Listed], now: Sequence[Member], renamed: Sequence[str], taken: Counter[str]
) -> list[_Listed]:
    """Each earlier tool under the key of the one that it became, or else under a key of its own."""
    free = {(one.server, one.tool.name): one for one in now}
    old = {at: one.member for at, one in enumerate(then)}
    keys: dict[int, str] = {}

    def pair(at: int, new: Member) -> None:
        if at not in keys and (new.server, new.tool.name) in free:
            del free[new.server, new.tool.name]
            keys[at] = new.key

    for given in renamed:
        was, _, name = (part.strip() for part in given.partition("="))
        pair(_named(was, old, "--before"), now[_named(name, dict(enumerate(now)), "the targets")])
    for at, one in old.items():
        if same := free.get((one.server, one.tool.name)):
            pair(at, same)
    gone = {at: _Wording.of(one.tool) for at, one in old.items() if at not in keys}
    come = [(one, _Wording.of(one.tool)) for one in free.values()]
    alike = [(said.likeness(says), at, new) for at, said in gone.items() for new, says in come]
    for _, at, new in sorted((one for one in alike if one[0] >= SIMILAR), key=lambda one: -one[0]):
        pair(at, new)
    counts = taken + Counter(one.tool.name for at, one in old.items() if at not in keys)
    return [
        _Listed(replace(one.member, key=keys[at]), one.offered)
        if at in keys
        else _keyed(one, counts[one.member.tool.name] > 1)
        for at, one in enumerate(then)
    ]


class _Wording(NamedTuple):
    name: str
    in_name: set[str]
    in_description: set[str]

    @classmethod
    def of(cls, tool: Tool) -> "_Wording":
        return cls(tool.name, words(tool.name), words(tool.description))

    def likeness(self, new: "_Wording") -> float:
        """delete_team is not delete_user renamed, however much of its description it shares."""
        if self.name == new.name:  # it moved to another server
            return 2
        if (self.in_name & self.in_description) - new.in_name - new.in_description:
            return 0
        return similarity(self.in_description or self.in_name, new.in_description or new.in_name)


def _named(name: str, members: Mapping[int, Member], where: str) -> int:
    for at, one in members.items():
        if name in (one.tool.name, f"{one.server}/{one.tool.name}"):
            return at
    hint = nearest(name, (one.tool.name for one in members.values()))
    raise InputError(f"--renamed takes OLD=NEW, and there is no tool {name!r} in {where}.{hint}")
