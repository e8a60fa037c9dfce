"""The queries of a run, each with its right tool and its rivals."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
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
    cases: Sequence[Case],
    catalog: Catalog,
    clones: int,
    beside: Collection[str] = (),
    is_search_alone: bool = False,
) -> Lineup:
    """Give each case its rivals. A case that accepts several tools counts once, for the first.

    A model is judged on its first call, and a search alone on the last step's tool, as in `eval`.
    No tool that a case wants at any step is its rival.
    """

    @cache
    def ranking(victim: str) -> list[Member]:
        return catalog.nearest(catalog.members[victim])

    @cache
    def rivalry(victim: str, rival: str | None) -> Rivalry:
        member = catalog.members[victim]
        rivals = (catalog.members[rival],) if rival else clones_of(member, catalog, clones)
        return Rivalry(catalog, member, rivals)

    queries, left_out = [], dict.fromkeys(_LEFT_OUT, 0)
    for number, case in enumerate(cases):
        right = case.for_search().right if is_search_alone or case.any_order else case.right
        offered = [key for key in right or () if key in catalog.members]
        victim = next((key for key in offered if catalog.members[key].server not in beside), None)
        if victim is None:
            left_out["beside" if offered else "not_offered" if case.right else "no_tool"] += 1
            continue
        rival = None if clones else nearest_rival(ranking(victim), case.wanted, beside)
        if not (clones or rival):
            left_out["no_rival"] += 1
            continue
        name = f"{number} {case.id}"  # trials are filed by id
        asked = replace(case, id=name, right=right, accepted=None, rules=None, steps=())
        queries.append(Query(asked, rivalry(victim, rival.key if rival else None)))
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
