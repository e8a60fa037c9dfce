"""Edited descriptions that a user supplies, for `--rewrites`."""

import unicodedata
from pathlib import Path

from tooltrust.core.errors import nearest
from tooltrust.core.files.records import Record, read_records
from tooltrust.perturbations.named import catalogue

_KEYS = ("case", "edit", "description")


def load_rewrites(path: Path) -> dict[tuple[str, str], str]:
    """Whole edited descriptions by case id and edit name, exactly as written."""
    rewrites: dict[tuple[str, str], str] = {}
    lines: dict[tuple[str, str], int] = {}
    for record in read_records(path.expanduser(), "rewrites", _KEYS):
        case, edit, description = (_field(record, key) for key in _KEYS)
        key = (case.strip(), _edit_name(edit))
        if rewrites.setdefault(key, description) != description:
            raise record.error(
                f"line {lines[key]} has another {edit!r} description for {case!r}. Remove one."
            )
        lines.setdefault(key, record.line)
    return rewrites


def _edit_name(given: str) -> str:
    """Left as typed, "Casual" would match no edit and go unused without a word."""
    folded = unicodedata.normalize("NFKC", given).strip().rstrip(".").lower()
    return folded if folded in catalogue() else given.strip()


def _field(record: Record, key: str) -> str:
    if key not in record.fields:
        strays = (other for other in record.fields if other not in _KEYS)
        hint = next((f" Is {s!r} meant to be it?" for s in strays if nearest(s, [key])), "")
        raise record.error(f"{key!r} is missing; a rewrite has case, edit and description.{hint}")
    value = record.fields[key]
    if key == "case" and type(value) is int:
        return str(value)
    if not isinstance(value, str) or not value.strip():
        raise record.error(f"{key!r} must be text that is not empty.")
    return value
