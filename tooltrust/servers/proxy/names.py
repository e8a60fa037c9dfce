"""Give unique names to the tools or prompts of several servers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from tooltrust.core.types import digest
from tooltrust.servers.proxy.history.records import Key

_LONGEST = 64


class Names:
    """Assigns names. One is kept unless it clashes, and then becomes SERVER__NAME.

    Once given, a name never passes to another: a server that came later could otherwise take the
    calls, and the user's approvals, that were meant for the first.
    """

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._given: dict[Key, str] = {}
        self._taken = set(reserved)

    def of(self, keys: Sequence[Key]) -> list[str]:
        claims = Counter(key.tool for key in keys)
        new = [key for key in dict.fromkeys(keys) if key not in self._given]
        # Clashes first, so that a tool which calls itself other__search cannot take that name.
        for key in sorted(new, key=lambda key: claims[key.tool] == 1):
            free = claims[key.tool] == 1 and key.tool not in self._taken
            self._given[key] = key.tool if free else self._prefixed(key)
            self._taken.add(self._given[key])
        return [self._given[key] for key in keys]

    def _prefixed(self, key: Key) -> str:
        name = whole = re.sub(r"[^A-Za-z0-9_-]", "_", f"{key.server}__{key.tool}")
        while len(name) > _LONGEST or name in self._taken:
            name = f"{whole[: _LONGEST - 9]}_{digest([key, name])[:8]}"
        return name
