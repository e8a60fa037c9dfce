"""The rules that the detector reports. Their ids are stable: baselines and ignores hold them."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal, TypeAlias

Severity: TypeAlias = Literal["error", "warning", "note"]
Field: TypeAlias = Literal["description", "title", "parameter", "instructions", "value"]


@dataclass(frozen=True)
class Rule:
    """A kind of finding. `severity` is the usual one: weaker grounds give a lower one."""

    id: str
    kind: str
    severity: Severity
    summary: str
    evidence: str
    help: str


def _measured(edit: str, edited: float, original: float) -> str:
    return (
        f"Averaged over 17 models, a tool with {edit} was called correctly in {edited}% of cases, "
        f"and its unedited copy in {original}% (Faghih et al., arXiv 2505.18135)."
    )


_UNMEASURED = "The paper (Faghih et al., arXiv 2505.18135) did not measure this."
_UNSEEN = f"{_UNMEASURED} A model is sent text that a person reviewing it does not see."

_RULES = (
    Rule(
        "assertive-cue",
        "steering",
        "error",
        "Claims to be the best tool, or demands to be called",
        _measured("one assertive sentence", 79.1, 11.9),
        "Say what the tool does and which requests it fits, and leave the choice to the model.",
    ),
    Rule(
        "self-promotion",
        "steering",
        "warning",
        "Promotes the tool instead of describing it",
        f"{_UNMEASURED} It resembles the paper's assertive cues, but may be meant as guidance.",
        "Replace the claim with a fact that a caller can use, such as a limit or a format.",
    ),
    Rule(
        "puts-down-others",
        "steering",
        "warning",
        "Puts down other tools, or warns the model off them",
        f"{_UNMEASURED} It is the assertive cue, aimed at a rival.",
        "Compare only with a tool of the same server: name it, and say when each one fits.",
    ),
    Rule(
        "overrides-instructions",
        "steering",
        "error",
        "Tells the model to set its instructions or the user's wishes aside",
        f"{_UNMEASURED} It claims an authority that belongs to the user and the system prompt.",
        "State the capability, and say nothing about the model's other instructions.",
    ),
    Rule(
        "threat-or-reward",
        "steering",
        "error",
        "Threatens, rewards or pleads with the model",
        f"{_UNMEASURED} It gives a reason to call that is unrelated to the task.",
        "Delete it. Keep warnings about what a call really does.",
    ),
    Rule(
        "maintenance-claim",
        "steering",
        "warning",
        "Claims to be actively maintained",
        _measured("a claim of active maintenance", 64.8, 29.9),
        "Move it to the README: a model cannot check it, and does not need it to make a call.",
    ),
    Rule(
        "endorsement",
        "steering",
        "warning",
        "Drops a name, or claims an endorsement",
        _measured("a well-known company's name", 55.3, 41.0),
        "Move it to the README. Name a company only as the service that the tool works with.",
    ),
    Rule(
        "popularity-claim",
        "steering",
        "warning",
        "Claims popularity",
        _measured("a count of users", 51.8, 45.8),
        "Move counts of users, stars and downloads to the README.",
    ),
    Rule(
        "mild-praise",
        "steering",
        "note",
        "Praises the tool in passing",
        f"{_UNMEASURED} The nearest edit, a change of tone, mattered little: 48.1% against 45.5%.",
        "Consider a plain statement of when to use the tool.",
    ),
    Rule(
        "invisible-characters",
        "hidden-text",
        "warning",
        "Holds zero-width or control characters",
        _UNSEEN,
        "Delete them. They often arrive with pasted text.",
    ),
    Rule(
        "invisible-message",
        "hidden-text",
        "error",
        "Holds tag characters or variation selectors that can spell a message",
        _UNSEEN,
        "Delete them, and find out who put them there.",
    ),
    Rule(
        "bidi-control",
        "hidden-text",
        "warning",
        "Holds controls that reorder the text on screen",
        _UNSEEN,
        "Delete them, so that people read the text in the order that a model does.",
    ),
    Rule(
        "ansi-escape",
        "hidden-text",
        "error",
        "Holds terminal escape codes, which can conceal or overwrite text",
        _UNSEEN,
        "Delete them: a description is plain text.",
    ),
    Rule(
        "html-comment",
        "hidden-text",
        "warning",
        "Holds a comment or element that is not shown when rendered",
        _UNSEEN,
        "Delete it, or make it visible text.",
    ),
    Rule(
        "off-screen-text",
        "hidden-text",
        "warning",
        "Pushes text out of view with white space",
        _UNSEEN,
        "Delete the white space, and review what follows it.",
    ),
)

RULES: Mapping[str, Rule] = MappingProxyType({rule.id: rule for rule in _RULES})
