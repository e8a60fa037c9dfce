"""The audit as a study: its files, what it prints, and its exit code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tooltrust.audit import comparison
from tooltrust.audit.forecast import ASSUMPTIONS, forecast
from tooltrust.audit.record import ModelRecord, read_record
from tooltrust.audit.results import AnyAudit, AuditResults, ChoiceResults
from tooltrust.audit.run import Audit
from tooltrust.core.errors import Exit, InputError
from tooltrust.core.types import Json
from tooltrust.reports.audit import choice
from tooltrust.reports.audit.console import terminal
from tooltrust.reports.audit.exports import exports
from tooltrust.reports.audit.page import page
from tooltrust.reports.audit.privacy import shareable
from tooltrust.reports.audit.wording import gate_of
from tooltrust.reports.data import matrix_csv, trial_lines
from tooltrust.reports.forecast import dry_run
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.store import Store
from tooltrust.runner.study import Study
from tooltrust.servers.audit_cases import plan_any_audit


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
    plan=plan_any_audit,
    forecast=_forecast,
    parse=_parse,
    text=lambda results: publication(results, []).text,
    exit_code=_exit_code,
    report=_report,
    compare=_compare,
    gated_compare=_compare,
)
