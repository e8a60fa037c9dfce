"""The state that all of a proxy's sessions share. None of it is a client's."""

import logging
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.tool_formats import named
from tooltrust.servers.catalogs.saved import save
from tooltrust.servers.client.server import Server
from tooltrust.servers.proxy.approval import Approval
from tooltrust.servers.proxy.call_log import CallLog
from tooltrust.servers.proxy.config import Config
from tooltrust.servers.proxy.history.recorder import Recorder
from tooltrust.servers.proxy.names import Names
from tooltrust.servers.proxy.reaper import Reaper
from tooltrust.servers.proxy.tools import Listed

_log = logging.getLogger(__name__)


class Shared:
    """Shared state. `prepared` caches neutralised tools. `older` servers lack 2026-07-28.

    `stateless` servers speak it over HTTP, so they keep nothing for a connection.
    """

    def __init__(
        self,
        config: Config,
        recorder: Recorder,
        reaper: Reaper,
        calls: CallLog | None = None,
        saved: Path | None = None,
        logs_cuts: bool = True,
    ) -> None:
        self.config, self.recorder, self.reaper = config, recorder, reaper
        self.calls, self.logs_cuts = calls or CallLog(None), logs_cuts
        self.approval: Approval | None = None
        if config.baseline:
            self.approval = Approval(config.baseline, config.path, config.named)
        self.names = Names(group.name for group in config.groups)
        self.prepared: dict[str, dict[str, Listed]] = {}
        self.older: set[str] = set()
        self.stateless: set[str] = set()
        self._said: set[int] = set()
        self._saved = saved
        self._seen: dict[str, Server] = {}

    @property
    def keeps_state(self) -> bool:
        """Whether a client's calls may leave state in a server's process or session."""
        return not self.stateless.issuperset(self.config.servers)

    def say_once(self, level: int, text: str) -> None:
        if len(self._said) > 100_000:
            self._said.clear()
        if hash(text) not in self._said:
            self._said.add(hash(text))
            _log.log(level, "%s", text)

    def seen(self, name: str, entries: list[Any], instructions: str) -> None:
        """Save each tool as last listed to any client: `check` may be shown fewer."""
        if self._saved is None:
            return
        hide = self.config.servers[name].secrets.hide_keys
        before = self._seen.get(name, Server(name))
        tools = {tool["name"]: tool for tool in (*before.tools, *named(hide(entries))[0])}
        disabled = self.config.restrictions[name].disabled_among(tools.values())
        text = hide(instructions) or None
        self._seen[name] = Server(name, tuple(tools.values()), text, disabled=disabled)
        unseen = "The proxy has not listed it."
        servers = [self._seen.get(n) or Server(n, error=unseen) for n in self.config.servers]
        try:
            if self._seen[name] != before:
                save(servers, self._saved)
        except InputError as error:
            self.say_once(logging.WARNING, str(error))
