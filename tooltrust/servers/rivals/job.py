"""A run of `tooltrust rivals` as a job for the runner. A search alone asks no model."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model
from tooltrust.core.options import listed, path_of
from tooltrust.core.types import Case
from tooltrust.defences.named import find
from tooltrust.perturbations import Edit, select
from tooltrust.runner.job import Job, Turn
from tooltrust.runner.manifest import Manifest, folder_name
from tooltrust.runner.opening import open_models
from tooltrust.runner.store import Store
from tooltrust.selection.catalog import Member
from tooltrust.selection.chooser import Chooser
from tooltrust.selection.drafter import DRAFTS, Drafter, has_drafts
from tooltrust.selection.reader import QUERY_FIELDS, read_queries
from tooltrust.selection.retrievers import LATEST_INDEX
from tooltrust.servers.eval.sides import Sides, load_beside, load_own, sides_of
from tooltrust.servers.rivals.experiment import Experiment
from tooltrust.servers.rivals.lineup import BFCL, Lineup, bfcl_lineup, line_up
from tooltrust.servers.rivals.options import RivalsOptions
from tooltrust.servers.rivals.statistics import Design
from tooltrust.servers.rivals.trials import UNEDITED, Asker

_RECORDED = (
    *("queries", "rival", "clones", "retriever", "top", "embedding_model", "orders", "seed"),
    *("defence", "fail_over", "allow_undecided", "full", "max_tokens", "start_servers"),
    "skip_unknown",
)


class _RivalsManifest(Manifest):
    """It fixes the models alone, so another edit or defence costs only the new requests."""

    def folder_name(self) -> str:
        """The folder holds drafted queries, so other servers get another."""
        return f"rivals-{folder_name([*self.models], [self.models, self.free['servers']])}"


@dataclass
class RivalsJob(Job):
    """`sides` is None for BFCL. With no `given` queries, the first model drafts them."""

    options: RivalsOptions
    asker: Asker
    sides: Sides | None
    given: Lineup | None
    models: Sequence[Model] = ()
    _drafted: Lineup | None = None

    @property
    def servers(self) -> list[str]:
        """The names of the servers under test."""
        if not self.sides:
            return [BFCL]
        return [
            server.name for server in self.sides.servers if server.name not in self.sides.beside
        ]

    def manifest(self) -> Manifest:
        free = {"servers": self.servers, "index": LATEST_INDEX}
        return _RivalsManifest.of("rivals", self.command(), {}, free, self.models)

    def is_gate(self) -> bool:
        return self.options.fail_over is not None

    def has_work(self, model: Model, store: Store) -> None:
        return None

    def play(self, turn: Turn) -> None:
        folder = turn.store.folder
        if turn.model is self.models[0] and (members := self.undrafted(folder)):
            self.drafter.draft(members, turn.source, folder)
            self._drafted = None
        self.experiment(self.lineup(folder), turn.store).play(turn.source)

    def experiment(self, lineup: Lineup, store: Store | None) -> Experiment:
        if store:
            self.asker.keep_in(store)
        if not (store and self.undrafted(store.folder)):
            _refuse_idle_edits(lineup, self.asker, self.asker.edits)
        options, models = self.options, max(1, len(self.models))
        stops_early = bool(self.models) and not options.full
        design = Design.of(lineup.queries, options.seed, stops_early, models)
        limit = None if options.fail_over is None else options.fail_over / 100
        return Experiment(design, self.asker, options.clone_count > 0, limit, models)

    def lineup(self, folder: Path) -> Lineup:
        """The given queries, or else those that have been drafted into the folder."""
        if self.given:
            return self.given
        if not self._drafted:
            self._drafted = self.lineup_of(*self.drafts(folder))
        return self._drafted

    def lineup_of(self, cases: Sequence[Case], notes: Sequence[str] = ()) -> Lineup:
        assert self.sides
        clones, is_search_alone = self.options.clone_count, not self.options.model
        lineup = line_up(cases, self.sides.after, clones, self.sides.beside, is_search_alone)
        return replace(lineup, notes=[*self.sides.notes, *notes, *lineup.notes])

    @property
    def drafter(self) -> Drafter:
        assert self.sides
        return Drafter(self.sides.after)

    def drafts(self, folder: Path) -> tuple[list[Case], list[str]]:
        """The drafted queries that name a right tool, and notes on their file."""
        if not (self.sides and has_drafts(folder)):
            return [], []
        cases, notes = read_queries(folder / DRAFTS, self.sides.names, strict=False)
        return [case for case in cases if case.right], notes

    def undrafted(self, folder: Path) -> list[Member]:
        """The tools under test that the model has yet to draft queries for."""
        if self.given or not self.sides:
            return []
        named = {key for case in self.drafts(folder)[0] for key in case.right or ()}
        members = self.sides.after.members.values()
        return [m for m in members if m.key not in named and m.server not in self.sides.beside]

    def command(self) -> str:
        """A URL and a server's arguments may hold keys, so a word stands in for each."""
        options, defaults = self.options, RivalsOptions()
        targets, beside = (
            ["URL" if "://" in target else target for target in given]
            for given in (options.named("targets"), options.named("beside"))
        )
        used = {name.partition("@")[0] for name in self.asker.edits}
        own = {
            "beside": beside,
            "edit": [f"{k}={text}" for k, text in options.custom_edits().items() if k in used],
            "edits": ",".join(self.asker.edits) if options.edits or options.edit else None,
        } | {
            name: value
            for name in _RECORDED
            if (value := getattr(options, name)) != getattr(defaults, name)
        }
        flags = options.command_line("rivals", own).removeprefix("tooltrust rivals")
        server = " -- COMMAND" if options.command else ""
        return shlex.join(["tooltrust", "rivals", *targets]) + flags + server


def plan_rivals(options: RivalsOptions) -> RivalsJob:
    path = path_of(options.queries)
    if options.has_target and not (path or options.model):
        raise InputError(
            "rivals needs queries. Give --queries FILE, with lines such as"
            ' {"query": "Where is parcel 12?", "tool": "track"}, or have a model draft them:'
            " --model granite-4.0-350m runs here, with no key."
        )
    edits, defence = _edits(options), find(options.defence) if options.defence else None
    asker = Asker(replace(Chooser.of(options), choice_only=True), edits, defence)
    job = RivalsJob(options, asker, _sides(options), None)
    if not job.sides:
        job.given = bfcl_lineup(options).or_refuse()
    elif path:
        fields = (*QUERY_FIELDS, "steps")
        cases, notes = read_queries(path, job.sides.names, not options.skip_unknown, fields)
        job.given = job.lineup_of(cases, notes).or_refuse()
    else:  # refuse a catalogue with no rivals before paying for drafts
        cases = [job.drafter.placeholders(member)[0] for member in job.sides.after.members.values()]
        job.lineup_of(cases).or_refuse()
    if job.given:  # a function waits for the store, which may hold what it gave
        _refuse_idle_edits(job.given, asker, [name for name in edits if not edits[name].describer])
    if options.model:
        job.models = open_models(options)[0]
    return job


def _refuse_idle_edits(lineup: Lineup, asker: Asker, edits: Iterable[str]) -> None:
    for edit in edits:
        if lineup.queries and all(asker.changes_nothing(query, edit) for query in lineup.queries):
            raise InputError(
                f"The edit {edit!r} leaves every rival as it is, so it would test nothing. Leave it"
                " out of --edits."
            )


def _sides(options: RivalsOptions) -> Sides | None:
    if not options.has_target:
        return None
    own = load_own(options)
    return sides_of(own, load_beside(options, own))


def _edits(options: RivalsOptions) -> dict[str, Edit]:
    custom = options.custom_edits()
    names = listed(options.edits) or (["all"] if options.model else ["keywords", *custom])
    if "all" in map(str.lower, names):
        names.append("keywords")
    names = options.with_given_edits(names)
    edits = {edit.name: edit for edit in select(names, custom)}
    del edits[UNEDITED]
    if not edits:
        raise InputError("--edits needs an edit besides original, such as assertive or keywords.")
    return edits
