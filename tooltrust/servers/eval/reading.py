"""An evaluation's results and trials, read from the store or from the retriever."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tooltrust.core.errors import first_few
from tooltrust.core.losses import is_skewed, tally_losses
from tooltrust.core.model import Model
from tooltrust.core.results import Losses
from tooltrust.core.types import Estimate, Json
from tooltrust.runner import Replay
from tooltrust.runner.store import Store
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.selection.retrievers import LATEST_INDEX
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.sources import locate
from tooltrust.servers.check.tokens import tokens_by_tool
from tooltrust.servers.eval import advice, other_searches
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.eval.figures import Answers
from tooltrust.servers.eval.job import EvalJob
from tooltrust.servers.eval.limits import Limits
from tooltrust.servers.eval.renames import with_relabelled_tools
from tooltrust.servers.eval.results import (
    EvalChange,
    EvalModel,
    EvalResults,
    EvalTool,
    FailureReason,
)
from tooltrust.servers.eval.sides import Sides

_EARLIER_INDEX = (
    "To reuse its replies, this run keeps the keyword index of tooltrust 0.1, in which letter case"
    " matters. Add --fresh to change to today's."
)


class Evaluation:
    """One model's trials, or the search's. They are read at once, since they may be listed after
    the store closes.
    """

    def __init__(
        self, job: EvalJob, model: Model | None, store: Store | None, stopped: bool
    ) -> None:
        self._job, self._stopped = job, stopped
        self._folder = store.folder if store else Path()
        self._cases, self._notes = job.cases(self._folder)
        self._models, source = [], None
        if model and store:
            job.resume(store)
            source = Replay(model.name, store)
            self._models = [
                EvalModel(
                    model=model.name,
                    fingerprint=model.fingerprint,
                    replies=store.reply_dates(model.name),
                    spent=store.spending(model.name),
                )
            ]
        self._after, self._before = job.tables(self._cases, model, source)
        self._limits = Limits(self._after, job.options.fail_under)

    def results(self) -> EvalResults:
        job, cases, sides = self._job, self._cases, self._job.sides
        answers, both = Answers(self._after, job.grades_arguments), self._both()
        accuracy = answers.accuracy()
        change = both.change() if both else None
        losses = self._losses(accuracy, both)
        unfinished = list(self._unfinished(losses))
        queries_file = job.queries_file(self._folder)
        is_worse = bool(change and change.verdict == "worse") and not unfinished
        failures: list[FailureReason] = ["regression"] if is_worse else []
        failures += self._limits.failures(is_complete=not unfinished)
        undecided = None if unfinished or failures else self._undecided(both, change)
        authors = {case.by_model for case in cases}
        return EvalResults(
            complete=not unfinished,
            command=job.command(),
            passed=not (unfinished or failures) and (not undecided or job.options.allow_undecided),
            unfinished=unfinished,
            models=[entry.replace(losses=losses) for entry in self._models],
            retriever=job.options.search,
            embedding_model=None
            if job.options.search in (None, "bm25")
            else job.options.embedding_model,
            top=job.chooser.top if job.options.search else None,
            orders=job.chooser.orders,
            seed=job.options.seed,
            servers=[server.name for server in sides.servers if server.name not in sides.beside],
            queries_file=str(queries_file),
            queries_by="both" if len(authors) > 1 else "user" if False in authors else "model",
            accuracy=accuracy,
            floor=answers.floor(),
            right_tool=answers.rate(lambda case: case.right, lambda trial: trial.has_right_tool),
            found=answers.in_top() if job.options.search else None,
            unwanted_calls=answers.rate(lambda case: case.right == (), lambda t: bool(t.called)),
            forbidden_calls=answers.rate(
                lambda case: case.forbidden, lambda trial: trial.forbidden_call is not None
            ),
            order_dependent=sum(
                len({trial.choice for trial in row}) > 1 for _, row in answers.rows
            ),
            change=change,
            beside=list(answers.neighbours(sides)),
            tools=list(_tools(sides, answers)),
            confusion=answers.confusion(),
            queries=list(answers.listed()),
            notes=[
                *sides.notes,
                *self._notes,
                *advice.missing_tools(cases, sides.after, both),
                *(advice.same_file(job.options) if change and not change.edits else ()),
                *self._run_notes(),
            ],
            undecided=undecided,
            warnings=list(self._warnings(both)),
            right_arguments=answers.right_arguments(),
            invalid_calls=answers.invalid_calls(),
            argument_mistakes=answers.argument_mistakes(),
            fail_under=job.options.fail_under,
            failures=failures,
        )

    def _undecided(self, both: BeforeAndAfter | None, change: EvalChange | None) -> str | None:
        job = self._job
        if job.untested:
            return advice.untested_required(job.untested)
        if not (both and change):
            return None
        return advice.lack_of_evidence(both, change, job.options, job.queries_file(self._folder))

    def _both(self) -> BeforeAndAfter | None:
        job, old, new = self._job, self._job.sides.before, self._job.sides.after
        if old is None or self._before is None:
            return None
        # A client shows the whole of a small catalogue, so there only first place can be lost.
        by_top = not job.models and min(len(old.members), len(new.members)) > job.chooser.top
        top = job.chooser.top if by_top else None
        ungraded = () if job.options.choice_only else job.written
        both = BeforeAndAfter(
            self._cases, old, new, self._before, self._after, top, job.grades_arguments, ungraded
        )
        return with_relabelled_tools(both)

    def _warnings(self, both: BeforeAndAfter | None) -> Iterator[str]:
        job, old = self._job, both.old if both else None
        if both and job.models and both.follows_position():
            yield (
                "The model chose by the order of the tools and never by the query, so no regression"
                " could show. Use another --model."
            )
        if unchecked := {key: None for row in self._after for t in row for key in t.unchecked}:
            yield (
                f"Calls of {first_few(unchecked)} could not be checked, because the schema is not"
                " valid or takes too long. `tooltrust check` says what is wrong with it."
            )
        if job.options.search == "bm25":
            searched = [case.for_search() for case in self._cases]
            yield from other_searches.differences(searched, old, job.sides.after, job.chooser.top)

    def _run_notes(self) -> Iterator[str]:
        job = self._job
        if job.index != LATEST_INDEX:
            yield _EARLIER_INDEX
        if any(case.by_model for case in self._cases):
            path = job.queries_file(self._folder)
            step = "" if job.given else ", commit it, and give it as --queries"
            yield (
                "Model-written queries can be wrong, and echo the descriptions. Read and edit"
                f" {path}{step}."
            )

    def trials(self) -> Iterator[Json]:
        label: Json = {"model": None}
        for entry in self._models:
            label = {"model": entry.model} | ({"simulated": True} if entry.simulated else {})
        for side, table in self._tables().items():
            for order, trial in (numbered for row in table for numbered in enumerate(row)):
                if trial.answered or trial.failure:
                    yield label | {
                        "side": side,
                        "query": trial.case.query,
                        "order": order,
                        "chosen": trial.choice,
                        "called": trial.called,
                        "right": trial.is_right if trial.answered else None,
                        "reply": trial.reply.text if trial.answered and trial.reply else "",
                        "error": trial.failure and trial.failure.to_json(),
                        "calls": [{"name": c.name, "arguments": c.arguments} for c in trial.calls],
                        "step": trial.step + 1,
                        "fault": trial.argument_fault,
                        "invalid": [call.reason for call in trial.invalid],
                    }

    def _losses(self, accuracy: Estimate, both: BeforeAndAfter | None) -> Losses:
        def is_at_stake(table: Table, figure: Estimate) -> bool:
            """A query that lost one of two orders is half a lost query."""
            lost = sum(bool(trial.failure) / len(row) for row in table for trial in row)
            return is_skewed(replace(figure, n=max(0, round(len(table) - lost))), lost)

        failures = [trial.failure for trial in self._trials() if trial.failure]
        at_stake = ["accuracy"] if is_at_stake(self._after, accuracy) else []
        if both and failures:
            earlier = Answers(both.before).accuracy()
            if is_at_stake(both.before, earlier) or both.depends_on_losses():
                at_stake.append("the gate")
        at_stake += self._limits.at_stake()
        kept = sum(trial.answered for trial in self._trials())
        return tally_losses("trial", kept, failures, at_stake)

    def _tables(self) -> dict[str, Table]:
        return {"after": self._after} | ({"before": self._before} if self._before else {})

    def _trials(self) -> list[Outcome]:
        return [trial for table in self._tables().values() for row in table for trial in row]

    def _unfinished(self, losses: Losses) -> Iterator[str]:
        lost = [trial for trial in self._trials() if not trial.answered]
        waiting = [trial for trial in lost if not trial.failure or trial.failure.transient]
        if waiting or self._stopped:
            yield (
                f"The run stopped, or requests kept failing, with {len(waiting):,} trials to go."
                " To go on, run the command again, without any --fresh."
            )
        elif losses.could_change:
            yield advice.after_losses(losses, self._job.options)
        if bare := self._job.undrafted(self._cases):
            names = first_few([tool.key for tool in bare])
            yield (
                f"No queries were drafted for {names}. Add some to"
                f" {self._job.queries_file(self._folder)}, and run the same command."
            )


def _tools(sides: Sides, answers: Answers) -> Iterator[EvalTool]:
    recall, precision = answers.recall(), answers.precision()
    members = sides.after.members.values()
    places = [
        Finding(member.server, member.tool.name, "changed", "description") for member in members
    ]
    locate(places, sides.servers, ())
    tokens: dict[tuple[str, str], int] = {}
    for server in sides.servers:
        for tool, count in zip(server.tools, tokens_by_tool(server), strict=True):
            tokens.setdefault((server.name, tool["name"]), count)
    for member, place in zip(members, places, strict=True):
        yield EvalTool(
            name=member.key,
            server=member.server,
            kind=member.kind,
            beside=member.server in sides.beside,
            file=place.file,
            line=place.line,
            tokens=tokens[member.server, member.tool.name],
            recall=recall[member.key],
            precision=precision[member.key],
        )
