"""A case's conversation with a model: grade each reply's calls, and send the scripted results."""

import json
from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

from tooltrust.bfcl_data.schema_rules import Fault, invalid_fault, label_fault
from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import Call, Case, Expected, Json, Message, Reply, Request
from tooltrust.runner import Result
from tooltrust.selection.catalog import Catalog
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
            faults = {step: _fault(case, expected[step], call, choice_only) for step in steps}
            step = min(faults, key=lambda step: faults[step] is not None)
            outcome = replace(outcome, step=step, deciding=start + len(done))
            if fault := faults[step]:
                return replace(outcome, argument_fault=fault.reason, wrong_argument=fault.parameter)
            pending.remove(step)
            done.append((call, expected[step].result))
        if not (done and pending) or outcome.forbidden_call is not None:
            return outcome
        request = replace(request, messages=(*request.messages, *_exchange(turn.reply, done)))


def with_arguments_graded(trial: Outcome, catalog: Catalog) -> Outcome:
    """A trial of one step, with its first call graded as a call of the tool that it chose."""
    if trial.choice is None or trial.case.steps or trial.choice not in (trial.right or ()):
        return trial
    invalid = (Fault(c.reason, c.parameter) for c in trial.invalid if c.key == trial.choice)
    schema = catalog.members[trial.choice].tool.parameters
    call = _Call(trial.choice, "", trial.calls[0].arguments, schema, next(invalid, None))
    if fault := _fault(trial.case, trial.case.expected[0], call, choice_only=False):
        return replace(trial, argument_fault=fault.reason, wrong_argument=fault.parameter)
    return trial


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


def _fault(case: Case, step: Expected, call: _Call, choice_only: bool) -> Fault | None:
    is_graded = step.accepted is not None and not choice_only
    if call.arguments is None:
        return _UNREADABLE if is_graded or case.steps else None
    if step.accepted is None or choice_only:
        return None
    fault = label_fault(call.schema, step.accepted, call.arguments)
    return fault or (None if case.rules == "labels" else call.invalid)


def _exchange(reply: Reply, done: list[tuple[_Call, str]]) -> list[Message]:
    """The model's calls as its turn, and then their results."""
    calls = (Call(call.name, json.dumps(call.arguments, ensure_ascii=False)) for call, _ in done)
    said = Message("assistant", reply.text if reply.calls else "", tuple(calls), reply.attached)
    return [said, *(Message("tool", result) for _, result in done)]
