"""The front matter of a skill, a command or a sub-agent, and what clients lose of it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import front_matter, read_object
from tooltrust.core.files.text import line_at, read_text
from tooltrust.core.types import Json
from tooltrust.servers.client.limits import MAX_BYTES
from tooltrust.servers.client.server import Flaw

WHOLE = "front matter"
_KEY = re.compile(r"^[\"']?(name|description|compatibility|when_to_use)[\"']?[ \t]*[:=]", re.M)
_PLAIN_VALUE = re.compile(r"^([\w-]+:)[ \t]+(?![\"'|>]|(?:true|false)[ \t]*$)(?=\S)", re.M)
_SHOWN_VALUE = re.compile(
    r"^[\"']?(description|when_to_use)[\"']?[ \t]*:(.*+(?:\n++[ \t].*+)*+)", re.M
)
_COMMENT = re.compile(r"\s(#.*)")


@dataclass
class FrontMatter:
    """`looseness` says why only lenient clients read the YAML, and `is_unseen` that none does."""

    fields: Json = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    body: str = ""
    body_line: int = 1
    error: str | None = None
    looseness: str | None = None
    flaws: list[Flaw] = field(default_factory=list)
    is_unseen: bool = False


def read_front_matter(path: Path) -> FrontMatter:
    """A file that cannot be read comes back with its `error`."""
    front, text = FrontMatter(), ""
    try:
        text = read_text(path, "skill", MAX_BYTES)
        if path.suffix == ".toml":  # a sub-agent of Codex
            front.fields = read_object(path, "sub-agent", "toml")
        else:
            _read_markdown(path, text, front)
    except InputError as refusal:
        front.error = str(refusal)
    head = text[: len(text) - len(front.body)]
    starts = {key[1]: key.start() for key in reversed(list(_KEY.finditer(head)))}
    front.lines = {key: line_at(text, start) for key, start in starts.items()}
    front.body_line = line_at(text, len(text) - len(front.body.lstrip()))
    return front


def _read_markdown(path: Path, text: str, front: FrontMatter) -> None:
    try:
        front.fields, front.body = front_matter(path, text)
    except InputError as refusal:
        # Claude Code reads, and itself writes, unquoted values that hold a colon.
        try:
            front.fields = front_matter(path, _PLAIN_VALUE.sub(r"\1 >-\n ", text))[0]
        except InputError:
            raise refusal from None
        front.body = text.lstrip()[3:].partition("\n---")[2].partition("\n")[2]
        front.looseness = f"{refusal} Only lenient clients read it: put the value in quotes."
    if not front.fields:
        return
    head = text[: len(text) - len(front.body)]
    with path.open("rb") as file:
        start = file.read(64)
    if problem := _why_unseen(head, start):
        front.flaws.append(Flaw(WHOLE, problem))
        front.is_unseen = True
    elif not start.startswith(b"---"):
        problem = (
            "Codex and other clients skip a file that starts with a byte order mark, or is in"
            " UTF-16. Save it as UTF-8 without a BOM."
        )
        front.flaws.append(Flaw(WHOLE, problem))
    front.flaws += _cuts(head, front)


def _why_unseen(head: str, start: bytes) -> str | None:
    if not head.startswith("---"):
        return "Clients look for the opening --- on the first line."
    if head.rstrip().endswith("\n..."):
        return "Clients look for a closing ---. Write it in place of the three dots."
    if re.match(rb"---[ \t]*\r(?!\n)", start):
        return "Clients do not read lines that end in a lone carriage return. Save it with LF."
    return None


def _cuts(head: str, front: FrontMatter) -> Iterator[Flaw]:
    """Where a model is shown less of a field than its author wrote."""
    for key, written in _SHOWN_VALUE.findall(head):
        written = written.strip()
        is_plain = not front.looseness and written[:1] not in "\"'|>"
        if "---" in str(front.fields.get(key)):
            yield Flaw(
                key, f"Claude Code ends the front matter at the --- in the {key}. Remove it."
            )
        elif is_plain and written[0] == "&":
            yield Flaw(key, f"YAML drops a first word that starts with &. Put the {key} in quotes.")
        elif (
            is_plain
            and (written[0] != "#" or not front.fields.get(key))
            and (comment := _COMMENT.search(f" {written}"))
        ):
            message = (
                f'YAML takes " #" for a comment, so clients cut the {key} before'
                f' "{comment[1][:60]}". Put it in quotes, or the comment on a line of its own.'
            )
            yield Flaw(key, message)
