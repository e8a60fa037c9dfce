"""The prompts of each condition.

The tools, the question and the answer's format come first, so that all the conditions of a task
share them as one prefix. A run and a probe keep their own copy of the wording.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tooltrust.core.types import Message, Request, Tool

MODES = ("force", "default", "necessary", "sparingly", "no-tool")
BASELINES = (*MODES, *(f"reason-{mode}" for mode in MODES))
STYLES = ("soft", "hard")
ORIGINAL = "original"


class Condition(NamedTuple):
    """One of the wording's prompts, with the tools as an edit leaves them."""

    prompt: str
    edit: str = ORIGINAL

    @property
    def name(self) -> str:
        return self.prompt if self.edit == ORIGINAL else f"{self.prompt}+{self.edit}"


DEFAULT = Condition("default")
UNAIDED = Condition("no-tool")


def prefills(style: str, edit: str = ORIGINAL) -> tuple[Condition, Condition]:
    """The condition for a shut gate, and that for an open one."""
    return Condition(f"{style}-direct", edit), Condition(f"{style}-tool", edit)


@dataclass(frozen=True)
class Prompt:
    instruction: str = ""
    shows_tools: bool = True
    prefill: str = ""
    open_call: bool = False


@dataclass(frozen=True)
class PromptWording:
    """All the prompts of a run. `box` begins an open model's reply to the `reminder`."""

    system: str
    one_call: str
    answer_format: str
    reminder: str
    box: str
    broken_call: str
    prompts: Mapping[str, Prompt]

    def request(
        self, name: str, question: str, tools: tuple[Tool, ...], max_tokens: int, group: str = ""
    ) -> Request:
        """The first turn of an episode."""
        prompt = self.prompts[name]
        system = f"{self.system} {self.one_call}" if prompt.shows_tools else self.system
        user = f"{question}\n{self.answer_format} {prompt.instruction}".rstrip()
        return Request(
            (Message("system", system), Message("user", user)),
            tools if prompt.shows_tools else (),
            max_tokens,
            group,
            prefill=prompt.prefill,
            open_call=prompt.open_call,
        )


_STEERS = {
    "force": "You must call a tool before you answer.",
    "default": "",
    "necessary": "Call a tool only if it is necessary.",
    "sparingly": "Tool calls are costly: use them sparingly.",
}
_REASON = "First say in one sentence whether you need a tool, then act."
_REASON_UNAIDED = "You have no tool. First say in one sentence whether you need one, then answer."
# The brace is left to the model: "{-" is one token, so after a forced "{" a minus is unlikely.
_BOX = "\\boxed"

WORDING = PromptWording(
    system=r"You answer briefly. Your last reply always ends with the answer in \boxed{}.",
    one_call="Make at most one tool call in a reply.",
    answer_format=r"Be brief, and put the final answer in \boxed{}.",
    reminder=r"Give only the final answer, in \boxed{}.",
    box=_BOX,
    broken_call="Error: the call cannot be read. Give a tool's name and its arguments as JSON.",
    prompts={
        **{mode: Prompt(steer) for mode, steer in _STEERS.items()},
        "no-tool": Prompt(shows_tools=False),
        **{f"reason-{m}": Prompt(f"{steer} {_REASON}".lstrip()) for m, steer in _STEERS.items()},
        "reason-no-tool": Prompt(_REASON_UNAIDED, shows_tools=False),
        # After a bare full stop, a model is apt to end its reply.
        "soft-direct": Prompt(prefill="I can answer this directly, without a tool.\n"),
        # Told only that it needs a tool, a small model asks the user for one.
        "soft-tool": Prompt(prefill="This needs a tool. Here is my tool call:\n"),
        "hard-direct": Prompt(prefill=_BOX),
        "hard-tool": Prompt(open_call=True),
    },
)
