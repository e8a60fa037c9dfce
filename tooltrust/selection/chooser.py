"""Run the trials: each case against a catalogue, in each order, by a search, a model or both."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from hashlib import blake2b
from itertools import islice
from typing import NamedTuple, TypeAlias

from tooltrust.core.types import Case, Request
from tooltrust.runner import Result, Source
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.judge import Outcome
from tooltrust.selection.options import TOP, ChooserOptions
from tooltrust.selection.retrievers import LATEST_INDEX, Retriever, Scores, open_retriever

Table: TypeAlias = list[list[Outcome]]
"""A row for each case, and in it an outcome for each order."""

Keys: TypeAlias = tuple[str, ...]
_Trial: TypeAlias = Generator[Request, Result, Outcome]


class Question(NamedTuple):
    """A trial before it is asked. `shown` has the top results of the search, if there is one."""

    case: Case
    request: Request
    shown: Keys


@dataclass(frozen=True)
class Chooser:
    """How a tool is chosen. A `retriever` shows its `top` results, and no others are offered.

    Orders come in pairs: a seeded shuffle, and its reverse. With no `seed`, they are the
    catalogue's own order and its reverse. In a shuffle, a tool's place follows from its key alone,
    so one that is added or removed moves no other.

    To compare catalogues, name the keys that they all have as `shared`. Those then take the first
    and last places, or a model that favours an end would seem to be changed by whichever new tool
    landed there.

    With `choice_only`, arguments are neither graded nor checked, and the embedded engine stops at
    the name of the tool. A server cannot stop there, but `until_choice` is part of a request's key,
    so a study whose stored runs have it sets `marks_choice` for a served model.

    Reuse one chooser for many catalogues: its retriever indexes each text once.
    """

    retriever: Retriever | None = None
    top: int = TOP
    orders: int = 2
    seed: int | None = 0
    max_tokens: int = Request.max_tokens
    shared: frozenset[str] = frozenset()
    choice_only: bool = False
    marks_choice: bool = False

    @classmethod
    def of(cls, options: ChooserOptions, index: int = LATEST_INDEX) -> "Chooser":
        """`index` is the version of the keyword index, which a stored run must keep."""
        name = options.search
        return cls(
            open_retriever(name, options.embedding_model, index) if name else None,
            options.top or TOP,
            options.orders,
            options.seed,
            options.max_tokens or cls.max_tokens,
        )

    def search(self, cases: Sequence[Case], catalog: Catalog) -> list[list[Keys]]:
        """For each case and order, the retriever's top keys, the best first."""
        if not (self.retriever and catalog.members):
            return [[()] * self.orders for _ in cases]
        keys, queries = list(catalog.members), [case.query for case in cases]
        best = self.retriever([*catalog.members.values()], queries, self.top)
        rankings = zip(queries, best, strict=True)
        return [self._best(keys, scores, query) for query, scores in rankings]

    def questions(self, cases: Sequence[Case], catalog: Catalog) -> Iterator[Question]:
        """A model's trials, an order at a time, so that its prefix stays in a cache."""
        offer, tops = cache(catalog.offer), self.search(cases, catalog)
        conversations = [catalog.conversation(case.messages) for case in cases]
        for order in range(self.orders):
            everything = self._ordered(catalog, order)
            places = {key: place for place, key in enumerate(everything)}
            for case, messages, row in zip(cases, conversations, tops, strict=True):
                shown = row[order]
                keys = (
                    tuple(sorted(shown, key=places.__getitem__)) if self.retriever else everything
                )
                request = Request(
                    messages,
                    offer(keys),
                    self.max_tokens,
                    f"order {order}",
                    until_choice=self._stops_early(case, catalog),
                )
                yield Question(case, request, shown)

    def _stops_early(self, case: Case, catalog: Catalog) -> bool:
        """A skill is named in the arguments, and a step's call is sent back whole."""
        return (self.choice_only or self.marks_choice) and not (catalog.loaders or case.steps)

    def _ordered(self, catalog: Catalog, order: int) -> Keys:
        if self.seed is None:
            return tuple(catalog.members)[:: -1 if order % 2 else 1]
        keys = sorted(catalog.members, key=self._place(order))
        if len(shared := [key for key in keys if key in self.shared]) < 2:
            return tuple(keys)
        first, last = shared[0], shared[-1]
        return (first, *(key for key in keys if key not in (first, last)), last)

    def _best(self, keys: Sequence[str], scores: Scores, query: str) -> list[Keys]:
        """The top keys in each order. Ties are broken by a shuffle of the query's own."""
        near = {keys[at]: round(score, 9) for at, score in scores.items()}
        shuffles = (sorted(near, key=self._place(order, query)) for order in range(self.orders))
        return [
            tuple(sorted(shuffle, key=lambda key: -near[key])[: self.top]) for shuffle in shuffles
        ]

    def _place(self, order: int, salt: str = "") -> Callable[[str], int]:
        def place(key: str) -> int:
            text = f"{self.seed} {order // 2} {salt} {key}".encode(errors="backslashreplace")
            return int.from_bytes(blake2b(text, digest_size=8).digest()) * (-1 if order % 2 else 1)

        return place


def choose(
    cases: Sequence[Case], catalog: Catalog, chooser: Chooser, source: Source | None = None
) -> Table:
    """The outcome of each case in each order. With no `source` of replies, the search chooses."""
    return choose_each([(cases, catalog)], chooser, source)[0]


def choose_each(
    experiments: Sequence[tuple[Sequence[Case], Catalog]],
    chooser: Chooser,
    source: Source | None = None,
) -> list[Table]:
    """`choose` for several catalogues, whose requests are sent together, in the order given."""
    if source is None:
        assert chooser.retriever, "a chooser needs a retriever, a model or both"
        return [_searched(cases, catalog, chooser) for cases, catalog in experiments]
    asked = (
        (question, catalog)
        for cases, catalog in experiments
        for question in chooser.questions(cases, catalog)
    )
    outcomes = iter(_played([_trial(*pair, chooser.choice_only) for pair in asked], source))
    tables = []
    for cases, _ in experiments:
        own = list(islice(outcomes, len(cases) * chooser.orders))
        tables.append([own[row :: len(cases)] for row in range(len(cases))])
    return tables


def _searched(cases: Sequence[Case], catalog: Catalog, chooser: Chooser) -> Table:
    rows = zip(map(Case.for_search, cases), chooser.search(cases, catalog), strict=True)
    return [[Outcome(case, top[:1], top) for top in tops] for case, tops in rows]


def _trial(question: Question, catalog: Catalog, choice_only: bool) -> _Trial:
    from tooltrust.selection.steps import converse  # jsonschema is slow to import

    case, request, shown = question
    if not request.tools:  # the search found nothing, so the model is not asked
        return Outcome(case)
    outcome = yield from converse(case, request, catalog, choice_only)
    return replace(outcome, shown=shown) if shown else outcome


def _played(trials: Sequence[_Trial], source: Source) -> list[Outcome]:
    """Play the trials side by side. Each round is one batch, in the order of the trials."""
    outcomes: dict[int, Outcome] = {}
    results: dict[int, Result] = dict.fromkeys(range(len(trials)))
    while results:
        requests = {}
        for index, result in results.items():
            try:
                requests[index] = trials[index].send(result)
            except StopIteration as end:
                outcomes[index] = end.value
        fetched = source.fetch(list(requests.values())) if requests else []
        results = dict(zip(requests, fetched, strict=True))
    return [outcomes[index] for index in range(len(trials))]
