"""What a run would cost, without asking any model."""

from tooltrust.runner.forecast import Forecast, Misses, at_most, forecast_of, preflight_of
from tooltrust.runner.store import Store
from tooltrust.servers.rivals.job import RivalsJob

REPLY_TOKENS = 40
ASSUMPTIONS = (
    '"Expected" is for a model that does not reason. It counts no early stop.',
    '"At most" is for replies that use all of --max-tokens.',
)


def forecast(job: RivalsJob, store: Store) -> Forecast:
    lineup, members = job.lineup(store.folder), job.undrafted(store.folder)
    if members:
        drafts = (case for member in members for case in job.drafter.placeholders(member))
        lineup = job.lineup_of([*(query.case for query in lineup.queries), *drafts])
    models = []
    for model in job.models:
        misses = Misses(model.name, store)
        if members and model is job.models[0]:
            misses.fetch(job.drafter.requests(members))
        job.experiment(lineup, store).play(misses)
        waiting = [*misses.requests.values()]
        requests = [*preflight_of(model, waiting), *waiting]
        models.append(forecast_of(model, requests, REPLY_TOKENS, at_most(model, requests)))
    return Forecast(models=models)
