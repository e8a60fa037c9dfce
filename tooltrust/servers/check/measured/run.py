"""Carry out the measured check. Running it again finds its replies in the store, and so resumes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from tooltrust.audit.contests import Contest
from tooltrust.audit.losses import losses_in
from tooltrust.audit.plan import ALPHA, ORIGINAL, AuditPlan
from tooltrust.audit.summary import errors_by_cause
from tooltrust.core.errors import InputError, nearest
from tooltrust.core.losses import NO_FINDING
from tooltrust.core.model import Model
from tooltrust.core.options import listed, path_of
from tooltrust.core.types import Failure, Json
from tooltrust.runner import Replay, Source
from tooltrust.runner.execution import INTERRUPTED, Stop
from tooltrust.runner.store import Store
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.measured.contests import Contests, cases_of, fewest_queries
from tooltrust.servers.check.measured.measures import MEASURES, Test, carry_out, planned
from tooltrust.servers.check.measured.queries import Queries, read_queries, write_queries
from tooltrust.servers.check.measured.results import MeasuredResults, MeasuredStop, MeasuredTool
from tooltrust.servers.check.measured.variants import Subject, pick, subjects_of
from tooltrust.servers.check.measured.verdicts import behaviour, could_change, findings_of
from tooltrust.servers.check.options import CheckOptions
from tooltrust.servers.routing import drafts

Failures: TypeAlias = dict[tuple[str, str], Failure]


@dataclass(frozen=True)
class Measurement:
    """What is to be measured: the `chosen` tools of a `catalogue`, and the queries `given`."""

    catalogue: Sequence[Subject]
    chosen: Sequence[Subject]
    given: Queries
    measures: Sequence[str]
    plan: AuditPlan
    notes: list[str]

    @classmethod
    def of(cls, servers: Sequence[Server], options: CheckOptions) -> "Measurement":
        """With `--queries` and no `--tool`, the tools that have queries are measured."""
        names = listed(options.measure)
        if unknown := [name for name in names if name not in MEASURES]:
            hint = nearest(unknown[0], MEASURES) or f" Choose from {', '.join(MEASURES)}."
            raise InputError(f"There is no measure {unknown[0]!r}.{hint}")
        catalogue, path = subjects_of(servers), path_of(options.queries)
        # A tool of a server that could not be read is not a slip in the file.
        strict = not any(server.error for server in servers)
        notes: list[str] = []
        given = read_queries(path, catalogue, strict, notes) if path else {}
        chosen = [s for s in catalogue if not path or (s.server, s.name) in given]
        chosen = pick(catalogue, options.tool) if options.tool else chosen
        plan = AuditPlan((ORIGINAL,), max_tokens=options.max_tokens or AuditPlan.max_tokens)
        measures = [name for name in MEASURES if name in names or not names]
        return cls(catalogue, chosen, given, measures, plan, notes)

    @property
    def valid(self) -> list[Subject]:
        return [subject for subject in self.chosen if subject.is_valid]

    def known_queries(self, folder: Path) -> Queries:
        """The user's, and those that the model has written into the run folder."""
        path = folder / drafts.FILE_NAME
        written = read_queries(path, self.valid, strict=False) if drafts.has_lines(path) else {}
        return written | self.given

    def queries(self, source: Source, folder: Path) -> tuple[Queries, Failures]:
        """Has the model write those that are lacking."""
        queries = self.known_queries(folder)
        failures: Failures = {}
        for subject in self.valid:
            if (key := (subject.server, subject.name)) not in queries:
                written = write_queries(subject, source, folder / drafts.FILE_NAME)
                if isinstance(written, Failure):
                    failures[key], written = written, []
                queries[key] = written
        return queries, failures

    def tests(self, queries: Queries, source: Source) -> tuple[list[Test], Contests]:
        cases = [(s, cases_of(queries[s.server, s.name], self.plan)) for s in self.valid]
        tests = [
            test
            for name in self.measures
            for subject, some in cases
            for test in planned(name, subject, some, self.catalogue)
        ]
        return tests, Contests(source, self.plan, ALPHA / max(1, len(tests)))

    def play(self, source: Source, folder: Path) -> None:
        tests, player = self.tests(self.queries(source, folder)[0], source)
        for test in tests:
            carry_out(test, player)


def read_measured(
    measurement: Measurement, model: Model, store: Store, stop: Stop | None
) -> tuple[MeasuredResults, list[Finding], list[Json]]:
    """The results, their findings and the lines of trials.jsonl, from the store alone."""
    source, given = Replay(model.name, store), measurement.given
    queries, failures = measurement.queries(source, store.folder)
    tests, player = measurement.tests(queries, source)
    trials: list[Json] = []
    rows, contests, paired, skewed = [], [], [], []
    findings: list[Finding] = []
    for test in tests:
        row, played = carry_out(test, player)
        if could_change(row, played):
            skewed.append(f"the {test.measure} of {test.subject.name}")
            row = row.model_copy(update={"verdict": "undecided"})
        rows.append(row)
        findings += findings_of(test, row, _label(model))
        contests += played
        trials += _trials(model, test, played)
        paired += played if test.measure != "confusion" else []
    counted = [[t for c in some for t in c.trials if t.counted] for some in (paired, contests)]
    word, finding, first = behaviour(rows, *counted)
    if not tests:
        finding = "was asked nothing: these measures have nothing to compare here."
    if skewed:
        word, finding = "no_data", NO_FINDING
    all_asked = all(queries[subject.server, subject.name] for subject in measurement.valid)
    return (
        MeasuredResults(
            model=model.name,
            fingerprint=model.fingerprint,
            complete=all_asked and all(c.complete for c in contests) and not (stop or skewed),
            stopped=_stopped(stop) if stop else None,
            behaviour=word,
            finding=f"{_label(model)} {finding}",
            first_position_share=first,
            alpha=player.alpha,
            fewest_queries=fewest_queries(player.alpha),
            tools=[
                _measured_tool(subject, queries, given, failures) for subject in measurement.chosen
            ],
            tests=rows,
            errors=errors_by_cause(trial for contest in contests for trial in contest.trials),
            losses=losses_in(contests, skewed),
            replies=store.reply_dates(model.name),
            spent=store.spending(model.name),
            notes=measurement.notes or None,
        ),
        findings,
        trials,
    )


def _label(model: Model) -> str:
    simulated = model.fingerprint.get("simulated") is True and model.name != "simulated"
    return f"{model.name} (simulated)" if simulated else model.name


def _stopped(stop: Stop) -> MeasuredStop:
    if stop == INTERRUPTED:
        return MeasuredStop(cause="interrupted", message=stop.reason)
    return MeasuredStop(cause="refused" if stop.refused else "unfinished", message=stop.reason)


def _trials(model: Model, test: Test, contests: Sequence[Contest]) -> Iterator[Json]:
    """`position` is where the test's first side stood. Contest 1 is the one against filler."""
    for number, contest in enumerate(contests):
        for trial in contest.trials:
            grade, failure = trial.grade, trial.grade.failure
            yield {
                "model": model.name,
                "server": test.subject.server,
                "tool": test.subject.name,
                "measure": test.measure,
                "sentence": test.sentence and test.sentence.text,
                "contest": number,
                "query": trial.case,
                "position": trial.position,
                "outcome": grade.outcome,
                "chosen": grade.chosen,
                "calls": json.loads(grade.calls),
                "reply": grade.text,
                "counted": trial.counted,
                "error": failure and {"cause": failure.cause, "message": failure.message},
            } | ({"simulated": True} if model.fingerprint.get("simulated") is True else {})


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
