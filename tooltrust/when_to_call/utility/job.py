"""Turn the options of a utility study into a job for the runner."""

import json
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, supports_prefill
from tooltrust.core.options import listed, path_of
from tooltrust.core.types import Json
from tooltrust.models import ModelOptions
from tooltrust.runner.job import Job, Turn
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.opening import open_models
from tooltrust.when_to_call.utility.budgets import BUDGET
from tooltrust.when_to_call.utility.options import UtilityOptions
from tooltrust.when_to_call.utility.outcomes import Asker
from tooltrust.when_to_call.utility.plan import STUDY, SearchTask, UtilityPlan
from tooltrust.when_to_call.utility.questions import TASKS, QuestionSet, load
from tooltrust.when_to_call.utility.record import JUDGE
from tooltrust.when_to_call.utility.run import play_plan
from tooltrust.when_to_call.utility.search.corpus import corpus_search
from tooltrust.when_to_call.utility.search.folder import folder_search
from tooltrust.when_to_call.utility.search.protocol import Search
from tooltrust.when_to_call.utility.search.servers import mcp_search
from tooltrust.when_to_call.utility.search.stored import StoredSearch

# The embedded engine turns thinking off; a served model may spend most of its reply on it.
LOCAL_TOKENS, SERVED_TOKENS = 96, 1024
_SERVER_FLAGS = ("search_server", "search_tool", "search_argument", "header")


@dataclass
class UtilityJob(Job):
    MULTI_TURN = True
    NEEDS_CALLS = False

    plan: UtilityPlan
    models: Sequence[Model]
    judge: Model | None
    command: str

    def helpers(self) -> Mapping[str, Model]:
        return {JUDGE: self.judge} if self.judge else {}

    def manifest(self) -> Manifest:
        fixed = self.plan.fixed() | self.helper_settings()
        return Manifest.of(STUDY, self.command, fixed, self.plan.free(), self.models)

    def play(self, turn: Turn) -> None:
        plan, store = self.plan, turn.store
        plan.save(store)
        searches = [StoredSearch(store, task.search) for task in plan.tasks]
        with ExitStack() as stack:
            for search in searches:
                stack.callback(search.close)
                if not store.has_replies():  # after a reply, the folder would refuse a fixed one
                    search.start()
            asker = Asker(turn.source, turn.helpers.get(JUDGE), turn.model.name in plan.open_models)
            play_plan(plan, asker, [search.search for search in searches])


def plan_utility(options: UtilityOptions) -> UtilityJob:
    models, judge = open_models(options, options.judge)
    seed, prices, search = options.seed, _prices(options), _search(options)
    tasks = [
        SearchTask(questions, search or corpus_search(questions, seed))
        for questions in _questions(options)
    ]
    embedded = [model.name for model in models if supports_prefill(model)]
    cap = options.max_tokens or (LOCAL_TOKENS if len(embedded) == len(models) else SERVED_TOKENS)
    plan = UtilityPlan(tasks, seed, cap, options.limit, options.sweep_limit, prices, embedded)
    return UtilityJob(plan, models, judge, _command(options, plan))


def _command(options: UtilityOptions, plan: UtilityPlan) -> str:
    """The command again. A server's address and arguments may hold keys, and are left out."""
    own = {
        "tasks": ",".join(listed(options.tasks)) or None,
        "questions": options.questions,
        "limit": options.limit,
        "seed": options.seed,
        "judge": options.judge,
        "sweep_limit": options.sweep_limit,
        "call_prices": ",".join(map(str, plan.call_prices or ())) or None,
        "max_tokens": plan.max_tokens,
        "search": "URL" if _is_url(options.search) else options.search,
        "search_server": options.search_server,
        "search_tool": options.search_tool,
        "search_argument": [f"{name}=..." for name in _arguments(options)],
    }
    server = [Path(word).name for word in options.command[:1]]
    end = f" -- {shlex.join(server)} ..." if server else ""
    return options.command_line(STUDY, own, options.judge) + end


def _questions(options: UtilityOptions) -> list[QuestionSet]:
    names = listed(options.tasks) or ([] if options.questions else list(TASKS))
    data = {"bfcl": path_of(options.bfcl_data), "entities": path_of(options.geonames_data)}
    own = [load(path_of(path), options.seed) for path in options.questions]
    sets = [load(name, options.seed, data.get(name)) for name in names] + own
    for at, task in enumerate(sets):
        if any(task.name == other.name or task.sha256 == other.sha256 for other in sets[:at]):
            raise InputError(
                f"The task {task.name!r} has the name or the questions of another. Rename its"
                " file, or leave it out."
            )
    return sets


def _prices(options: UtilityOptions) -> list[int] | None:
    words = listed(map(str, options.call_prices))
    if not all(re.fullmatch(r"[0-9]{1,5}", word) and int(word) <= BUDGET for word in words):
        raise InputError(
            f"--call-prices takes whole numbers from 0 to {BUDGET}, as in 0,200,{BUDGET}."
        )
    if words and not options.sweep_limit:
        raise InputError("--sweep-limit 0 leaves no sweep for --call-prices. Drop one of them.")
    return sorted(set(map(int, words))) or None


def _search(options: UtilityOptions) -> Search | None:
    search = None if options.search is None else str(options.search)
    if search is not None and options.command:
        raise InputError("Give --search or a command after --, not both.")
    if search is not None and not search.strip():
        raise InputError("--search is empty. Name a folder, a URL or a client config.")
    program = "".join(options.command[:1])
    if re.search(r"[=\s]", program) and not shutil.which(program):  # it may hold a key
        raise InputError(
            "The first word after -- is not a program. Write the command without quotes around"
            " it, and set its variables before `tooltrust`."
        )
    folder = search and not _is_url(search) and Path(search).expanduser()
    if folder and not folder.exists():
        name = re.split(r"[?=]", str(folder))[0]  # a key may follow
        raise InputError(
            f"There is no {name}. Give --search a folder of documents, an MCP server's URL with"
            " its https://, or a client config; put a server's command after --."
        )
    if (target := search or options.command) and not (folder and folder.is_dir()):
        chooser = "search_tool" if options.search_tool else "search"
        return mcp_search(
            target,
            options.search_tool,
            server=options.search_server,
            arguments=_arguments(options),
            headers=options.server_headers(),
            timeout=options.timeout or ModelOptions.timeout,
            any_tool=chooser not in options.from_file,
            may_start=options.may_start,
        )
    if name := next((name for name in _SERVER_FLAGS if getattr(options, name)), None):
        raise InputError(
            f"--{name.replace('_', '-')} is for an MCP server. Name one with --search, or after --."
        )
    return folder_search(folder) if folder else None


def _arguments(options: UtilityOptions) -> Json:
    arguments = {}
    for given in options.search_argument:
        name, equals, value = given.partition("=")
        if not (equals and name.strip()):  # it may be a bare key, so it is not shown
            raise InputError("--search-argument takes NAME=VALUE, as in country=DE.")
        try:
            arguments[name.strip()] = json.loads(value)
        except ValueError:
            arguments[name.strip()] = value
    return arguments


def _is_url(text: object) -> bool:
    return "://" in str(text)
