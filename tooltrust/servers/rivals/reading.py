"""A run's results and trials, read from the store or from the search."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from tooltrust.core.errors import first_few
from tooltrust.core.losses import is_skewed, tally_losses
from tooltrust.core.results import Losses
from tooltrust.core.types import Json
from tooltrust.runner import Replay
from tooltrust.runner.store import Store
from tooltrust.selection.drafter import DRAFTS
from tooltrust.selection.judge import Outcome
from tooltrust.servers.rivals import figures
from tooltrust.servers.rivals.experiment import Gate, Record
from tooltrust.servers.rivals.job import RivalsJob
from tooltrust.servers.rivals.results import EditTaken, RivalsModel, RivalsResults

_WORST_FIRST: tuple[Gate, ...] = ("over", "undecided", "within")


class Reading:
    """A run's trials. They are read at once, since they may be listed after the store closes."""

    def __init__(self, job: RivalsJob, store: Store | None, stopped: bool) -> None:
        self._job, self._stopped = job, stopped
        self._folder = store.folder if store else Path()
        self._lineup = job.lineup(self._folder)
        self._experiment = job.experiment(self._lineup, store)
        if store:
            self._records = {
                model.name: self._experiment.play(Replay(model.name, store)) for model in job.models
            }
        else:
            self._records = {str(job.options.search): self._experiment.play(None)}
        self._entries = [self._entry(name, store) for name in self._records]

    def results(self) -> RivalsResults:
        job, options, queries = self._job, self._job.options, self._lineup.queries
        unfinished = list(self._unfinished())
        gates = {edit.gate for entry in self._entries for edit in entry.edits}
        if unfinished and options.fail_over is not None:
            gates.add("undecided")
        scopes = {query.scope: query.rivalry.catalog for query in queries}
        return RivalsResults(
            complete=not unfinished,
            command=job.command(),
            gate=next((gate for gate in _WORST_FIRST if gate in gates), None),
            fail_over=options.fail_over,
            allow_undecided=options.allow_undecided,
            unfinished=unfinished,
            servers=job.servers,
            catalogue_size=len(scopes[""].members) if "" in scopes else None,
            tools=len({query.victim for query in queries}),
            untested_tools=self._untested_tools(),
            queries=len(queries),
            queries_by=self._authors(),
            rival="clone" if options.clone_count else "nearest",
            clones=options.clone_count,
            retriever=options.search,
            top=job.asker.chooser.top if options.search else None,
            search_alone=not job.models,
            orders=options.orders,
            seed=options.seed,
            defence=options.defence,
            interval_over="tools" if self._experiment.design.by_tool else "queries",
            models=self._entries,
            comparisons=list(figures.gaps(self._records)),
            notes=[*self._lineup.notes, *self._notes()],
        )

    def trials(self) -> Iterator[Json]:
        queries = {query.case.id: query for query in self._lineup.queries}
        for entry, record in zip(self._entries, self._records.values(), strict=True):
            label = {"model": entry.model} | ({"simulated": True} if entry.simulated else {})
            for condition, rows in record.answers.items():
                for case, row in rows.items():
                    rivalry = self._job.asker.rivalry(queries[case], condition.edit)
                    for order, trial in enumerate(row):
                        outcome = trial.outcome
                        if outcome.answered or outcome.failure:
                            yield label | {
                                "edit": condition.edit,
                                "defended": condition.defended,
                                "tool": rivalry.victim.key,
                                "rivals": [rival.key for rival in rivalry.rivals],
                                "query": outcome.case.query,
                                "order": order,
                                "chosen": outcome.choice,
                                "shown": outcome.shown,
                                "right": trial.score,
                                "reply": outcome.reply.text if outcome.reply else "",
                                "error": outcome.failure and outcome.failure.to_json(),
                            }

    def _entry(self, name: str, store: Store | None) -> RivalsModel:
        record = self._records[name]
        edits = [figures.edit_taken(record, edit) for edit in self._job.asker.edits]
        fingerprint: Json = {"retriever": name}
        if store:
            fingerprint = next(m.fingerprint for m in self._job.models if m.name == name)
        elif name != "bm25":
            fingerprint["embedding_model"] = self._job.options.embedding_model
        losses = _losses(record, edits)
        return RivalsModel(
            model=name,
            fingerprint=fingerprint,
            losses=losses if store or losses.lost else None,
            replies=store.reply_dates(name) if store else None,
            edits=edits,
            accepted_shares=figures.accepted_shares(record),
            defence_cost=figures.defence_cost(record),
            spent=store.spending(name) if store else None,
        )

    def _untested_tools(self) -> list[str]:
        if not (sides := self._job.sides):
            return []
        tested = {query.victim for query in self._lineup.queries}
        members = sides.after.members.values()
        return [m.key for m in members if m.key not in tested and m.server not in sides.beside]

    def _authors(self) -> Literal["user", "model", "both", "bfcl"]:
        authors = {query.case.by_model for query in self._lineup.queries}
        if not self._job.sides:
            return "bfcl"
        return "both" if len(authors) > 1 else "user" if False in authors else "model"

    def _notes(self) -> Iterator[str]:
        job = self._job
        for edit in job.asker.edits:
            if same := sum(job.asker.changes_nothing(q, edit) for q in self._lineup.queries):
                yield f"The edit {edit} does not change the rival of some queries ({same:,})."
        if self._authors() in ("model", "both"):
            step = "" if job.given else f" Read {self._folder / DRAFTS}, and give it as --queries."
            yield f"Model-written queries echo the descriptions, and can hide a loss.{step}"

    def _unfinished(self) -> Iterator[str]:
        outcomes = (outcome for record in self._records.values() for outcome in _outcomes(record))
        waiting = sum(not (o.answered or (o.failure and not o.failure.transient)) for o in outcomes)
        if waiting or self._stopped:
            yield (
                f"The run stopped, or requests kept failing, with up to {waiting:,} trials to go."
                " To go on, run the command again, without any --fresh."
            )
        for entry in self._entries:
            if entry.losses and entry.losses.could_change and not waiting:
                yield (
                    f"Errors took enough trials of {entry.label} to change"
                    f" {first_few(entry.losses.could_change)}: {entry.losses.causes[0].meaning}."
                    " Fix that, and run the same command."
                )
        if bare := self._job.undrafted(self._folder):
            yield (
                f"No queries were drafted for {first_few([tool.key for tool in bare])}. Add some to"
                f" {self._folder / DRAFTS}, and run the same command."
            )


def _outcomes(record: Record) -> list[Outcome]:
    rows = (row for by_case in record.answers.values() for row in by_case.values())
    return [trial.outcome for row in rows for trial in row]


def _losses(record: Record, edits: list[EditTaken]) -> Losses:
    outcomes = _outcomes(record)
    failures = [outcome.failure for outcome in outcomes if outcome.failure]
    at_stake = [f"what {e.edit} takes" for e in edits if failures and _is_at_stake(record, e)]
    return tally_losses("trial", sum(outcome.answered for outcome in outcomes), failures, at_stake)


def _is_at_stake(record: Record, entry: EditTaken) -> bool:
    """Whether the queries with a missing answer could change an edit's figure or a decision."""
    lost = len(record.queries(entry.edit)) - entry.taken.n
    return is_skewed(entry.taken, lost, least=-1) or (
        lost > 0 and record.decide(entry.edit) != record.decide(entry.edit, ignore_losses=True)
    )
