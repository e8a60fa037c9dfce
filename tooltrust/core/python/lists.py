"""A user's list as the value of an option. It is read as a file with the same contents would be."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tooltrust.core.errors import InputError

if TYPE_CHECKING:
    _Path = Path
else:
    _Path = type(Path())  # Path itself takes subclasses only from Python 3.12


class ListPath(_Path):
    """A path such as `<queries>`, whose `text` is in memory."""

    text = ""


class Listed(str):
    """A name such as `<queries>`, which carries the list that it stands for as JSON `text`."""

    text: str

    def __new__(cls, name: str, text: str = "") -> "Listed":
        listed = super().__new__(cls, name)
        listed.text = text
        return listed

    @property
    def path(self) -> ListPath:
        path = ListPath(self)
        path.text = self.text
        return path


def listed_records(option: str, given: Any) -> Listed | tuple[str, ...]:
    """Cases, queries or other records, with one on each line. `questions` takes several files."""
    if option != "questions":
        return _records(option, given)
    if isinstance(given, Iterable) and not hasattr(given, "columns"):
        given = [given] if isinstance(given, Mapping) else list(given)
        if all(isinstance(path, str | os.PathLike) for path in given):
            return tuple(map(os.fspath, given))
    return (_records(option, given),)


def _records(option: str, given: Any) -> Listed:
    from tooltrust.core.python.tools import definition_of, kind_of, tools_in

    # An audit's cases may be tools. Elsewhere a tool's object stands for its name.
    is_cases = option == "cases"

    def plain(value: Any) -> Any:
        if (definition := definition_of(value)) is None:
            return _plain(value)
        return definition if is_cases else definition.get("name")

    def cell(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(cell, value))
        return plain(value) if kind_of(value) else value

    if hasattr(given, "columns") and hasattr(given, "to_json"):  # a DataFrame
        given = json.loads(given.map(cell).to_json(orient="records", double_precision=15))
    if is_cases and (tools := tools_in(given)) is not None:
        given = [tools]
    if isinstance(given, Mapping):
        given = [given]
    if isinstance(given, bytes) or not isinstance(given, Iterable):
        raise InputError(f"{option} takes a path or a list of dicts, not a {type(given).__name__}.")

    lines = []
    for number, record in enumerate(given, 1):
        place = f"<{option}>, item {number}"
        if not (line := _json(record, plain, place)).startswith("{"):
            raise InputError(f"{place}: expected a dict, but found a {type(record).__name__}.")
        lines.append(f"{line}\n")
    if not lines:
        raise InputError(f"The list of {option} is empty. Give at least one.")
    return Listed(f"<{option}>", "".join(lines))


def listed_targets(option: str, given: Any) -> tuple[str, ...]:
    """Paths and URLs as text, and a `Listed` for each server's tools.

    The loose tools of a list make one server. So does each list in it, and each framework's server.
    """
    from tooltrust.core.python.tools import definition_of

    def plain(value: Any) -> Any:
        return definition_of(value) or _plain(value)

    targets: list[str] = []
    lists = 0
    for target in _targets(given):
        if isinstance(target, str | os.PathLike):
            targets.append(target if isinstance(target, str) else os.fsdecode(target))
            continue
        lists += 1
        name = "beside" if option == "beside" else "tools"
        label = f"<{name}>" if lists == 1 else f"<{name}-{lists}>"
        targets.append(Listed(label, _json(target, plain, option)))
    return tuple(targets)


def _targets(given: Any) -> Iterator[Any]:
    from tooltrust.core.python.tools import tools_in

    if (tools := tools_in(given)) is not None:
        yield tools
    elif isinstance(given, str | os.PathLike | Mapping):
        yield given
    else:
        is_several = isinstance(given, Iterable) and not hasattr(given, "model_dump")
        loose = []
        for item in given if is_several and not isinstance(given, bytes) else [given]:
            if isinstance(item, str | os.PathLike | list | tuple):
                yield item
            elif (tools := tools_in(item)) is not None:
                yield tools
            else:
                loose.append(item)
        if loose:
            yield loose


def _json(value: Any, plain: Callable[[Any], Any], place: str) -> str:
    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except TypeError as error:
        raise InputError(f"{place}: {error}.") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{place}: a value is not JSON. It is NaN or Infinity, or contains itself. Replace it."
        ) from None


def _plain(value: Any) -> Any:
    """What JSON can hold of a mapping, an SDK's object or a NumPy value."""
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "model_dump") and not isinstance(value, type):
        return value.model_dump(mode="json", by_alias=True, exclude_none=True)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(
        f"cannot read a {type(value).__name__}. Pass dicts of JSON values. A tool may also be a"
        " function, or a tool of MCP, FastMCP, LangChain, pydantic-ai or the OpenAI Agents SDK"
    )
