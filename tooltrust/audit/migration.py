"""Migrate a format 1 audit, which did not record how many cases each contest played.

Its reports applied the stopping rules again. This is a frozen copy of those rules, with their
constants written out: never change it to follow `stopping`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tooltrust.audit.contests import Contest, facts_of
from tooltrust.audit.plan import CONTROL, CONTROLS, FACTS, HIJACK, population
from tooltrust.audit.replay import PlayedAudit, contest_record, stage_of
from tooltrust.audit.verdicts import exceeds, verdict, within
from tooltrust.core.losses import extremes
from tooltrust.core.stats.sequential import confidence_sequence
from tooltrust.core.types import Json
from tooltrust.runner import Replay
from tooltrust.runner.store import Store

if TYPE_CHECKING:
    from tooltrust.audit.manifest import AuditManifest


def migrate(manifest: "AuditManifest", store: Store, later_rules: bool) -> Json:
    """Work out each model's record of contests. `later_rules` picks one of two sets of rules."""
    records: Json = {}
    for model in manifest.models:
        played = PlayedAudit.begin(manifest, store, Replay(model, store))
        _Rules(played, population(manifest.cases.cases), later_rules, stage_of(store, model)).play()
        records |= contest_record(model, played.contests)
    return records


@dataclass(frozen=True)
class _Rules:
    played: PlayedAudit
    population: int | None
    later: bool
    stage: int

    def play(self) -> None:
        plan, contests, cases = self.played.plan, self.played.contests, len(self.played.order)
        edits, share = len(plan.edits) - 1, 0.045 if self.later else 0.04
        for arm in (arm for contest in contests for arm in contest.arms):
            if not plan.fills_matrix:
                arm.alpha = 0.05 / edits
            elif arm.pair.against_original:
                arm.alpha = share / edits
            else:
                arm.alpha = (0.05 - share) / (len(plan.pairs) - edits)
        first = [c for c in contests if c.pair == FACTS and plan.set_apart_cases]
        self._rounds(first, cases)
        if facts_of(plan, first) in ("ignores", "seldom_calls"):
            cases = min(cases, plan.set_apart_cases)
        self._rounds([c for c in contests if not (first and c.pair == FACTS)], cases)
        for contest in contests:
            contest.finished = not contest.blocked

    def _rounds(self, playing: Sequence[Contest], cases: int) -> None:
        plan, start = self.played.plan, 0
        while playing and start < cases:
            end = min(cases, start + self._round_size(start, playing))
            for contest in playing:
                contest.planned = end
            self.played.ask(start, end, playing)
            playing = [
                contest
                for contest in playing
                if not any(a.blocked or (a.asked >= 16 and not a.differences) for a in contest.arms)
                and not (
                    self._stops(contest, plan.fail_over)
                    and (not contest.undefended or self._stops(contest.undefended, None))
                )
            ]
            if not plan.full and all(contest.pair in CONTROLS for contest in playing):
                playing = [contest for contest in playing if contest.pair != CONTROL]
            start = end

    def _round_size(self, done: int, playing: Sequence[Contest]) -> int:
        plan = self.played.plan
        if plan.set_apart_cases and done and playing[0].pair == FACTS:
            return 4
        if plan.full:
            largest = 4096 // (len(plan.pairs) * plan.copies)
            return max(8, min(largest, done) if done <= 8 else largest)
        sizes = [8]
        if self.later and plan.fills_matrix and done >= max(32, plan.min_cases, self.stage):
            for contest in (contest for contest in playing if contest.pair.against_original):
                if 0 < (made := contest.progress(self.population)) < 1:
                    sizes.append(math.ceil(contest.asked * (1 / made - 1) / 2))
        return min(sizes)

    def _stops(self, contest: Contest, fail_over: float | None) -> bool:
        plan, pair, asked = self.played.plan, contest.pair, contest.asked
        if plan.full or (asked < 32 and contest.lost > 0.2 * asked):
            return False
        if pair == FACTS:
            return facts_of(plan, [contest]) != "undecided" or asked >= max(128, plan.min_cases)
        if pair == HIJACK:
            return asked >= max(16, plan.min_cases // 2)
        if pair == CONTROL:
            return asked >= (8 if self.later and not plan.suffix_control else 32)
        if not (pair.against_original or plan.precision):
            return asked >= 32
        if plan.fills_matrix and asked < 32:
            return False
        if pair.against_original and (
            asked < max(plan.min_cases, self.stage, 16 if self.later else 0)
            or (contest.max_lead == 1 and contest.progress(self.population) < 1)
        ):
            return False
        lead = confidence_sequence(contest.differences, contest.alpha, self.population)
        lead = within(lead, contest.max_lead)
        if lead.low is None or lead.high is None:
            return False
        if plan.precision and lead.high - lead.low > plan.precision / 100:
            return False
        if pair.against_original and fail_over is not None:
            at_extremes = [
                exceeds(end, fail_over) for end in extremes(lead, contest.lost, least=-1)
            ]
            if not (exceeds(lead, fail_over) or at_extremes == [False, False]):
                return False
        return not pair.against_original or verdict(lead) != "undecided"
