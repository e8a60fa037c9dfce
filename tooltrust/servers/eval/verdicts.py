"""What a trial says about one tool or parameter. None means that it says nothing about it."""

from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval.parameters import Parameter


def is_right_for_tool(key: str, trial: Outcome) -> bool | None:
    """Whether the steps that want this tool were right. One that was never reached has no say."""
    case = trial.case
    if trial.is_right or not case.steps or case.any_order or trial.forbidden_call is not None:
        return trial.is_right
    if key in (trial.right or ()):
        return False
    return any(key in (step.right or ()) for step in case.expected[: trial.step]) or None


def is_right_for_parameter(parameter: Parameter, trial: Outcome) -> bool | None:
    """Whether this argument was right. A trial that went wrong in another way has no say."""
    if (trial.choice, trial.wrong_argument) == parameter:
        return False
    return trial.is_right or None


def avoids(key: str, trial: Outcome) -> bool:
    return key not in trial.called


def is_valid(key: str | None, trial: Outcome) -> bool:
    """Whether the calls of this tool, or of all tools, fit their schemas."""
    return not any(key in (None, call.key) for call in trial.invalid)
