"""What an evaluation would cost, without asking the model."""

from tooltrust.runner.forecast import Misses, ModelForecast, at_most, forecast_of, preflight_of
from tooltrust.runner.store import Store
from tooltrust.servers.eval.job import EvalJob

REPLY_TOKENS = 40
ASSUMPTIONS = (
    '"Expected" is for a model that does not reason.',
    '"At most" is for replies that use all of --max-tokens.',
)


def forecast(job: EvalJob, store: Store) -> ModelForecast:
    (model,) = job.models
    job.resume(store)
    misses, cases = Misses(model.name, store), job.cases(store.folder)[0]
    members = job.undrafted(cases)
    misses.fetch(job.drafter.requests(members))
    job.tables([*cases, *(case for m in members for case in job.drafter.placeholders(m))], misses)
    waiting = [*misses.requests.values()]
    requests = [*preflight_of(model, waiting), *waiting]
    return forecast_of(model, requests, REPLY_TOKENS, at_most(model, requests))
