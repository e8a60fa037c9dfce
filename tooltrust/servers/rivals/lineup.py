"""The queries of a run, each with its right tool and its rivals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from tooltrust.bfcl_data.bfcl import read_bfcl
from tooltrust.core.errors import InputError
from tooltrust.core.options import path_of
from tooltrust.core.types import Case
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.rivalry import Rivalry, clones_of, nearest_rival
from tooltrust.servers.rivals.options import RivalsOptions

BFCL = "BFCL multiple"
_LEFT_OUT = {
    "no_tool": "name no right tool",
    "not_offered": "name only tools that are not offered",
    "beside": "name only tools of a --beside server",
    "no_rival": "accept every tool that could be their rival",
}


class Query(NamedTuple):
    """A case and its rivalry. Queries with the same `scope` have the same catalogue."""

    case: Case
    rivalry: Rivalry
    scope: str = ""

    @property
    def victim(self) -> str:
        return self.rivalry.victim.key


@dataclass(frozen=True)
class Lineup:
    """The queries that can be tested, and notes on the others."""

    queries: Sequence[Query]
    notes: Sequence[str] = ()

    def or_refuse(self) -> "Lineup":
        if not self.queries:
            raise InputError(
                " ".join(["No query can be tested.", *self.notes])
                + ' Give lines such as {"query": "Where is parcel 12?", "tool": "track"}. For a'
                " tool that has no rival, add --beside TARGET or --rival clone."
            )
        return self


def line_up(
    cases: Sequence[Case], catalog: Catalog, clones: int, beside: Collection[str] = ()
) -> Lineup:
    """Give each case its rivals. A case that accepts several tools counts once, for the first."""
    rivalries: dict[tuple[str, str], Rivalry] = {}
    rankings: dict[str, list[Member]] = {}
    queries, left_out = [], dict.fromkeys(_LEFT_OUT, 0)
    for case in cases:
        offered = [catalog.members[key] for key in case.right or () if key in catalog.members]
        victim = next((member for member in offered if member.server not in beside), None)
        if victim is None:
            left_out["beside" if offered else "not_offered" if case.right else "no_tool"] += 1
            continue
        if clones:
            rivals = clones_of(victim, catalog, clones)
        else:
            if victim.key not in rankings:
                rankings[victim.key] = catalog.nearest(victim)
            if not (rival := nearest_rival(rankings[victim.key], case.right or (), beside)):
                left_out["no_rival"] += 1
                continue
            rivals = (rival,)
        rivalry = rivalries.setdefault(
            (victim.key, rivals[0].key), Rivalry(catalog, victim, rivals)
        )
        queries.append(Query(replace(case, accepted=None, rules=None, steps=()), rivalry))
    notes = [
        f"Queries that {_LEFT_OUT[reason]} are left out ({number:,})."
        for reason, number in left_out.items()
        if number
    ]
    return Lineup(queries, notes)


def bfcl_lineup(options: RivalsOptions) -> Lineup:
    """BFCL's cases of two to four tools. A search gets the tools of all cases as one catalogue."""
    cases = read_bfcl(path_of(options.bfcl_data), ("multiple",))
    if options.search:
        tools = [*(case.tool for case in cases), *(tool for case in cases for tool in case.tools)]
        members = {tool.name: Member(tool.name, "", tool) for tool in reversed(tools)}
        return line_up(cases, Catalog.of(members.values()), options.clone_count)
    queries: list[Query] = []
    for case in cases:
        catalog = Catalog.of({t.name: Member(t.name, "", t) for t in case.tools}.values())
        lineup = line_up([case], catalog, options.clone_count)
        queries += [query._replace(scope=case.id) for query in lineup.queries]
    return Lineup(queries)
