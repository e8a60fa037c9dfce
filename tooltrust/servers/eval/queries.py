"""The distinct queries of an evaluation, with their labels as keys: the user's, or drafted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooltrust.core.errors import nearest
from tooltrust.core.repeats import repeats_note
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.runner import Result
from tooltrust.servers.check.overlap import similarity
from tooltrust.servers.check.texts import words
from tooltrust.servers.eval.sides import Sides
from tooltrust.servers.routing import drafts
from tooltrust.servers.routing.labels import (
    Labelled,
    distinct,
    read_labelled,
    unused_note,
    wording_of,
)
from tooltrust.servers.routing.lineup import Routable, Routed

NEIGHBOURS = 2
MOST_OWNERS = 2
_ANGLE = "everyday requests, some short and some with background"


@dataclass(frozen=True)
class Query:
    """`right` is empty where no tool should be called, and None where any allowed one will do."""

    text: str
    right: tuple[str, ...] | None
    forbidden: tuple[str, ...] = ()
    by_model: bool = False
    line: int = 0

    def accepts(self, routed: Routed) -> bool:
        """The first call is the choice, or to call everything would always be right."""
        if any(key in self.forbidden for key in routed.called):
            return False
        return self.right is None or routed.choice in (self.right or (None,))

    def is_shown(self, routed: Routed) -> bool:
        """Whether a search has a right tool in its top, and no forbidden one in first place."""
        if routed.choice in self.forbidden:
            return False
        return self.right is None or any(key in self.right for key in routed.shown)


def read_queries(path: Path, sides: Sides, strict: bool = True) -> tuple[list[Query], list[str]]:
    """The queries, and notes. Unless `strict`, a line that names an unknown tool is left out."""
    lines = read_labelled(path, sides.names)
    queries: dict[str, Query] = {}
    repeats, unknown, shared = [], [], set[str]()
    for line in lines:
        names = (*(line.right or ()), *line.forbidden)
        meant = {name: _meant(name, line.server, sides) for name in names}
        if missing := [name for name, keys in meant.items() if not keys]:
            where = f" on the server {line.server!r}" if line.server else ""
            hint = nearest(missing[0], {one.key for one in sides.known} - {missing[0]})
            unknown.append(line.record.error(f"there is no tool {missing[0]!r}{where}.{hint}"))
            if strict:
                raise unknown[0]
            continue
        shared.update(name for name, keys in meant.items() if len(keys) > 1)
        right = line.right and tuple(key for name in line.right for key in meant[name])
        forbidden = tuple(key for name in line.forbidden for key in meant[name])
        query = Query(line.query, right, forbidden, line.by_model, line.record.line)
        if first := queries.get(wording := wording_of(query.text)):
            repeats.append((f"line {query.line}", f"line {first.line}"))
        queries[wording] = _merged(first or query, query, line)
    notes = [
        *unused_note(line.unused for line in lines),
        *repeats_note("queries", len(lines), repeats),
    ]
    if unknown:
        notes.append(f"Left out {len(unknown):,} of the drafted lines. {unknown[0]}")
    if shared:
        notes.append(
            f"Several servers have {', '.join(sorted(shared)[:5])}, and a query that names it"
            " accepts any of them. To mean one, write SERVER/NAME."
        )
    return list(queries.values()), notes


def _meant(name: str, server: str | None, sides: Sides) -> list[str]:
    """A bare name means the tool under test, if a neighbour has that name too."""
    found = [one for one in sides.names.get(name, ()) if server in (None, one.server)]
    return [one.key for one in [o for o in found if o.server not in sides.beside] or found]


def _merged(first: Query, again: Query, line: Labelled) -> Query:
    """One query on several lines accepts the tools of each."""
    labels = [right for right in (first.right, again.right) if right is not None]
    right = tuple(dict.fromkeys(key for some in labels for key in some)) if labels else None
    forbidden = tuple(dict.fromkeys((*first.forbidden, *again.forbidden)))
    if (right and not all(labels)) or set(right or ()) & set(forbidden):
        if again.by_model and first is not again:
            return first
        other = "" if first is again else f"line {first.line} has the same query, and "
        raise line.record.error(f"{other}a call is labelled both right and wrong. Keep one label.")
    return replace(first, right=right, forbidden=forbidden)


def undrafted(sides: Sides, queries: Sequence[Query]) -> list[Routable]:
    """Each as it was before, or the queries would be written to fit the change under test."""
    named = {key for query in queries for key in query.right or ()}
    members = sides.after.members | (sides.before.members if sides.before else {})
    return [one for key, one in members.items() if key not in named]


def draft_requests(members: Sequence[Routable], sides: Sides) -> list[Request]:
    """Two for each: its own queries, and its near misses."""
    others = (sides.before or sides.after).members.values() if members else ()
    said = {
        one.key: words(f"{one.tool.name} {one.tool.description}") for one in (*others, *members)
    }
    requests = []
    for one in members:
        rivals = sorted((-similarity(said[one.key], said[o.key]), o.key, o) for o in others)
        near = [rival.tool for _, key, rival in rivals if key != one.key][:NEIGHBOURS]
        requests += [
            drafts.own_queries_request(one.tool, _ANGLE),
            drafts.near_misses_request(one.tool, near),
        ]
    return requests


def draft_lines(members: Sequence[Routable], results: Sequence[Result]) -> Iterator[Json]:
    """A tool gets no line until both of its replies have come.

    A query that was written for many tools would accept any of them, so it is left out.
    """
    owners = Counter(
        wording_of(query)
        for one, own in zip(members, results[::2], strict=True)
        if isinstance(own, Reply)
        for query in _usable(own, one)
    )
    for one, own, near in zip(members, results[::2], results[1::2], strict=True):
        lost = isinstance(near, Failure) and not near.transient
        if not (isinstance(own, Reply) and (lost or isinstance(near, Reply))):
            continue
        wanted = [query for query in _usable(own, one) if owners[wording_of(query)] <= MOST_OWNERS]
        wanted = wanted[: drafts.A_BATCH]
        misses = _usable(near, one) if wanted and isinstance(near, Reply) else []
        misses = distinct([*wanted, *misses])[len(wanted) :][: drafts.NEAR_MISSES]
        yield from ({"query": query, "tool": one.key, "by": "model"} for query in wanted)
        yield from ({"query": query, "forbidden": [one.key], "by": "model"} for query in misses)


def _usable(reply: Reply, one: Routable) -> list[str]:
    """A query that spells out a name such as get_weather would test nothing."""
    name = one.tool.name.casefold()
    gives_away = re.search(r"[\W_]", name) is not None
    return distinct(q for q in drafts.drafted(reply) if not (gives_away and name in q.casefold()))
