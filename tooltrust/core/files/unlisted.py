"""Recognises our files in a folder with no ledger, as releases up to 0.1.0 left them.

A file needs both its name and its opening. That also serves a folder that lost its ledger.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

EDITABLE = ("queries.jsonl",)
_STORE = "store.sqlite"
_CHARTS = (
    *("ranking", "figures", "contests", "defence", "matrix", "published", "controls"),
    *("position", "choice", "arguments", "outcomes", "gaps", "pooled", "sway"),
)
_TABLES = ("matrix.csv", "contests.csv", "models.csv")
_GATE_FILES = ("summary.md", "results.sarif", "junit.xml")
STUDY_FILES = {
    "audit": ("summary.md", *_TABLES, *(f"{chart}.svg" for chart in _CHARTS)),
    "check": _GATE_FILES,
    "eval": _GATE_FILES,
    "improve": ("brief.md", "improved.json", "changes.patch"),
    "rivals": ("summary.md",),
    "necessity": ("probe.json",),
}
"""By study, the files beside those that every study writes."""

# By a pattern of names, a pattern that the file's opening matches.
_OPENINGS = {
    r"results\.json": rb'\{\s*"format": ?\d+,.{,200}?"(tooltrust|fail_on)": ?"',
    r"report\.html": rb'<!doctype html>.*<header class="masthead">\s*<p><b>tooltrust</b>',
    r"trials\.jsonl": (
        rb'\Z|\{"model": [^\n]*?, "(case|task|server|side|defended)": '
        rb'[^\n]*"(outcome|chosen|condition|log_probabilities)": '
    ),
    r"summary\.md": rb"## tooltrust (audit|choice|comparison|check|eval|rivals)\b",
    r"results\.sarif": rb'\{.*?"driver": \{\s*"name": "tooltrust',
    r"junit\.xml": rb'<\?xml[^>]*>\s*<testsuites name="tooltrust ',
    r"matrix\.csv": rb"model,(edit|lead_in_probability_of),",
    r"(contests|models)\.csv": rb"model,complete,",
    rf"({'|'.join(_CHARTS)}|matrix-\d+-[a-z0-9-]+)\.svg": (
        rb'<\?xml[^>]*>\s*<svg [^>]* fill="#1b1d21" width='
    ),
    r"probe(-[0-9a-f]{8})?\.json": rb'\{\s*"kind": "tooltrust probe"',
}
_OPENING_BYTES = 2**17


def results_in(folder: Path) -> list[Path]:
    """Our results, in a folder that has a store or a results.json of ours."""
    files = list(_recognised(folder))
    has_results = any(file.name == "results.json" for file in files)
    return files if has_results or (folder / _STORE).is_file() else []


def editable_in(folder: Path) -> list[str]:
    has_store = (folder / _STORE).is_file()
    return [name for name in EDITABLE if has_store and (folder / name).is_file()]


def _recognised(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.glob("*")):
        opening = next(
            (o for names, o in _OPENINGS.items() if re.fullmatch(names, path.name)), None
        )
        if opening and path.is_file() and not path.is_symlink():
            with suppress(OSError), path.open("rb") as file:
                if re.match(opening, file.read(_OPENING_BYTES), re.DOTALL):
                    yield path
