"""What a user's edit or defence gave for each input."""

from collections.abc import Callable
from typing import Any

from tooltrust.core.python.functions import Function, FunctionError
from tooltrust.core.types import Json, digest
from tooltrust.runner.store import Store


class Outputs:
    """Asks a function once for each input, so that every trial gets the same text.

    What a function with a version gave is also kept in a store, once it is given one. A function
    need not be repeatable, and other text would make a resumed run pay for its requests again.
    A failure is never kept there, so the next run tries again.
    """

    def __init__(self, function: Function) -> None:
        self._function = function
        self._made: Json = {}
        self._failed: dict[str, str] = {}
        self._store: Store | None = None
        self._prefix = ""

    def keep_in(self, store: Store, role: str) -> None:
        """`role` tells apart the functions of one run, which may share a name."""
        if self._function.version:
            self._store = store
            self._prefix = f"output/{digest([role, self._function, self._function.version])}/"
            store.save({self._prefix + key: made for key, made in self._made.items()})

    def get(self, given: object, make: Callable[[], Any]) -> Any:
        """The JSON value that `make` gives for this input. Raises FunctionError."""
        key = digest(given)
        if key in self._failed:
            raise FunctionError(self._failed[key])
        if key not in self._made:
            made = self._store.document(self._prefix + key) if self._store else None
            if made is None:
                try:
                    made = make()
                except FunctionError as error:
                    self._failed[key] = str(error)
                    raise
                if self._store:
                    self._store.save({self._prefix + key: made})
            self._made[key] = made
        return self._made[key]
