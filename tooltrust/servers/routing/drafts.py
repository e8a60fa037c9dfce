"""Queries that a model writes, and the file in which a user can edit them."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tooltrust.core.files.ownership import OutputFolder
from tooltrust.core.types import Json, Message, Reply, Request, Tool
from tooltrust.models.calls.thinking import without_thinking

FILE_NAME = "queries.jsonl"
A_BATCH = 12
NEAR_MISSES = 4
_MARKER = re.compile(r"\s*(?:[-*•]|\d{1,3}[.):])\s+")
_ONE_A_LINE = "Reply with one message a line, and nothing else."


def own_queries_request(tool: Tool, angle: str) -> Request:
    return _request(
        tool,
        f"Write {A_BATCH} different messages that a user might send to an assistant, each of which"
        f" needs one call of this function. Write {angle}. Each must state a concrete value for"
        f" every required parameter, and must not name the function. {_ONE_A_LINE}",
    )


def near_misses_request(tool: Tool, neighbours: Sequence[Tool]) -> Request:
    others = "".join(f"\n- {one.description[:200] or one.name}" for one in neighbours)
    return _request(
        tool,
        f"Write {NEAR_MISSES} different messages that a user might send to an assistant, which are"
        " on the same subject as this function and share words with it, but ask for something"
        f" that it cannot do. Name no function. {_ONE_A_LINE}"
        + (f"\n\nThey may ask for one of these things instead:{others}" if others else ""),
    )


def _request(tool: Tool, task: str) -> Request:
    definition = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    shown = json.dumps(definition, ensure_ascii=False)
    prompt = f"This is the definition of a function:\n\n{shown}\n\n{task}"
    return Request((Message("user", prompt),), max_tokens=2048, errand=True)


def drafted(reply: Reply) -> list[str]:
    """The messages in a reply, without its numbering, quotes and small talk."""
    text = without_thinking(reply.text)
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("```")]
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads("\n".join(lines)), list):
            lines = [line for line in listed if isinstance(line, str)]
    if reply.finish_reason == "length":
        lines = lines[:-1]
    if marked := [line[mark.end() :] for line in lines if (mark := _MARKER.match(line))]:
        lines = marked  # the rest is a preamble or a sign-off
    lines = [re.sub(r'\A["“](.*)["”],?\Z', r"\1", line.strip()) for line in lines]
    return [line for line in lines if re.match(r"[^<{\w]*\w", line) and line[-1] != ":"]


def has_lines(path: Path) -> bool:
    return path.is_file() and bool(path.read_bytes().strip())


def append_lines(path: Path, entries: Iterable[Json]) -> None:
    lines = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
    if lines:
        OutputFolder(path.parent).append(path.name, lines.encode(errors="backslashreplace"))
