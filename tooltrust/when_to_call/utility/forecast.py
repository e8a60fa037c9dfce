"""Estimate a run's remaining cost, by playing it with a stand-in for each missing reply."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from tooltrust.core.model import Model
from tooltrust.core.types import Failure, Reply, Request
from tooltrust.runner import Result
from tooltrust.runner.forecast import Forecast, forecast_of, preflight_of
from tooltrust.runner.job import helper_name
from tooltrust.runner.room import fullest_reply
from tooltrust.runner.store import Store
from tooltrust.when_to_call.utility.outcomes import Asker
from tooltrust.when_to_call.utility.plan import SearchTask, UtilityPlan
from tooltrust.when_to_call.utility.record import JUDGE
from tooltrust.when_to_call.utility.run import play_plan
from tooltrust.when_to_call.utility.search.protocol import LONGEST_RESULT, RESULTS
from tooltrust.when_to_call.utility.search.stored import StoredSearch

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
        return [
            fullest_reply(self.store, self.name, request) or self._made_up(request)
            for request in requests
        ]

    def _made_up(self, request: Request) -> Reply:
        self.missing[request.key] = request
        return Reply(self.text or f"{self.name} {request.key[:32]}")  # each is judged apart


def forecast(
    plan: UtilityPlan, models: Sequence[Model], judge: Model | None, store: Store
) -> Forecast:
    """Estimate each model's remaining requests and cost. It writes to `store`."""
    verdicts = _StandIn(helper_name(JUDGE), store, _VERDICT) if judge else None
    entries = []
    for model in models:
        replies, queries = _StandIn(model.name, store), set[str]()
        searches = [_search(task, store, queries) for task in plan.tasks]
        play_plan(plan, Asker(replies, verdicts, model.name in plan.open_models), searches)
        asked = [*replies.missing.values()]
        asked += preflight_of(model, asked, multi_turn=True)
        entry = forecast_of(model, asked, REPLY_TOKENS)
        entries.append(entry.model_copy(update={"server_searches": len(queries)}))
    judged = None
    if judge and verdicts:
        judged = forecast_of(judge, [*verdicts.missing.values()], VERDICT_TOKENS, is_helper=True)
    return Forecast(models=entries, judge=judged)


def assumptions(figures: Forecast) -> str:
    note = (
        f"The figures are for a model that never searches unprompted and replies in {REPLY_TOKENS}"
        ' tokens; "at the cap" is the cost if every reply uses all of --max-tokens.'
    )
    if searches := sum(entry.server_searches or 0 for entry in figures.models):
        note += f" The search server would get up to {searches:,} queries, which are not priced."
    return note


def _search(task: SearchTask, store: Store, queries: set[str]) -> Callable[[str], str | Failure]:
    """An embedded search is free, so it is used. A server is not started."""
    stored = StoredSearch(store, task.identity if task.identity["kind"] == "mcp" else task.search)

    def search(query: str) -> str:
        if isinstance(results := stored.search(query), Failure):
            queries.add(query)
            return "word " * (RESULTS * LONGEST_RESULT // 5)
        return results

    return search
