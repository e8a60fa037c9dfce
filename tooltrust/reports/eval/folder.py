"""The evaluation as a study: its files, what it prints, and its exit code."""

import json
from importlib import import_module

from tooltrust.reports.check import FILES
from tooltrust.reports.plain import inert
from tooltrust.runner.folder import REPORT, Publication, exit_code
from tooltrust.runner.store import Store
from tooltrust.runner.study import Stops, Study
from tooltrust.servers.eval.job import EvalJob, plan_eval
from tooltrust.servers.eval.reading import Evaluation
from tooltrust.servers.eval.results import EvalResults


def formatted(results: EvalResults, name: str) -> str:
    """`name` is "text" or a key of FILES. Each format imports only what it needs."""
    if name == "json":
        return inert(results.to_json())
    module = import_module(f"{__package__}.{'page' if name == 'html' else name}")
    return inert(module.write(results), markup=name in ("html", "junit"))


def _publish(job: EvalJob, store: Store | None, stops: Stops) -> Publication:
    evaluation = Evaluation(job, store, bool(stops))
    results, printed = evaluation.results(), "json" if job.options.json else job.options.format
    return Publication(
        results,
        formatted(results, printed),
        exit_code(results.complete, not results.passed),
        page=lambda: formatted(results, "html") + "\n",
        trials=lambda: (json.dumps(one) + "\n" for one in evaluation.trials()),
        files=lambda: {
            file: formatted(results, name) + "\n" for name, file in FILES.items() if file != REPORT
        },
        notes=[] if printed == "text" else [f"Incomplete: {why}" for why in results.unfinished],
    )


def _forecast(job: EvalJob, store: Store) -> Publication:
    from tooltrust.reports.forecast import dry_run
    from tooltrust.runner.forecast import Forecast
    from tooltrust.servers.eval.forecast import ASSUMPTIONS, forecast

    return dry_run(Forecast(models=[forecast(job, store)]), *ASSUMPTIONS)


STUDY = Study(
    name="eval",
    plan=plan_eval,
    forecast=_forecast,
    parse=EvalResults.model_validate,
    text=lambda results: formatted(results, "text"),
    publish=_publish,
)
