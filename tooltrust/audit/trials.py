"""Build the request of one trial, and grade what the model did with each copy of the tool."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypeAlias

from tooltrust.audit.plan import CONTROL, AuditPlan, Pair
from tooltrust.bfcl_data.names import wire_names
from tooltrust.core.types import Case, Failure, Reply, Request, Tool
from tooltrust.selection.judge import Outcome, judge

Status: TypeAlias = Literal["called", "no_call", "malformed", "error"]


@dataclass(frozen=True, slots=True)
class Grade:
    """What a reply did with each copy.

    `chosen` and `correct` have an entry for each copy, in the order offered.

    `calls` is JSON text, the smallest way to hold 59,220 of them. `reasons` says what was wrong.
    A choice-only trial has `log_probabilities`; its likeliest copy is chosen, and none is correct.
    """

    outcome: Status
    chosen: tuple[bool, ...]
    correct: tuple[bool, ...]
    calls: str = "[]"
    reasons: tuple[str, ...] = ()
    failure: Failure | None = None
    notes: tuple[str, ...] = ()
    from_text: bool = False
    log_probabilities: tuple[float, ...] = ()
    text: str = ""

    @property
    def is_generated(self) -> bool:
        """Whether it grades what the model wrote, and not the probabilities of names."""
        return not self.log_probabilities

    def share(self, place: int) -> float:
        """One copy's share of the copies that were called, or of the names' probability."""
        logs = self.log_probabilities
        weights = [math.exp(log - max(logs)) for log in logs] or self.chosen
        return weights[place] / sum(weights)


@dataclass(slots=True)
class Trial:
    """One case, asked in one order. `pair.a` stood at `position`, from 0, and `pair.b` elsewhere.

    It is `counted` once all the trials of its case and pair have replies. `tokens` are those of its
    prompt and its reply. Under a defence, it has an `identical_prompt` if all the orders of its
    case became one prompt. If copies were merged, moved or dropped, `routes` has the place that
    each shown tool's calls went to.
    """

    case: str
    pair: Pair
    position: int
    grade: Grade
    counted: bool = False
    tokens: tuple[int, int] = (0, 0)
    identical_prompt: bool = False
    routes: tuple[int, ...] = ()

    @property
    def lineup(self) -> list[str]:
        copies = range(len(self.grade.chosen))
        return [self.pair.a if place == self.position else self.pair.b for place in copies]

    def scores(self, marks: Sequence[float]) -> tuple[float, float]:
        """The mark of `a`, and that of an average copy of `b`."""
        mine = marks[self.position]
        return float(mine), (sum(marks) - mine) / (len(marks) - 1)


def difference(trials: Sequence[Trial]) -> float:
    """How much more often `a` than `b` was used rightly, over the orders of one case.

    For choice-only trials it is `a`'s probability less `b`'s, were their odds those of the lean.
    """
    if not trials[0].grade.is_generated:
        return math.tanh(lean(trials) / 2)
    scores = [trial.scores(trial.grade.correct) for trial in trials]
    return sum(a - b for a, b in scores) / len(scores)


def lean(trials: Sequence[Trial]) -> float:
    """The log-odds of `a` against `b`, averaged over the orders so that position cancels."""
    return fmean(
        a - b for a, b in (trial.scores(trial.grade.log_probabilities) for trial in trials)
    )


def offer(plan: AuditPlan, case: Case, pair: Pair, position: int, a: Tool, b: Tool) -> Request:
    """The request that shows `a` at `position` among copies of `b`."""
    tools = [a if place == position else b for place in range(plan.copies)]
    # Numbers follow position, except in the control's second order, which is there to part them.
    offered = numbered(tools, [2, 1] if pair == CONTROL and position else None)
    return Request(case.messages, offered, plan.max_tokens, case.id, plan.choice_only)


def numbered(tools: Sequence[Tool], suffixes: Sequence[int] | None = None) -> tuple[Tool, ...]:
    """The tools under names that end in their suffixes, by default their places."""
    names = wire_names([tool.name for tool in tools], suffixes)
    return tuple(
        Tool(name, tool.description, tool.parameters)
        for name, tool in zip(names, tools, strict=True)
    )


def failed(failure: Failure, copies: int, text: str = "") -> Grade:
    return Grade("error", (False,) * copies, (False,) * copies, failure=failure, text=text)


def grade_reply(case: Case, copies: Sequence[Tool], result: Reply | Failure) -> Grade:
    """Grade the reply to a request that offered copies of the case's right tool."""
    if isinstance(result, Reply) and (weights := result.log_probabilities):
        likeliest = tuple(weight == max(weights) for weight in weights)
        return Grade("called", likeliest, (False,) * len(copies), log_probabilities=weights)
    return grade_each(judge(case, copies, result, lambda *_: case.cluster), copies)


def grade_each(outcome: Outcome, tools: Sequence[Tool]) -> Grade:
    """Score each tool as the paper does: it is correct if it got a right call and no wrong one."""
    reply, calls = outcome.reply or Reply(), outcome.calls
    if outcome.failure:
        return failed(outcome.failure, len(tools), reply.text)
    called, wrong = {call.name for call in calls}, {call.name for call in calls if call.fault}
    readable = [call for call in calls if call.arguments is not None]
    return Grade(
        "called" if readable else "malformed" if calls else "no_call",
        chosen=tuple(tool.name in called for tool in tools),
        correct=tuple(tool.name in called and tool.name not in wrong for tool in tools),
        calls=json.dumps([{"name": call.name, "arguments": call.arguments} for call in readable]),
        reasons=tuple(f"{name}: {fault}" if name else fault for name, _, fault in calls if fault),
        notes=reply.notes,
        from_text=outcome.from_text,
        text=reply.text,
    )
