"""What an improvement would cost, without asking any model."""

from contextlib import suppress

from tooltrust.runner.forecast import Forecast, Misses, forecast_of, preflight_of
from tooltrust.runner.job import helper_name
from tooltrust.runner.store import Store
from tooltrust.selection.chooser import choose_each
from tooltrust.servers.improve.brief import dossiers
from tooltrust.servers.improve.candidates import Candidate, edited
from tooltrust.servers.improve.choosing import Waiting
from tooltrust.servers.improve.job import ImproveJob

CALL_TOKENS, REWRITE_TOKENS = 40, 150
ASSUMPTIONS = (
    '"Expected" is for a run in which every candidate passes. Each round that refuses some asks the'
    " training queries again, so set --max-cost or --max-requests.",
)


def forecast(job: ImproveJob, store: Store) -> Forecast:
    misses = Misses(job.model.name, store) if job.model else None
    rewrites = Misses(helper_name(job.role), store) if job.rewriter else None
    experiment, candidates = job.experiment(misses), None
    with suppress(Waiting):  # as far as the store has answers, the requests are known
        candidates = job.written(experiment, rewrites).candidates
        if job.options.has_writer:
            experiment.test(experiment.choose(candidates))
    if rewrites and misses and misses.requests and not rewrites.requests and candidates is None:
        bare = dossiers(job.scope.values(), job.sides.after, [])
        rewrites.fetch([job.rewrite_request(tool) for tool in bare])
    if misses and job.options.has_writer and (misses.requests or candidates is None):
        _guess_trials(job, _placeholders(job) if candidates is None else candidates, misses)
    models, rewriter = [], None
    if job.model and misses:
        waiting = [*misses.requests.values()]
        models = [
            forecast_of(job.model, [*preflight_of(job.model, waiting), *waiting], CALL_TOKENS)
        ]
    if job.rewriter and rewrites:
        waiting = [*rewrites.requests.values()]
        rewriter = forecast_of(job.rewriter, waiting, REWRITE_TOKENS, is_helper=True)
    return Forecast(models=models, rewriter=rewriter)


def _placeholders(job: ImproveJob) -> list[Candidate]:
    if not job.rewriter:
        return list(job.proposals or job.savings())
    members = job.scope.values()
    return [Candidate.of(m, {None: f"{m.tool.description} (rewritten)"}) for m in members]


def _guess_trials(job: ImproveJob, candidates: list[Candidate], misses: Misses) -> None:
    old, parts = job.sides.after, job.parts
    new = edited(old, candidates)
    asked = [(parts.training, new), (parts.held_out, old), (parts.held_out, new)]
    for candidate in () if job.options.shrink else candidates:
        own = [case for case in parts.training if candidate.key in case.wanted]
        asked.append((own, edited(old, [candidate])))
    choose_each(asked, job.chooser, misses)
