"""Serve only the tools and instructions that a baseline from `tooltrust check` approves."""

import logging
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import anyio

from tooltrust.core.errors import InputError
from tooltrust.core.tool_formats import named
from tooltrust.servers.check.baseline import Pin, match, pin, read_baseline
from tooltrust.servers.check.changes import changes, differ
from tooltrust.servers.client.secrets import Secrets
from tooltrust.servers.client.server import Server

_log = logging.getLogger(__name__)
POLL = 0.5
_UNSEEN = "\n  If check is not shown it, run the proxy with --save FILE, and check FILE instead."


@dataclass
class Approved:
    """The approved part of a server's tools and instructions, with warnings about the rest."""

    entries: list[Any]
    instructions: str
    withheld: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)


class Approval:
    """Watches a baseline. If it is unreadable, the start fails, or later nothing is approved."""

    def __init__(self, path: Path, config: Path, servers: Collection[str]) -> None:
        self._path, self._servers = path, [Server(name) for name in servers]
        words = ["tooltrust", "check", str(config), "--start-servers", "--baseline", str(path)]
        self._command = shlex.join(words)
        self._stamp: object = ()
        self._pins: dict[str, Pin] = {}
        self._damage: str | None = None
        self._reload()
        if self._damage:
            raise self._stop()

    def pins(self) -> dict[str, Pin]:
        """Each server's pin. It is the same object until the file changes."""
        if self._reload():
            if self._damage:
                _log.warning("Every tool is withheld. %s", self._damage)
            else:
                _log.info("Read the changed baseline %s.", self._path)
        return self._pins

    async def damaged_for(self, seconds: float) -> InputError:
        """Return an error once the baseline stays unreadable. Editors remove a file briefly."""
        whole = anyio.current_time()
        while True:
            await anyio.sleep(POLL)
            self.pins()
            if not self._damage:
                whole = anyio.current_time()
            elif anyio.current_time() - whole > seconds:
                return self._stop()

    def judge(
        self, server: Server, pins: dict[str, Pin], secrets: Secrets, entries: list[Any]
    ) -> Approved:
        """Compare a server's tools with its pin. `server` gives the name and the instructions."""
        tools = dict(enumerate(named(secrets.hide_keys(entries))[0]))  # as check pins them
        how = f"To approve, run: {self._command} --update-baseline"
        if (old := pins.get(server.name)) is None:
            missing = f"{server.name!a} is not in the baseline, so all of it is withheld. {how}"
            names = {tool["name"] for tool in tools.values()}
            return Approved([], "", names, [] if self._damage else [missing])
        approved = Approved([], server.instructions or "")
        now = Pin(server.name, secrets.hide_keys(approved.instructions), {})
        if diff := "\n".join(_diffs(Pin(old.name, old.instructions, {}), now)):
            approved.instructions = ""
            approved.warnings.append(
                f"The instructions of {server.name!a} are withheld. {how}\n{diff}"
            )
        namesakes = defaultdict(list)  # a call goes by name, so one stray copy taints them all
        for at, tool in tools.items():
            namesakes[tool["name"]].append(at)
        unpinned: set[str] = set()
        for name, places in namesakes.items():
            now = pin(Server(server.name, tuple(tools[at] for at in places)))
            before = {label: old.tools[label] for label in now.tools if label in old.tools}
            if diff := "\n".join(_diffs(Pin(old.name, "", before), now)):
                approved.withheld.add(name)
                diff += "" if before else _UNSEEN
                approved.warnings.append(f"{f'{server.name}/{name}'!a} is withheld. {how}\n{diff}")
            elif isinstance(entry := entries[places[0]], dict):
                was = before[name]
                kept = {k for k, v in now.tools[name].items() if not differ(was.get(k), v)}
                kept.add("name")
                unpinned |= {key for key in entry.keys() - kept if entry[key] is not None}
                approved.entries.append({key: entry[key] for key in entry if key in kept})
        if unpinned:
            approved.warnings.append(
                f"The tools of {server.name!a} are served without "
                f"{', '.join(map(ascii, sorted(unpinned)))}, which the baseline does not hold."
            )
        return approved

    def _reload(self) -> bool:
        stamp = None
        with suppress(OSError, ValueError):
            status = self._path.stat()
            stamp = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        if stamp == self._stamp:
            return False
        self._stamp, self._pins, self._damage = stamp, {}, "It cannot be read."
        try:
            self._pins, self._damage = match(self._servers, read_baseline(self._path)), None
        except InputError as error:
            self._damage = str(error)
        return True

    def _stop(self) -> InputError:
        return InputError(
            f"The proxy does not run without its baseline. {self._damage} The command that keeps "
            f"it is: {self._command}"
        )


def _diffs(before: Pin, now: Pin) -> Iterator[str]:
    for change in changes(before, now):
        yield "  It is new:" if change.rule == "added" else f"  Its {change.field} changed:"
        yield from (f"    {line}" for line in (change.diff or "").splitlines())
