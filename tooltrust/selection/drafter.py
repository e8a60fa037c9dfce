"""Queries that a model writes, into a file in which the user can edit them.

The prompts are a stored format: a run finds its drafts by them.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.files.ownership import OutputFolder
from tooltrust.core.repeats import count_once
from tooltrust.core.types import Case, Failure, Json, Message, Reply, Request, Tool
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.runner import Source
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.messages import wording_of

DRAFTS = "queries.jsonl"
A_BATCH = 12
NEAR_MISSES = 4
NEIGHBOURS = 2
MOST_OWNERS = 2
_ALONE = ("short, everyday requests", "longer requests that give some background")
_AMONG_OTHERS = "everyday requests, some short and some with background"
_MARKER = re.compile(r"\s*(?:[-*•]|\d{1,3}[.):])\s+")
_ONE_A_LINE = "Reply with one message a line, and nothing else."


@dataclass(frozen=True)
class Drafter:
    """Has a model write queries for tools, with two requests for each.

    A tool that is tested alone gets two batches of its own queries. One that is tested `among` a
    catalogue gets one batch, and near misses that forbid it.
    """

    among: Catalog | None = None

    def requests(self, members: Sequence[Member]) -> list[Request]:
        return [request for member in members for request in self._requests(member)]

    def draft(self, members: Sequence[Member], source: Source, folder: Path) -> dict[str, Failure]:
        """Add the members' queries to the folder's file. Returns the failures, by key.

        A member gets no line until both of its replies have come.
        """
        results = source.fetch(self.requests(members))
        replies, failures = {}, {}
        for member, first, second in zip(members, results[::2], results[1::2], strict=True):
            if self.among and isinstance(second, Failure) and not second.transient:
                second = Reply()  # a tool can do without near misses
            if isinstance(first, Reply) and isinstance(second, Reply):
                replies[member.key] = _drafted(first), _drafted(second)
            elif failed := [result for result in (first, second) if isinstance(result, Failure)]:
                failures[member.key] = failed[0]
        answered = [member for member in members if member.key in replies]
        lines = (_routing_lines if self.among else _own_lines)(answered, replies)
        if text := "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines):
            OutputFolder(folder).append(DRAFTS, text.encode(errors="backslashreplace"))
        return failures

    def placeholders(self, member: Member) -> list[Case]:
        """For a dry run, as many cases as the model would write, of about their length."""
        count = A_BATCH + (NEAR_MISSES if self.among else A_BATCH)
        queries = (f"{member.key} {number} {'word ' * 25}" for number in range(count))
        return [
            Case(f"draft {number}", (Message("user", query),), (member.key,), by_model=True)
            for number, query in enumerate(queries)
        ]

    def _requests(self, member: Member) -> list[Request]:
        if not self.among:
            return [_own_queries_request(member.tool, angle) for angle in _ALONE]
        neighbours = [other.tool for other in self.among.nearest(member)[:NEIGHBOURS]]
        return [
            _own_queries_request(member.tool, _AMONG_OTHERS),
            _near_misses_request(member.tool, neighbours),
        ]


def has_drafts(folder: Path) -> bool:
    return (folder / DRAFTS).is_file() and bool((folder / DRAFTS).read_bytes().strip())


def _own_queries_request(tool: Tool, angle: str) -> Request:
    return _request(
        tool,
        f"Write {A_BATCH} different messages that a user might send to an assistant, each of which"
        f" needs one call of this function. Write {angle}. Each must state a concrete value for"
        f" every required parameter, and must not name the function. {_ONE_A_LINE}",
    )


def _near_misses_request(tool: Tool, neighbours: Sequence[Tool]) -> Request:
    others = "".join(f"\n- {other.description[:200] or other.name}" for other in neighbours)
    return _request(
        tool,
        f"Write {NEAR_MISSES} different messages that a user might send to an assistant, which are"
        " on the same subject as this function and share words with it, but ask for something"
        f" that it cannot do. Name no function. {_ONE_A_LINE}"
        + (f"\n\nThey may ask for one of these things instead:{others}" if others else ""),
    )


def _request(tool: Tool, task: str) -> Request:
    definition = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    shown = json.dumps(definition, ensure_ascii=False)
    prompt = f"This is the definition of a function:\n\n{shown}\n\n{task}"
    return Request((Message("user", prompt),), max_tokens=2048, is_internal=True)


def _drafted(reply: Reply) -> list[str]:
    """The messages in a reply, without its numbering, quotes and small talk."""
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


def _own_lines(
    members: Sequence[Member], replies: Mapping[str, tuple[list[str], list[str]]]
) -> Iterator[Json]:
    for member in members:
        for query in _distinct(query for batch in replies[member.key] for query in batch[:A_BATCH]):
            yield {"server": member.server, "tool": member.name, "query": query, "by": "model"}


def _routing_lines(
    members: Sequence[Member], replies: Mapping[str, tuple[list[str], list[str]]]
) -> Iterator[Json]:
    """The lines for a catalogue, less any query that was written for many tools."""
    own = {member.key: _usable(replies[member.key][0], member) for member in members}
    owners = Counter(wording_of(query) for queries in own.values() for query in queries)
    for member in members:
        key = member.key
        wanted = [query for query in own[key] if owners[wording_of(query)] <= MOST_OWNERS][:A_BATCH]
        misses = _usable(replies[key][1], member) if wanted else []
        misses = _distinct([*wanted, *misses])[len(wanted) :][:NEAR_MISSES]
        yield from ({"query": query, "tool": key, "by": "model"} for query in wanted)
        yield from ({"query": query, "forbidden": [key], "by": "model"} for query in misses)


def _usable(queries: Sequence[str], member: Member) -> list[str]:
    """The distinct queries, less those that give away a name such as get_weather."""
    name = member.name.casefold()
    if re.search(r"[\W_]", name):
        queries = [query for query in queries if name not in query.casefold()]
    return _distinct(queries)


def _distinct(queries: Iterable[str]) -> list[str]:
    return count_once(map(str.strip, queries), lambda query: [wording_of(query)])[0]
