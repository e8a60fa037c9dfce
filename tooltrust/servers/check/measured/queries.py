"""The requests that a tool should serve: the user's own, or ones that the model writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from tooltrust.core.errors import nearest
from tooltrust.core.repeats import count_once, repeats_note
from tooltrust.core.types import Failure, Reply, Request
from tooltrust.runner import Source
from tooltrust.servers.check.measured.variants import Subject
from tooltrust.servers.routing.drafts import A_BATCH, append_lines, drafted, own_queries_request
from tooltrust.servers.routing.labels import distinct, read_labelled, unused_note, wording_of

Queries: TypeAlias = dict[tuple[str, str], list[str]]
"""By the names of the server and the tool."""

_ANGLES = ("short, everyday requests", "longer requests that give some background")


def read_queries(
    path: Path, subjects: Sequence[Subject], strict: bool, notes: list[str] | None = None
) -> Queries:
    """Unless `strict`, a line for a tool that is not among the subjects is passed over.

    Notes on repeats, and on lines and fields that are not used, are added to `notes`.
    """
    by_name: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_name.setdefault(subject.name, []).append(subject)
    asked, lines = [], read_labelled(path, by_name)
    own = [(line, line.right[0]) for line in lines if line.right and not line.right[1:]]
    if notes is not None and len(own) < len(lines):
        notes.append(
            f"Queries with no right tool, or several, are left out ({len(lines) - len(own):,})."
            " `tooltrust eval` uses them."
        )
    for line, tool in own:
        record, server, query = line.record, line.server, line.query
        owners = [s for s in by_name.get(tool, ()) if server in (None, s.server)]
        if strict and not owners:
            where = f" on the server {server!r}" if server else ""
            servers = [subject.server for subject in by_name.get(tool, ())]
            hint = nearest(str(server), servers) if servers else nearest(tool, by_name)
            raise record.error(f"there is no tool {tool!r}{where}.{hint}")
        asked += [((owner.server, tool), query, f"line {record.line}") for owner in owners]
    kept, repeats = count_once(asked, lambda one: [(one[0], wording_of(one[1]))])
    if notes is not None:
        notes += unused_note(
            (*line.unused, "forbidden") if line.forbidden else line.unused for line, _ in own
        )
        notes += repeats_note("queries", len(asked), [(a[2], b[2]) for a, b in repeats])
    queries: Queries = {}
    for key, query, _ in kept:
        queries.setdefault(key, []).append(query)
    return queries


def write_queries(subject: Subject, source: Source, path: Path) -> list[str] | Failure:
    """Ask for queries and add them to the file. Nothing is kept until every batch has come."""
    results = source.fetch(requests_for_queries(subject))
    replies = [result for result in results if isinstance(result, Reply)]
    if len(replies) < len(results):
        return next((result for result in results if isinstance(result, Failure)), [])
    queries = distinct(query for reply in replies for query in drafted(reply)[:A_BATCH])
    entries = ({"server": subject.server, "tool": subject.name, "query": q} for q in queries)
    append_lines(path, entries)
    return queries


def requests_for_queries(subject: Subject) -> list[Request]:
    return [own_queries_request(subject.neutral, angle) for angle in _ANGLES]
