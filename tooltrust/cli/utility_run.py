"""Carry out `tooltrust utility`, and write its results."""

import json
from collections.abc import Mapping
from contextlib import ExitStack

from tooltrust.cli.console import Exit, show
from tooltrust.cli.study import default_folder, run_study
from tooltrust.cli.utility_flags import UtilityFlags
from tooltrust.core.types import Json
from tooltrust.reports import utility as report
from tooltrust.reports.figures import dollars, duration
from tooltrust.reports.plain import table, wrap
from tooltrust.reports.study.folder import Publication
from tooltrust.runner.execution import Job, Turn
from tooltrust.runner.store import Store, snapshot
from tooltrust.when_to_call.utility.comparison import compare
from tooltrust.when_to_call.utility.forecast import REPLY_TOKENS, forecast
from tooltrust.when_to_call.utility.outcomes import Asker
from tooltrust.when_to_call.utility.plan import STUDY, UtilityPlan
from tooltrust.when_to_call.utility.record import JUDGE, read_record
from tooltrust.when_to_call.utility.run import play_plan
from tooltrust.when_to_call.utility.search import StoredSearch


def run(flags: UtilityFlags) -> Exit:
    models, judge = flags.open_models(flags.judge)
    plan = flags.plan(models)
    helpers = {JUDGE: judge} if judge else {}
    job = Job(
        STUDY,
        flags.words(plan),
        plan.fixed(),
        plan.free(),
        models,
        lambda t: _play(plan, t),
        helpers,
    )
    if not flags.dry_run:
        return run_study(job, flags)
    with snapshot(flags.out or default_folder(job)) as store:
        job.manifest().check_fits(store)
        figures = forecast(plan, models, judge, store)
    show(json.dumps(figures, indent=2) if flags.json else _forecast_table(figures))
    return Exit.DONE


def publication(store: Store) -> Publication:
    record = read_record(store)
    return report.of_run(record, record.results(store))


def comparison(stores: Mapping[str, Store], command: str) -> Publication:
    records = {run: read_record(store) for run, store in stores.items()}
    return report.of_comparison(compare(records, command))


def _play(plan: UtilityPlan, turn: Turn) -> None:
    plan.save(turn.store)
    searches = [StoredSearch(turn.store, task.search) for task in plan.tasks]
    with ExitStack() as stack:
        for search in searches:
            stack.callback(search.close)
            if not turn.store.has_replies():  # after a reply, the folder would refuse a mended one
                search.start()
        asker = Asker(turn.source, turn.helpers.get(JUDGE), turn.model.name in plan.open_models)
        play_plan(plan, asker, [search.search for search in searches])


def _forecast_table(figures: Json) -> str:
    entries = [(entry["model"], entry) for entry in figures["models"]]
    if judge := figures["judge"]:
        entries.append((f"{judge['model']} (judge)", judge))
    rows = [["", "requests", "input tokens", "output tokens", "cost", "at the cap", "time here"]]
    for name, entry in entries:
        likely = entry["expected"]
        counts = (f"{likely[key]:,}" for key in ("requests", "prompt_tokens", "completion_tokens"))
        costs = map(dollars, (likely["cost"], entry["cost_at_cap"]))
        seconds = likely["seconds"]
        rows.append([name, *counts, *costs, "" if seconds is None else duration(seconds)])
    if all(entry["expected"]["seconds"] is None for _, entry in entries):
        rows = [row[:-1] for row in rows]
    note = (
        "No model was asked. Replies already stored are left out, and so are retries. The figures"
        f" are for a model that never searches unprompted and replies in {REPLY_TOKENS} tokens;"
        ' "at the cap" is the cost if every reply uses all of --max-tokens.'
    )
    if searches := sum(entry["server_searches"] for entry in figures["models"]):
        note += f" The search server would get up to {searches:,} queries, which are not priced."
    return "\n".join([*table(rows, "<>>>>>>"), "", *wrap(note)])
