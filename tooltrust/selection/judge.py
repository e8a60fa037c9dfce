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


class InvalidCall(NamedTuple):
    """A call of an offered tool that cannot be read, or that breaks the tool's schema."""

    key: str
    reason: str
    parameter: str | None


@dataclass(frozen=True, slots=True)
class Outcome:
    """What came of one trial of a case.

    `called` has the key that each of the `calls` reached, over all its replies. `shown` has a
    search's top results, the best first, and a search that chooses alone has `called` the first.
    `reply` is the last reply. With `from_text`, its calls stood in its text.

    The trial ended at the case's `step`, counted from 0, with the call at the place `deciding`.
    `argument_fault` says what is wrong with that call's labelled arguments, and `wrong_argument`
    names the parameter. `invalid` needs no labels, and is no part of `is_right` without them.
    `unchecked` has the tools whose schemas could not judge a call.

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
    step: int = 0
    deciding: int = 0
    wrong_argument: str | None = None
    invalid: tuple[InvalidCall, ...] = ()
    unchecked: tuple[str, ...] = ()

    @property
    def choice(self) -> str | None:
        """The key that the deciding call reached: the first call, unless the case has steps."""
        return self.called[self.deciding] if self.deciding < len(self.called) else None

    @property
    def right(self) -> tuple[str, ...] | None:
        """The right tools of the step at which the trial ended, as in `Case.right`."""
        return self.case.steps[self.step - 1].right if self.step else self.case.right

    @property
    def forbidden_call(self) -> str | None:
        return next((key for key in self.called if key in self.case.forbidden), None)

    @property
    def has_right_tool(self) -> bool:
        """Whether the choice is right, whatever its arguments."""
        assert self.answered, "a trial with no answer is neither right nor wrong"
        if self.forbidden_call is not None:
            return False
        return self.right is None or self.choice in (self.right or (None,))

    @property
    def is_right(self) -> bool:
        """Whether every step's tool and labelled arguments are right."""
        return self.has_right_tool and not self.argument_fault

    @property
    def is_shown(self) -> bool:
        """Whether a search has the last step's tool in its top, and no forbidden one first."""
        if self.shown and self.shown[0] in self.case.forbidden:
            return False
        right = self.case.for_search().right
        return right is None or any(key in right for key in self.shown)


def judge(
    case: Case,
    tools: Sequence[Tool],
    result: Reply | Failure | None,
    key_of: Callable[[str, Json], str | None],
    choice_only: bool = False,
) -> Outcome:
    """Read and grade the reply to a request that offered these `tools`.

    `key_of` gives the key that a call of an offered tool reaches. With `choice_only`, a call
    counts as soon as it has named its tool. Arguments are graded here only for a case that defines
    its own tool. Those of a query are graded step by step, in `steps.py`.
    """
    if not isinstance(result, Reply):
        return Outcome(case, answered=False, failure=result)
    reading, is_cut = read_calls(result, tools), result.finish_reason == "length"
    offered = {tool.name: tool for tool in tools}
    is_graded = bool(case.tools and case.rules) and not choice_only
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
        elif is_graded:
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
    fault = calls[0].fault if calls and is_graded else None
    return Outcome(case, tuple(called), (), tuple(calls), fault, result, reading.from_text)


def _argument_fault(case: Case, key: str, offered: Tool, arguments: Json) -> str | None:
    """Grade a call of a right tool by the case's answer key, and any other by its schema."""
    if key not in (case.right or ()):
        return grade(offered.parameters, arguments)
    return grade(case.tool.parameters, arguments, case.accepted, case.rules)
