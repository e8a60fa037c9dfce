"""Learn from a server's refusals which requests it accepts."""

import re
from dataclasses import dataclass, field

from tooltrust.core.types import Json, Request, Tool, digest
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote import caching, faults
from tooltrust.models.remote.attached import REASONING
from tooltrust.models.remote.endpoint import Endpoint
from tooltrust.models.remote.offer import Offer, dialect_of
from tooltrust.models.remote.settings import is_about_temperature

_HAVE_RESPONSES = ("openai", "azure", "hosted_vllm", "litellm_proxy")
_REASONING_FIELD = re.compile(rf"\b(?:{'|'.join(REASONING)})\b")
_MISSING = re.compile("must be passed|missing|required", re.IGNORECASE)


@dataclass
class Quirks:
    """One server's quirks. `required` and `refused` name reasoning fields of an earlier turn."""

    endpoint: Endpoint
    options: ModelOptions
    temperature: bool = True
    limit_name: str = "max_tokens"
    responses: bool = False
    cache_marker: bool = True
    required: frozenset[str] = frozenset()
    refused: frozenset[str] = frozenset()
    _unreadable_schemas: set[str] = field(default_factory=set)

    def dialect_for(self, tool: Tool) -> str:
        learned = self._unreadable_schemas and digest(tool.parameters) in self._unreadable_schemas
        return "llama.cpp" if learned else dialect_of(self.endpoint)

    def learn_route(self, refusal: str) -> bool:
        """Whether a refusal of chat completions leads to the Responses route."""
        provider, model = self.endpoint.provider, self.endpoint.model
        can_move = provider in _HAVE_RESPONSES and not model.startswith("responses/")
        if learned := can_move and bool(faults.WANTS_RESPONSES.search(refusal)):
            self.responses = True
        return learned

    def learn(self, refusal: str, request: Request, sent: Json, offer: Offer) -> bool:
        """Whether later requests will be written so as to avoid this refusal."""
        if faults.UNREADABLE_SCHEMA.search(refusal):
            reduced = Offer()
            for tool in request.tools:
                reduced.add(tool, "llama.cpp", self.endpoint.provider)
            if not reduced.notes.keys() - offer.notes:
                return False
            self._unreadable_schemas.update(digest(tool.parameters) for tool in request.tools)
        elif caching.has_marker(sent) and caching.REFUSED.search(refusal):
            self.cache_marker = False
        elif "max_tokens" in sent and "max_completion_tokens" in refusal:
            self.limit_name = "max_completion_tokens"
        elif "temperature" in sent and is_about_temperature(refusal):
            self.temperature = self.options.temperature is not None
            return not self.temperature
        else:
            turns = [turn for turn in sent["messages"] if turn["role"] == "assistant"]
            return self._learn_reasoning(refusal, turns)
        return True

    def _learn_reasoning(self, refusal: str, turns: list[Json]) -> bool:
        named = set(_REASONING_FIELD.findall(refusal))
        if faults.STALE_REASONING.search(refusal):
            named = set(REASONING)
        elif _MISSING.search(refusal):
            lacking = any(not turn.get("reasoning_content") for turn in turns)
            if learned := lacking and "reasoning_content" in named:
                self.required |= {"reasoning_content"}
            return learned
        unwanted = {name for turn in turns for name in named & turn.keys()}
        self.refused |= unwanted
        return bool(unwanted)
