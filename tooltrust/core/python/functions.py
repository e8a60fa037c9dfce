"""A user's function as the value of an option."""

import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tooltrust.core.errors import InputError

PREFIX = "python:"
VERSION = "tooltrust_version"


class FunctionError(InputError):
    """A user's function raised, or returned something unusable. The message holds no key."""


class Function(str):
    """The name `python:MODULE:NAME`, which carries the function that it stands for.

    Options, manifests and commands treat it as any other name, and store only the text.

    Attributes:
        function: What the user passed.
        version: The user's word that it is unchanged. Without one, nothing that it gave is reused.
    """

    function: Callable[..., Any]
    version: str | None

    def __new__(cls, function: Callable[..., Any], name: str = "") -> "Function":
        named = super().__new__(cls, name or _name_of(function))
        named.function, named.version = function, _version_of(function, named)
        return named

    def __deepcopy__(self, memo: object) -> "Function":
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

    def taking(self, *parameters: str) -> "Function":
        """This function. Raises InputError if it cannot be called with these parameters."""
        try:
            inspect.signature(self.function, follow_wrapped=False).bind(*parameters)
        except ValueError:  # some built-in functions have no signature
            pass
        except TypeError as error:
            raise InputError(
                f"{self} is called with ({', '.join(parameters)}), which it does not take: {error}."
            ) from None
        return self


def is_function_name(text: str) -> bool:
    return bool(re.fullmatch(rf"{PREFIX}[\w.]+:[\w.<>-]+", text))


def distinct(function: Function, earlier: Sequence[Function]) -> Function:
    """The function under a name that no other has: a second lambda is `<lambda>-2`."""
    for other in earlier:
        if other.function == function.function:
            return other
        is_namesake = _name_of(other.function) == _name_of(function.function)
        if is_namesake and function.version and other.version == function.version:
            raise InputError(
                f"Two functions have the name {function} and the version {function.version}, so"
                f" their stored replies could be mixed up. Give each its own {VERSION} or __name__."
            )
    name, number = str(function), 1
    while name in earlier:
        number += 1
        name = f"{function}-{number}"
    return Function(function.function, name)


def _name_of(function: Any) -> str:
    """Never its repr, which holds an address and may hold a key."""
    while isinstance(function, partial) and not hasattr(function, "__name__"):
        function = function.func
    name = getattr(function, "__name__", None)
    if not isinstance(name, str):
        name = type(function).__name__
    module = getattr(function, "__module__", None) or "__main__"
    return PREFIX + ":".join(re.sub(r"[^\w.<>-]+", "_", str(part)) for part in (module, name))


def _version_of(function: Any, name: str) -> str | None:
    version = getattr(function, VERSION, None)
    # functools.wraps copies attributes, and the inner function's version says nothing of a wrapper.
    if version is None or version is getattr(getattr(function, "__wrapped__", None), VERSION, None):
        return None
    if isinstance(version, bool) or not isinstance(version, str | int | float) or version == "":
        raise InputError(f'The {VERSION} of {name} must be text or a number, such as "1".')
    return str(version)
