"""An improvement's results and files, read from the store or from the retriever."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tooltrust.core.errors import first_few
from tooltrust.core.losses import MOST_LOST, tally_losses
from tooltrust.core.model import Model
from tooltrust.core.results import Losses
from tooltrust.core.types import CAUSES, Case, Estimate, Failure, Json, digest
from tooltrust.runner import Replay
from tooltrust.runner.job import helper_name
from tooltrust.runner.store import Store
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.saved import saved_text
from tooltrust.servers.check.texts import description_of
from tooltrust.servers.check.tokens import text_tokens, tokens_by_tool
from tooltrust.servers.eval.figures import Answers
from tooltrust.servers.improve.applying import Applied, apply
from tooltrust.servers.improve.brief import write_brief
from tooltrust.servers.improve.candidates import Candidate, Refusal, edited_servers
from tooltrust.servers.improve.choosing import Choice, Move, Waiting, by_query, net
from tooltrust.servers.improve.held_out import HeldOut
from tooltrust.servers.improve.job import ImproveJob, Written
from tooltrust.servers.improve.overlap import overlaps
from tooltrust.servers.improve.results import (
    Change,
    ImproveModel,
    ImproveResults,
    ImproveVerdict,
    MovedQuery,
    ParameterChange,
    Parts,
    Tokens,
    Writer,
)

BRIEF, IMPROVED, PATCH = "brief.md", "improved.json", "changes.patch"
_ACCEPTING = ("better", "shorter", "unproven")
_UNFINISHED = Refusal("unfinished", "The run is incomplete, so nothing is accepted.")


class Improvement:
    """A run, played again from its store. Making one records the test, and does `--write`."""

    def __init__(self, job: ImproveJob, store: Store | None, stopped: bool) -> None:
        self._job, self._store, self._stopped = job, store, stopped
        source = Replay(job.model.name, store) if store and job.model else None
        rewriter = Replay(helper_name(job.role), store) if store and job.rewriter else None
        self._experiment = experiment = job.experiment(source)
        self._written, self._choice = Written(), Choice()
        self._before: Table = []
        self._trained: Table = []
        self._test: HeldOut | None = None
        self._waiting: Sequence[Outcome] = ()
        job.record.add_split(job.parts, job.options.seed)
        try:
            self._before = list(experiment.main.before.values())
            self._written = job.written(experiment, rewriter)
            if job.options.has_writer:
                self._choice = experiment.choose(self._written.candidates)
                self._trained = experiment.trained(self._choice)
                self._test = experiment.test(self._choice)
        except Waiting as waiting:
            self._waiting = waiting.trials
        if self._test:
            chosen = sorted([key, list(c.texts)] for key, c in self._choice.chosen.items())
            job.record.add_test(digest(chosen)[:16] if chosen else "")
            self._test = replace(self._test, sets_tested=self._sets_tested)
        self._accepted = [*self._choice.chosen.values()] if self._verdict in _ACCEPTING else []
        self._improved = edited_servers(job.own, job.places, self._accepted)
        self._applied: Applied = apply(job, self._accepted, experiment.screen)

    def files(self) -> dict[str, str]:
        job, files = self._job, {}
        if self._before:
            chooser = "a model" if job.model else _SEARCHES[job.options.search or "bm25"]
            tools, brief_id = self._experiment.dossiers, job.record.briefs(job.parts)[-1]
            files[BRIEF] = write_brief(tools, job.options.shrink, chooser, brief_id)
        if job.options.has_writer:
            files |= {IMPROVED: saved_text(self._improved), PATCH: self._applied.patch}
        return files

    def results(self) -> ImproveResults:
        job, options, test = self._job, self._job.options, self._test
        writer: Writer = "proposals" if options.proposals else "savings"
        rewriter = None
        if job.rewriter:
            writer, rewriter = "rewriter", self._entry(job.rewriter, helper_name(job.role), None)
        return ImproveResults(
            complete=not self._unfinished,
            command=job.command(),
            verdict=self._verdict,
            shrink=options.shrink,
            writer=writer if options.has_writer else None,
            unfinished=self._unfinished,
            models=[self._entry(job.model, job.model.name, self._losses)] if job.model else [],
            rewriter=rewriter,
            retriever=options.search,
            orders=job.chooser.orders,
            servers=[server.name for server in job.own],
            folder=str(job.folder),
            split=Parts(
                training=len(job.parts.training),
                held_out=len(job.parts.held_out),
                seed=job.record.seed or 0,
                uses=len(job.record.tests_on(job.parts)),
                sets_tested=self._sets_tested,
            ),
            training_before=_accuracy(self._before),
            training_after=_accuracy(self._trained) if self._choice.chosen else None,
            changes=list(self._changes()),
            held_out=test.change(not self._unfinished) if test else None,
            held_out_search=test.search.change() if test else None,
            tokens=self._tokens(),
            overlaps=list(overlaps(self._trained if self._accepted else self._before)),
            patch=self._applied.entries,
            patch_root=self._applied.root,
            written=self._applied.written,
            unconfirmed=self._applied.unconfirmed,
            warnings=list(self._warnings()),
            notes=[*job.notes, *self._notes()],
        )

    def trials(self) -> Iterator[Json]:
        """The trials with the original texts and the chosen set. A held-out one has no text."""
        model, test = self._job.model, self._test
        label: Json = {"model": model and model.name}
        if model and model.fingerprint.get("simulated") is True:
            label["simulated"] = True
        tables = {("training", "before"): self._before, ("training", "after"): self._trained}
        if test:
            tables |= {("held_out", "before"): test.main.before}
            tables |= {("held_out", "after"): test.main.after}
        for (part, side), table in tables.items():
            for order, trial in (numbered for row in table for numbered in enumerate(row)):
                failure = self._failure(trial)
                yield label | {
                    "part": part,
                    "side": side,
                    "line": trial.case.line,
                    "query": trial.case.query if part == "training" else None,
                    "order": order,
                    "chosen": trial.choice,
                    "right": trial.is_right if trial.answered else None,
                    "error": failure and failure.to_json(),
                }

    @cached_property
    def _verdict(self) -> ImproveVerdict:
        if self._unfinished:
            return "unfinished"
        if not (test := self._test):
            return "brief"
        if not self._choice.chosen:
            return "nothing"
        return test.verdict

    @property
    def _sets_tested(self) -> int:
        return len(set(self._job.record.tests_on(self._job.parts)) - {""})

    def _failure(self, trial: Outcome) -> Failure | None:
        """A trial's failure. That of a held-out query loses its message, which may quote it."""
        if trial.failure and trial.case in self._held_out_cases:
            return replace(trial.failure, message=CAUSES[trial.failure.cause])
        return trial.failure

    @cached_property
    def _held_out_cases(self) -> set[Case]:
        return set(self._job.parts.held_out)

    @cached_property
    def _losses(self) -> Losses:
        test = self._test
        tables = [
            self._before,
            self._trained,
            *((test.main.before, test.main.after) if test else ()),
        ]
        groups = [[trial for row in table for trial in row] for table in tables]
        trials = [trial for group in (*groups, self._waiting) for trial in group]
        failures = [*filter(None, map(self._failure, trials))]
        is_skewed = any(sum(not t.answered for t in g) > MOST_LOST * len(g) for g in groups)
        if test and failures and not is_skewed:
            is_skewed = test.main.depends_on_losses() or self._hides_a_cut_tool()
        kept = sum(trial.answered for trial in trials)
        return tally_losses("trial", kept, failures, ["the choice of changes"] if is_skewed else [])

    def _hides_a_cut_tool(self) -> bool:
        """Whether errors took every training query of a changed tool."""
        rows = (row for row in self._trained if any(trial.answered for trial in row))
        answered = {key for row in rows for key in row[0].case.wanted}
        return any(self._experiment.main.own(key) for key in self._choice.chosen.keys() - answered)

    @cached_property
    def _unfinished(self) -> list[str]:
        if self._waiting or self._stopped:
            return [
                "The run stopped, or requests kept failing. To go on, run the command again,"
                " without any --fresh."
            ]
        if self._losses.could_change:
            return ["Errors took too many trials. Fix their cause, and run the command again."]
        written, choice = self._written, self._choice
        if written.errors and len(written.errors) == len(written.failed) + len(written.candidates):
            return [f"Every request to the rewriter failed: {written.errors[0].message[:300]}"]
        untried = [why.reason for why in choice.refused.values() if why.kind == "unfinished"]
        if untried and not choice.chosen:
            return [f"A candidate could not be tested. {untried[0]}"]
        return []

    def _entry(self, model: Model, name: str, losses: Losses | None) -> ImproveModel:
        assert self._store
        return ImproveModel(
            model=model.name,
            fingerprint=model.fingerprint,
            losses=losses,
            replies=self._store.reply_dates(name),
            spent=self._store.spending(name),
        )

    def _changes(self) -> Iterator[Change]:
        choice, test = self._choice, self._test
        held_out, refusal = test.moves if test else [], _UNFINISHED if self._unfinished else None
        if not refusal and test and test.objection:
            refusal = Refusal("failed_held_out", test.objection)
        for key, candidate in choice.chosen.items():
            yield self._change(candidate, refusal, [m for m in held_out if m.involves(key)])
        refused = choice.refused | self._written.failed
        if not (choice.chosen or choice.refused):
            refused |= dict.fromkeys(self._written.candidates or self._job.proposals, _UNFINISHED)
        yield from (self._change(candidate, why, []) for candidate, why in refused.items())

    def _change(
        self, candidate: Candidate, refusal: Refusal | None, held_out: Sequence[Move]
    ) -> Change:
        moves = self._choice.moves.get(candidate, [])
        moved = [*_moved(moves, held_out=False), *_moved(held_out, held_out=True)]
        is_offered = not refusal or refusal.kind == "untested"
        reason = refusal.reason if refusal else self._merit(candidate, moves)
        return Change(
            tool=candidate.key,
            before=candidate.member.tool.description,
            after=candidate.tool.description,
            accepted=not refusal,
            reason=" ".join([reason, *candidate.reasons]) if is_offered else reason,
            refusal=refusal and refusal.kind,
            parameters=[
                ParameterChange(name=name, before=before, after=after)
                for name, before, after in candidate.texts
                if name is not None
            ],
            tokens_saved=candidate.tokens_saved,
            to_check=list(self._to_check(candidate)) if is_offered else [],
            won=[query for difference, query in moved if difference > 0],
            lost=[query for difference, query in moved if difference < 0],
        )

    def _merit(self, candidate: Candidate, moves: Sequence[Move]) -> str:
        if self._job.options.shrink:
            return f"It saves {candidate.tokens_saved:,} tokens, with no loss shown in training."
        merit = "It keeps its queries beside the other rewrites."
        if (won := round(net(moves), 2)) > 0:
            merit = f"It wins {won:g} training {'query' if won == 1 else 'queries'}, on balance."
        if self._verdict == "unproven":
            return f"{merit} The held-out queries show neither a gain nor a loss."
        return merit

    def _to_check(self, candidate: Candidate) -> Iterator[str]:
        yield from self._experiment.screen.to_check(candidate)
        is_graded = self._job.model and any(
            case.has_labels for case in self._experiment.main.own(candidate.key)
        )
        if not is_graded and any(text.parameter is not None for text in candidate.texts):
            yield "No model was graded on its arguments, so check the parameters' new texts."

    def _tokens(self) -> Tokens:
        def total(servers: Iterable[Server]) -> int:
            return sum(sum(tokens_by_tool(server)) for server in servers)

        def descriptions(servers: Iterable[Server]) -> int:
            return sum(text_tokens(description_of(tool)) for s in servers for tool in s.tools)

        # Alternatives for one text cannot both be saved.
        untested: dict[tuple[str, str | None], int] = {}
        for candidate, refusal in self._choice.refused.items():
            for name, before, after in candidate.texts if refusal.kind == "untested" else ():
                saved = text_tokens(before) - text_tokens(after)
                untested[candidate.key, name] = max(saved, untested.get((candidate.key, name), 0))
        return Tokens(
            before=total(self._job.own),
            after=total(self._improved),
            descriptions_before=descriptions(self._job.own),
            descriptions_after=descriptions(self._improved),
            untested=sum(untested.values()),
        )

    def _warnings(self) -> Iterator[str]:
        job, test = self._job, self._test
        if job.parts.templated:
            yield (
                f"{job.parts.templated:,} held-out queries follow the same template as training"
                " queries, so a gain may not carry over to other wordings. Add varied queries."
            )
        if job.parts.repeats and self._verdict == "unproven":
            yield (
                f"{len(job.parts.repeats):,} held-out queries are near-repeats of each other, and"
                f" count as {len(set(job.parts.repeats.values())):,} toward a gain."
            )
        if job.model and test and test.main.follows_position():
            yield (
                "The model chose by the order of the tools and never by the query, so neither a"
                " gain nor a loss could show. Use another --model."
            )
        if test and self._accepted:
            moves = test.moves
            wanted = dict.fromkeys(key for move in moves for key in move.case.wanted)
            own = {key: net(move for move in moves if key in move.case.wanted) for key in wanted}
            if losers := sorted((key for key in own if own[key] <= -1), key=own.__getitem__):
                yield f"Held-out queries were lost by {first_few(losers)}, but too few to be sure."
        guarded = {key for case in job.parts.training for key in case.wanted}
        bare = [key for key in job.sides.after.members if key not in guarded]
        if bare and self._accepted:
            yield (
                f"No training query is for {first_few(bare)}, so a change could take queries from"
                " there unseen. Add some."
            )

    def _notes(self) -> Iterator[str]:
        job = self._job
        if job.record.seed not in (None, job.options.seed):
            yield (
                f"This folder keeps the split of --seed {job.record.seed}, since a writer may have"
                " seen its training part."
            )
        if not job.model and (count := sum(case.right == () for case in job.cases)):
            yield (
                f"Queries that want no tool are left out ({count:,}): a retriever cannot decline."
                " Add --model to test them."
            )


_SEARCHES = {
    "bm25": "a search by keywords",
    "embeddings": "a search by meaning",
    "hybrid": "a search by keywords and meaning",
}


def _accuracy(table: Table) -> Estimate:
    return Answers(table).accuracy()


def _moved(moves: Sequence[Move], held_out: bool) -> Iterator[tuple[float, MovedQuery]]:
    for case, difference in by_query(moves).items():
        for move in moves:
            if move.case == case and move.difference * difference > 0:
                old, new = move.old.choice, move.new.choice
                yield (
                    difference,
                    MovedQuery(query=case.query, held_out=held_out, before=old, after=new),
                )
                break
