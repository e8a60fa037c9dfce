"""Whether the user's temperature and reasoning effort were sent as given, and taken.

litellm drops a value that it believes a model does not take, or puts the nearest one in its place.
"""

import json
import re
from collections.abc import Iterator

from tooltrust.core.types import Json
from tooltrust.models.options import ModelOptions

_PROMPT = ("messages", "contents", "input", "system", "system_instruction", "tools", "toolConfig")
_LEVELS = ("reasoning_effort", "effort", "thinkingLevel", "maxReasoningEffort", "think")
# Where a provider has no levels, litellm turns one into a number of tokens, or a switch.
_AMOUNTS = ("budget_tokens", "thinkingBudget", "think", "thinking", "enable_thinking")
# Not a path such as properties.temperature, in a complaint about a schema.
_TEMPERATURE = re.compile(r"(?<![./])\btemperature\b", re.IGNORECASE)
_EFFORT = re.compile(r"(?:\b|reasoning_?)effort|\bthink(?:ing)?(?:\b|_?level|_?budget)", re.I)


def _settings_in(sent: bytes) -> Json:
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
    found = _settings_in(sent)
    if options.temperature is not None and found.get("temperature") != options.temperature:
        return f"the temperature {options.temperature:g}"
    if (effort := options.reasoning_effort) is None:
        return None
    levels = [found[name].lower() for name in _LEVELS if isinstance(found.get(name), str)]
    translated = effort == "none" or any(map(found.get, _AMOUNTS))
    kept = effort.lower() in levels if levels else translated
    return None if kept else f"the reasoning effort {effort!r}"


def refused_setting(refusal: str, options: ModelOptions) -> str | None:
    """The setting of the user's that a refusal is about, in words."""
    if options.temperature is not None and is_about_temperature(refusal):
        return f"the temperature {options.temperature:g}"
    # Not a complaint about the thinking in an earlier message.
    if options.reasoning_effort and _EFFORT.search(refusal) and "messages" not in refusal:
        return f"the reasoning effort {options.reasoning_effort!r}"
    return None


def is_about_temperature(refusal: str) -> bool:
    """Tools have parameters and names with that word too, and refusals quote them."""
    about_tools = re.search(r"schema|properties|function|tools?[.\[]", refusal, re.IGNORECASE)
    return bool(_TEMPERATURE.search(refusal)) and not about_tools
