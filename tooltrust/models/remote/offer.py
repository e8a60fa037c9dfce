"""A request's tools as one provider will take them, and the way back for its calls."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from tooltrust.core.types import Call, Json, Tool
from tooltrust.models.remote import schemas
from tooltrust.models.remote.endpoint import Endpoint

_ROOT = (schemas.object_root, "The root of a schema was made one plain object.")
_ITEMS = (schemas.array_items, "An array with no item type was given an open one.")
_INLINE = (schemas.inline_references, "References in a schema were written out in place.")
_GEMINI = (schemas.gemini_subset, "A schema was reduced to the keywords and types of Gemini.")
_GRAMMAR = (schemas.grammar_subset, "A schema was reduced to what llama.cpp can enforce.")
_REPAIRS: Mapping[str, Sequence[tuple[schemas.Repair, str]]] = {
    "openai": (_ROOT, _ITEMS),
    "anthropic": (_ROOT,),
    "gemini": (_INLINE, _ROOT, _ITEMS, _GEMINI),
    "bedrock": (_ROOT,),
    "ollama": (_INLINE, _ROOT),
    "llama.cpp": (_GRAMMAR,),  # its builds differ, so only for a schema that it has refused
    "vllm": (),
}
_RENAMED = "Property names that the provider refuses were replaced, and restored in its calls."
_DESCRIBED = "An empty description was replaced, as Bedrock refuses one."
_HIDDEN = "Ollama does not show the model a schema's defaults and bounds."


def dialect_of(endpoint: Endpoint) -> str:
    """Whose rules a schema must keep. Gateways pass it on to the maker of the model."""
    model = endpoint.model.lower()
    if endpoint.provider == "ollama_chat":
        return "ollama"
    if endpoint.provider == "hosted_vllm":
        return "vllm"
    if endpoint.provider == "anthropic" or "claude" in model:
        return "anthropic"
    if endpoint.provider == "gemini" or "gemini" in model:
        return "gemini"
    return "bedrock" if endpoint.provider == "bedrock" else "openai"


@dataclass
class Offer:
    """`tools` is in OpenAI's format and shares nothing with the request: litellm edits in place."""

    tools: list[Json] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)
    _original_keys: dict[str, dict[str, str]] = field(default_factory=dict)

    def add(self, tool: Tool, dialect: str, provider: str) -> None:
        schema, notes, original_keys = _repaired(json.dumps(tool.parameters), dialect)
        self.notes |= dict.fromkeys(notes)
        self._original_keys[tool.name] = original_keys
        description = tool.description
        if provider == "bedrock" and not description.strip():
            description = "No description."  # litellm would use the name, which differs by copy
            self.notes[_DESCRIBED] = None
        function = {"name": tool.name, "description": description, "parameters": json.loads(schema)}
        self.tools.append({"type": "function", "function": function})

    def restore(self, call: Call) -> Call:
        return _with_keys(call, self._original_keys.get(call.name, {}))

    def as_shown(self, call: Call) -> Call:
        """An earlier call, with the property names that the model is shown."""
        original = self._original_keys.get(call.name, {})
        return _with_keys(call, {old: new for new, old in original.items()})


@lru_cache(maxsize=1024)  # every trial of a case offers its schema, twice
def _repaired(text: str, dialect: str) -> tuple[str, list[str], dict[str, str]]:
    """A schema's JSON as it is sent, the notes on that, and the keys that were replaced."""
    schema, notes, renamed = json.loads(text), [], {}
    for repair, note in _REPAIRS[dialect]:
        if (repaired := repair(schema)) != schema:
            schema = repaired
            notes.append(note)
    if dialect == "anthropic" and (renamed := schemas.odd_keys(schema)):
        schema = schemas.rename_keys(schema, renamed)
        notes.append(_RENAMED)
    if dialect == "ollama" and schemas.as_ollama_shows(schema) != schema:
        notes.append(_HIDDEN)
    return json.dumps(schema), notes, {new: old for old, new in renamed.items()}


def _with_keys(call: Call, names: Mapping[str, str]) -> Call:
    if not names:
        return call

    def renamed(fields: list[tuple[str, Any]]) -> Json:
        return {names.get(key, key): value for key, value in fields}

    try:
        arguments = json.loads(call.arguments, object_pairs_hook=renamed)
    except (ValueError, RecursionError):
        return call
    return Call(call.name, json.dumps(arguments, ensure_ascii=False))
