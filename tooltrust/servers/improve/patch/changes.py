"""A text to change, and what became of it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TextChange:
    """A new description for a tool, or for one of its parameters.

    Attributes:
        server: The server's name.
        tool: The name under which that server lists the tool.
        parameter: None for the tool's own description. A nested one has dots: "files.path".
        after: Empty if a parameter's description is to go.
    """

    server: str
    tool: str
    parameter: str | None
    before: str
    after: str


@dataclass(frozen=True)
class Placed:
    """A change that the patch makes, with the file and the line of the old text."""

    change: TextChange
    file: str
    line: int


@dataclass(frozen=True)
class Unplaced:
    """A change that has to be made by hand. `reason` is a sentence that says why."""

    change: TextChange
    reason: str


class CannotPlace(Exception):
    """Why a text cannot be changed safely, as a sentence for the user."""
