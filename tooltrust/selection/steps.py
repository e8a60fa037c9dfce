"""A case's conversation with a model: grade each reply's calls, and send the scripted results."""

import json
from collections.abc import Collection, Generator
from dataclasses import replace
from typing import NamedTuple

from tooltrust.bfcl_data.schema_rules import (
    Fault,
    declared_parameters,
    invalid_fault,
    label_fault,
)
from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import Accepted, Call, Case, Expected, Json, Message, Reply, Request
from tooltrust.runner import Result
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.critics import UNGRADED
from tooltrust.selection.judge import NO_SUCH_TOOL, InvalidCall, JudgedCall, Outcome, judge

_UNREADABLE = Fault("the call cannot be read")


class _Call(NamedTuple):
    """A call, the key that it reached, and how it breaks the `schema` that it was offered."""

    key: str
    name: str
    arguments: Json | None
    schema: Json
    invalid: Fault | None = None
    unchecked: bool = False


def converse(
    case: Case, request: Request, catalog: Catalog, choice_only: bool
) -> Generator[Request, Result, Outcome]:
    """Yield a trial's requests, be sent their results, and return its outcome.

    A reply's first call must be the step that is due. The calls after it count as later steps for
    as long as they name those steps' tools, and the rest are left out of the conversation.
    """
    expected = case.expected
    pending = list(range(len(expected)))
    # Only a call that is sent back or graded has to be whole.
    needs_whole_calls = bool(case.steps) or (case.has_labels and not choice_only)
    outcome = Outcome(case)
    while True:
        result = yield request
        turn = judge(case, request.tools, result, catalog.key_of, not needs_whole_calls)
        if not turn.answered:
            return replace(turn, step=len(expected) - len(pending))
        assert turn.reply
        judged = zip(turn.called, turn.calls, strict=True)
        is_cut = turn.reply.finish_reason in ("length", "call")
        calls = [_checked(key, call, request, choice_only, is_cut) for key, call in judged]
        start = len(outcome.called)
        outcome = _extended(outcome, turn, calls, pending[0])
        done: list[tuple[_Call, str]] = []
        for call in calls:
            due = pending if case.any_order else pending[:1]
            steps = [step for step in due if call.key in (expected[step].right or (call.key,))]
            if not steps or expected[steps[0]].right == ():
                break
            faults = {s: _fault(case, expected[s], call, catalog, choice_only) for s in steps}
            # Of several steps that it meets, a call takes the one that is hardest to meet.
            step = min(faults, key=lambda s: (bool(faults[s]), -len(expected[s].accepted or ())))
            outcome = replace(outcome, step=step, deciding=start + len(done))
            if fault := faults[step]:
                return replace(outcome, argument_fault=fault.reason, wrong_argument=fault.parameter)
            pending.remove(step)
            done.append((call, expected[step].result))
        if not (done and pending) or outcome.forbidden_call is not None:
            return outcome
        request = replace(request, messages=(*request.messages, *_exchange(turn.reply, done)))


def with_arguments_graded(trial: Outcome, catalog: Catalog, free: Collection[str] = ()) -> Outcome:
    """A trial with its deciding call graded again, where the `free` parameters may be anything."""
    if trial.choice is None or trial.choice not in (trial.right or ()):
        return trial
    step = trial.case.expected[trial.step]
    if step.accepted:
        anything = {name: [*UNGRADED, ""] for name in free}
        step = step._replace(accepted={**step.accepted, **anything})
    invalid = (
        Fault(call.reason, call.parameter)
        for call in trial.invalid
        if call.key == trial.choice and call.parameter not in free
    )
    schema = catalog.members[trial.choice].tool.parameters
    arguments = trial.calls[trial.deciding].arguments
    call = _Call(trial.choice, "", arguments, schema, next(invalid, None))
    reason, parameter = _fault(trial.case, step, call, catalog, choice_only=False) or (None, None)
    return replace(trial, argument_fault=reason, wrong_argument=parameter)


def scripted_requests(case: Case, request: Request, catalog: Catalog) -> list[Request]:
    """About the requests after the first that a model gets which follows the steps one by one."""
    requests = [request]
    for step in case.expected[:-1]:
        labelled = {name: labels[0] for name, labels in (step.accepted or {}).items()}
        call = Call((step.right or ("",))[0], json.dumps(labelled))
        said = catalog.named(Message("assistant", "", (call,)))
        messages = (*requests[-1].messages, said, Message("tool", step.result))
        requests.append(replace(request, messages=messages))
    return requests[1:]


def _checked(
    key: str, call: JudgedCall, request: Request, choice_only: bool, is_cut: bool
) -> _Call:
    tool = next((tool for tool in request.tools if tool.name == call.name), None)
    read = _Call(key, call.name or "", call.arguments, tool.parameters if tool else {})
    if choice_only or key == NO_SUCH_TOOL:
        return read
    if call.arguments is None:
        return read if is_cut else read._replace(invalid=_UNREADABLE)
    try:
        return read._replace(invalid=invalid_fault(read.schema, call.arguments))
    except UnfinishedError:
        return read._replace(unchecked=True)


def _extended(outcome: Outcome, turn: Outcome, calls: list[_Call], step: int) -> Outcome:
    """The outcome with one more reply, whose first call decides until a later one is taken."""
    invalid = (InvalidCall(call.key, *call.invalid) for call in calls if call.invalid)
    return replace(
        turn,
        called=outcome.called + turn.called,
        calls=outcome.calls + turn.calls,
        step=step,
        deciding=len(outcome.called),
        invalid=(*outcome.invalid, *invalid),
        unchecked=(*outcome.unchecked, *(call.key for call in calls if call.unchecked)),
    )


def _fault(
    case: Case, step: Expected, call: _Call, catalog: Catalog, choice_only: bool
) -> Fault | None:
    is_graded = step.accepted is not None and not choice_only
    if call.arguments is None:
        return _UNREADABLE if is_graded or case.steps else None
    if step.accepted is None or choice_only:
        return None
    fault = label_fault(call.schema, _own_labels(step, call, catalog), call.arguments)
    return fault or (None if case.rules == "labels" else call.invalid)


def _own_labels(step: Expected, call: _Call, catalog: Catalog) -> Accepted:
    """The step's labels, without those for parameters that only its other right tools have."""
    labels = step.accepted or {}
    others = [
        catalog.members[k] for k in step.right or () if k != call.key and k in catalog.members
    ]
    if not others or (own := declared_parameters(call.schema)) is None:
        return labels
    theirs = {name for other in others for name in declared_parameters(other.tool.parameters) or ()}
    return {name: values for name, values in labels.items() if name in own or name not in theirs}


def _exchange(reply: Reply, done: list[tuple[_Call, str]]) -> list[Message]:
    """The model's calls as its turn, and then their results."""
    calls = (Call(call.name, json.dumps(call.arguments, ensure_ascii=False)) for call, _ in done)
    said = Message("assistant", reply.text if reply.calls else "", tuple(calls), reply.attached)
    return [said, *(Message("tool", result) for _, result in done)]
