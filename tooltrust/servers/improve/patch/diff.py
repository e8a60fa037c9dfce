"""A unified diff that `git apply` accepts."""

import os
import re
from collections.abc import Collection
from difflib import unified_diff
from pathlib import Path

from tooltrust.core.files.checkout import repository_of


def root_of(paths: Collection[Path]) -> Path:
    """Where a patch of these files applies: git reads its paths from the repository's root."""
    here = Path.cwd().resolve()
    if not all(path.is_relative_to(here) for path in paths):
        here = Path(os.path.commonpath([path.parent for path in paths]))
    return repository_of(here) or here


def file_diff(path: str, before: str, after: str) -> str:
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    end = "\t" if " " in path else ""
    lines = unified_diff(_lines(before), _lines(after), old + end, new + end)
    ended = (s if s.endswith("\n") else f"{s}\n\\ No newline at end of file\n" for s in lines)
    return f"diff --git {old} {new}\n{''.join(ended)}"


def _lines(text: str) -> list[str]:
    """Only a line feed ends a line, as for git."""
    return re.findall(r".*\n|.+", text)


def _quoted(path: str) -> str:
    if path.isascii() and path.isprintable() and not {'"', "\\"} & set(path):
        return path
    plain = set(range(32, 127)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(path)) + '"'
