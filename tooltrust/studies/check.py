"""The check as a study: its files, what it prints, and its exit code."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tooltrust.core.errors import Exit, InputError
from tooltrust.core.options import path_of
from tooltrust.reports.check.formats import formatted
from tooltrust.reports.plain import one_line
from tooltrust.runner.folder import Publication, exit_code, in_every_format
from tooltrust.runner.study import Stops, Study
from tooltrust.servers import catalogs
from tooltrust.servers.check.baseline import update_baseline
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.job import CheckJob, plan_check
from tooltrust.servers.check.offline import failure
from tooltrust.servers.check.results import CheckResults, check_adapter

if TYPE_CHECKING:
    from tooltrust.runner.store import Store


def publish(job: CheckJob, store: Store | None, stops: Stops) -> Publication:
    gate, options, trials = job.gate, job.options, None
    if job.measurement and store:
        from tooltrust.servers.check.measured.run import read_measured

        (model,) = job.models
        read = read_measured(job.measurement, model, store, stops.get(model.name))
        gate.measured, gate.measured_findings, trials = read
    if save := path_of(options.save):
        catalogs.save(gate.servers, save)
    baseline = path_of(options.baseline)
    notes = [_update(gate, baseline)] if options.update_baseline and baseline else []
    results, printed = gate.results(), "json" if options.json else options.format
    publication = Publication(
        results,
        formatted(results, printed),
        _exit_code(results),
        trials=None if trials is None else lambda: (json.dumps(line) + "\n" for line in trials),
        notes=[*notes, *_notes(results, printed)],
    )
    return in_every_format(publication, formatted)


def _exit_code(results: CheckResults) -> Exit:
    unread = any(server.error for server in results.servers)
    if results.measured and results.measured.undecided and not results.passed:
        return Exit.INCOMPLETE
    return Exit.BAD_INPUT if unread else exit_code(results.complete, not results.passed)


def _update(gate: Gate, path: Path) -> str:
    # One with only prompts or resources is pinned too, or no config with it could be approved.
    had_tools = {pin.name for pin in gate.baseline or () if pin.tools}
    needed = [s for s in gate.servers if s.name in had_tools or not (s.prompts or s.resources)]
    if not needed or any(map(failure, needed)) or (gate.measured and not gate.measured.complete):
        return f"{path} is left as it was, because the check is incomplete."
    pins = gate.pins()
    others = update_baseline(path, gate.baseline or (), gate.servers, pins)
    gate.baseline = pins
    if not others:
        return f"Wrote the baseline {path}."
    names = one_line(", ".join(others))
    return (
        f"Wrote the baseline {path}, and kept the servers that were not checked: {names}. To drop"
        " one, delete its entry."
    )


def _notes(results: CheckResults, printed: str) -> Iterator[str]:
    for server in results.servers:
        for warning in server.warnings if printed != "text" else ():  # the text has them already
            yield one_line(f"Warning: {server.name}: {warning}")
        if server.error:
            yield f"Error: {one_line(server.name)} was not checked. {server.error}"
    if (measured := results.measured) and printed != "text":
        yield from (one_line(f"Undecided: {reason}") for reason in measured.undecided or ())
    if not measured or measured.complete:
        return
    if not measured.stopped:  # running it again may change nothing
        yield "The measured check is incomplete: some requests failed, or a tool has no queries."
    elif measured.stopped.cause == "unfinished":
        yield "The measured check is incomplete. The same command goes on from here."


def _forecast(job: CheckJob, store: Store) -> Publication:
    from tooltrust.reports.forecast import dry_run
    from tooltrust.runner.forecast import Forecast
    from tooltrust.servers.check.measured.forecast import ASSUMPTIONS, forecast

    for server in job.gate.servers:  # or its tools would seem to cost nothing
        if reason := failure(server):
            raise InputError(f"{one_line(server.name)} was not read. {reason}")
    assert job.measurement
    return dry_run(Forecast(models=[forecast(job.measurement, job.models[0], store)]), *ASSUMPTIONS)


STUDY = Study(
    name="check",
    plan=plan_check,
    forecast=_forecast,
    parse=lambda saved: check_adapter().validate_python(saved),
    text=lambda results: formatted(results, "text"),
    exit_code=_exit_code,
    publish=publish,
)
