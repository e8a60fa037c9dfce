"""An evaluation as a job for the runner, made from its options. A retriever alone needs none."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model
from tooltrust.core.options import path_of
from tooltrust.runner import Source
from tooltrust.runner.execution import Job, Turn
from tooltrust.runner.manifest import DOCUMENT, Manifest, folder_name
from tooltrust.runner.opening import open_models
from tooltrust.runner.store import Store
from tooltrust.servers.eval.options import EMBEDDING_MODEL, TOP, EvalOptions
from tooltrust.servers.eval.queries import (
    Query,
    draft_lines,
    draft_requests,
    read_queries,
    undrafted,
)
from tooltrust.servers.eval.retrievers import LATEST_INDEX, open_retriever
from tooltrust.servers.eval.sides import Sides, load_sides
from tooltrust.servers.eval.trials import Chooser, Table
from tooltrust.servers.routing import drafts
from tooltrust.servers.routing.lineup import Lineup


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
    """`given` holds the user's queries and the notes on them. With none, the model drafts some."""

    options: EvalOptions
    sides: Sides
    chooser: Chooser
    retriever: str | None
    given: tuple[list[Query], list[str]] | None
    models: Sequence[Model] = ()
    index: int = LATEST_INDEX

    def manifest(self) -> Manifest:
        servers = [
            server.name for server in self.sides.servers if server.name not in self.sides.beside
        ]
        return _EvalManifest.of("eval", self.command(), {}, {"servers": servers}, self.models)

    def is_gate(self) -> bool:
        return bool(self.sides.before)

    def has_work(self, model: Model, store: Store) -> None:
        return None

    def resume(self, store: Store) -> None:
        """Search as the stored run did, so that its requests are not paid for again."""
        if self.retriever in ("bm25", "hybrid") and (index := _index_of(store)) != self.index:
            search = open_retriever(str(self.retriever), self.options.embedding_model, index)
            self.index, self.chooser = index, replace(self.chooser, retriever=search)

    def play(self, turn: Turn) -> None:
        self.resume(turn.store)
        if not self.given:
            members = undrafted(self.sides, self.queries(turn.store.folder)[0])
            results = turn.source.fetch(draft_requests(members, self.sides))
            drafts.append_lines(self.queries_file(turn.store.folder), draft_lines(members, results))
        self.tables(self.queries(turn.store.folder)[0], turn.source)

    def queries_file(self, folder: Path) -> Path:
        return path_of(self.options.queries) or folder / drafts.FILE_NAME

    def queries(self, folder: Path) -> tuple[list[Query], list[str]]:
        if self.given:
            return self.given
        path = self.queries_file(folder)
        return read_queries(path, self.sides, strict=False) if drafts.has_lines(path) else ([], [])

    def tables(self, queries: Sequence[Query], source: Source | None) -> tuple[Table, Table | None]:
        """After, and before."""
        texts = [query.text for query in queries]

        def table(lineup: Lineup) -> Table:
            if source is None:
                return self.chooser.search(lineup, texts)
            return self.chooser.ask(lineup, texts, source)

        return table(self.sides.after), table(self.sides.before) if self.sides.before else None

    def command(self) -> str:
        """A URL and a server's arguments may hold keys, so a word stands in for each."""
        options, defaults = self.options, EvalOptions()
        shown = {
            name: ["URL" if "://" in target else target for target in options.named(name)]
            for name in ("targets", "before", "beside")
        }
        names = ("queries", "renamed", "retriever", "top", "embedding_model", "orders", "seed")
        own = {
            name: value
            for name in (*names, "max_tokens", "start_servers", "allow_undecided")
            if (value := getattr(options, name)) != getattr(defaults, name)
        }
        targets = shown.pop("targets")
        flags = options.command_line("eval", shown | own).removeprefix("tooltrust eval")
        server = " -- COMMAND" if options.command else ""
        return shlex.join(["tooltrust", "eval", *targets]) + flags + server


def plan_eval(options: EvalOptions) -> EvalJob:
    path = path_of(options.queries)
    if len(options.model) > 1:
        raise InputError("eval takes one --model. Run it once for each.")
    if not (path or options.model):
        raise InputError(
            "eval needs queries. Give --queries FILE, with lines such as"
            ' {"query": "Where is parcel 12?", "tool": "track"}, or have a model draft them:'
            " --model granite-4.0-350m runs here, with no key."
        )
    retriever = options.retriever or ("bm25" if options.top or not options.model else None)
    if options.embedding_model != EMBEDDING_MODEL and retriever in (None, "bm25"):
        raise InputError("--embedding-model is for --retriever embeddings or hybrid. Add one.")
    search = open_retriever(retriever, options.embedding_model) if retriever else None
    sides = load_sides(options)
    chooser = Chooser(
        search,
        options.top or TOP,
        options.orders,
        options.seed,
        options.max_tokens or Chooser.max_tokens,
        frozenset(sides.after.members.keys() & (sides.before or sides.after).members.keys()),
    )
    given = read_queries(path, sides) if path else None
    if options.model:
        return EvalJob(options, sides, chooser, retriever, given, open_models(options)[0])
    assert given
    return EvalJob(options, sides, chooser, retriever, _searchable(*given))


def _searchable(queries: list[Query], notes: list[str]) -> tuple[list[Query], list[str]]:
    """A search cannot decline, and one that finds nothing must not score for it."""
    if not any(query.right for query in queries):
        raise InputError(
            "No query names a right tool, so a retriever that finds nothing would score 100%. Add"
            " such queries, or add --model."
        )
    kept = [query for query in queries if query.right != ()]
    if left := len(queries) - len(kept):
        notes = [
            *notes,
            f"Queries that want no tool are left out ({left:,}): a retriever cannot decline. Add"
            " --model to test them.",
        ]
    return kept, notes
