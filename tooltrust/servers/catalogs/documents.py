"""Read a file or stdin as JSON values, within the limits."""

import json
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import decode, error_at
from tooltrust.servers.catalogs import json_text
from tooltrust.servers.client.limits import MAX_BYTES, MAX_DEPTH, TOO_DEEP, TOO_LARGE, too_deep
from tooltrust.servers.client.secrets import MASK

STDIN = "-"
_URL_KEY = re.compile(r"(?<=\?)\w+=.*|(?<=:)[^/\\:@]++(?=@)")
_EVENTS_START = re.compile(
    r"\s*+(?:(?:event|id|retry|):.*+\s*+|data:[ \t\r]*+\n\s*+)*+data: ?\{\s*+\""
)
_EVENT_FIELDS = re.compile(r"^(?:data:|(?:event|id|retry|):.*)", re.M)
_JSON_START = re.compile(r"(?:[\s\ufeff]++|#.*+)*+[\[{/]")


@dataclass(frozen=True)
class Document:
    """`values` holds several for JSON Lines, files joined with `cat`, and YAML's `---`.

    `label` stands for the file in messages; `file` is None for stdin.
    """

    label: Path
    file: Path | None
    values: list[Any]
    deepest_line: Callable[[], int]

    def depth_error(self) -> InputError:
        return error_at(self.label, self.deepest_line(), TOO_DEEP)


def read_document(target: str) -> Document:
    file = None if target == STDIN else Path(target)
    label = file or Path("stdin")
    data = _read(file)
    if len(data) > MAX_BYTES:
        raise error_at(label, data.count(b"\n", 0, MAX_BYTES) + 1, TOO_LARGE)
    text = decode(label, data)
    events = _EVENTS_START.match(text)
    if events:  # as curl saves a reply over HTTP. Each line keeps its number
        text = _EVENT_FIELDS.sub("", text)
    if events or _is_json(label, text):
        values = json_text.values(label, text)
        document = Document(label, file, values, lambda: json_text.deepest_line(text))
    else:
        from tooltrust.servers.catalogs.yaml_tree import values_and_deepest_line

        values, line = values_and_deepest_line(label, text)
        document = Document(label, file, values, lambda: line)
    # The exact limit is counted from each tool, whatever is wrapped around it.
    if too_deep(values, 2 * MAX_DEPTH):
        raise document.depth_error()
    return document


def _is_json(label: Path, text: str) -> bool:
    suffix = label.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return False
    return suffix in (".json", ".jsonc", ".jsonl") or bool(_JSON_START.match(text))


def _read(file: Path | None) -> bytes:
    if file is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to stdin. Pipe a tool list in, or name a file.")
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        shown = _URL_KEY.sub(MASK, str(file))  # it may be a URL that lacks its scheme
        raise InputError(
            f"Cannot read {json.dumps(shown, ensure_ascii=False)}: "
            f"{getattr(error, 'strerror', None) or error}. Name a file of tools, a client config "
            "or an http(s):// URL; a server's command goes after --."
        ) from None
