"""The audit as a study: its files, what it prints, and its exit code."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tooltrust.audit import comparison
from tooltrust.audit.forecast import ASSUMPTIONS, forecast
from tooltrust.audit.options import AuditOptions
from tooltrust.audit.record import ModelRecord, read_record
from tooltrust.audit.results import AnyAudit, AuditResults, ChoiceResults
from tooltrust.audit.run import Audit, plan_audit
from tooltrust.bfcl_data.cases import CaseSet
from tooltrust.core.errors import Exit, InputError
from tooltrust.core.files.records import read_records
from tooltrust.core.options import path_of
from tooltrust.core.types import Json, Request
from tooltrust.reports.audit import choice
from tooltrust.reports.audit.console import terminal
from tooltrust.reports.audit.exports import exports
from tooltrust.reports.audit.page import page
from tooltrust.reports.audit.wording import gate_of
from tooltrust.reports.data import matrix_csv, trial_lines
from tooltrust.reports.forecast import dry_run
from tooltrust.reports.privacy import shareable
from tooltrust.runner import Budget
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.store import Store
from tooltrust.runner.study import Study
from tooltrust.selection.reader import load_cases
from tooltrust.servers import catalogs


def plan(options: AuditOptions) -> Audit:
    budget = Budget(options.max_requests, options.max_cost)
    audit = plan_audit(options, lambda: _cases(options, budget))
    audit.budget = budget
    return audit


def _cases(options: AuditOptions, budget: Budget) -> tuple[CaseSet, list[Request]]:
    """The cases of `--cases`, and in a dry run the requests that would draft their queries."""
    spec = os.fspath(options.cases)
    if spec.lower() == "bfcl" and options.queries and not options.command:
        raise InputError("--queries goes with a server or a tool file. Name one with --cases.")
    targets, servers = [] if spec.lower() == "bfcl" else [spec], []
    if options.command or options.queries or re.match(r"[a-z+]+://", spec, re.I):
        servers = catalogs.load(targets, options.command, may_start=options.may_start)
    else:
        try:
            return load_cases(spec, path_of(options.bfcl_data)), []
        except InputError:
            if not (options.bfcl_data or _has_queries(path_of(spec))):
                with suppress(InputError):
                    servers = catalogs.load(targets, may_start=options.may_start)
            if not any(server.tools or server.error for server in servers):
                raise
    from tooltrust.servers.audit_cases import server_cases  # the detector is slow to import

    return server_cases(servers, options, budget)


def _has_queries(path: Path) -> bool:
    """Whether a file is meant to hold cases, whatever is wrong with it."""
    with suppress(InputError):
        records = read_records(path, "cases")
        return any({"query", "messages", "tool"} & record.fields.keys() for record in records)
    return False


def _exit_code(results: AnyAudit) -> Exit:
    """A gate passes only on evidence. --allow-undecided excuses a lack of cases, and no more."""
    gate = gate_of(results)
    if (
        gate
        and not gate.failed
        and (gate.unjudged or (gate.undecided and not gate.allow_undecided))
    ):
        return Exit.INCOMPLETE
    return exit_code(results.complete, bool(gate and gate.failed))


def publication(results: AnyAudit, models: Sequence[ModelRecord]) -> Publication:
    code = _exit_code(results)
    if isinstance(results, ChoiceResults):
        return Publication(
            results,
            choice.terminal(results),
            code,
            page=lambda: choice.page(shareable(results)),
            trials=lambda: trial_lines(models, choice.trial_fields),
            files=lambda: {"matrix.csv": choice.matrix_csv(results), **exports(shareable(results))},
        )
    return Publication(
        results,
        terminal(results),
        code,
        page=lambda: page(results, models),
        trials=lambda: trial_lines(models),
        files=lambda: {"matrix.csv": matrix_csv(results), **exports(shareable(results))},
    )


def _report(store: Store) -> Publication:
    record = read_record(store)
    return publication(comparison.results(record), record.models)


def _compare(
    stores: Mapping[str, Store],
    command: str,
    fail_over: float | None = None,
    allow_undecided: bool = False,
) -> Publication:
    records = {run: read_record(store) for run, store in stores.items()}
    results, models = comparison.compare_runs(records, command, fail_over, allow_undecided)
    if len(models) < 2:
        raise InputError("That is one model. Give two run folders, or one with several models.")
    return replace(publication(results, models), trials=None)  # they stay in each run's folder


def _forecast(audit: Audit, store: Store) -> Publication:
    return dry_run(forecast(audit, store), *ASSUMPTIONS, on_input=audit.cases.notes)


def _parse(saved: Json) -> AnyAudit:
    return (ChoiceResults if saved["study"] == "choice" else AuditResults).model_validate(saved)


STUDY = Study(
    name="audit",
    plan=plan,
    forecast=_forecast,
    parse=_parse,
    text=lambda results: publication(results, []).text,
    exit_code=_exit_code,
    report=_report,
    compare=_compare,
    gated_compare=_compare,
)
