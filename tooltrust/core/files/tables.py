"""CSV and TSV as spreadsheets save them and people type them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from pathlib import Path

from tooltrust.core.files.limits import MAX_FILE
from tooltrust.core.files.text import error_at

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3}\n\d{3}(?!\d)")
_DECIMALS = re.compile(r"-?\d+\n\d+")


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """The header's place among the lines, below any title, and the delimiter that it settles."""
    for start, line in enumerate(text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            cells = csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True)
            if is_header([cell.strip() for cell in next(cells, [])]):
                return start, delimiter
    return None


def read_table(
    path: Path,
    text: str,
    place: tuple[int, str],
    field: Callable[[str], str],
    needed: Collection[str],
) -> Iterator[tuple[int, dict[str, str], str]]:
    """Each row's line, its filled cells by field, and any two that may be one cell cut in two."""
    rows = _rows(path, text, *place)
    first, given, top = next(rows)
    header = [name and field(name) for name in given]
    if twice := next((name for name, n in Counter(header).items() if name and n > 1), None):
        raise error_at(path, first, f"the column {twice!r} stands twice. Remove one.")
    width = max((at for at, name in enumerate(header, 1) if name), default=0)
    for line, row, raw in rows:
        if not any(row) or row == given or (row[0].startswith("#") and not any(row[1:])):
            continue
        if any(row[width:]):
            problem = "this row has more cells than the header. Quote a cell that holds a comma."
            raise error_at(path, line, problem)
        cells = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
        # A stray comma pushes the last cell into a column that the row did not need.
        spare = place[1] == "," and cells and list(cells)[-1] not in needed
        if cells:
            yield line, cells, _cut_cell(cells, raw, ", " in top) if spare else ""


def _cut_cell(cells: dict[str, str], raw: str, spaced: bool) -> str:
    spaced = spaced or raw.count(", ") == raw.count(",")
    for (name, left), (other, right) in pairwise(cells.items()):
        pair = f"{left[-20:]}\n{right[:20]}"
        number = _THOUSANDS.search(pair) or (other == "aliases" and _DECIMALS.fullmatch(pair))
        for gap, suspect in ((",", number and name not in ("id", "case")), (", ", not spaced)):
            if suspect and left + gap + right in raw:
                return left[-40:] + gap + right[:40]
    return ""


def _rows(
    path: Path, text: str, start: int, delimiter: str
) -> Iterator[tuple[int, list[str], str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE))
    # Spaces after a closing quote would pass for a broken cell.
    lines = [line.rstrip(" ") for line in text.split("\n")[start:]]
    source = io.StringIO("\n".join(lines))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    try:
        for row in reader:
            cells = [cell.strip().lstrip("\ufeff") for cell in row]
            yield start + done + 1, cells, "\n".join(lines[done : reader.line_num])
            done = reader.line_num
    except csv.Error as error:
        problem = f"this is not valid CSV ({error}). Close each quote, and double those in a cell."
        raise error_at(path, start + done + 1, problem) from None
