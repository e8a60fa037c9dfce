"""Read CSV and TSV files as spreadsheets save them and people type them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from tooltrust.core.files.limits import MAX_FILE
from tooltrust.core.files.text import error_at

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
_QUOTED = re.compile(r'"[^"]*"')
_THOUSANDS = re.compile(r"(?<![\d.])\d{1,3},\d{3}(?!\d)")
_IN_A_SENTENCE = re.compile(r'[^,"]{1,40}, +[^," ][^,]{,40}')


def find_header(text: str, is_header: Callable[[list[str]], bool]) -> tuple[int, str] | None:
    """Find the header row below any title. Returns its line index and the delimiter."""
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
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line, and its filled cells by field. Refuses a row that a comma may have split."""
    rows = _rows(path, text, *place)
    first, given, top = next(rows)
    header = [name and field(name) for name in given]
    if twice := next((name for name, n in Counter(header).items() if name and n > 1), None):
        raise error_at(path, first, f"the column {twice!r} appears twice. Remove one.")
    width = max((at for at, name in enumerate(header, 1) if name), default=0)
    for line, row, raw in rows:
        if not any(row) or row == given or (row[0].startswith("#") and not any(row[1:])):
            continue
        if any(row[width:]):
            problem = "this row has more cells than the header. Quote a cell that holds a comma."
            raise error_at(path, line, problem)
        cells = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
        if not cells:
            continue
        # A stray comma pushes the last cell into a column that the row did not need.
        could_be_split = place[1] == "," and list(cells)[-1] not in needed
        if could_be_split and (doubt := _doubtful_comma(raw, header[0] == "id", ", " in top)):
            problem = (
                f"{doubt!r} may be one cell or two. Put the cell in quotes, or if they are two,"
                " the first of them. A file with tabs or semicolons needs no quotes."
            )
            raise error_at(path, line, problem)
        yield line, cells


def _doubtful_comma(row: str, starts_with_id: bool, is_spaced: bool) -> str | None:
    """The text around a comma as in a number, or as in a sentence where others have no space."""
    row = _QUOTED.sub('""', row)
    is_spaced = is_spaced or row.count(", ") == row.count(",")
    row = row.partition(",")[2] if starts_with_id else row
    match = _THOUSANDS.search(row) or (None if is_spaced else _IN_A_SENTENCE.search(row))
    return match[0] if match else None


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
