"""What a run would still cost: it is played with a stand-in for each reply that the store lacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tooltrust.core.model import Model, Timed, is_remote, tally
from tooltrust.core.types import Failure, Json, Reply, Request
from tooltrust.models import estimate_tokens
from tooltrust.models.preflight import PREFLIGHT
from tooltrust.runner import Result
from tooltrust.runner.execution import helper_name
from tooltrust.runner.store import Store
from tooltrust.when_to_call.utility.outcomes import Asker
from tooltrust.when_to_call.utility.plan import SearchTask, UtilityPlan
from tooltrust.when_to_call.utility.record import JUDGE
from tooltrust.when_to_call.utility.run import play_plan
from tooltrust.when_to_call.utility.search import StoredSearch
from tooltrust.when_to_call.utility.search.protocol import LONGEST_RESULT, RESULTS

REPLY_TOKENS = 15
VERDICT_TOKENS = 50
_VERDICT = '{"claims": [{"verdict": "right"}]}'


@dataclass
class _StandIn:
    """It never calls, which is the longer way through a question."""

    name: str
    store: Store
    text: str = ""
    missing: dict[str, Request] = field(default_factory=dict)

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        return [self.store.get(self.name, one.key) or self._made_up(one) for one in requests]

    def _made_up(self, request: Request) -> Reply:
        self.missing[request.key] = request
        return Reply(self.text or f"{self.name} {request.key[:32]}")  # each is judged apart


def forecast(plan: UtilityPlan, models: Sequence[Model], judge: Model | None, store: Store) -> Json:
    """It writes to `store`."""
    verdicts = _StandIn(helper_name(JUDGE), store, _VERDICT) if judge else None
    entries = []
    for model in models:
        replies, queries = _StandIn(model.name, store), set[str]()
        searches = [_search(task, store, queries) for task in plan.tasks]
        play_plan(plan, Asker(replies, verdicts, model.name in plan.open_models), searches)
        asked = [*replies.missing.values()]
        asked += [PREFLIGHT] if asked and is_remote(model) else []
        entries.append(_entry(model, asked, REPLY_TOKENS) | {"server_searches": len(queries)})
    judged = None
    if judge and verdicts:
        judged = _entry(judge, [*verdicts.missing.values()], VERDICT_TOKENS)
    return {"format": 1, "dry_run": True, "models": entries, "judge": judged}


def _search(task: SearchTask, store: Store, queries: set[str]) -> Callable[[str], str | Failure]:
    """An embedded search is free, so it is used. A server is not started."""
    stored = StoredSearch(store, task.identity if task.identity["kind"] == "mcp" else task.search)

    def search(query: str) -> str:
        if isinstance(found := stored.search(query), Failure):
            queries.add(query)
            return "word " * (RESULTS * LONGEST_RESULT // 5)
        return found

    return search


def _entry(model: Model, requests: Sequence[Request], reply_tokens: int) -> Json:
    prompt = sum(map(estimate_tokens, requests))
    caps = [request.max_tokens for request in requests if not request.states_only]
    completion = sum(min(cap, reply_tokens) for cap in caps)
    seconds = None
    if isinstance(model, Timed):
        seconds = model.seconds(requests, reply_tokens) if requests else 0.0
    return {
        "model": model.name,
        "expected": tally(model, len(requests), prompt, completion) | {"seconds": seconds},
        "cost_at_cap": model.price.of(prompt, sum(caps)) if model.price else None,
    }
