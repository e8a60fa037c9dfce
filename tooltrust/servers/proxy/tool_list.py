"""Build the one list of tools that a client sees, with the servers behind each tool."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tooltrust.core.errors import nearest
from tooltrust.core.types import Json, Tool
from tooltrust.defences.groups import interchangeable
from tooltrust.servers.proxy.config import Group
from tooltrust.servers.proxy.history.records import Key
from tooltrust.servers.proxy.names import Names
from tooltrust.servers.proxy.tools import Listed
from tooltrust.servers.proxy.upstream import Upstream


class Member(NamedTuple):
    key: Key
    upstream: Upstream
    tool: Listed


@dataclass(frozen=True)
class ListedTool:
    """An offered tool and the servers' tools behind it. Outside a `group` it has one member."""

    definition: Json
    members: tuple[Member, ...]
    group: Group | None = None


def offers(
    upstreams: Sequence[Upstream], groups: Sequence[Group], names: Names
) -> dict[str, ListedTool]:
    members = {
        Key(upstream.name, name): Member(Key(upstream.name, name), upstream, tool)
        for upstream in upstreams
        for name, tool in upstream.catalogue.tools.items()
    }
    offered = {}
    for group in groups:
        if present := tuple(members.pop(key) for key in group.members if key in members):
            offered[group.name] = ListedTool(_joint(group, present), present, group)
    for name, member in zip(names.of(list(members)), members.values(), strict=True):
        offered[name] = ListedTool({**member.tool.neutral, "name": name}, (member,))
    return offered


def _joint(group: Group, members: Sequence[Member]) -> Json:
    """The first member's words, with only those promises that every member makes."""
    first, *rest = (member.tool for member in members)
    definition = {**first.neutral, "name": group.name}
    if group.description is not None:
        definition["description"] = group.description
    if len({member.tool.gives and member.tool.gives.shape for member in members}) > 1:
        definition.pop("outputSchema", None)
    if "annotations" in definition:
        definition["annotations"] = {
            hint: value
            for hint, value in definition["annotations"].items()
            if all(tool.neutral.get("annotations", {}).get(hint) == value for tool in rest)
        }
    return definition


def group_problems(
    groups: Sequence[Group], upstreams: Sequence[Upstream], offered: Mapping[str, ListedTool]
) -> Iterator[str]:
    running = {
        u.name: [*u.catalogue.tools, *u.catalogue.withheld] for u in upstreams if u.catalogue.listed
    }
    for group in groups:
        for server, tool in group.members:
            if server in running and tool not in running[server]:
                hint = nearest(tool, running[server])
                yield f"The group {group.name} names {tool!a}, which {server!a} lacks.{hint}"
        members = offered[group.name].members if group.name in offered else ()
        for member in members[1:]:
            if member.tool.takes.shape != members[0].tool.takes.shape:
                yield (
                    f"In the group {group.name}, {'/'.join(member.key)!a} takes other arguments "
                    "than the first tool. It gets only the calls that fit its own schema."
                )


def suggestion(offered: Mapping[str, ListedTool]) -> str | None:
    """Suggest groups for the user to confirm. Look-alikes within one server are left alone."""
    alone = [offer.members[0] for offer in offered.values() if offer.group is None]
    if len({member.key.server for member in alone}) < 2:
        return None
    tools = [
        Tool(key.tool, tool.neutral.get("description", ""), tool.neutral["inputSchema"])
        for key, _, tool in alone
    ]
    twins = _twins(list(dict.fromkeys(member.upstream for member in alone)))
    doubled = {server for servers in twins for server in servers}
    groups = {}
    names = Names(name for name, offer in offered.items() if offer.group)
    for indexes in interchangeable(tools):
        keys = [alone[at].key for at in indexes if alone[at].key.server not in doubled]
        if len({key.server for key in keys}) > 1:
            groups[names.of(keys[:1])[0]] = {"tools": ["/".join(key) for key in keys]}
    notes = [
        f"{' and '.join(map(ascii, servers))} list the very same tools, as two accounts of one "
        "server do. Group them only if they reach the same data."
        for servers in twins
    ]
    return "\n".join([*notes, _to_paste(groups)] if groups else notes) or None


def _twins(upstreams: Sequence[Upstream]) -> list[list[str]]:
    by_tools = defaultdict(list)
    for upstream in upstreams:
        listed = frozenset((name, tool.hashes) for name, tool in upstream.catalogue.tools.items())
        by_tools[listed].append(upstream.name)
    return [servers for servers in by_tools.values() if len(servers) > 1]


def _to_paste(groups: Json) -> str:
    lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(g)}" for name, g in groups.items())
    return (
        "These tools look interchangeable. To route them by record, add this to the config.\n"
        "Any tool of a group may be sent its arguments, so leave out those that work on different\n"
        f'accounts or data.\n  "tooltrust": {{"groups": {{\n{lines}\n  }}}}'
    )
