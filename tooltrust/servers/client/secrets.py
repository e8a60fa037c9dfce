"""Mask the values of variables and headers in whatever a server sends back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

MASK = "***"
_SECRET_NAME = re.compile(
    r"key|token|secret|passw|auth(?!or(?!iz))|credential|cookie|dsn|(^|_)pat$", re.I
)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*+:([^/\s]+)@")
_LOOKS_LIKE_KEY = re.compile(r"(?=\S*\d)\S{8,}|\S{16,}")


@dataclass(repr=False)
class Secrets:
    """Values to mask. `keys` are credentials, going by their names; other `values` may be."""

    keys: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)

    def add(self, name: str, value: str) -> None:
        (self.keys if is_secret_name(name) else self.values).append(value)
        self.keys += _URL_PASSWORD.findall(value)

    def hide(self, message: str) -> str:
        """Mask every value in a server's error or log, and each long word of one."""
        values = {value.strip() for value in (*self.keys, *self.values)} - {""}
        values |= {word for value in values for word in value.split() if len(word) >= 8}
        for value in sorted(values, key=len, reverse=True):
            # A value such as "1" is masked only where it stands alone.
            form = re.escape(value) if len(value) >= 6 else rf"(?<!\w){re.escape(value)}(?!\w)"
            message = re.sub(form, MASK, message)
        return _URL_PASSWORD.sub(f"://{MASK}@", message)

    def hide_keys(self, value: Any) -> Any:
        """Mask credentials in a catalogue. Ordinary words stay: they are what gets checked."""
        words = {word for key in self.keys for word in key.split()[-1:]}
        keys = sorted(filter(_LOOKS_LIKE_KEY.fullmatch, words), key=len, reverse=True)
        return _masked(value, re.compile("|".join(map(re.escape, keys)))) if keys else value


def is_secret_name(name: str) -> bool:
    return _SECRET_NAME.search(name) is not None


def in_arguments(argv: Sequence[str]) -> list[str]:
    """The credentials in `--token X`, `API_KEY=X`, `Authorization: X` and `scheme://u:X@host`."""
    credentials = [
        value
        for flag, value in pairwise(argv)
        if re.fullmatch(r"--?[\w-]+", flag) and is_secret_name(flag) and not value.startswith("-")
    ]
    for argument in argv:
        credentials += _URL_PASSWORD.findall(argument)
        pairs = re.findall(r"(?:^|[?&])([\w-]+)(?:=|: ?)((?:Bearer |Basic )?[^&\s]+)", argument)
        credentials += [value for name, value in pairs if is_secret_name(name)]
    return credentials


def _masked(value: Any, keys: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {name: _masked(inner, keys) for name, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, keys) for inner in value]
    return keys.sub(MASK, value) if isinstance(value, str) else value
