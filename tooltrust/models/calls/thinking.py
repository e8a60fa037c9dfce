"""Recognise and remove the reasoning that open models write before their answer."""

import re

_TAG = r"(?:\w++[:|]|longcat_)?think(?:ing|_fast|_faster)?(?::\w++)?"
THINK = (
    rf"<{_TAG}>|\[THINK\]|◁think▷|<\|START_THINKING\|>"
    r"|<\|channel>thought|<\|open\|>think<\|sep\|>"
)
THOUGHT = (
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<\|END_THINKING\|>"
    r"|<channel\|>|<\|close\|>think<\|sep\|>"
)
# These end with the mark that ends any message, so the end alone says nothing.
THINKING_MESSAGE = (
    r"(?:(?:<\|channel\|>analysis|\bto=self)<\|message\|>|<\|content_thinking\|>|<\|think\|>)"
    r"(?s:.*?)(?:<\|(?:end|eom|end_message)\|>|\Z)"
)
_THINKING = re.compile(rf"\A(?s:.*)(?:{THOUGHT})|(?:{THINK})(?s:.*)|{THINKING_MESSAGE}")
_ANSWER_HEADER = re.compile(
    r"(?:<\|start\|>assistant)?(?:<\|channel\|>final| ?to=user)<\|message\|>|<\|return\|>"
)


def without_thinking(text: str) -> str:
    """The text without its reasoning. All before a closing mark counts: a template may open it."""
    return _ANSWER_HEADER.sub("", _THINKING.sub("", text))
