"""Read a user's JSON Lines, JSON or YAML file as records that know their line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import decode, error_at, without_repeats
from tooltrust.core.types import Json

# Between records: comments, and the byte order marks of files joined with `cat`.
_SPACE = re.compile(r"(?:[\s\ufeff]+|(?:#|//).*)*")


@dataclass(frozen=True)
class Record:
    path: Path
    line: int
    fields: Json

    def error(self, problem: object) -> InputError:
        return error_at(self.path, self.line, problem)


def read_records(path: Path, what: str) -> list[Record]:
    """Read a file of objects. `what` names them in messages, and may be a key around the list."""
    text = _read_text(path, what)
    suffix = path.suffix.lower()
    looks_json = suffix in (".json", ".jsonl", ".ndjson") or text.lstrip()[:1] in ("{", "[")
    if looks_json and suffix not in (".yaml", ".yml"):
        values = _JsonReader(path, text).values(what)
    else:
        from tooltrust.bfcl_data.yaml_records import yaml_values

        values = yaml_values(path, text, what)
    records = [Record(path, line, _plain_object(path, line, value)) for line, value in values]
    if not records:
        raise InputError(f"{path} holds no {what}. Write one JSON object a line.")
    return records


def _read_text(path: Path, what: str) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {what} file {path}: {error.strerror}.") from None
    return decode(path, data)


def _plain_object(path: Path, line: int, value: object) -> Json:
    if not isinstance(value, dict):
        problem = f"expected an object with named fields, but found {ascii(value)[:60]}."
        raise error_at(path, line, problem)
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
        # YAML leaves an escaped surrogate pair as two characters; this joins them.
        fields: Json = json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16"))
    except UnicodeError:
        problem = r"a text holds half of a character (a lone \ud800 to \udfff). Remove it."
        raise error_at(path, line, problem) from None
    except (ValueError, TypeError, RecursionError):
        problem = "a value is not JSON (NaN, Infinity, binary, or one inside itself). Replace it."
        raise error_at(path, line, problem) from None
    return fields


class _JsonReader:
    """Takes values one after another, so JSON Lines, indented objects and arrays all work."""

    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._decoder = json.JSONDecoder(object_pairs_hook=without_repeats)
        self._at, self._line = 0, 1
        self._move(0)

    def values(self, what: str) -> Iterator[tuple[int, object]]:
        while self._at < len(self._text):
            if self._take(rf'\{{\s*"{what}"\s*:\s*\['):
                yield from self._items()
                if not self._take(r"\}"):
                    raise self._error(f"expected nothing but }} after the list of {what}.")
            elif self._take(r"\["):
                yield from self._items()
            else:
                yield self._value()
                self._take(",")

    def _items(self) -> Iterator[tuple[int, object]]:
        while not self._take(r"\]"):
            yield self._value()
            if not self._take(r",|(?=\])"):
                raise self._error("this is not valid JSON: expected a comma or the closing ].")

    def _value(self) -> tuple[int, object]:
        line = self._line
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            # A line that was cut short shows only where the next one starts.
            where = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            if re.match(r",\s*[]}]", self._text[self._text.rfind(",", 0, error.pos + 1) :]):
                where = f"a comma before a closing bracket, near column {error.colno}"
            if error.lineno != line:
                where += f" of line {error.lineno}"
            raise self._error(f"this is not valid JSON ({where}).") from None
        except RecursionError:
            raise self._error("this is nested too deeply.") from None
        except ValueError as error:
            raise self._error(error) from None
        self._move(end)
        return line, value

    def _take(self, pattern: str) -> bool:
        if found := re.compile(pattern).match(self._text, self._at):
            self._move(found.end())
        return found is not None

    def _move(self, to: int) -> None:
        space = _SPACE.match(self._text, to)
        end = space.end() if space else to
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _error(self, problem: object) -> InputError:
        return error_at(self._path, self._line, problem)
