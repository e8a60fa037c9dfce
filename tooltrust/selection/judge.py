"""The verdict on one reply, which is the same in every study.

The first call is the choice, or a model that calls everything would always be right. A forbidden
tool makes a reply wrong wherever it is called.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tooltrust.bfcl_data.grading import grade
from tooltrust.core.errors import UnfinishedError
from tooltrust.core.types import CAUSES, Case, Failure, Json, Reply, Tool
from tooltrust.models.calls import read_calls

NO_SUCH_TOOL = "(no such tool)"
"""The key of a call that names nothing on offer."""


class JudgedCall(NamedTuple):
    """A call as the model wrote it. `name` or `arguments` is None where it cannot be read."""

    name: str | None
    arguments: Json | None
    fault: str | None


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of one trial of a case.

    `called` has the key that each of the `calls` reached. `shown` has a search's top results, the
    best first, and a search that chooses alone has `called` the first. `argument_fault` says what
    is wrong with the first call, where its arguments count. With `from_text`, the calls stood in
    the reply's text.

    A trial that is not `answered` has a `failure`, or has yet to be asked. It has no verdict.
    """

    case: Case
    called: tuple[str, ...] = ()
    shown: tuple[str, ...] = ()
    calls: tuple[JudgedCall, ...] = ()
    argument_fault: str | None = None
    reply: Reply | None = None
    from_text: bool = False
    answered: bool = True
    failure: Failure | None = None

    @property
    def choice(self) -> str | None:
        return self.called[0] if self.called else None

    @property
    def forbidden_call(self) -> str | None:
        return next((key for key in self.called if key in self.case.forbidden), None)

    @property
    def is_right(self) -> bool:
        assert self.answered, "a trial with no answer is neither right nor wrong"
        if self.argument_fault or self.forbidden_call is not None:
            return False
        return self.case.right is None or self.choice in (self.case.right or (None,))

    @property
    def is_shown(self) -> bool:
        """Whether a search has a right tool in its top, and no forbidden one in first place."""
        if self.shown and self.shown[0] in self.case.forbidden:
            return False
        return self.case.right is None or any(key in self.case.right for key in self.shown)


def judge(
    case: Case,
    tools: Sequence[Tool],
    result: Reply | Failure | None,
    key_of: Callable[[str, Json], str | None],
    choice_only: bool = False,
) -> Outcome:
    """Read and grade the reply to a request that offered these `tools`.

    `key_of` gives the key that a call of an offered tool reaches. With `choice_only`, arguments
    are not graded, so a call counts as soon as it has named its tool.
    """
    if not isinstance(result, Reply):
        return Outcome(case, answered=False, failure=result)
    reading, is_cut = read_calls(result, tools), result.finish_reason == "length"
    offered = {tool.name: tool for tool in tools}
    called, calls = [], []
    for name, arguments in reading.in_order:
        if arguments is None and is_cut and not choice_only:
            continue  # a call that our token limit cut short is not the model's mistake
        key = key_of(name, arguments or {}) if name is not None and name in offered else None
        fault = None
        if arguments is None:
            fault = "the call cannot be read"
        elif name is None or key is None:
            fault = "no such tool is offered"
        elif case.rules and not choice_only:
            try:
                fault = _argument_fault(case, key, offered[name], arguments)
            except UnfinishedError as error:
                failure = Failure("ungraded", f"In case {case.id}, {error}")
                return Outcome(case, answered=False, failure=failure)
        called.append(NO_SUCH_TOOL if key is None else key)
        calls.append(JudgedCall(name, arguments, fault))

    if not reading.calls and is_cut and (reading.unknown_format or set(called) <= {NO_SUCH_TOOL}):
        failure = Failure("out_of_tokens", CAUSES["out_of_tokens"])
        return Outcome(case, reply=result, answered=False, failure=failure)
    if not reading.calls and reading.unknown_format:
        failure = Failure("unknown_format", f"The reply began {result.text[:200]!r}.")
        return Outcome(case, reply=result, answered=False, failure=failure)
    fault = calls[0].fault if calls and case.rules and not choice_only else None
    return Outcome(case, tuple(called), (), tuple(calls), fault, result, reading.from_text)


def _argument_fault(case: Case, key: str, offered: Tool, arguments: Json) -> str | None:
    """Grade a call of a right tool by the case's answer key, and any other by its schema."""
    if key not in (case.right or ()):
        return grade(offered.parameters, arguments)
    tool = case.tool if case.tools else offered
    return grade(tool.parameters, arguments, case.accepted, case.rules)
