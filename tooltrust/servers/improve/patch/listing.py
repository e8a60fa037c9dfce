"""The texts that servers list, by the field that has each."""

from collections.abc import Sequence
from typing import NamedTuple

from tooltrust.core.schemas import NAMED, Path
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.texts import field_name, server_texts, texts
from tooltrust.servers.improve.patch.changes import TextChange


class Use(NamedTuple):
    """A field in a server's listing.

    Attributes:
        tool: None for the server's own fields, such as its instructions.
        parameter: As a change names it, where the field is a parameter's description.
    """

    server: str
    tool: str | None
    field: str
    parameter: str | None = None

    @property
    def is_changeable(self) -> bool:
        return self.tool is not None and (self.field == "description" or bool(self.parameter))

    def __str__(self) -> str:
        field = f"parameter {self.parameter}" if self.parameter else self.field
        return f"the {field} of {self.tool or self.server}"


class Listing:
    """All the prose of some servers. Of two tools with one name, the first counts."""

    def __init__(self, servers: Sequence[Server]) -> None:
        self.texts: dict[Use, str] = {}
        self._uses: dict[tuple[str, str | None, str | None], Use] = {}
        for server in servers:
            sources = [(tool["name"], texts(tool)) for tool in server.tools]
            for name, own in (*sources, (None, server_texts(server))):
                for text in (text for text in own if text.role):
                    use = Use(server.name, name, field_name(text.path), _parameter_at(text.path))
                    self.texts.setdefault(use, text.value)
                    if use.is_changeable:
                        self._uses.setdefault((server.name, name, use.parameter), use)

    def use_of(self, change: TextChange) -> Use:
        absent = Use(change.server, change.tool, "", change.parameter)
        return self._uses.get((change.server, change.tool, change.parameter), absent)


def _parameter_at(path: Path) -> str | None:
    """The dotted name of the parameter whose description is at this path in a tool."""
    match path:
        case ("inputSchema", *steps, "properties", str(name), "description"):
            names, rest = [], iter(steps)
            for step in rest:
                if step in NAMED:
                    names.append(str(next(rest, "")))
            return ".".join([*names, name])
    return None
