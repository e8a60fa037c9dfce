"""Carry out the measured check. Running it again finds its replies in the store, and so resumes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from tooltrust.audit.faults import errors_by_cause
from tooltrust.audit.plan import ALPHA, ORIGINAL, AuditPlan
from tooltrust.core.errors import InputError, ModelError, QuotaError
from tooltrust.core.model import Model, is_remote
from tooltrust.core.types import Failure, Request
from tooltrust.runner import Budget, Progress, Replay, Result, Runner
from tooltrust.runner.manifest import refuse_studies
from tooltrust.runner.store import Store
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.measured import queries as query_files
from tooltrust.servers.check.measured.contests import Contests, cases_of, fewest_queries
from tooltrust.servers.check.measured.measures import MEASURES, carry_out, planned
from tooltrust.servers.check.measured.queries import Queries, read_queries, write_queries
from tooltrust.servers.check.measured.variants import Subject, pick, subjects_of
from tooltrust.servers.check.measured.verdicts import behaviour, findings_of
from tooltrust.servers.check.results import MeasuredResults, MeasuredStop, MeasuredTool

Failures: TypeAlias = dict[tuple[str, str], Failure]


@dataclass(frozen=True)
class Settings:
    """With `queries` and no `tools`, the tools that have queries are measured."""

    tools: Sequence[str] = ()
    queries: Path | None = None
    measures: Sequence[str] = MEASURES
    max_tokens: int = 1024
    concurrency: int = 8


@dataclass
class CheckSource:
    """Tries a server before its first request. Once stopped, it only reads the store."""

    model: Model
    store: Store
    runner: Runner
    interrupted: bool = False
    refusal: ModelError | None = None
    _tried: bool = field(default=False, init=False)

    def fetch(self, requests: Sequence[Request]) -> list[Result]:
        if not (self.interrupted or self.refusal):
            try:
                self._try_server(requests)
                return self.runner.fetch(requests)
            except KeyboardInterrupt:
                self.interrupted = True
            except ModelError as error:
                self.refusal = error
        return Replay(self.model.name, self.store).fetch(requests)

    def _try_server(self, requests: Sequence[Request]) -> None:
        stored = (self.store.get(self.model.name, request.key) for request in requests)
        if not self._tried and is_remote(self.model) and not all(stored):
            self._tried = True
            self.runner.preflight()

    def stop(self) -> MeasuredStop | None:
        error = self.refusal or self.runner.error
        if self.interrupted:
            return MeasuredStop(cause="interrupted", message="interrupted")
        if error and not isinstance(error, QuotaError):
            return MeasuredStop(cause="refused", message=str(error))
        reason = str(error) if error else self.runner.stopped
        return MeasuredStop(cause="unfinished", message=reason) if reason else None


def measure(
    servers: Sequence[Server],
    settings: Settings,
    model: Model,
    store: Store,
    budget: Budget,
    progress: Progress,
) -> tuple[MeasuredResults, list[Finding]]:
    catalogue = subjects_of(servers)
    # A tool of a server that could not be read is not a slip in the file.
    strict = not any(server.error for server in servers)
    notes: list[str] = []
    given = read_queries(settings.queries, catalogue, strict, notes) if settings.queries else None
    chosen = [s for s in catalogue if given is None or (s.server, s.name) in given]
    chosen = pick(catalogue, settings.tools) if settings.tools else chosen
    _claim(store, model, budget)
    asker = CheckSource(
        model, store, Runner(model, store, None, budget, settings.concurrency, progress)
    )
    valid = [subject for subject in chosen if subject.is_valid]
    queries, failures = _queries(valid, given or {}, asker)

    plan = AuditPlan((ORIGINAL,), max_tokens=settings.max_tokens)
    tests = [
        test
        for name in settings.measures
        for s in valid
        for test in planned(name, s, cases_of(queries[s.server, s.name], plan), catalogue)
    ]
    arena = Contests(asker, plan, ALPHA / max(1, len(tests)))
    rows, contests, duels = [], [], []
    findings: list[Finding] = []
    for test in tests:
        row, played = carry_out(test, arena)
        rows.append(row)
        findings += findings_of(test, row, _label(model))
        contests += played
        duels += played if test.measure != "confusion" else []
    counted = [[t for c in some for t in c.trials if t.counted] for some in (duels, contests)]
    word, finding, first = behaviour(rows, *counted)
    if not tests:
        finding = "was asked nothing: these measures have nothing to compare here."
    all_asked = all(queries[subject.server, subject.name] for subject in valid)
    return MeasuredResults(
        model=model.name,
        fingerprint=model.fingerprint,
        complete=all_asked and all(c.complete for c in contests) and not asker.stop(),
        stopped=asker.stop(),
        behaviour=word,
        finding=f"{_label(model)} {finding}",
        first_position_share=first,
        alpha=arena.alpha,
        fewest_queries=fewest_queries(arena.alpha),
        tools=[_measured_tool(subject, queries, given or {}, failures) for subject in chosen],
        tests=rows,
        errors=errors_by_cause(trial for contest in contests for trial in contest.trials),
        spent=store.spending(model.name),
        notes=notes or None,
    ), findings


def _label(model: Model) -> str:
    simulated = model.fingerprint.get("simulated") is True and model.name != "simulated"
    return f"{model.name} (simulated)" if simulated else model.name


def _claim(store: Store, model: Model, budget: Budget) -> None:
    """Replies are filed by the model's name, so a folder must not see that name change meaning."""
    refuse_studies(store)
    budget.check_price(model)
    known = store.document("check") or {}
    fingerprint = json.loads(json.dumps(model.fingerprint))
    if store.has_replies(model.name) and known.get(model.name) != fingerprint:
        raise InputError(
            f"{store.folder} holds replies of another {model.name} (its weights, precision or"
            " server differ). Choose another folder with --out."
        )
    store.save({"check": known | {model.name: fingerprint}})


def _queries(
    subjects: Sequence[Subject], given: Queries, asker: CheckSource
) -> tuple[Queries, Failures]:
    path = asker.store.folder / query_files.FILE_NAME
    has_lines = path.is_file() and path.read_bytes().strip()
    queries = (read_queries(path, subjects, strict=False) if has_lines else {}) | given
    failures: Failures = {}
    for subject in subjects:
        if (key := (subject.server, subject.name)) not in queries:
            written = write_queries(subject, asker, path)
            if isinstance(written, Failure):
                failures[key], written = written, []
            queries[key] = written
    return queries, failures


def _measured_tool(
    subject: Subject, queries: Queries, given: Queries, failures: Failures
) -> MeasuredTool:
    key = subject.server, subject.name
    skipped = None if subject.is_valid else "its definition is invalid"
    if failure := failures.get(key):
        fix = "run again" if failure.transient else "give some with --queries"
        skipped = f"the request for its queries failed ({failure.message[:200]}); {fix}"
    elif subject.is_valid and not queries[key]:
        skipped = "the model wrote no queries for it; give some with --queries"
    return MeasuredTool(
        server=subject.server,
        name=subject.name,
        queries=len(queries.get(key, ())),
        queries_by="user" if key in given else "model",
        skipped=skipped,
    )
