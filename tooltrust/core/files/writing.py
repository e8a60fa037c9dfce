"""Write a file atomically. `ownership` decides whether it may be written."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}


def replace_text(path: Path, parts: Iterable[str]) -> None:
    """Replace a file atomically, so that no reader sees a part of it. Raises OSError."""
    if path.exists() and not path.is_file():  # a pipe or a device must stay one
        with path.open("w", **_TEXT) as file:
            file.writelines(parts)
        return
    path = path.resolve()
    with draft_of(path, parts) as draft:
        draft.replace(path)


@contextmanager
def draft_of(path: Path, parts: Iterable[str]) -> Iterator[Path]:
    """A new file beside `path` that holds the text. It is deleted unless the block renames it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not tempfile, whose files only their owner may read.
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("x", **_TEXT) as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()
