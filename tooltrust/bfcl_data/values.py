"""How both sets of grading rules compare text and word their reasons."""

import json
from collections.abc import Callable, Sequence
from typing import Any

_LOOSE = str.maketrans("'", '"', " ,./-_*^")


def loose(value: Any) -> Any:
    """Text without case, spaces or light punctuation, as BFCL compares it. Else unchanged."""
    return value.translate(_LOOSE).lower() if isinstance(value, str) else value


def shown(value: object) -> str:
    """A value as short JSON that can be written to any file."""
    try:
        text = json.dumps(value, ensure_ascii=False)
    except (RecursionError, ValueError):
        return "a value too large to show"
    return clipped(text, 80)


def clipped(text: str, length: int) -> str:
    text = text if len(text) <= length else text[: length - 1] + "…"
    return text.encode(errors="backslashreplace").decode()


def wrong_value(
    name: str, value: object, accepted: Sequence[object], described: Callable[[Any], str] = shown
) -> str:
    right = [described(answer) for answer in accepted if answer != ""]
    if right:
        wanted = "expected " + " or ".join(right[:3]) + (" or another" if right[3:] else "")
    else:
        wanted = "it should be left out" if accepted else "the answer key accepts no value"
    return f"{shown(name)} is {shown(value)}; {wanted}"


def left_out(arguments: dict[str, Any], accepted: dict[str, list[Any]]) -> str | None:
    for name, answers in accepted.items():
        if name not in arguments and "" not in answers:
            return f"{shown(name)} is left out, but the query calls for it"
    return None
