"""Where a server's text is written, and whether that is certain."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.sources.files import Excerpt, File, letters
from tooltrust.servers.check.sources.listed import Listed
from tooltrust.servers.check.sources.tree import CODE, Origin, Tree

SHORTEST_CLUE = 12  # letters
_DISTINCTIVE = 32
_WHOLE, _PART, _OPENING = range(3)  # the first clues


@dataclass(frozen=True)
class Place:
    """One match of a text.

    Attributes:
        line: The line of the part that was asked for.
        start: The offset of the match's first letter or digit, in the text of `read_text`.
        end: The offset just past the start of its last one.
        is_whole: Whether the match is all of the field's value, and not a piece of it.
        origin: What the file is. A file that the user names as a target is a source.
    """

    file: Path
    line: int
    start: int
    end: int
    is_whole: bool
    origin: Origin = "source"


@dataclass(frozen=True)
class Location:
    """Where a text is written.

    Attributes:
        certain: The one place in the server's source, or None if there is any doubt.
        others: All other matches: guesses at the source, and copies in exports, builds and so on.
        shared_with: The other tools that have this text from the same place.
    """

    certain: Place | None = None
    others: tuple[Place, ...] = ()
    shared_with: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Query:
    """A field's value, and the part of it that is asked for."""

    tool: str | None
    field: str
    value: str
    start: int
    end: int

    @cached_property
    def clues(self) -> list[tuple[str, int]]:
        """Shorter and shorter pieces to look for, each with the index of the part within it."""
        whole, part = letters(self.value), letters(self.value[self.start : self.end])
        pieces = [(part, 0), (part[:_DISTINCTIVE], 0), (part[-20:], 0), (part[:20], 0)]
        index = min(len(letters(self.value[: self.start])), len(whole) - 1)
        return [(whole, index), *(piece for piece in pieces if len(piece[0]) >= SHORTEST_CLUE)]

    @cached_property
    def _probes(self) -> set[str]:
        part = self.value[self.start : self.end]
        text = (part if len(letters(part)) >= SHORTEST_CLUE else self.value)[:2000]
        words = re.findall("[A-Za-z]{4,}", text) or re.findall(r"[^\W_]{1,6}", text)
        return set(sorted(words, key=len)[-4:])

    def may_be_in(self, file: File) -> bool:
        """A quick test, which spares most files the search."""
        return 2 * sum(map(file.has_word, self._probes)) > len(self._probes)

    def places(self, file: File, excerpt: Excerpt) -> Iterator[tuple[int, Place]]:
        """The matches of the longest clue that is there, each with that clue's number."""
        for number, (clue, index) in enumerate(self.clues):
            if matches := excerpt.matches(clue):
                for first in matches:
                    start, end = excerpt.offset(first), excerpt.offset(first + len(clue) - 1) + 1
                    line = file.line(excerpt.offset(first + index))
                    is_whole = number == _WHOLE and file.is_whole_value(start, end)
                    yield number, Place(file.path, line, start, end, is_whole)
                return


class Sources:
    """Finds the texts of servers. `skip` holds files and folders that are never a source."""

    def __init__(self, servers: Sequence[Server], skip: Sequence[Path] = ()) -> None:
        self._servers = {server.name: Listed(server) for server in servers}
        self._skip = skip
        self._files: dict[Path, File] = {}

    def find(
        self, server: str, tool: str | None, field: str, text: str = "", start: int | None = None
    ) -> Location:
        """Locate a field, such as "description", or else its `text` that begins at `start`.

        `tool` is None for the server's own fields, such as "instructions". A field is named as
        findings name it.
        """
        listed = self._servers[server]
        number, value = listed.value(tool, field, text, start or 0)
        start = value.find(text, start or 0) if text and text != value else 0
        query = _Query(tool, field, value, start, start + len(text or value))
        if self.is_live(server):
            return self._in_tree(query, listed)
        path = listed.file_of(number)
        return _in_list(query, self._file(path), listed) if path else Location()

    def definition(self, server: str, tool: str | None) -> tuple[Path, int | None] | None:
        """The file and line that name a tool in its list, or a live server in its config."""
        listed = self._servers[server]
        if not (path := listed.file_of(listed.numbers(tool)[0])):
            return None
        file, offset = self._file(path), None
        if self.is_live(server):
            offset = listed.entry(file)
        elif tool is not None and (stretch := listed.stretch(file, tool)):
            offset = stretch.name
        return path, None if offset is None else file.line(offset)

    def is_live(self, server: str) -> bool:
        """Whether its texts came from a running server, and so stand in no target."""
        definition = self._servers[server].server
        return definition.entry_points is not None or definition.file is None

    def files_of(self, server: str, tool: str) -> set[Path]:
        """The files that a live server is seen to run. A build counts only if it has no source."""
        entry_points = self._servers[server].server.entry_points or ()
        return self._tree.used_by(entry_points) or self._tree.lone_builds(entry_points, tool)

    def _file(self, path: Path) -> File:
        return self._files.setdefault(path, File(path))

    @cached_property
    def _tree(self) -> Tree:
        servers = (listed.server for listed in self._servers.values())
        return Tree(self._skip, [path for server in servers for path in server.entry_points or ()])

    def _in_tree(self, query: _Query, listed: Listed) -> Location:
        tree, entry_points = self._tree, listed.server.entry_points or ()
        used = tree.used_by(entry_points)
        clues = dict(self._matches(query, used))
        pool = [place for place in clues if place.origin == "source"]
        for is_better in (
            lambda place: place.file in used,
            lambda place: place.file.suffix in CODE,
            lambda place: place.is_whole,
            lambda place: clues[place] <= _PART,
            lambda place: self._is_named(query, place.file),
        ):
            pool = _preferring(pool, is_better)
        sharers = listed.sharers(query.field, query.value)
        shared_with = tuple(name for name in sharers if name != query.tool)
        if len(pool) > 1:
            pool, shared_with = self._paired(pool, query, sharers), ()
        if len(pool) > 1 and query.field != "description":
            pool = _preferring(pool, lambda place: self._is_in_definition(place, query, listed))
        if len(pool) != 1 or not self._is_beyond_doubt(pool[0], clues, query, used):
            return Location(None, tuple(clues))
        return Location(pool[0], tuple(place for place in clues if place != pool[0]), shared_with)

    def _matches(self, query: _Query, used: set[Path]) -> Iterator[tuple[Place, int]]:
        for path, file in self._tree.files.items():
            for clue, place in query.places(file, file.excerpt()) if query.may_be_in(file) else ():
                is_short = clue > _PART or len(query.clues[clue][0]) < SHORTEST_CLUE
                if is_short and not self._is_named(query, path):
                    continue
                origin = "source" if path in used else self._tree.origin(path)
                if path.suffix in CODE and file.is_comment(place.start):
                    origin = "doc"
                yield replace(place, origin=origin), clue

    def _is_named(self, query: _Query, path: Path) -> bool:
        return self._tree.files[path].defines(query.tool or "") is not None

    def _paired(self, pool: list[Place], query: _Query, sharers: list[str]) -> list[Place]:
        """Where a file has a match for each tool that shares the text, they are in one order."""
        by_file, paired = defaultdict(list), []
        for place in pool:
            by_file[place.file].append(place)
        for path, places in by_file.items():
            offsets = {name: self._tree.files[path].defines(name) for name in sharers}
            order = [n for _, n in sorted((at, n) for n, at in offsets.items() if at is not None)]
            is_paired = len(order) == len(places) and query.tool in order
            paired += [places[order.index(str(query.tool))]] if is_paired else places
        return paired

    def _is_in_definition(self, place: Place, query: _Query, listed: Listed) -> bool:
        """Whether it stands, with the tool's description, between the tool's name and the next."""
        file = self._tree.files[place.file]
        if (start := file.defines(query.tool or "")) is None or start > place.start:
            return False
        others = (file.defines(tool["name"]) or 0 for tool in listed.server.tools)
        end = min((offset for offset in others if offset > start), default=len(file.text))
        description = letters(listed.value(query.tool, "description", "", 0)[1])
        return place.start < end and bool(file.excerpt(start, end).matches(description))

    def _is_beyond_doubt(
        self, place: Place, clues: dict[Place, int], query: _Query, used: set[Path]
    ) -> bool:
        """Whether the best match is the source, and not merely the only match."""
        if place.file.suffix not in CODE:  # the server may name the file only to write it
            return not any(p.origin == "source" and p.file.suffix in CODE for p in clues)
        if place.file in used:
            return True
        if clues[place] > _OPENING or any(self._is_named(query, path) for path in used):
            return False
        is_distinctive = place.is_whole and len(query.clues[0][0]) >= _DISTINCTIVE
        return is_distinctive or self._is_named(query, place.file)


def _preferring(places: list[Place], is_better: Callable[[Place], bool]) -> list[Place]:
    return list(filter(is_better, places)) or places


def _in_list(query: _Query, file: File, listed: Listed) -> Location:
    """Look between the tool's neighbours, which keeps the search of a long list linear."""
    for region in listed.regions(file, query.tool):
        places = [place for _, place in query.places(file, file.excerpt(*region))]
        if places := _preferring(places, lambda place: place.is_whole):
            is_certain = len(places) == 1 or listed.server.skills  # front matter comes first
            return Location(places[0], ()) if is_certain else Location(None, tuple(places))
    return Location()
