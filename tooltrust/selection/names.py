"""What the names in a file of queries mean, and the message for those that mean nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from tooltrust.core.errors import InputError, first_few, nearest
from tooltrust.core.files.formats import front_matter
from tooltrust.core.files.text import RecordError, error_at, read_text

_MOST_SHOWN = 30


class Named(Protocol):
    """A tool as a query can name it, such as a member of a catalogue."""

    @property
    def key(self) -> str: ...
    @property
    def server(self) -> str: ...
    @property
    def name(self) -> str: ...


class ToolNames:
    """What each name in a file of queries means: a tool's key, its NAME, or SERVER/NAME.

    `aliases` pairs further names with one of those. A bare name means a tool of the servers in
    `beside` only if no other server has it.
    """

    def __init__(
        self,
        tools: Iterable[Named],
        beside: Collection[str] = (),
        aliases: Iterable[tuple[str, str]] = (),
    ) -> None:
        self._beside = beside
        self._servers: dict[str, dict[str, str]] = defaultdict(dict)  # by name, then by key
        self._own: dict[str, None] = {}
        for tool in tools:
            if tool.server not in beside:
                self._own[tool.key] = None
            for name in (tool.key, tool.name, f"{tool.server}/{tool.name}"):
                self._servers[name].setdefault(tool.key, tool.server)
        self._subjects: dict[Path, str | None] = {}
        self._problems: dict[tuple[str, str | None], str] = {}
        for alias, name in aliases:
            self._servers[alias] |= self._servers.get(name, {})

    def __contains__(self, name: str) -> bool:
        return name in self._servers

    def keys(self, name: str, server: str | None) -> list[str]:
        """The tools that a name means, on one server or on any. Raises RecordError for none."""
        # Clients, and so their logs, write SERVER__NAME or mcp__SERVER__NAME.
        unprefixed = name.removeprefix("mcp__").replace("__", "/", 1)
        servers = self._servers.get(name) or self._servers.get(unprefixed, {})
        if not (keys := [key for key in servers if server in (None, servers[key])]):
            raise RecordError(self._problem(name, server, servers.values()))
        return [key for key in keys if servers[key] not in self._beside] or keys

    def subject_of(self, path: Path) -> str | None:
        """What a file of triggers is about: the skill whose folder holds it, or the only one."""
        if path not in self._subjects:
            only = next(iter(self._own)) if len(self._own) == 1 else None
            self._subjects[path] = _skill_around(path) or only
        return self._subjects[path]

    def _problem(self, name: str, server: str | None, servers: Collection[str]) -> str:
        """The nearest name is slow to find, so only the first problems get one."""
        if (name, server) not in self._problems:
            where, hint = f" on the server {server!r}" if server else "", ""
            if len(self._problems) < _MOST_SHOWN:
                hint = nearest(str(server), servers) if servers else nearest(name, self._servers)
            self._problems[name, server] = f"there is no tool {name!r}{where}.{hint}"
        return self._problems[name, server]


def _skill_around(path: Path) -> str | None:
    """The name of the skill whose folder holds a file, or whose skill-creator workspace does."""
    for folder in path.absolute().parents:
        name = folder.name.removesuffix("-workspace")
        if (file := folder.parent / name / "SKILL.md").is_file():
            return str(front_matter(file, read_text(file, "skill"))[0].get("name") or name)
    return None


def unknown_error(path: Path, lines: Mapping[str, Sequence[int]], advice: str = "") -> InputError:
    """One error for all the labels that name no tool. `lines` has the lines of each problem."""
    problems = []
    for problem, numbers in lines.items():
        first, *others = dict.fromkeys(numbers)
        word = "line" if len(others) == 1 else "lines"
        also = f" It is also on {word} {first_few(others, _MOST_SHOWN)}." if others else ""
        problems.append(f"{error_at(path, first, problem)}{also}")
    more = f"And {len(problems) - _MOST_SHOWN:,} more names." if problems[_MOST_SHOWN:] else ""
    return InputError("\n".join(filter(None, (*problems[:_MOST_SHOWN], more, advice))))
