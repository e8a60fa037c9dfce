"""From the flags of `tooltrust utility` to a plan."""

import json
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltrust.cli.server_flags import agrees_to_start, read_header
from tooltrust.cli.study_flags import StudyFlags
from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, supports_prefill
from tooltrust.core.types import Json
from tooltrust.when_to_call.utility.budgets import BUDGET
from tooltrust.when_to_call.utility.plan import STUDY, SearchTask, UtilityPlan
from tooltrust.when_to_call.utility.questions import TASKS, QuestionSet, load
from tooltrust.when_to_call.utility.search import Search, corpus_search, folder_search, mcp_search

# The embedded engine turns thinking off; a served model may spend most of its reply on it.
LOCAL_TOKENS, SERVED_TOKENS = 96, 1024
_SERVER_FLAGS = ("search_server", "search_tool", "search_argument", "header")


@dataclass(frozen=True, kw_only=True)
class UtilityFlags(StudyFlags):
    tasks: list[str] | None
    questions: list[Path] | None
    limit: int | None
    seed: int
    judge: str | None
    sweep_limit: int
    call_prices: list[str] | None
    search: str | None
    search_command: list[str]
    search_server: str | None
    search_tool: str | None
    search_argument: list[str] | None
    header: list[str] | None
    start_servers: bool
    bfcl_data: Path | None
    geonames_data: Path | None
    dry_run: bool
    max_tokens: int | None

    def plan(self, models: Sequence[Model]) -> UtilityPlan:
        prices, search = self._prices(), self._search()
        tasks = [
            SearchTask(one, search or corpus_search(one, self.seed)) for one in self._questions()
        ]
        open_models = [model.name for model in models if supports_prefill(model)]
        usual = LOCAL_TOKENS if len(open_models) == len(models) else SERVED_TOKENS
        cap = self.max_tokens or usual
        return UtilityPlan(tasks, self.seed, cap, self.limit, self.sweep_limit, prices, open_models)

    def words(self, plan: UtilityPlan) -> str:
        """The command again. A server's address and arguments may hold keys, and are left out."""
        own = {
            "tasks": ",".join(_listed(self.tasks)) or None,
            "questions": self.questions,
            "limit": self.limit,
            "seed": self.seed,
            "judge": self.judge,
            "sweep_limit": self.sweep_limit,
            "call_prices": ",".join(map(str, plan.call_prices or ())) or None,
            "max_tokens": plan.max_tokens,
            "search": "URL" if _is_url(self.search) else self.search,
            "search_server": self.search_server,
            "search_tool": self.search_tool,
            "search_argument": [f"{name}=..." for name in self._arguments()],
        }
        server = [Path(word).name for word in self.search_command[:1]]
        end = f" -- {shlex.join(server)} ..." if server else ""
        return self.command(STUDY, own, self.judge) + end

    def _questions(self) -> list[QuestionSet]:
        names = _listed(self.tasks) or ([] if self.questions else list(TASKS))
        data = {"bfcl": self.bfcl_data, "entities": self.geonames_data}
        own = [load(path, self.seed) for path in self.questions or ()]
        sets = [load(name, self.seed, data.get(name)) for name in names] + own
        for at, one in enumerate(sets):
            if any(one.name == other.name or one.sha256 == other.sha256 for other in sets[:at]):
                raise InputError(
                    f"The task {one.name!r} has the name or the questions of another. Rename its"
                    " file, or leave it out."
                )
        return sets

    def _prices(self) -> list[int] | None:
        words = _listed(self.call_prices)
        if not all(re.fullmatch(r"[0-9]{1,5}", word) and int(word) <= BUDGET for word in words):
            raise InputError(
                f"--call-prices takes whole numbers from 0 to {BUDGET}, as in 0,200,{BUDGET}."
            )
        if words and not self.sweep_limit:
            raise InputError("--sweep-limit 0 leaves no sweep for --call-prices. Drop one of them.")
        return sorted(set(map(int, words))) or None

    def _search(self) -> Search | None:
        if self.search is not None and self.search_command:
            raise InputError("Give --search or a command after --, not both.")
        if self.search is not None and not self.search.strip():
            raise InputError("--search is empty. Name a folder, a URL or a client config.")
        program = "".join(self.search_command[:1])
        if re.search(r"[=\s]", program) and not shutil.which(program):  # it may hold a key
            raise InputError(
                "The first word after -- is not a program. Write the command without quotes around"
                " it, and set its variables before `tooltrust`."
            )
        folder = self.search and not _is_url(self.search) and Path(self.search).expanduser()
        if folder and not folder.exists():
            name = re.split(r"[?=]", str(folder))[0]  # a key may follow
            raise InputError(
                f"There is no {name}. Give --search a folder of documents, an MCP server's URL with"
                " its https://, or a client config; put a server's command after --."
            )
        if (target := self.search or self.search_command) and not (folder and folder.is_dir()):
            return mcp_search(
                target,
                self.search_tool,
                server=self.search_server,
                arguments=self._arguments(),
                headers=dict(map(read_header, self.header or ())),
                timeout=self.timeout,
                may_start=lambda commands: self.start_servers or agrees_to_start(commands),
            )
        if name := next((name for name in _SERVER_FLAGS if getattr(self, name)), None):
            raise InputError(
                f"--{name.replace('_', '-')} is for an MCP server. Name one with --search, or"
                " after --."
            )
        return folder_search(folder) if folder else None

    def _arguments(self) -> Json:
        found = {}
        for given in self.search_argument or ():
            name, equals, value = given.partition("=")
            if not (equals and name.strip()):  # it may be a bare key, so it is not shown
                raise InputError("--search-argument takes NAME=VALUE, as in country=DE.")
            try:
                found[name.strip()] = json.loads(value)
            except ValueError:
                found[name.strip()] = value
        return found


def _listed(flags: list[str] | None) -> list[str]:
    words = (word.strip() for flag in flags or () for word in flag.split(","))
    return list(dict.fromkeys(filter(None, words)))


def _is_url(text: str | None) -> bool:
    return "://" in (text or "")
