"""Carry out the measured check. Running it again finds its replies in the store, and so resumes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltrust.audit.contests import Contest
from tooltrust.audit.losses import losses_in
from tooltrust.audit.plan import ALPHA
from tooltrust.audit.summary import errors_by_cause
from tooltrust.core.errors import InputError, nearest
from tooltrust.core.losses import NO_FINDING
from tooltrust.core.model import Model
from tooltrust.core.options import listed, path_of
from tooltrust.core.types import Case, Failure, Json, Request, digest
from tooltrust.runner import Replay, Source
from tooltrust.runner.job import INTERRUPTED, Stop
from tooltrust.runner.store import Store
from tooltrust.selection.drafter import Drafter
from tooltrust.selection.names import ToolNames
from tooltrust.selection.reader import read_own_queries
from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.measured.contests import Contests, fewest_queries
from tooltrust.servers.check.measured.measures import MEASURES, Test, carry_out, planned
from tooltrust.servers.check.measured.queries import Queries, read_drafts, undrafted
from tooltrust.servers.check.measured.results import MeasuredResults, MeasuredStop, MeasuredTool
from tooltrust.servers.check.measured.variants import Subject, pick, subjects_of
from tooltrust.servers.check.measured.verdicts import behaviour, could_change, findings_of
from tooltrust.servers.check.options import CheckOptions


@dataclass(frozen=True)
class Measurement:
    """What is to be measured: the `chosen` tools of a `catalogue`, and the queries `given`."""

    catalogue: Sequence[Subject]
    chosen: Sequence[Subject]
    given: Queries
    measures: Sequence[str]
    max_tokens: int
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
        given, notes = read_own_queries(path, ToolNames(catalogue), strict) if path else ({}, [])
        chosen = [s for s in catalogue if not path or s.key in given]
        chosen = pick(catalogue, options.tool) if options.tool else chosen
        measures = [name for name in MEASURES if name in names or not names]
        return cls(
            catalogue, chosen, given, measures, options.max_tokens or Request.max_tokens, notes
        )

    @property
    def valid(self) -> list[Subject]:
        return [subject for subject in self.chosen if subject.is_valid]

    def known_queries(self, folder: Path) -> Queries:
        """The user's, and those that the model has written into the run folder."""
        return read_drafts(folder, self.valid) | self.given

    def queries(self, source: Source, folder: Path) -> tuple[Queries, dict[str, Failure]]:
        """Every tool's queries, once the model has drafted those that lack. Also what failed."""
        members = undrafted(self.valid, self.known_queries(folder))
        failures = Drafter().draft(members, source, folder)
        return self.known_queries(folder), failures

    def tests(self, queries: Queries, source: Source) -> tuple[list[Test], Contests]:
        shuffled = {key: sorted(cases, key=_place) for key, cases in queries.items()}
        tests = [
            test
            for name in self.measures
            for subject in self.valid
            for test in planned(name, subject, shuffled.get(subject.key, ()), self.catalogue)
        ]
        return tests, Contests(source, self.max_tokens, ALPHA / max(1, len(tests)))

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
    counted = [[t for c in played for t in c.trials if t.counted] for played in (paired, contests)]
    word, finding, first = behaviour(rows, *counted)
    if not tests:
        finding = "was asked nothing: these measures have nothing to compare here."
    if skewed:
        word, finding = "no_data", str(NO_FINDING)
    all_asked = all(subject.key in queries for subject in measurement.valid)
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


def _place(case: Case) -> str:
    """A case's place in the random order that a confidence sequence needs: a stored format."""
    return digest([0, case.query])


def _label(model: Model) -> str:
    simulated = model.fingerprint.get("simulated") is True and model.name != "simulated"
    return f"{model.name} (simulated)" if simulated else model.name


def _stopped(stop: Stop) -> MeasuredStop:
    if stop == INTERRUPTED:
        return MeasuredStop(cause="interrupted", message=stop.reason)
    return MeasuredStop(cause="refused" if stop.refused else "unfinished", message=stop.reason)


def _trials(model: Model, test: Test, contests: Sequence[Contest]) -> Iterator[Json]:
    """`position` is where the test's first side stood. Contest 1 is the one against filler."""
    queries = {case.id: case.query for case in test.cases}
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
                "query": queries[trial.case],
                "position": trial.position,
                "outcome": grade.outcome,
                "chosen": grade.chosen,
                "calls": json.loads(grade.calls),
                "reply": grade.text,
                "counted": trial.counted,
                "error": failure and failure.to_json(),
            } | ({"simulated": True} if model.fingerprint.get("simulated") is True else {})


def _measured_tool(
    subject: Subject, queries: Queries, given: Queries, failures: dict[str, Failure]
) -> MeasuredTool:
    key = subject.key
    skipped = None if subject.is_valid else "its definition is invalid"
    if failure := failures.get(key):
        fix = "run again" if failure.transient else "give some with --queries"
        skipped = f"the request for its queries failed ({failure.message[:200]}); {fix}"
    elif subject.is_valid and key not in queries:
        skipped = "the model wrote no queries for it; give some with --queries"
    return MeasuredTool(
        server=subject.server,
        name=subject.name,
        queries=len(queries.get(key, ())),
        queries_by="user" if key in given else "model",
        skipped=skipped,
    )
