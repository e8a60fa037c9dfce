"""One server's tools as the proxy offers them: permitted, approved and without steering."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import anyio

from tooltrust.servers.catalogs.restrictions import Restrictions, how_to_allow
from tooltrust.servers.check.baseline import Pin
from tooltrust.servers.client.server import Server
from tooltrust.servers.proxy.approval import Approved
from tooltrust.servers.proxy.cuts import Cutter
from tooltrust.servers.proxy.shared import Shared
from tooltrust.servers.proxy.tools import Listed, prepare


class Catalogue:
    """One server's tools, kept while it is down. `cuts` has a line for each cut, made or not."""

    def __init__(self, name: str, shared: Shared, changed: Callable[[], None]) -> None:
        self._name, self._shared, self._changed = name, shared, changed
        self.tools: dict[str, Listed] = {}
        self.instructions = ""
        self.withheld: set[str] = set()
        self.cuts: list[str] = []
        self.listed: tuple[list[Any], str] | None = None
        self._text = ""
        self._reviewed: tuple[object, object] = None, None
        self._reviewing = anyio.Lock()

    @property
    def admitted(self) -> bool:
        """Whether the server is approved. It is not if there is a baseline that lacks it."""
        if (pins := self._pins()) is None:
            return True
        # A lone server is matched to a lone pin of any name, but may be another server.
        return self._name in pins and (pins[self._name].name == self._name or bool(self.tools))

    async def update(self, entries: list[Any], instructions: str) -> None:
        if self._text != (text := repr((entries, instructions))):  # for ==, true is 1
            self.listed, self._text = (entries, instructions), text
            self._shared.seen(self._name, entries, instructions)
        await self.review()

    async def review(self) -> None:
        """Bring the offered tools up to date with the last listing and the current baseline."""
        while self.listed and not self._is_current():
            async with self._reviewing:
                if not self._is_current():
                    listed, pins = self.listed, self._pins()
                    work = partial(self._prepare, *listed, pins)
                    approved, self.tools, self.cuts = await anyio.to_thread.run_sync(work)
                    self.instructions, self.withheld = approved.instructions, approved.withheld
                    self._reviewed = listed, pins
                    self._report(approved.warnings)

    def _is_current(self) -> bool:
        return self._reviewed[0] is self.listed and self._reviewed[1] is self._pins()

    def _pins(self) -> dict[str, Pin] | None:
        return self._shared.approval.pins() if self._shared.approval else None

    def _prepare(
        self, entries: list[Any], instructions: str, pins: dict[str, Pin] | None
    ) -> tuple[Approved, dict[str, Listed], list[str]]:
        name, shared = self._name, self._shared
        secrets, mode = shared.config.servers[name].secrets, shared.config.neutralise.mode
        entries, notices = _permitted(name, entries, shared.config.restrictions[name])
        approved = Approved(entries, instructions)
        if shared.approval and pins is not None:
            server = Server(name, instructions=instructions)
            approved = shared.approval.judge(server, pins, secrets, entries)
        known = shared.prepared.get(name, {})
        tools, refused = prepare(approved.entries, known, partial(mode, name))
        shared.prepared[name] = tools
        approved.warnings += secrets.hide_keys(notices)
        approved.warnings += [f"{name!a}: {secrets.hide(warning)}" for warning in refused]
        cutter = Cutter(mode(name), "", tools)
        approved.instructions = cutter.text(approved.instructions, "instructions").strip()
        cuts = [*cutter.lines(name)]
        cuts += [line for key, tool in tools.items() for line in tool.cutter.lines(f"{name}/{key}")]
        return approved, tools, secrets.hide_keys(cuts)

    def _report(self, warnings: list[str]) -> None:
        for warning in warnings:
            self._shared.say_once(logging.WARNING, warning)
        if self._shared.logs_cuts:
            for line in self.cuts:
                self._shared.say_once(logging.INFO, line)
        self._changed()


def _permitted(
    server: str, entries: list[Any], restrictions: Restrictions
) -> tuple[list[Any], list[str]]:
    """The tools that the config lets the proxy serve, and notices about the others."""
    permitted, disabled, held = [], defaultdict(list), defaultdict(list)
    for entry in entries:
        tool = str(entry.get("name")) if isinstance(entry, dict) else ""
        if key := restrictions.disabled_by(tool):
            disabled[key].append(tool)
        elif key := restrictions.held_by(tool):
            held[key].append(ascii(tool))
        else:
            permitted.append(entry)
    notices = [
        f"{server!a} is served without {len(tools):,} of its tools, which {key!a} disables."
        for key, tools in disabled.items()
    ]
    notices += [
        f"{server!a} is served without {', '.join(tools)}: {key!a} in the config has a rule that "
        f"only its client can apply, such as asking first. {how_to_allow(key)}"
        for key, tools in held.items()
    ]
    return permitted, notices
