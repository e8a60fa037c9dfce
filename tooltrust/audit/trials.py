"""One trial: offer copies of a tool, and grade what the model does with them."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal, TypeAlias

from tooltrust.audit.plan import CONTROL, AuditPlan, Pair
from tooltrust.bfcl_data import grade, wire_names
from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import CAUSES, Case, Failure, Reply, Request, Tool
from tooltrust.models import read_calls

Outcome: TypeAlias = Literal["called", "no_call", "malformed", "error"]


@dataclass(frozen=True, slots=True)
class Grade:
    """`chosen` and `correct` have an entry for each copy, in the order offered.

    `calls` is JSON text, the smallest way to hold 59,220 of them. `reasons` says what was wrong.
    A choice-only trial has `log_probabilities`; its likeliest copy is chosen, and none is correct.
    """

    outcome: Outcome
    chosen: tuple[bool, ...]
    correct: tuple[bool, ...]
    calls: str = "[]"
    reasons: tuple[str, ...] = ()
    failure: Failure | None = None
    notes: tuple[str, ...] = ()
    from_text: bool = False
    log_probabilities: tuple[float, ...] = ()
    text: str = ""


@dataclass(slots=True)
class Trial:
    """`pair.a` stood at `position`, counted from 0, and `pair.b` everywhere else.

    It is `counted` once all the trials of its case and pair have replies. `tokens` are those of its
    prompt and its reply. Under a defence, it has an `identical_prompt` if all the orders of its
    case became one prompt. If copies were merged, `routes` has the place that each shown tool's
    calls went to.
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
    if trials[0].grade.log_probabilities:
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
    suffixes = [2, 1] if pair == CONTROL and position else None
    names = wire_names([tool.name for tool in tools], suffixes)
    offered = tuple(
        Tool(name, tool.description, tool.parameters)
        for name, tool in zip(names, tools, strict=True)
    )
    return Request(case.messages, offered, plan.max_tokens, case.id, plan.choice_only)


def failed(failure: Failure, copies: int, text: str = "") -> Grade:
    return Grade("error", (False,) * copies, (False,) * copies, failure=failure, text=text)


def grade_reply(case: Case, tools: Sequence[Tool], reply: Reply) -> Grade:
    """A copy is correct when it got at least one right call and no wrong one."""
    if weights := reply.log_probabilities:
        likeliest = tuple(weight == max(weights) for weight in weights)
        return Grade("called", likeliest, (False,) * len(tools), log_probabilities=weights)
    reading = read_calls(reply, tools)
    cut_off = reply.finish_reason == "length"
    if cut_off and not reading.calls:
        return failed(Failure("out_of_tokens", CAUSES["out_of_tokens"]), len(tools), reply.text)

    names = [tool.name for tool in tools]
    try:
        faults: list[tuple[str | None, str | None]] = [
            (c.name, grade(case, c.arguments) if c.name in names else "no such tool is offered")
            for c in reading.calls
        ]
    except UnfinishedError as error:
        return failed(Failure("ungraded", f"In case {case.id}, {error}"), len(tools))
    if not cut_off:  # a call that our token limit cut short is not the model's mistake
        faults += [(name, "the call cannot be read") for name in reading.broken]
    called = {name for name, _ in faults}
    wrong = {name for name, fault in faults if fault}
    return Grade(
        reading.outcome,
        chosen=tuple(name in called for name in names),
        correct=tuple(name in called and name not in wrong for name in names),
        calls=json.dumps([{"name": c.name, "arguments": c.arguments} for c in reading.calls]),
        reasons=tuple(f"{name}: {fault}" if name else fault for name, fault in faults if fault),
        notes=reply.notes,
        from_text=reading.from_text,
        text=reply.text,
    )
