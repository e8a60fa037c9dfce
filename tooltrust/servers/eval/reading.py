"""An evaluation's results and trials, read from the store or from the retriever."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tooltrust.core.losses import is_skewed, tally_losses
from tooltrust.core.results import Losses
from tooltrust.core.types import Estimate, Json
from tooltrust.runner import Replay
from tooltrust.runner.store import Store
from tooltrust.servers.check.findings import Finding
from tooltrust.servers.check.sources import locate
from tooltrust.servers.check.tokens import tokens_by_tool
from tooltrust.servers.eval import advice, other_searches
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.eval.figures import Answers
from tooltrust.servers.eval.job import EvalJob
from tooltrust.servers.eval.paired import share
from tooltrust.servers.eval.queries import Query, undrafted
from tooltrust.servers.eval.renames import with_relabelled_tools
from tooltrust.servers.eval.results import EvalModel, EvalResults, EvalTool
from tooltrust.servers.eval.retrievers import LATEST_INDEX
from tooltrust.servers.eval.sides import Sides
from tooltrust.servers.eval.trials import Table
from tooltrust.servers.routing.lineup import Routed

_EARLIER_INDEX = (
    "To reuse its replies, this run keeps the keyword index of tooltrust 0.1, in which letter case"
    " matters. Add --fresh to change to today's."
)


class Evaluation:
    """A run's trials. They are read at once, since they may be listed after the store closes."""

    def __init__(self, job: EvalJob, store: Store | None, stopped: bool) -> None:
        self._job, self._stopped = job, stopped
        self._folder = store.folder if store else Path()
        self._queries, self._notes = job.queries(self._folder)
        if store:
            job.resume(store)
        source = Replay(job.models[0].name, store) if store else None
        self._after, self._before = job.tables(self._queries, source)
        self._models = [
            EvalModel(
                model=one.name,
                fingerprint=one.fingerprint,
                replies=store.reply_dates(one.name),
                spent=store.spending(one.name),
            )
            for one in job.models
            if store
        ]

    def results(self) -> EvalResults:
        job, queries, sides = self._job, self._queries, self._job.sides
        answers, both = Answers(queries, self._after), self._both()
        accuracy = answers.rate(lambda _: True, Query.accepts)
        change = both.change() if both else None
        losses = self._losses(accuracy, both)
        unfinished = list(self._unfinished(losses))
        queries_file = job.queries_file(self._folder)
        failed, undecided = bool(change and change.verdict == "worse"), None
        if both and change and not (unfinished or failed):
            undecided = advice.lack_of_evidence(both, change, job.options, queries_file)
        authors = {query.by_model for query in queries}
        return EvalResults(
            complete=not unfinished,
            command=job.command(),
            passed=not (unfinished or failed) and (not undecided or job.options.allow_undecided),
            unfinished=unfinished,
            models=[entry.replace(losses=losses) for entry in self._models],
            retriever=job.retriever,
            embedding_model=None
            if job.retriever in (None, "bm25")
            else job.options.embedding_model,
            top=job.chooser.top if job.retriever else None,
            orders=job.chooser.orders,
            seed=job.chooser.seed,
            servers=[server.name for server in sides.servers if server.name not in sides.beside],
            queries_file=str(queries_file),
            queries_by="both" if len(authors) > 1 else "user" if False in authors else "model",
            accuracy=accuracy,
            floor=answers.floor(),
            right_tool=answers.rate(lambda query: query.right, Query.accepts),
            found=self._found() if job.retriever else None,
            unwanted_calls=answers.rate(lambda q: q.right == (), lambda _, one: bool(one.called)),
            forbidden_calls=answers.rate(
                lambda query: query.forbidden,
                lambda query, one: any(key in query.forbidden for key in one.called),
            ),
            order_dependent=sum(len({one.choice for one in row}) > 1 for _, row in answers.rows),
            change=change,
            beside=list(answers.neighbours(sides)),
            tools=list(_tools(sides, answers)),
            confusion=answers.confusion(),
            queries=list(answers.listed()),
            notes=[
                *sides.notes,
                *self._notes,
                *advice.missing_tools(queries, sides.after, both),
                *(advice.same_file(job.options) if change and not change.edits else ()),
                *self._run_notes(),
            ],
            undecided=undecided,
            warnings=list(self._warnings(both)),
        )

    def _both(self) -> BeforeAndAfter | None:
        job, old, new = self._job, self._job.sides.before, self._job.sides.after
        if old is None or self._before is None:
            return None
        # A client shows the whole of a small catalogue, so there only first place can be lost.
        by_top = not job.models and min(len(old.members), len(new.members)) > job.chooser.top
        top = job.chooser.top if by_top else None
        both = BeforeAndAfter(self._queries, old, new, self._before, self._after, top)
        return with_relabelled_tools(both)

    def _warnings(self, both: BeforeAndAfter | None) -> Iterator[str]:
        job, old = self._job, both.old if both else None
        if both and job.models and both.follows_position():
            yield (
                "The model chose by the order of the tools and never by the query, so no regression"
                " could show. Use another --model."
            )
        if job.retriever == "bm25":
            yield from other_searches.differences(
                self._queries, old, job.sides.after, job.chooser.top
            )

    def _run_notes(self) -> Iterator[str]:
        job = self._job
        if job.index != LATEST_INDEX:
            yield _EARLIER_INDEX
        if any(query.by_model for query in self._queries):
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
            for query, row in zip(self._queries, table, strict=True):
                for order, one in enumerate(row):
                    failure = one.failure
                    if one.answered or failure:
                        yield label | {
                            "side": side,
                            "query": query.text,
                            "order": order,
                            "chosen": one.choice,
                            "called": one.called,
                            "right": query.accepts(one) if one.answered else None,
                            "reply": one.reply,
                            "error": failure
                            and {"cause": failure.cause, "message": failure.message},
                        }

    def _losses(self, accuracy: Estimate, both: BeforeAndAfter | None) -> Losses:
        def is_at_stake(table: Table, figure: Estimate) -> bool:
            """A query that lost one of two orders is half a lost query."""
            lost = sum(bool(one.failure) / len(row) for row in table for one in row)
            return is_skewed(replace(figure, n=max(0, round(len(table) - lost))), lost)

        failures = [one.failure for one in self._trials() if one.failure]
        at_stake = ["accuracy"] if is_at_stake(self._after, accuracy) else []
        if both and failures:
            earlier = Answers(self._queries, both.before).rate(lambda _: True, Query.accepts)
            if is_at_stake(both.before, earlier) or both.depends_on_losses():
                at_stake.append("the gate")
        kept = sum(one.answered for one in self._trials())
        return tally_losses("trial", kept, failures, at_stake)

    def _tables(self) -> dict[str, Table]:
        return {"after": self._after} | ({"before": self._before} if self._before else {})

    def _trials(self) -> list[Routed]:
        return [one for table in self._tables().values() for row in table for one in row]

    def _found(self) -> Estimate:
        tops = self._job.chooser.found(self._job.sides.after, [one.text for one in self._queries])
        return share(
            [
                sum(not set(top).isdisjoint(query.right) for top in row) / len(row)
                for query, row in zip(self._queries, tops, strict=True)
                if query.right
            ]
        )

    def _unfinished(self, losses: Losses) -> Iterator[str]:
        lost = [one for one in self._trials() if not one.answered]
        waiting = [one for one in lost if not one.failure or one.failure.transient]
        if waiting or self._stopped:
            yield (
                f"The run stopped, or requests kept failing, with {len(waiting):,} trials to go."
                " To go on, run the command again, without any --fresh."
            )
        elif losses.could_change:
            yield advice.after_losses(losses, self._job.options)
        if not self._job.given and (bare := undrafted(self._job.sides, self._queries)):
            names = advice.some_names([tool.key for tool in bare])
            yield (
                f"No queries were drafted for {names}. Add some to"
                f" {self._job.queries_file(self._folder)}, and run the same command."
            )


def _tools(sides: Sides, answers: Answers) -> Iterator[EvalTool]:
    recall, precision = answers.recall(), answers.precision()
    members = sides.after.members.values()
    places = [Finding(one.server, one.tool.name, "changed", "description") for one in members]
    locate(places, sides.servers, ())
    tokens: dict[tuple[str, str], int] = {}
    for server in sides.servers:
        for tool, count in zip(server.tools, tokens_by_tool(server), strict=True):
            tokens.setdefault((server.name, tool["name"]), count)
    for one, place in zip(members, places, strict=True):
        yield EvalTool(
            name=one.key,
            server=one.server,
            kind=one.kind,
            beside=one.server in sides.beside,
            file=place.file,
            line=place.line,
            tokens=tokens[one.server, one.tool.name],
            recall=recall[one.key],
            precision=precision[one.key],
        )
