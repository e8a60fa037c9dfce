"""The study's steps in their order: train, choose, and only then test once on the held-out part."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from tooltrust.runner import Source
from tooltrust.selection.catalog import Catalog, Member
from tooltrust.selection.chooser import Chooser, Table, choose_each
from tooltrust.selection.retrievers import BM25
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.improve.brief import Dossier, dossiers
from tooltrust.servers.improve.candidates import Candidate, Refusal, edited
from tooltrust.servers.improve.choosing import (
    FEWEST_FIRST_PLACES,
    Choice,
    Choosing,
    Meter,
    Waiting,
    by_query,
    is_waiting,
    searchable,
)
from tooltrust.servers.improve.held_out import HeldOut
from tooltrust.servers.improve.screening import Screen, covered_part
from tooltrust.servers.improve.split import Split


@dataclass
class Experiment:
    """`scope` has the tools that may change. With no `source` of replies, the search chooses."""

    catalog: Catalog
    scope: Mapping[str, Member]
    parts: Split
    chooser: Chooser
    source: Source | None = None
    shrink: bool = False
    _keywords: BM25 = field(default_factory=BM25, init=False)

    @cached_property
    def main(self) -> Meter:
        """The training part as the chooser scores it. Raises Waiting."""
        return Meter(self.parts.training, self.catalog, self.chooser, self.source)

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.catalog, self.parts, self.shrink)

    @cached_property
    def dossiers(self) -> list[Dossier]:
        return dossiers(self.scope.values(), self.catalog, [*self.main.before.values()])

    def to_rewrite(self) -> list[Dossier]:
        """The tools that a rewriter is asked about: those whose rewrite could be accepted."""
        if self.shrink:
            return [tool for tool in self.dossiers if tool.right or tool.missed]
        return [tool for tool in self.dossiers if tool.mistakes]

    def choose(self, candidates: Iterable[Candidate]) -> Choice:
        """Screen the candidates, and choose among the rest on the training part. Raises Waiting."""
        searches = list(self._searches())
        held_out = {key for case in self.parts.held_out for key in case.wanted}
        refused: dict[Candidate, Refusal] = {}
        tried = []
        for candidate in candidates:
            if candidate.key not in self.scope:
                why = "This tool is left out by --tool, or belongs to a server of --beside."
                refused[candidate] = Refusal("out_of_scope", why)
                continue
            covered, untested = candidate, list[tuple[Candidate, Refusal]]()
            if not self.screen.refusal(candidate):
                meters = [self.main, *searches]
                covered, untested = covered_part(candidate, meters, held_out, self.shrink)
            # Each part must stand alone: a fact may have moved from one text to another.
            refused |= {part: self.screen.refusal(part) or why for part, why in untested}
            if covered.texts or not untested:
                if refusal := self.screen.refusal(covered):
                    refused[covered] = refusal
                else:
                    tried.append(covered)
        choice = Choosing(self.main, searches, self.shrink).choose(tried)
        choice.refused |= refused
        return choice

    def trained(self, choice: Choice) -> Table:
        """The training outcomes with the chosen set."""
        return self.main.tables([(self.main.cases, choice.chosen.values())])[0]

    def test(self, choice: Choice) -> HeldOut:
        """Compare the chosen set with the original on the held-out part. Raises Waiting."""
        old, new = self.catalog, edited(self.catalog, choice.chosen.values())

        def compare(chooser: Chooser, source: Source | None) -> BeforeAndAfter:
            cases = self.parts.held_out if source else searchable(self.parts.held_out)
            before, after = choose_each([(cases, old), (cases, new)], chooser, source)
            if any(is_waiting(trial) for row in (*before, *after) for trial in row):
                raise Waiting([trial for row in (*before, *after) for trial in row])
            is_graded = bool(source) and not chooser.choice_only
            return BeforeAndAfter(cases, old, new, before, after, grades_arguments=is_graded)

        main = compare(self.chooser, self.source)
        search = compare(self._searcher, None) if self.source else main
        # A client shows the whole of a small catalogue, so there only first place can be lost.
        top = self.chooser.top if len(old.members) > self.chooser.top else None
        moves = self.main.moves(self.trained(choice))
        training = [*by_query(moves).values()] if self.source else None
        repeats = {
            case if self.source else case.for_search(): number
            for case, number in self.parts.repeats.items()
        }
        return HeldOut(main, replace(search, top=top), self.shrink, training, repeats)

    @property
    def _searcher(self) -> Chooser:
        return replace(self.chooser, retriever=self.chooser.retriever or self._keywords)

    def _searches(self) -> Iterable[Meter]:
        """The searches that a rewrite must not hurt: the run's own, and that of most clients."""
        searchers = [self._searcher]
        if not isinstance(self._searcher.retriever, BM25):
            searchers.append(replace(self.chooser, retriever=self._keywords))
        for searcher in searchers:
            yield Meter(self.parts.training, self.catalog, searcher, by_top=True)
            if self.source or searcher.retriever is not self.chooser.retriever:
                yield Meter(self.parts.training, self.catalog, searcher, least=FEWEST_FIRST_PLACES)
