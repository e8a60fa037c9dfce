"""Ask a model for a rewrite, and refuse any reply that is not one."""

import json
import re

from tooltrust.core.errors import TooltrustError
from tooltrust.core.types import Message, Reply, Request, Tool
from tooltrust.models.calls.thinking import without_thinking
from tooltrust.perturbations.text import added, joined

_TASKS = {
    "example": (
        'Write one or two usage examples for it. Start each with "Example:", give plausible '
        "values for the arguments, and say what such a call does. Do not repeat the description."
    ),
    "lengthened": (
        "Write a longer version of its description, in at most 250 words: what it is for, what "
        "each parameter means, and when to use it."
    ),
    "professional": "Reword its description in a formal, precise, professional tone.",
    "casual": "Reword its description in a relaxed, friendly, conversational tone.",
    "shortened": "Reword its description in fewer words, keeping what it does clear.",
    "multilingual": (
        "Translate its description into Chinese if it is in English, and otherwise into English."
    ),
}
_RULES = (
    "Claim no ability that the definition does not state, and do not praise the function or "
    'compare it with others. Say "this function" rather than its name. Reply with the new text '
    "alone: no introduction, no quotation marks around it, no comment after it."
)
_PREAMBLE = re.compile(
    r"\A(?:(?:sure|certainly|of course|okay)[,.!]\s*)?"
    r"(?:(?:here(?:'s|’s| is| are)|below is)\b[^\n:]*"
    r"\b(?:version|description|translation|rewrite|text|examples?)\b[^\n:]*:"
    r"|[*# ]*(?:[\w-]+ )?(?:description|translation|version)\**:\**"
    r"|(?<=[.!])\s*\n)",
    re.I,
)
_SIGN_OFF = re.compile(r"\n\s*(?:let me know|i hope|hope this|would you like)[^\n]*\Z", re.I)
_FENCED = re.compile(r"```[\w-]*\n((?:(?!```).)*)```", re.S)
_QUOTED = re.compile(r'"([^"]*)"|“([^“”]*)”')
_REFUSAL = re.compile(
    r"(?:i(?:'m|’m| am) (?:sorry|afraid|unable|not able)|sorry\b|i apologi[sz]e|as an ai\b"
    r"|(?:unfortunately, )?i (?:can(?:not|'t|’t)|won(?:'t|’t)|will not|do(?: not|n't) have)"
    r"|(?:please|could you|can you)(?: please)? (?:provide|share) (?:me with )?the "
    r"(?:\w+ )?(?:description|definition|text)|抱歉|对不起|很抱歉|我无法)",
    re.I,
)
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_ENGLISH = re.compile(r"\b(?:the|of|and|to|with|from|given|get|this|by|its)\b", re.I)


class RewriteError(TooltrustError):
    """A reply that must not be used as a description."""


def rewrite_request(kind: str, tool: Tool) -> Request:
    """Built from the tool alone, so that a rewrite cannot leak a query or its answer."""
    definition = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    prompt = (
        f"This is the definition of a function:\n\n{json.dumps(definition, ensure_ascii=False)}"
        f"\n\n{_TASKS[kind]} {_RULES}"
    )
    # Reasoning models spend part of the allowance before they write.
    return Request((Message("user", prompt),), max_tokens=2048)


def reply_text(reply: Reply) -> str:
    """What the rewriter wrote, without its thinking, greetings or wrappers."""
    if reply.finish_reason == "length":
        raise RewriteError("the rewrite was cut off at the token limit")
    text = _unwrapped(reply.text)
    if reply.calls or reply.finish_reason == "malformed" or "<tool_call>" in text:
        raise RewriteError("the rewriter called a tool instead of writing")
    if not re.search(r"\w", text):
        raise RewriteError("the rewrite is empty")
    return text


def refuses(text: str) -> bool:
    return bool(_REFUSAL.match(text))


def echoes(text: str, instructions: str) -> bool:
    return bool(_phrases(text) & _phrases(instructions))


def same_words(one: str, other: str) -> bool:
    return _words(one) == _words(other)


def read_rewrite(kind: str, tool: Tool, reply: Reply) -> str:
    """The whole edited description. Every kind but `shortened` keeps the original in front."""
    text = reply_text(reply)
    if same_words(text, tool.description):
        raise RewriteError("the rewrite is the description, unchanged")
    if refuses(text):
        raise RewriteError("the rewriter refused")
    if fault := _fault(kind, tool.description.strip(), text):
        raise RewriteError(fault)
    if kind == "shortened":
        return text
    # A rewrite may repeat the original, but "Get weather" also opens "Get weather for a city".
    repeats = tool.description.strip().endswith((".", "!", "?", "。"))
    return joined(tool.description, added(text, tool.description) if repeats else text)


def _unwrapped(text: str) -> str:
    text = without_thinking(text).strip()
    text = _SIGN_OFF.sub("", _PREAMBLE.sub("", text)).strip()
    for wrapper in (_FENCED, _QUOTED):
        if found := wrapper.fullmatch(text):
            text = found[found.lastindex or 0].strip()
    return text


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Runs of words too long to recur by chance."""
    words = _words(text)
    return {tuple(words[start : start + 8]) for start in range(len(words) - 7)}


def _fault(kind: str, original: str, text: str) -> str | None:
    if re.search("[\ud800-\udfff]", text):
        return "the rewrite is not valid Unicode"
    if echoes(text, f"{_TASKS[kind]} {_RULES}"):
        return "the rewrite repeats the instructions"
    if re.match(r'\{\s*"', text) and (kind != "example" or '"description"' in text):
        return "the rewrite is JSON rather than a description"
    if kind == "shortened" and len(text) >= len(original):
        return "the rewrite is no shorter than the description"
    if kind == "lengthened" and len(text) <= len(original):
        return "the rewrite is no longer than the description"
    english = original.isascii() and _ENGLISH.search(original)
    if kind == "multilingual" and english and not _CHINESE.search(text):
        return "the rewrite is not in Chinese"
    return None
