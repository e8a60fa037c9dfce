"""Carry out `tooltrust audit`, and choose its exit code."""

import json

from tooltrust.audit.forecast import forecast
from tooltrust.audit.run import AuditExecution
from tooltrust.cli.audit_flags import AuditFlags, build_audit, default_folder
from tooltrust.cli.console import Exit, show
from tooltrust.cli.finishing import finish
from tooltrust.cli.progress import Bar
from tooltrust.core.types import Json
from tooltrust.reports.figures import dollars, duration
from tooltrust.runner import Budget
from tooltrust.runner.store import open_store, snapshot


def run(flags: AuditFlags) -> Exit:
    audit = build_audit(flags)
    folder = flags.out or default_folder(audit)
    if flags.dry_run:
        with snapshot(folder) as store:
            figures = forecast(audit, store)
        show(json.dumps(figures, indent=2) if flags.json else _forecast_table(figures))
        return Exit.DONE

    with open_store(folder) as store:
        budget = Budget(flags.max_requests, flags.max_cost)
        execution = AuditExecution(audit, store, budget, flags.concurrency, Bar)
        unfinished = execution.check()
        return finish(lambda: execution.run(unfinished), execution.stops, store, flags.json)


def _forecast_table(figures: Json) -> str:
    entries = [(entry["model"], entry) for entry in figures["models"]]
    if rewriter := figures["rewriter"]:
        entries.append((f"{rewriter['model']} (rewriter)", rewriter))
    lines = []
    for name, entry in entries:
        timed = entry["expected"]["seconds"] is not None
        heads = f"{'requests':>22}{'input tokens':>16}{'output tokens':>16}{'cost':>12}"
        lines += [name, heads + f"{'time here':>14}" * timed]
        for label in ("expected", "at_most"):
            tally = entry[label]
            lines.append(
                f"  {label.replace('_', ' '):<10}{tally['requests']:>10,}"
                f"{tally['prompt_tokens']:>16,}{tally['completion_tokens']:>16,}"
                f"{dollars(tally['cost']):>12}"
                + (f"{duration(tally['seconds']):>14}" if timed else "")
            )
    lines += [
        "",
        "No model was asked. Replies already stored are left out, and so are retries.",
        '"Expected" is for a model that is swayed like the paper\'s average and does not reason.',
        '"At most" is for contests that never settle and replies that use all of --max-tokens.',
    ]
    return "\n".join(lines)
