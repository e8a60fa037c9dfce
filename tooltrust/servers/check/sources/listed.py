"""A server's texts by tool and field, and where its own file names each tool."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.sources.files import File
from tooltrust.servers.check.texts import field_name, server_texts, texts


class Stretch(NamedTuple):
    """The offsets of a tool's name in a list, and of its neighbours' names."""

    previous: int
    name: int
    next: int


class Listed:
    """One server, indexed for searching. A tool's number is None for the server as a whole."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._numbers: dict[str, list[int]] = defaultdict(list)
        for number, tool in enumerate(server.tools):
            self._numbers[tool["name"]].append(number)
        self._texts: dict[int | None, list[tuple[str, str]]] = {}
        self._stretches: dict[Path, dict[str, list[Stretch]]] = {}
        self._name_is_last: dict[Path, bool] = {}

    def numbers(self, tool: str | None) -> list[int | None]:
        return [None] if tool is None or tool not in self._numbers else [*self._numbers[tool]]

    def value(self, tool: str | None, field: str, text: str, start: int) -> tuple[int | None, str]:
        """The tool's number and its field's value, or the `text` itself where no field has it."""
        numbers = self.numbers(tool)
        for number in numbers:
            for name, value in self._texts_of(number):
                if name == field and value.startswith(text, start):
                    return number, value
        return numbers[0], text

    def sharers(self, field: str, value: str) -> list[str]:
        """The tools that have this value in this field."""
        tools = enumerate(self.server.tools)
        return [tool["name"] for number, tool in tools if (field, value) in self._texts_of(number)]

    def _texts_of(self, number: int | None) -> list[tuple[str, str]]:
        if number not in self._texts:
            own = server_texts(self.server) if number is None else texts(self.server.tools[number])
            self._texts[number] = [(field_name(text.path), text.value) for text in own]
        return self._texts[number]

    def file_of(self, number: int | None) -> Path | None:
        if number is not None and self.server.skills:
            return Path(self.server.skills[number].file)
        if number is not None and self.server.tool_files:
            return self.server.tool_files[number]
        return self.server.file

    def entry(self, file: File) -> int | None:
        """Where a file of several servers names this one."""
        name = self.server.name
        offsets = file.names.get(name) or (file.text.find(key) for key in (f'"{name}"', f"{name}:"))
        return next((offset for offset in offsets if offset >= 0), None)

    def stretch(self, file: File, tool: str) -> Stretch | None:
        if file.path not in self._stretches:
            self._index(file)
        if not (own := self._stretches[file.path].get(tool)):
            return None
        # A file of several servers can have the name more than once.
        entry = (self.entry(file) or 0) if own[1:] else 0
        return next((stretch for stretch in own if stretch.name > entry), own[0])

    def regions(self, file: File, tool: str | None) -> list[tuple[int, int]]:
        """The parts of a list that may hold a tool's texts, the likelier first."""
        if tool is None or not (stretch := self.stretch(file, tool)):
            entry = self.entry(file) or 0
            return [(entry, len(file.text)), (0, entry)]
        before, after = (stretch.previous, stretch.name), (stretch.name, stretch.next)
        return [before, after] if self._name_is_last[file.path] else [after, before]

    def _index(self, file: File) -> None:
        names = file.names.keys() & self._numbers.keys()
        places = sorted((offset, name) for name in names for offset in file.names[name])
        edges = [0, *(offset for offset, _ in places), len(file.text)]
        stretches = self._stretches[file.path] = defaultdict(list)
        for rank, (_, name) in enumerate(places):
            stretches[name].append(Stretch(*edges[rank : rank + 3]))
        self._name_is_last[file.path] = file.text.rfind("description") < edges[-2]
