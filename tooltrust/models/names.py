"""Short names for models, and how to know one under the name that a server gives it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

DEFAULT_MODEL = "local/ibm-granite/granite-4.0-350m"


@dataclass(frozen=True)
class OpenWeights:
    """`parser` is vLLM's --tool-call-parser; `ollama` is the tag in Ollama's library."""

    hub_id: str
    parser: str | None = "hermes"
    ollama: str | None = None


OPEN_WEIGHTS: Mapping[str, OpenWeights] = {
    "granite-4.0-350m": OpenWeights("ibm-granite/granite-4.0-350m", ollama="granite4:350m"),
    "smollm2-1.7b": OpenWeights("HuggingFaceTB/SmolLM2-1.7B-Instruct", None, "smollm2:1.7b"),
    "smollm3-3b": OpenWeights("HuggingFaceTB/SmolLM3-3B"),
    **{
        f"qwen2.5-{size}b": OpenWeights(f"Qwen/Qwen2.5-{size}B-Instruct", ollama=f"qwen2.5:{size}b")
        for size in ("0.5", "1.5", "3", "7", "14", "32")
    },
    **{
        f"deepseek-r1-distill-qwen-{size}b": OpenWeights(
            f"deepseek-ai/DeepSeek-R1-Distill-Qwen-{size}B", None, f"deepseek-r1:{size}b"
        )
        for size in (7, 14)
    },
    "llama-3.1-8b": OpenWeights("meta-llama/Llama-3.1-8B-Instruct", "llama3_json", "llama3.1:8b"),
    "bitagent-8b": OpenWeights("BitAgent/BitAgent-8B", "pythonic"),
    "hammer2.1-7b": OpenWeights("MadeAgents/Hammer2.1-7b", None),
    "toolace-2-8b": OpenWeights("Team-ACE/ToolACE-2-Llama-3.1-8B", "pythonic"),
    "watt-tool-8b": OpenWeights("watt-ai/watt-tool-8B", "pythonic"),
    "xlam-2-8b": OpenWeights("Salesforce/Llama-xLAM-2-8b-fc-r", "xlam"),
}

# Older names that keep working even if litellm's table drops them.
HOSTED: Mapping[str, str] = {
    name: f"openai/{name}" for name in ("gpt-4.1", "gpt-4o-mini", "o1", "o4-mini")
}

# What a file or tag adds to a model's name without making it another model.
_PACKAGING = re.compile(
    r"[-_.:](?:gguf|latest|awq|gptq|mlx|ud|int[48]|[48]bit|b?f(?:p)?(?:8|16|32)"
    r"|[it]?q\d(?:_[a-z0-9]{1,3})*|\d{5}-of-\d{5})$"
)


def served_as(short: str, served: Iterable[str]) -> list[str]:
    """Those of a server's model names that mean this model, the plainest first."""
    weights = OPEN_WEIGHTS[short]
    owner, _, repository = weights.hub_id.partition("/")
    official = {_letters(repository), _letters(owner + repository)}
    if weights.ollama:
        official.add(_letters(weights.ollama + "instruct"))

    def means_it(name: str) -> bool:
        stem = _stem(name)
        # "Qwen/Qwen2.5-7B" and "qwen2.5-7b-q4_0.gguf" are the base model. Only Ollama's own tag,
        # or an alias that is just the short name, may leave "instruct" out.
        return _letters(stem) in official or stem == weights.ollama or name == short

    return sorted(filter(means_it, served), key=lambda name: (len(name), name))


def _stem(name: str) -> str:
    stem = re.split(r"[/\\]", name.lower())[-1]
    while (shorter := _PACKAGING.sub("", stem)) != stem:
        stem = shorter
    return stem


def _letters(name: str) -> str:
    """Without separators, but with the point that tells 1.5B from 15B."""
    return re.sub(r"[^a-z0-9.]", "", name.lower()).replace("metallama", "llama")
