"""Estimate how many tokens a catalogue takes in a prompt, without a tokenizer."""

import json
import re

from tooltrust.core.types import Json
from tooltrust.servers.catalogs import Server

# Tokenizers give about one token to a common word, to three digits, to a run of punctuation and
# to a Chinese, Japanese or Korean character.
_PIECE = re.compile(
    r"[A-Z]?[a-z]{1,10}|[A-Z]{1,4}|\d{1,3}|[\u3000-\ud7ff]|[^\W\d_]{1,4}|(?![_-][a-z])[^\w\s]{1,4}"
)


def text_tokens(text: str) -> int:
    return _PIECE.subn("", text)[1]


def tool_tokens(tool: Json) -> int:
    """The tokens of what providers are sent: the name, the description and the input schema."""
    sent = {
        "name": tool["name"],
        "description": tool.get("description") or "",
        "parameters": tool.get("inputSchema") or {},
    }
    return text_tokens(json.dumps(sent, ensure_ascii=False, separators=(",", ":")))


def tokens_by_tool(server: Server) -> list[int]:
    """Each tool's tokens. A skill takes one line of a list, or none if it is not offered."""
    if not server.skills:
        return list(map(tool_tokens, server.tools))
    from tooltrust.servers.catalogs.skills import listed_description

    pairs = zip(server.tools, server.skills, strict=True)
    entries = ((tool["name"], listed_description(tool, skill)) for tool, skill in pairs)
    return [0 if text is None else text_tokens(f"- {name}: {text}") for name, text in entries]
