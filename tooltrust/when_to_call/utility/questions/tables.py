"""Read a CSV or TSV file as records that know their line."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path

from tooltrust.bfcl_data.records import Record
from tooltrust.core.errors import InputError
from tooltrust.core.files.text import error_at

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20


def read_table(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> list[Record]:
    """The header row settles the delimiter. Titles above it and empty rows are passed over."""
    lines = text.split("\n")
    for start, line in enumerate(lines[:_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            if is_header(next(csv.reader([line[:10_000]], delimiter=delimiter), [])):
                return _records(path, _rows(path, lines, start, delimiter))
    raise InputError(f"{path} has no header row. Start it with the line: question,answer")


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    # Spaces after a closing quote would pass for a broken cell.
    text = io.StringIO("\n".join(line.rstrip(" ") for line in lines[start:]))
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for row in reader:
            yield line, [cell.strip().lstrip("\ufeff") for cell in row]
            line = start + reader.line_num + 1
    except csv.Error as error:
        problem = f"this is not valid CSV ({error}). Close each quote, and double those in a cell."
        raise error_at(path, line, problem) from None


def _records(path: Path, rows: Iterator[tuple[int, list[str]]]) -> list[Record]:
    first, header = next(rows)
    if twice := next((name for name in header if name and header.count(name) > 1), None):
        raise error_at(path, first, f"the column {twice!r} stands twice. Remove one.")
    records = []
    for line, row in rows:
        if not any(row) or row == header or (row[0].startswith("#") and not any(row[1:])):
            continue
        if any(row[len(header) :]) or (not header[-1] and row[len(header) - 1 :][:1] > [""]):
            problem = "this row has more cells than the header. Quote a cell that holds a comma."
            raise error_at(path, line, problem)
        fields = {name: cell for name, cell in zip(header, row, strict=False) if name and cell}
        records.append(Record(path, line, fields))
    return records
