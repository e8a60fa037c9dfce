"""Result classes that do without pydantic, whose import is slow.

Only the offline check needs them. Any other result is a `ResultModel`.
"""

import json
from typing import Any, ClassVar, Protocol

from tooltrust.core.types import Json

CONFIG: Any = {
    "extra": "forbid",
    "defer_build": True,
    "use_attribute_docstrings": True,
    "json_schema_serialization_defaults_required": True,
    "protected_namespaces": (),
}
"""How pydantic reads and describes every result."""
OMITTED = {"exclude_if": lambda value: value is None}
"""The metadata of a field that is left out of the file where it is None."""


class Results(Protocol):
    def to_dict(self) -> Json: ...

    def to_json(self) -> str: ...


class PlainResult:
    """The base of a frozen dataclass that is written as a `ResultModel` is."""

    __pydantic_config__ = CONFIG
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def to_dict(self) -> Json:
        """The fields as results.json holds them."""
        return {
            name: _plain(value)
            for name, declared in self.__dataclass_fields__.items()
            if (value := getattr(self, name, None)) is not None or not declared.metadata
        }

    def to_json(self) -> str:
        """The text of results.json, in ASCII."""
        return json.dumps(self.to_dict(), indent=2)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return value.to_dict() if hasattr(value, "to_dict") else value
