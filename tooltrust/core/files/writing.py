"""Write a file whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO


def replace_text(path: Path, parts: Iterable[str]) -> None:
    """A reader finds the old file or the new one, never a part of either. Raises OSError."""
    if path.exists() and not path.is_file():  # a pipe or a device must stay one
        with _open(path) as file:
            file.writelines(parts)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    # Not tempfile, whose files only their owner may read.
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with _open(draft) as file:
            file.writelines(parts)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def _open(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
