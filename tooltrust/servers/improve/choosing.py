"""Choose among the candidates by measuring them. Only the training part comes in here.

Each candidate is tried alone on its own queries, which shows what it gains or breaks. The survivors
are then tried together on all queries, and those that cost another tool are taken out, until the
rest do no harm.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, variance
from typing import NamedTuple

from tooltrust.core.errors import first_few
from tooltrust.core.losses import MOST_LOST
from tooltrust.core.types import Case
from tooltrust.core.words import words, words_in_order
from tooltrust.runner import Source
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.chooser import Chooser, Table, choose_each
from tooltrust.selection.judge import Outcome
from tooltrust.selection.retrievers import BM25
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.improve.candidates import Candidate, Refusal, edited

DEVIATIONS = 2.5
"""How far beyond its own noise a model must lose queries for a rewrite to be blamed."""
DEVIATIONS_FOR_A_CUT = 1.5
"""The same for `--shrink`, where a wrong refusal costs only tokens."""
MANY_QUERIES = 8
"""A model may lose one of this many queries, since any new wording tips a few close calls."""
FEWEST_FIRST_PLACES = 2
"""A search that does not choose may lose one first place, if the tool stays in its top."""
WINS_FOR_A_STRAY = 3
_SMALL_WORDS = words(
    "a an the of for to from in on at by with about and or if is are was be has have do does can"
    " will it its this that as so s i me my you your their what which when where how"
)
_ROUNDING = 1e-9


class Waiting(Exception):
    """Some trials have yet to be answered, so nothing can be decided."""

    def __init__(self, trials: Sequence[Outcome]) -> None:
        self.trials = trials


class Move(NamedTuple):
    """A trial that was won or lost. `difference` is its signed share of a query."""

    old: Outcome
    new: Outcome
    difference: float

    @property
    def case(self) -> Case:
        return self.new.case

    @property
    def is_about_arguments(self) -> bool:
        return self.old.has_right_tool and self.new.has_right_tool

    @property
    def parameter(self) -> str | None:
        """The argument that is at fault on the wrong side, if one is."""
        wrong = self.new if self.difference < 0 else self.old
        names = (wrong.wrong_argument, *(call.parameter for call in wrong.invalid))
        return next(filter(None, names), None)

    def involves(self, key: str) -> bool:
        labelled = (*self.case.wanted, *self.case.forbidden)
        return key in (*labelled, self.old.choice, self.new.choice)


class Meter:
    """One way to score a catalogue against the original: by a model, or by a search.

    With `by_top`, a query is right if a search shows its tool. A search may lose fewer than
    `least` queries, on balance.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        catalog: Catalog,
        chooser: Chooser,
        source: Source | None = None,
        by_top: bool = False,
        least: float = 0,
    ) -> None:
        self.cases = list(cases) if source else searchable(cases)
        self.catalog, self.chooser, self.source = catalog, chooser, source
        self.by_top, self._least = by_top, least
        (table,) = self.tables([(self.cases, ())])
        self.before = dict(zip(self.cases, table, strict=True))
        scores = ([float(self.is_right(t)) for t in row if t.answered] for row in table)
        spreads = [2 * variance(row) / len(row) for row in scores if source and len(row) > 1]
        # The variance of a query's difference, if the orders disagree only by chance.
        self._noise = fmean(spreads) if spreads else 0.0

    def tables(
        self, experiments: Iterable[tuple[Sequence[Case], Iterable[Candidate]]]
    ) -> list[Table]:
        """The outcomes of some cases with some candidates in place. Raises Waiting."""
        catalogs = [(cases, edited(self.catalog, candidates)) for cases, candidates in experiments]
        tables = choose_each(catalogs, self.chooser, self.source)
        trials = [trial for table in tables for row in table for trial in row]
        if any(is_waiting(trial) for trial in trials):
            raise Waiting(trials)
        return tables

    @cached_property
    def is_blind(self) -> bool:
        """Whether a model reaches no tool, or chooses by their order, so that no loss can show."""
        table = [*self.before.values()]
        same = BeforeAndAfter(self.cases, self.catalog, self.catalog, table, table)
        return bool(self.source) and (same.reaches_no_tool() or same.follows_position())

    def is_right(self, trial: Outcome) -> bool:
        return trial.is_shown if self.by_top else trial.is_right

    def moves(self, after: Table, before: Table | None = None) -> list[Move]:
        """The answered trials whose verdict differs from the original's, or from `before`."""
        before = before or [self.before[row[0].case] for row in after]
        return moves_between(before, after, self.is_right)

    def broken_arguments(self, key: str, after: Table, deviations: float) -> list[Move]:
        """The moves that show a loss in a tool's arguments, overall or for one parameter.

        A parameter is judged among the queries that use it, which may be few of the tool's.
        """
        after = [row for row in after if key in row[0].case.wanted]
        before = [self.before[row[0].case] for row in after]
        moves = moves_between(before, after, lambda trial: not _argument_fault(trial))
        moves = [move for move in moves if move.is_about_arguments]
        if self.is_loss(moves, len(after), deviations):
            return moves
        for name in dict.fromkeys(move.parameter for move in moves if move.parameter):
            group = [move for move in moves if move.parameter == name]
            using = {row[0].case for row in before if any(_passes(t, name) for t in row)}
            if self.is_loss(group, len(using | by_query(group).keys()), deviations):
                return group
        return []

    def own(self, key: str) -> list[Case]:
        return [case for case in self.cases if key in case.wanted]

    def wrongly_taken(self, key: str) -> list[Case]:
        return [
            case
            for case, row in self.before.items()
            if key not in case.wanted
            and any(t.answered and key in t.called and not t.is_right for t in row)
        ]

    def is_loss(self, moves: Sequence[Move], among: int, deviations: float) -> bool:
        """Whether these moves, among so many queries, are a loss that noise does not explain."""
        if not self._least and critical_losses(moves):
            return True
        differences, lost, least = by_query(moves), -net(moves), self._least
        if self.source:
            least = 1 if among < MANY_QUERIES else 2
        if lost < max(least - _ROUNDING, _ROUNDING):
            return False
        gains = sum(max(0, difference) ** 2 for difference in differences.values())
        noise = max(among * self._noise, 2 * gains) if self.source else 0
        return lost > deviations * math.sqrt(noise)


def searchable(cases: Iterable[Case]) -> list[Case]:
    """The cases as a search is scored on them. It cannot decline, so each allows a call."""
    return [case.for_search() for case in cases if case.right != ()]


def moves_between(before: Table, after: Table, is_right: Callable[[Outcome], bool]) -> list[Move]:
    return [
        Move(old, new, (is_right(new) - is_right(old)) / len(new_row))
        for old_row, new_row in zip(before, after, strict=True)
        for old, new in zip(old_row, new_row, strict=True)
        if old.answered and new.answered and is_right(old) != is_right(new)
    ]


def critical_losses(moves: Sequence[Move]) -> list[Move]:
    """The losses that are never put down to noise: a required query, or a new forbidden call."""
    differences = by_query(moves)
    return [
        move
        for move in moves
        if (move.case.required and differences[move.case] < 0)
        or (
            move.new.forbidden_call
            and not move.old.forbidden_call
            and differences[move.case] < -0.5
        )
    ]


def is_waiting(trial: Outcome) -> bool:
    return not trial.answered and (not trial.failure or trial.failure.transient)


def net(moves: Iterable[Move]) -> float:
    return sum(move.difference for move in moves)


def by_query(moves: Iterable[Move]) -> dict[Case, float]:
    differences: dict[Case, float] = defaultdict(float)
    for move in moves:
        differences[move.case] += move.difference
    return differences


@dataclass
class Choice:
    """The `chosen` candidates by tool, and why each other was refused.

    `moves` has what each candidate won and lost, when it was last measured.
    """

    chosen: dict[str, Candidate] = field(default_factory=dict)
    refused: dict[Candidate, Refusal] = field(default_factory=dict)
    moves: dict[Candidate, list[Move]] = field(default_factory=dict)


class Choosing:
    """`main` decides what is a gain. Each of the `searches` can only refuse."""

    def __init__(self, main: Meter, searches: Sequence[Meter], shrink: bool) -> None:
        self._main, self._searches, self._shrink = main, searches, shrink
        self._deviations = DEVIATIONS_FOR_A_CUT if shrink else DEVIATIONS
        self._choice = Choice()
        self._gains: dict[Candidate, float] = {}

    def choose(self, candidates: Sequence[Candidate]) -> Choice:
        """At most one candidate for each tool. Raises Waiting."""
        choice = self._choice
        for meter in self._searches:
            self._try_alone(meter, [c for c in candidates if c not in choice.refused])
        by_tool = defaultdict(list)
        for candidate in candidates:
            if candidate not in choice.refused:
                by_tool[candidate.key].append(candidate)
        # A cut need not gain, so a model is spared the prompt that each one alone would cost.
        is_spared = self._shrink and self._main.source
        alone = [c for own in by_tool.values() for c in own if len(own) > 1 or not is_spared]
        self._try_alone(self._main, alone)
        for key, own in by_tool.items():
            if ranked := sorted((c for c in own if c not in choice.refused), key=self._rank):
                choice.chosen[key] = ranked[0]
                why = "Another proposal for this tool did as well or better in training."
                choice.refused |= dict.fromkeys(ranked[1:], Refusal("outdone", why))
        self._remove_harmful()
        if not self._shrink and self._remove_idle():
            self._remove_harmful()
        return choice

    def _rank(self, candidate: Candidate) -> tuple[float, int]:
        return 0 if self._shrink else -self._gains[candidate], -candidate.tokens_saved

    def _try_alone(self, meter: Meter, candidates: Sequence[Candidate]) -> None:
        asked = [(meter.own(c.key) + meter.wrongly_taken(c.key), [c]) for c in candidates]
        for candidate, table in zip(candidates, meter.tables(asked), strict=True):
            moves, own = meter.moves(table), meter.own(candidate.key)
            errors = [trial.failure for row in table for trial in row if trial.failure]
            if len(errors) > MOST_LOST * sum(map(len, table)):
                why = f"Errors took {len(errors):,} of its trials: {errors[0].message[:200]}"
                self._choice.refused[candidate] = Refusal("unfinished", why)
                continue
            if meter is self._main:
                self._gains[candidate], self._choice.moves[candidate] = net(moves), moves
            group = [move for move in moves if candidate.key in move.case.wanted]
            if broken := meter.broken_arguments(candidate.key, table, self._deviations):
                self._refuse(candidate, meter, broken)
            elif meter.is_loss(group, len(own), self._deviations):
                self._refuse(candidate, meter, group)

    def _remove_harmful(self) -> None:
        chosen = self._choice.chosen
        # With a model, a search is the cheap meter, so it goes first.
        meters = [*self._searches, self._main] if self._main.source else [self._main]
        while chosen:
            for meter in meters:
                (table,) = meter.tables([(meter.cases, chosen.values())])
                if meter is self._main:
                    moves = meter.moves(table)
                    for key, candidate in chosen.items():
                        self._choice.moves[candidate] = [m for m in moves if m.involves(key)]
                if self._blame(meter, table):
                    break
            else:
                return

    def _blame(self, meter: Meter, table: Table) -> bool:
        """Refuse the candidates behind each loss. Returns whether there were any."""
        chosen = self._choice.chosen
        tried = dict(chosen)
        for group, suspects, is_sure in list(self._losses(meter, table)):
            if any(key not in chosen for key in suspects):
                continue  # the next round shows whether the loss went with that one
            culprit = suspects[0] if is_sure and len(suspects) == 1 else None
            culprit = culprit or _undoing(meter, group, suspects, tried)
            if culprit := culprit or (suspects[0] if is_sure else None):
                self._refuse(chosen.pop(culprit), meter, group)
        return len(chosen) < len(tried)

    def _losses(self, meter: Meter, table: Table) -> Iterator[tuple[list[Move], list[str], bool]]:
        """Each loss, its suspects with the likeliest first, and whether one is surely to blame."""
        chosen = self._choice.chosen
        by_label, by_taker = defaultdict(list), defaultdict(list)
        for key in chosen if meter.source else ():
            if group := meter.broken_arguments(key, table, self._deviations):
                yield group, [key], True
        moves = meter.moves(table)
        strays = self._strays(meter, moves)
        for move in (move for move in moves if move.case not in strays):
            by_label[move.case.wanted].append(move)
            for key in _rivals(meter, move) & chosen.keys():
                by_taker[key].append(move)
        for label, group in by_label.items():
            among = sum(case.wanted == label for case in meter.cases)
            owners = [key for key in label if key in chosen]
            flows = {key: [m for m in group if key in _rivals(meter, m)] for key in by_taker}
            takers = sorted((k for k in flows if net(flows[k]) < 0), key=lambda k: net(flows[k]))
            if meter.is_loss(group, among, self._deviations):
                if owners or takers:
                    yield group, [*owners, *takers], True
                elif -net(group) > 1:  # such as "Never use track." in a third tool's text
                    yield group, list(chosen), False
            for key in takers:  # the owner's gains elsewhere must not hide a theft
                if meter.is_loss(flows[key], among, self._deviations):
                    yield flows[key], [key], not owners
        for key, group in by_taker.items():  # a little from each of many tools
            if meter.source and meter.is_loss(group, len(meter.cases), self._deviations):
                yield group, [key], False

    def _strays(self, meter: Meter, moves: Sequence[Move]) -> set[Case]:
        """The lost first places that are let pass, since only a word such as "the" tipped them.

        Any fuller sentence tips a few in a keyword search. A tool may lose one, if it keeps more,
        to a rewrite that wins several times as many.
        """
        chosen = self._choice.chosen
        if self._shrink or meter.source or not isinstance(meter.chooser.retriever, BM25):
            return set()
        lost = {move.case: move.new.choice for move in moves if move.difference < 0}
        losses = Counter(case.wanted for case in lost)
        right = Counter(case.wanted for case, row in meter.before.items() if row[0].is_right)
        tipped = defaultdict(set)
        for case, taker in lost.items():
            is_ordinary = case.wanted and not (case.required or case.forbidden)
            if taker in chosen and is_ordinary and losses[case.wanted] == 1:
                is_innocent = _added_words(chosen[taker]) & words(case.query) <= _SMALL_WORDS
                if is_innocent and right[case.wanted] >= WINS_FOR_A_STRAY:
                    tipped[chosen[taker]].add(case)
        return {
            case
            for candidate, cases in tipped.items()
            for case in cases
            if self._gains.get(candidate, 0) >= WINS_FOR_A_STRAY * len(cases)
        }

    def _remove_idle(self) -> bool:
        """Refuse those that gain nothing, unless the others would then take their queries."""
        chosen, main = self._choice.chosen, self._main
        idle = [key for key, candidate in chosen.items() if self._gains[candidate] < _ROUNDING]
        if not idle:
            return False
        gaining = [candidate for key, candidate in chosen.items() if key not in idle]
        (table,) = main.tables([(main.cases, gaining)])
        moves = main.moves(table)
        for key in idle:
            own = main.own(key)
            if not main.is_loss([m for m in moves if m.case in own], len(own), self._deviations):
                why = "It wins no training queries, on balance."
                if not own:
                    why = "No training query is for this tool, so it cannot be tested."
                self._choice.refused[chosen.pop(key)] = Refusal("no_gain", why)
        return True

    def _refuse(self, candidate: Candidate, meter: Meter, moves: Sequence[Move]) -> None:
        lost = [move for move in moves if move.difference < 0]
        size = len(by_query(lost))
        queries = f"{size:,} training {'query' if size == 1 else 'queries'}"
        victims = sorted({key for move in lost for key in move.case.wanted})
        if candidate.key not in victims:
            verb = "In a search, it takes" if meter is not self._main else "It takes"
            whose = f"from {first_few(victims)}" if victims else "that should not reach it"
            refusal = Refusal("costs_another", f"{verb} {queries} {whose}.")
        elif all(move.is_about_arguments for move in lost):
            why = f"It breaks the arguments of {queries}: {_argument_fault(lost[0].new)}."
            refusal = Refusal("breaks_arguments", why)
        elif meter.source:
            refusal = Refusal("loses_queries", f"The tool loses {queries} of its own.")
        else:
            place = f"the top {meter.chooser.top}" if meter.by_top else "first place"
            why = f"It makes the tool harder to find by search: it loses {place} for {queries}."
            refusal = Refusal("harder_to_find", why)
        self._choice.refused[candidate] = refusal
        known = self._choice.moves.get(candidate, []) if meter is self._main else []
        self._choice.moves[candidate] = [*known, *(move for move in moves if move not in known)]


def _argument_fault(trial: Outcome) -> str:
    """How a call misses its labels or breaks its schema, if it does."""
    faults = (trial.argument_fault, *(call.reason for call in trial.invalid))
    return next(filter(None, faults), "").rstrip(".")


def _passes(trial: Outcome, parameter: str) -> bool:
    name = parameter.partition(".")[0]
    return any(name in (call.arguments or ()) for call in trial.calls)


def _added_words(candidate: Candidate) -> set[str]:
    """The words that a candidate's texts have more often than the old ones."""
    counts: Counter[str] = Counter()
    for text in candidate.texts:
        counts.update(words_in_order(text.after))
        counts.subtract(words_in_order(text.before))
    return set(+counts)


def _rivals(meter: Meter, move: Move) -> set[str]:
    """The wrong tools that took a lost trial, or that let go of a won one."""
    wrong = move.new if move.difference < 0 else move.old
    keys = wrong.shown if meter.by_top else (wrong.choice, wrong.forbidden_call)
    return {key for key in keys if key} - set(move.case.wanted)


def _undoing(
    meter: Meter, moves: Sequence[Move], suspects: Sequence[str], tried: Mapping[str, Candidate]
) -> str | None:
    """The suspect without whose change most of the loss is undone, if any undoes some."""
    cases = list(by_query(moves))
    without = ([c for key, c in tried.items() if key != suspect] for suspect in suspects)
    now, *tables = meter.tables([(cases, tried.values()), *((cases, rest) for rest in without)])
    undone = [net(meter.moves(table, now)) for table in tables]
    return suspects[undone.index(max(undone))] if max(undone) > _ROUNDING else None
