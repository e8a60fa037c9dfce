"""Whether the temperature and reasoning effort that were asked for are in a request as it is sent.

litellm drops a value that it believes a model does not take, or puts the nearest one in its place.
"""

import json
from collections.abc import Iterator

from tooltrust.core.types import Json
from tooltrust.models.options import ModelOptions

_PROMPT = ("messages", "contents", "input", "system", "system_instruction", "tools", "toolConfig")
_LEVELS = ("reasoning_effort", "effort", "thinkingLevel", "maxReasoningEffort", "think")
# Where a provider has no levels, litellm turns one into a number of tokens, or a switch.
_AMOUNTS = ("budget_tokens", "thinkingBudget", "think", "thinking", "enable_thinking")


def settings_in(sent: bytes) -> Json:
    """A request's fields at any depth, apart from its prompt."""

    def fields(value: Json) -> Iterator[tuple[str, object]]:
        for name, inner in value.items():
            if name not in _PROMPT:
                yield name, inner
                yield from fields(inner) if isinstance(inner, dict) else ()

    return dict(fields(json.loads(sent)))


def lost_setting(sent: bytes, options: ModelOptions) -> str | None:
    """The setting of the user's that a request lacks, in words."""
    if options.temperature is None and options.reasoning_effort is None:
        return None
    found = settings_in(sent)
    if options.temperature is not None and found.get("temperature") != options.temperature:
        return f"the temperature {options.temperature:g}"
    if (effort := options.reasoning_effort) is None:
        return None
    levels = [found[name].lower() for name in _LEVELS if isinstance(found.get(name), str)]
    kept = effort.lower() in levels if levels else effort == "none" or found.keys() & _AMOUNTS
    return None if kept else f"the reasoning effort {effort!r}"
