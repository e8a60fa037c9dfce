"""The call log: a line of JSON for each call, with its route and outcome but no arguments."""

import json
import logging
from datetime import UTC, datetime
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.servers.proxy.downstream import Downstream
from tooltrust.servers.proxy.history.records import Key

_log = logging.getLogger(__name__)


class CallLog:
    """Writes the log. It opens the file for each line, so the file can be rotated and shared."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._warned = path, False
        try:
            self._append(b"")
        except OSError as error:
            raise InputError(
                f"Cannot write the log {path}: {error.strerror}. Name a file in a folder that you "
                "can write to."
            ) from None

    def write(
        self, client: Downstream, tool: str, route: Key | None, outcome: str, seconds: float = 0
    ) -> None:
        if self._path is None:
            return
        line = {
            "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "client": str(client.info.get("name"))[:200],
            "session": client.number,
            "tool": tool[:200],
            "route": route and "/".join(route),
            "outcome": outcome,
            "ms": round(1000 * seconds, 1),
        }
        try:
            self._append(json.dumps(line).encode() + b"\n")
        except OSError as error:
            if not self._warned:
                _log.warning("Cannot write the log: %s. Calls go on.", error.strerror)
            self._warned = True

    def _append(self, line: bytes) -> None:
        if self._path:
            with self._path.open("ab", buffering=0) as file:
                file.write(line)
