"""What an evaluation would cost, without asking the model."""

from tooltrust.core.model import Model, is_remote
from tooltrust.runner.forecast import Misses, ModelForecast, at_most, forecast_of, preflight_of
from tooltrust.runner.store import Store
from tooltrust.servers.eval.job import EvalJob

REPLY_TOKENS = 40
ASSUMPTIONS = (
    '"Expected" is for a model that does not reason.',
    '"At most" is for replies that use all of --max-tokens.',
)


def forecast(job: EvalJob, model: Model, store: Store) -> ModelForecast:
    job.resume(store)
    misses, cases = Misses(model.name, store), job.cases(store.folder)[0]
    members = job.undrafted(cases)
    if model is min(job.models, key=is_remote):  # it has the first turn, and drafts for all
        misses.fetch(job.drafter.requests(members))
    cases = [*cases, *(case for member in members for case in job.drafter.placeholders(member))]
    job.tables(cases, model, misses)
    misses.fetch(list(job.later_steps(cases, model, misses)))
    waiting = [*misses.requests.values()]
    requests = [*preflight_of(model, waiting, job.MULTI_TURN), *waiting]
    return forecast_of(model, requests, REPLY_TOKENS, at_most(model, requests))
