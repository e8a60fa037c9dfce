"""Parse JSON, JSON Lines, YAML and TOML into JSON values with their line numbers."""

import json
import re
from pathlib import Path
from typing import Any, Literal, TypeAlias

from tooltrust.core.errors import InputError
from tooltrust.core.files import json_text
from tooltrust.core.files.limits import MAX_FILE_DEPTH, MAX_TOML, TOO_DEEP, too_deep, too_large
from tooltrust.core.files.text import error_at, holds_records, line_at, read_text
from tooltrust.core.types import Json

Format: TypeAlias = Literal["json", "yaml", "toml"]

_SUFFIXES: dict[str, Format] = {".yaml": "yaml", ".yml": "yaml", ".toml": "toml"}
_SUFFIXES |= dict.fromkeys((".json", ".jsonc", ".jsonl", ".ndjson"), "json")
_JSON_START = re.compile(r"(?:[\s\ufeff]++|#.*+)*+[\[{/]")
_FENCE = re.compile(r"(\s*+)```\w*+(\n.*\n)```\s*+", re.S)
_FRONT_MATTER = re.compile(r"\s*+---[ \t]*+\n(?:.*+\n)*?(?:---|\.\.\.)[ \t]*+(?:\n|\Z)")
# tomllib takes quadratic time over the parts of a dotted key.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[{{,])[ \t\[]*+(?:{_KEY_PART}){{{MAX_FILE_DEPTH}}}", re.M)


def unfenced(text: str) -> str:
    """The text without the Markdown fence of one copied from a chat. Lines keep their numbers."""
    fenced = _FENCE.fullmatch(text)
    return fenced[1] + fenced[2] if fenced else text


def format_of(path: Path, text: str) -> Format:
    return _SUFFIXES.get(path.suffix.lower()) or ("json" if _JSON_START.match(text) else "yaml")


def parse(path: Path, text: str, form: Format, key: str | None = None) -> list[tuple[int, Any]]:
    """Each value of a text, with its line. JSON Lines and YAML's `---` give several.

    With `key`, a list gives its items, whether it stands alone or under that key.
    """
    if form == "yaml":
        from tooltrust.core.files import yaml_text

        return yaml_text.values(path, text, key)
    values = (json_text.values if form == "json" else _toml_values)(path, text, key)
    if too_deep([value for _, value in values], MAX_FILE_DEPTH):
        raise depth_error(path, text, form)
    return values


def depth_error(path: Path, text: str, form: Format) -> InputError:
    if form == "yaml":
        from tooltrust.core.files import yaml_text

        return error_at(path, yaml_text.deepest_line(path, text), TOO_DEEP)
    return error_at(path, json_text.deepest_line(text), TOO_DEEP)


def read_object(path: Path, what: str, form: Format = "json", remedy: str = "") -> Json:
    """Read a file that holds one object. `remedy` is added to any error about its content."""
    try:
        match parse(path, unfenced(read_text(path, what)), form):
            case [(_, dict(value))]:
                return value
        raise InputError(f"{path} must hold one object.")
    except InputError as error:
        raise InputError(f"{error} {remedy if path.exists() else ''}".strip()) from None


def front_matter(path: Path, text: str) -> tuple[Json, str]:
    """The YAML between `---` lines at the top of Markdown, or {}, and the text after it."""
    if not (header := _FRONT_MATTER.match(text)):
        return {}, text
    line, fields = next(iter(parse(path, header[0], "yaml")), (1, {}))
    if not isinstance(fields, dict):
        raise error_at(path, line, "the front matter must be lines of `key: value`.")
    return fields, text[header.end() :]


def _toml_values(path: Path, text: str, key: str | None) -> list[tuple[int, Any]]:
    import tomllib

    if len(text) > MAX_TOML:
        raise InputError(f"{path}: as TOML, {too_large(MAX_TOML)}")
    if long := _LONG_KEY.search(text):
        raise error_at(path, line_at(text, long.start()), TOO_DEEP)
    try:
        value = json.loads(json.dumps(tomllib.loads(text), default=str))  # a date becomes text
    except RecursionError:
        raise depth_error(path, text, "toml") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    if not key or not holds_records(value, key):
        return [(1, value)]
    lines = (n for n, line in enumerate(text.split("\n"), 1) if line.startswith(f"[[{key}]]"))
    return [(next(lines, 1), item) for item in value[key]]
