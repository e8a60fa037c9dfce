"""The requests that a tool should serve: the user's own, or ones that the model writes."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from tooltrust.core.errors import StoreError, nearest
from tooltrust.core.files.records import read_records
from tooltrust.core.repeats import count_once, folded, repeats_note
from tooltrust.core.types import Failure, Message, Reply, Request, Tool
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.runner import Source
from tooltrust.servers.check.measured.variants import Subject

Queries: TypeAlias = dict[tuple[str, str], list[str]]
"""By the names of the server and the tool."""

FILE_NAME = "queries.jsonl"
A_BATCH = 12
_ANGLES = ("short, everyday requests", "longer requests that give some background")
_MARKER = re.compile(r"\s*(?:[-*•]|\d{1,3}[.):])\s+")


def read_queries(
    path: Path, subjects: Sequence[Subject], strict: bool, notes: list[str] | None = None
) -> Queries:
    """Unless `strict`, a line for a tool that is not among the subjects is passed over.

    A note on repeats is added to `notes`.
    """
    by_name: dict[str, list[Subject]] = {}
    for subject in subjects:
        by_name.setdefault(subject.name, []).append(subject)
    asked = []
    for record in read_records(path, "queries", ("tool", "query")):
        if record.warning:
            raise record.error(record.warning)
        tool, server, query = (record.fields.get(key) for key in ("tool", "server", "query"))
        if not (isinstance(tool, str) and isinstance(query, str) and query.strip()):
            raise record.error('each line needs a "tool" (its name) and a "query", both as text.')
        owners = [s for s in by_name.get(tool, ()) if server in (None, s.server)]
        if strict and not owners:
            where = f" on the server {server!r}" if server else ""
            servers = [subject.server for subject in by_name.get(tool, ())]
            hint = nearest(str(server), servers) if servers else nearest(tool, by_name)
            raise record.error(f"there is no tool {tool!r}{where}.{hint}")
        asked += [((owner.server, tool), query.strip(), f"line {record.line}") for owner in owners]
    kept, repeats = count_once(asked, lambda one: [(one[0], _words(one[1]))])
    if notes is not None:
        notes += repeats_note("queries", len(asked), [(a[2], b[2]) for a, b in repeats])
    queries: Queries = {}
    for key, query, _ in kept:
        queries.setdefault(key, []).append(query)
    return queries


def distinct(queries: Iterable[str]) -> list[str]:
    return count_once(map(str.strip, queries), lambda query: [_words(query)])[0]


def _words(query: str) -> str:
    return " ".join(re.findall(r"\w+", folded(query)))


def write_queries(subject: Subject, source: Source, path: Path) -> list[str] | Failure:
    """Ask for queries and add them to the file. Nothing is kept until every batch has come."""
    results = source.fetch(requests_for_queries(subject))
    replies = [result for result in results if isinstance(result, Reply)]
    if len(replies) < len(results):
        return next((result for result in results if isinstance(result, Failure)), [])
    queries = distinct(query for reply in replies for query in _read(reply)[:A_BATCH])
    entries = ({"server": subject.server, "tool": subject.name, "query": q} for q in queries)
    lines = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    try:
        if lines:
            with path.open("a+b") as file:
                file.seek(max(0, file.tell() - 1))
                joint = b"" if file.read() in (b"", b"\n") else b"\n"  # as an editor left it
                file.write(joint + lines.encode(errors="backslashreplace"))
    except OSError as error:
        raise StoreError(f"Cannot write {path}: {error.strerror}. No reply is lost.") from None
    return queries


def requests_for_queries(subject: Subject) -> list[Request]:
    return [_request(subject.neutral, angle) for angle in _ANGLES]


def _request(tool: Tool, angle: str) -> Request:
    definition = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    prompt = (
        f"This is the definition of a function:\n\n{json.dumps(definition, ensure_ascii=False)}\n\n"
        f"Write {A_BATCH} different messages that a user might send to an assistant, each of which"
        f" needs one call of this function. Write {angle}. Each must state a concrete value for"
        " every required parameter, and must not name the function. Reply with one message a"
        " line, and nothing else."
    )
    return Request((Message("user", prompt),), max_tokens=2048)


def _read(reply: Reply) -> list[str]:
    text = without_thinking(reply.text)
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("```")]
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads("\n".join(lines)), list):
            lines = [line for line in listed if isinstance(line, str)]
    if reply.finish_reason == "length":
        lines = lines[:-1]
    if marked := [line[mark.end() :] for line in lines if (mark := _MARKER.match(line))]:
        lines = marked  # the rest is a preamble or a sign-off
    lines = [re.sub(r'\A["“](.*)["”],?\Z', r"\1", line.strip()) for line in lines]
    return [line for line in lines if re.match(r"[^<{\w]*\w", line) and line[-1] != ":"]
