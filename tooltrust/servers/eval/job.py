"""An evaluation as a job for the runner, made from its options. A retriever alone needs none."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model, supports_prefill
from tooltrust.core.options import path_of
from tooltrust.core.types import Case, Request
from tooltrust.runner import Source
from tooltrust.runner.job import Job, Turn
from tooltrust.runner.manifest import DOCUMENT, Manifest, folder_name
from tooltrust.runner.opening import open_models
from tooltrust.runner.store import Store
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, Table, choose, choose_each
from tooltrust.selection.drafter import DRAFTS, Drafter, has_drafts
from tooltrust.selection.labels import checked_labels
from tooltrust.selection.reader import GRADED_FIELDS, read_queries
from tooltrust.selection.retrievers import LATEST_INDEX
from tooltrust.servers.eval.options import EvalOptions
from tooltrust.servers.eval.parameters import Labels
from tooltrust.servers.eval.sides import Sides, load_sides


class _EvalManifest(Manifest):
    """It fixes the model alone, so an edited catalogue costs only the requests that changed."""

    def folder_name(self) -> str:
        """The folder holds drafted queries, so other servers get another."""
        return f"eval-{folder_name([*self.models], [self.models, self.free['servers']])}"

    def save(self, store: Store) -> None:
        Manifest.save(replace(self, free=self.free | {"index": _index_of(store)}), store)


def _index_of(store: Store) -> int:
    """The version of the keyword index that chose the tools in the store's requests."""
    saved = store.document(DOCUMENT)
    if not (saved and store.has_replies()):
        return LATEST_INDEX
    searched = re.search(r" --(?:top|retriever)\b", saved["command"])
    return int(saved["free"].get("index", 1 if searched else LATEST_INDEX))


@dataclass
class EvalJob(Job):
    """`given` holds the user's queries and the notes on them. With none, a model drafts some.

    For a search alone, `written` has all the queries as they are in the file, with their labels.
    """

    options: EvalOptions
    sides: Sides
    chooser: Chooser
    given: tuple[list[Case], list[str]] | None
    models: Sequence[Model] = ()
    index: int = LATEST_INDEX
    written: Sequence[Case] = ()

    def __post_init__(self) -> None:
        self.MULTI_TURN = any(case.steps for case in self._given_cases)

    @property
    def _given_cases(self) -> Sequence[Case]:
        return self.given[0] if self.given else ()

    @property
    def untested(self) -> list[Case]:
        """The required queries that a search alone cannot be scored on."""
        return [case for case in self.written if case.required and case.right == ()]

    @property
    def grades_arguments(self) -> bool:
        return bool(self.models) and not self.options.choice_only

    def manifest(self) -> Manifest:
        servers = [
            server.name for server in self.sides.servers if server.name not in self.sides.beside
        ]
        return _EvalManifest.of("eval", self.command(), {}, {"servers": servers}, self.models)

    def is_gate(self) -> bool:
        has_required = any(case.required for case in self._given_cases)
        return bool(self.sides.before) or self.options.fail_under is not None or has_required

    def has_work(self, model: Model, store: Store) -> None:
        return None

    def resume(self, store: Store) -> None:
        """Search as the stored run did, so that its requests are not paid for again."""
        if self.options.search in ("bm25", "hybrid") and (index := _index_of(store)) != self.index:
            retriever = Chooser.of(self.options, index).retriever
            self.index, self.chooser = index, replace(self.chooser, retriever=retriever)

    def play(self, turn: Turn) -> None:
        self.resume(turn.store)
        folder = turn.store.folder
        self.drafter.draft(self.undrafted(self.cases(folder)[0]), turn.source, folder)
        self.tables(self.cases(folder)[0], turn.model, turn.source)

    @property
    def drafter(self) -> Drafter:
        return Drafter(self.sides.before or self.sides.after)

    def undrafted(self, cases: Sequence[Case]) -> list[Member]:
        """The tools that the model has yet to draft queries for.

        Each is as it was before, or the queries would be written to fit the change under test.
        """
        named = {key for case in cases for key in case.right or ()}
        members = {**self.sides.after.members, **(self.sides.before or self.sides.after).members}
        return [] if self.given else [member for key, member in members.items() if key not in named]

    def queries_file(self, folder: Path) -> Path:
        return path_of(self.options.queries) or folder / DRAFTS

    def cases(self, folder: Path) -> tuple[list[Case], list[str]]:
        """The user's queries, or else those drafted so far, and the notes on them."""
        if self.given or not has_drafts(folder):
            return self.given or ([], [])
        return _read(folder / DRAFTS, self.sides, self.grades_arguments, strict=False)

    def _chooser_for(self, model: Model | None) -> Chooser:
        """A model that cannot stop early keeps the keys under which 0.1 stored its replies."""
        return replace(self.chooser, marks_choice=bool(model and not supports_prefill(model)))

    def tables(
        self, cases: Sequence[Case], model: Model | None, source: Source | None
    ) -> tuple[Table, Table | None]:
        """The outcomes after the change, and before it."""
        after, *before = choose_each(self._experiments(cases), self._chooser_for(model), source)
        return after, before[0] if before else None

    def later_steps(self, cases: Sequence[Case], model: Model, source: Source) -> Iterator[Request]:
        """For a dry run: about the requests that will follow those with no answer yet."""
        from tooltrust.selection.steps import scripted_requests  # jsonschema is slow to import

        chooser = self._chooser_for(model)
        for own, catalog in self._experiments([case for case in cases if case.steps]):
            trials = chain(*zip(*choose(own, catalog, chooser, source), strict=True))
            for trial, question in zip(trials, chooser.questions(own, catalog), strict=True):
                if not trial.answered:
                    yield from scripted_requests(trial.case, question.request, catalog)[
                        trial.step :
                    ]

    def _experiments(self, cases: Sequence[Case]) -> list[tuple[Sequence[Case], Catalog]]:
        old, new = self.sides.before, self.sides.after
        if old is None:
            return [(cases, new)]
        return [(cases, new), (list(map(Labels(old, new).as_earlier, cases)), old)]

    def command(self) -> str:
        """A URL and a server's arguments may hold keys, so a word stands in for each."""
        options, defaults = self.options, EvalOptions()
        shown = {
            name: ["URL" if "://" in target else target for target in options.named(name)]
            for name in ("targets", "before", "beside")
        }
        names = ("queries", "renamed", "retriever", "top", "embedding_model", "orders", "seed")
        gates = ("allow_undecided", "choice_only", "fail_under")
        own = {
            name: value
            for name in (*names, "max_tokens", "start_servers", "skip_unknown", *gates)
            if (value := getattr(options, name)) != getattr(defaults, name)
        }
        targets = shown.pop("targets")
        flags = options.command_line("eval", shown | own).removeprefix("tooltrust eval")
        server = " -- COMMAND" if options.command else ""
        return shlex.join(["tooltrust", "eval", *targets]) + flags + server


def plan_eval(options: EvalOptions) -> EvalJob:
    path = path_of(options.queries)
    if not (path or options.model):
        raise InputError(
            "eval needs queries. Give --queries FILE, with lines such as"
            ' {"query": "Where is parcel 12?", "tool": "track"}, or have a model draft them:'
            " --model granite-4.0-350m runs here, with no key."
        )
    chooser, sides = Chooser.of(options), load_sides(options)
    shared = frozenset(sides.after.members.keys() & (sides.before or sides.after).members.keys())
    chooser = replace(chooser, shared=shared, choice_only=options.choice_only)
    grades_arguments = bool(options.model) and not options.choice_only
    given = _read(path, sides, grades_arguments, not options.skip_unknown) if path else None
    if options.model:
        return EvalJob(options, sides, chooser, given, open_models(options)[0])
    assert given
    return EvalJob(options, sides, chooser, _searchable(*given), written=given[0])


def _read(
    path: Path, sides: Sides, grades_arguments: bool, strict: bool
) -> tuple[list[Case], list[str]]:
    cases, notes = read_queries(path, sides.names, strict, GRADED_FIELDS)
    if grades_arguments:
        cases, on_labels = checked_labels(cases, sides.known, path)
        return cases, [*notes, *on_labels]
    if labelled := sum(case.has_labels for case in cases):
        notes.append(
            f"Labelled arguments are not graded ({labelled:,} of the queries have them). That takes"
            " a --model, without --choice-only."
        )
    return cases, notes


def _searchable(cases: list[Case], notes: list[str]) -> tuple[list[Case], list[str]]:
    """The cases that a search alone is scored on. It cannot decline, so each allows a call."""
    if not any(case.right for case in cases):
        raise InputError(
            "No query names a right tool, so a retriever that finds nothing would score 100%. Add"
            " such queries, or add --model."
        )
    kept = [case.for_search() for case in cases if case.right != ()]
    if left := len(cases) - len(kept):
        notes = [
            *notes,
            f"Queries that want no tool are left out ({left:,}): a retriever cannot decline. Add"
            " --model to test them.",
        ]
    return kept, notes
