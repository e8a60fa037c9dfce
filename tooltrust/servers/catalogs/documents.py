"""Read a file or stdin as JSON values, within the limits."""

import json
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.files.formats import depth_error, format_of, parse, unfenced
from tooltrust.core.files.text import decode
from tooltrust.core.python.lists import Listed
from tooltrust.servers.client.limits import MAX_BYTES

STDIN = "-"
_BUNDLES = (".mcpb", ".dxt")
_URL_KEY = re.compile(r"(?<=\?)\w+=.*|(?<=:)[^/\\:@]++(?=@)")
_EVENTS_START = re.compile(
    r"\s*+(?:(?:event|id|retry|):.*+\s*+|data:[ \t\r]*+\n\s*+)*+data: ?\{\s*+\""
)
_EVENT_FIELDS = re.compile(r"^(?:data:|(?:event|id|retry|):.*)", re.M)


@dataclass(frozen=True)
class Document:
    """`values` holds several for JSON Lines, files joined with `cat`, and YAML's `---`.

    `label` stands for the file in messages; `file` is None for stdin and for a list.
    """

    label: Path
    file: Path | None
    values: list[Any]
    depth_error: Callable[[], InputError]


def is_skills(target: str) -> bool:
    """Whether a target is a folder or a Markdown file, and so no document of tools."""
    return os.path.isdir(target) or target.lower().endswith(".md")  # noqa: PTH112


def read_document(target: str) -> Document:
    if isinstance(target, Listed):
        file, label, data = None, Path(target.strip("<>")), target.text.encode()
    else:
        file = None if target == STDIN else Path(target)
        label, data = file or Path("stdin"), _read(file)
    text = unfenced(decode(label, data, MAX_BYTES))
    form = format_of(label, text)
    if _EVENTS_START.match(text):  # as curl saves a reply over HTTP. Each line keeps its number
        text, form = _EVENT_FIELDS.sub("", text), "json"
    values = [value for _, value in parse(label, text, form)]
    return Document(label, file, values, lambda: depth_error(label, text, form))


def _read(file: Path | None) -> bytes:
    if file is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to stdin. Pipe a tool list in, or name a file.")
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    try:
        if file.suffix.lower() in _BUNDLES:
            return _manifest_in(file)
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        from tooltrust.servers.client.secrets import MASK

        shown = _URL_KEY.sub(MASK, str(file))  # it may be a URL that lacks its scheme
        raise InputError(
            f"Cannot read {json.dumps(shown, ensure_ascii=False)}: "
            f"{getattr(error, 'strerror', None) or error}. Name a file of tools, a client config "
            "or an http(s):// URL; a server's command goes after --."
        ) from None


def _manifest_in(bundle: Path) -> bytes:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(bundle) as archive, archive.open("manifest.json") as stream:
            return stream.read(MAX_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError):
        raise InputError(f"{bundle} is no zip file with a manifest.json. Pack it again.") from None
