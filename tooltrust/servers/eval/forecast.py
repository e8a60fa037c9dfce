"""What an evaluation would cost, without asking the model."""

from tooltrust.runner.forecast import Misses, ModelForecast, at_most, forecast_of, preflight_of
from tooltrust.runner.store import Store
from tooltrust.servers.eval.job import EvalJob
from tooltrust.servers.eval.queries import Query, draft_requests, undrafted
from tooltrust.servers.routing.drafts import A_BATCH, NEAR_MISSES

REPLY_TOKENS = 40
ASSUMPTIONS = (
    '"Expected" is for a model that does not reason, and counts no discount for a cached prefix.',
    '"At most" is for replies that use all of --max-tokens.',
)
# Stands for the rest of a query that the model has yet to write.
_QUERY = "word " * 20


def forecast(job: EvalJob, store: Store) -> ModelForecast:
    (model,) = job.models
    job.resume(store)
    misses, queries = Misses(model.name, store), job.queries(store.folder)[0]
    if not job.given:
        members = undrafted(job.sides, queries)
        misses.fetch(draft_requests(members, job.sides))
        numbers = range(A_BATCH + NEAR_MISSES)
        queries += [Query(f"{one.key} {n} {_QUERY}", None) for one in members for n in numbers]
    job.tables(queries, misses)
    waiting = [*misses.requests.values()]
    requests = [*preflight_of(model, waiting), *waiting]
    return forecast_of(model, requests, REPLY_TOKENS, at_most(model, requests))
