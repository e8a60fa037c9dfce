"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import json
import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path
from urllib.parse import quote

from tooltrust.core.types import Json
from tooltrust.reports.plain import visible

# GitHub needs a file of the repository for every result, even one of a live server.
_STAND_INS = ("tooltrust.toml", "pyproject.toml", "package.json", "README.md")
_DATA = (".json", ".jsonl", ".yaml", ".yml", ".txt")


def document(
    driver: Json, entries: Sequence[Json], complete: bool, notices: Sequence[tuple[str, str]]
) -> str:
    """A notice is a level and a text."""
    invocation = {
        "executionSuccessful": complete,
        "toolExecutionNotifications": [{"level": n, "message": message(t)} for n, t in notices],
    }
    run = {"tool": {"driver": driver}, "invocations": [invocation], "results": entries}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def message(text: str) -> Json:
    """In a message, square brackets make a link and braces a placeholder."""
    marks = {"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}
    return {"text": visible(text).translate(str.maketrans(marks))}


def locator() -> Callable[[str | None, int | None, str], Json]:
    """Gives the location of a file, a line and a subject. It looks for each file once."""
    uri_of = cache(partial(_uri, _root()))

    def location(file: str | None, line: int | None, subject: str) -> Json:
        uri, is_own = uri_of(file)
        region = {"startLine": line if is_own and line else 1}
        return {
            "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region},
            "logicalLocations": [{"fullyQualifiedName": visible(subject)}],
        }

    return location


def _root() -> Path:
    here = Path.cwd().resolve()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def _uri(root: Path, file: str | None) -> tuple[str, bool]:
    """A path from the repository's root, and whether it is the finding's own file."""
    own = [Path(file).resolve()] if file else []
    others = [folder / name for folder in (Path.cwd().resolve(), root) for name in _STAND_INS]
    # A data file may be an export of the tools, and would look like the place.
    rest = (
        p for below in ("*", "[!.]*/*") for p in sorted(root.glob(below)) if p.suffix not in _DATA
    )
    for path in chain(own, others, rest, sorted(root.glob("*"))):
        if path.is_relative_to(root) and path.is_file():
            return quote(os.fsencode(path.relative_to(root).as_posix())), path in own
    return (quote(os.fsencode(own[0].name)), True) if own else (_STAND_INS[0], False)
