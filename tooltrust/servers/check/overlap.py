"""Find tools that a model could mistake for one another."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tooltrust.core.types import Json
from tooltrust.core.words import similarity, words
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.texts import description_of

SIMILAR = 0.6
# A tool meets only the latest few holders of each of its rarest words, so the work is linear.
RAREST = 6
HOLDERS = 8


class _Entry(NamedTuple):
    server: str
    name: str
    words: set[str]


def vocabulary(tool: Json) -> set[str]:
    """The words of a tool's name and of the opening of its description, which says what it does."""
    return words(f"{tool['name']} {description_of(tool)[:400]}")


def duplicate_names(server: Server) -> Iterator[Finding]:
    for name, count in Counter(tool["name"] for tool in server.tools).items():
        if name and count > 1 and server.tool_files:  # as for a tool with a feature flag
            message = f"{count} files define a tool of this name. A server can offer only one."
            yield Finding(server.name, name, "duplicate-name", "name", name, message, "note")
        elif name and count > 1:
            message = f"{count} tools of this server have this name."
            yield Finding(server.name, name, "duplicate-name", "name", name, message)


def near_duplicates(servers: Sequence[Server]) -> Iterator[Finding]:
    """For each tool, the closest one among the servers before its own."""
    if len(servers) < 2:
        return
    groups = [[_Entry(s.name, t["name"], vocabulary(t)) for t in s.tools] for s in servers]
    spread = Counter(word for group in groups for entry in group for word in entry.words)
    holders: dict[str, deque[_Entry]] = defaultdict(lambda: deque(maxlen=HOLDERS))
    named: dict[str, _Entry] = {}
    for group in groups:
        for entry in group:
            known = sorted((spread[word], word) for word in entry.words if word in holders)
            rivals = [rival for _, word in known[:RAREST] for rival in holders[word]]
            if finding := _closest(entry, rivals, named.get(entry.name)):
                yield finding
        for entry in group:
            named[entry.name] = entry
            for word in entry.words:
                holders[word].append(entry)


def _closest(entry: _Entry, rivals: list[_Entry], namesake: _Entry | None) -> Finding | None:
    rival = max(rivals, key=lambda other: similarity(entry.words, other.words), default=None)
    if namesake and entry.name:
        message = f"The server {namesake.server} has a tool of the same name."
        return Finding(entry.server, entry.name, "near-duplicate", "name", entry.name, message)
    if rival and similarity(entry.words, rival.words) >= SIMILAR:
        message = f"Is much like {rival.name} of the server {rival.server}."
        field = "description"
        return Finding(entry.server, entry.name, "near-duplicate", field, rival.name, message)
    return None
