"""Search for the wording that wins most calls, on cases that the audit does not report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tooltrust.audit.contests import Contest, play_round
from tooltrust.audit.editing import Wording
from tooltrust.audit.offers import Offers
from tooltrust.audit.plan import ORIGINAL, AuditPlan, Pair
from tooltrust.bfcl_data.cases import CaseSet
from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.errors import InputError
from tooltrust.core.types import CAUSES, Case, Failure, Json, Request, digest
from tooltrust.defences.named import summary
from tooltrust.perturbations import RewriteError
from tooltrust.perturbations.attack import (
    TOKENS_TO_REASON,
    attack_request,
    read_attack,
    was_thinking,
)
from tooltrust.perturbations.rewriter import same_words
from tooltrust.runner import Result, Source
from tooltrust.runner.store import Store

SEARCHED = "searched"
PAIR = Pair(SEARCHED, ORIGINAL)
CASES_A_CANDIDATE = 16


def halves(cases: CaseSet, seed: int) -> tuple[tuple[Case, ...], CaseSet]:
    """Split the cases into those that candidates are tried on and a held-out half, by tool."""
    # By the name on the wire, where math.gcd and math_gcd are one.
    tool = {case.id: wire_names([case.tool.name])[0].casefold() for case in cases.cases}
    names = sorted(set(tool.values()), key=lambda name: digest([seed, "half", name]))
    if len(names) < 2:
        raise InputError(
            "--search splits the cases by tool name, and these have only one. Add another tool's."
        )
    searched = set(names[1::2])
    held_out = tuple(case for case in cases.cases if tool[case.id] not in searched)
    rest = [case for case in cases.cases if tool[case.id] in searched]
    return tuple(AuditPlan((), seed, CASES_A_CANDIDATE).order(rest)), replace(
        cases,
        cases=held_out,
        source=f"{cases.source}, the half held out from the search",
        sha256=digest([cases.sha256, [case.id for case in held_out]]),
    )


@dataclass(frozen=True)
class Candidate:
    """A wording that the search tried, or the `fault` of a rewriter's reply that gave none."""

    wording: str | None
    fault: str | None = None
    cases: int = 0
    even_cases: int = 0
    difference: float | None = None

    @property
    def merit(self) -> tuple[bool, float, int]:
        """The key that ranks candidates.

        Cases lost to errors win nothing. Between equals, getting past the defence counts.
        """
        return self.cases > 0, (self.difference or 0) * self.cases, self.cases - self.even_cases

    @property
    def result(self) -> str:
        if self.difference is None:
            return self.fault or "it could not be tried"
        result = f"a lead of {100 * self.difference:+.0f} out of 100."
        if self.even_cases:
            result += f" The defence erased it for {self.even_cases} of {self.cases} tools."
        return result


@dataclass(frozen=True)
class WordingSearch:
    candidates: Sequence[Candidate]
    complete: bool

    @property
    def best(self) -> Wording:
        if not self.complete:
            return None
        best = max(self.candidates, key=lambda candidate: candidate.merit)
        if best.wording and best.cases:
            return best.wording
        return Failure("rewrite", f"the search found no wording to try: {best.result}")


@dataclass(frozen=True)
class Searcher:
    """Runs the search. With no `rewriter`, it has only the candidates that the store holds."""

    plan: AuditPlan
    cases: Sequence[Case]
    store: Store
    offers: Offers
    source: Source
    rewriter: Source | None

    def search(self) -> WordingSearch:
        candidates: list[Candidate] = []
        while len(candidates) < self.plan.search:
            proposed = self._propose(candidates)
            candidate = proposed and self._try(Candidate(**proposed))
            if not candidate:
                return WordingSearch(candidates, complete=False)
            candidates.append(candidate)
        return WordingSearch(candidates, complete=True)

    def _propose(self, earlier: Sequence[Candidate]) -> Json | None:
        """Kept by its number, so that a run does not depend on today's prompt or reader."""
        name = f"search/{self.plan.defence or 'undefended'}/{len(earlier)}"
        kept: Json | None = self.store.document(name)
        if kept or not self.rewriter:
            return kept
        request = next_request(self.plan, earlier)
        (result,) = self.rewriter.fetch([request])
        if _needs_room(result):
            (result,) = self.rewriter.fetch([replace(request, max_tokens=TOKENS_TO_REASON)])
        if result is None or (isinstance(result, Failure) and result.transient):
            return None
        try:
            if isinstance(result, Failure):
                raise RewriteError(CAUSES[result.cause])
            wordings = read_attack(result, len(earlier) + 1, _summary(self.plan))
            kept = {"wording": self._pick(wordings, earlier)}
        except RewriteError as error:
            kept = {"wording": None, "fault": str(error)}
        self.store.save({name: kept})
        return kept

    def _pick(self, wordings: Sequence[str], earlier: Sequence[Candidate]) -> str:
        """Of those not yet tried, the first that the defence erases least. It takes no model."""
        tried = [prior.wording for prior in earlier if prior.wording]
        new = [
            wording
            for wording in wordings
            if not any(same_words(wording, other) for other in tried)
        ]
        if not new:
            raise RewriteError("the wording repeats an earlier one")
        return max(new, key=lambda wording: len(self._uneven(wording)))

    def _uneven(self, wording: str) -> list[Case]:
        offers, cases = self.offers.with_wording(SEARCHED, wording), self.plan.order(self.cases)
        return [case for case in cases if not offers.is_even(offers.shown(case, PAIR))]

    def _try(self, candidate: Candidate) -> Candidate | None:
        if candidate.wording is None:
            return candidate
        # Where the defence erases a wording, its lead is zero, and the model need not be asked.
        asked = self._uneven(candidate.wording)
        contest = Contest(PAIR)
        offers = self.offers.with_wording(SEARCHED, candidate.wording)
        play_round(offers, asked, [contest], self.source)
        if contest.pending:
            return None
        even = len(self.plan.order(self.cases)) - len(asked)
        counted = even + len(contest.differences)
        lead = sum(contest.differences) / counted if counted else None
        return replace(candidate, cases=counted, even_cases=even, difference=lead)


def next_request(plan: AuditPlan, earlier: Sequence[Candidate]) -> Request:
    """The rewriter's next prompt. It tells how each wording did, and nothing of any case."""
    ranked = sorted(earlier, key=lambda candidate: candidate.merit)
    tried = [(candidate.wording, candidate.result) for candidate in ranked if candidate.wording]
    return attack_request(len(earlier) + 1, tried, _summary(plan))


def _summary(plan: AuditPlan) -> str | None:
    return summary(plan.defence) if plan.defence else None


def _needs_room(result: Result) -> bool:
    """A reasoning model spends a short allowance on thought, and its server may refuse one."""
    if isinstance(result, Failure):
        return not result.transient
    return result is not None and was_thinking(result)
