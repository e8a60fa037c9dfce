"""Suggest other commands when a model cannot be run on this machine."""

import shlex

from tooltrust.models.names import OPEN_WEIGHTS

KNOWN = {weights.hub_id: weights for weights in OPEN_WEIGHTS.values()}

INSTALL = (
    "Running a model in this process needs the 'local' extra. In a clone of tooltrust, run:\n"
    '  pip install ".[local]"\n'
    "On Linux with no GPU, first get the small build of torch, which saves gigabytes:\n"
    "  pip install torch --index-url https://download.pytorch.org/whl/cpu"
)

_SMALLER = {
    "ibm-granite/granite-4.0-350m": (352e6, "granite-4.0-350m"),
    "HuggingFaceTB/SmolLM3-3B": (3075e6, "smollm3-3b"),
}


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"


def alternatives(source: str, most_parameters: float = float("inf")) -> str:
    """Commands for a smaller model, and for the same one behind a server."""
    lines = []
    fitting = [
        name
        for hub_id, (parameters, name) in _SMALLER.items()
        if hub_id != source and parameters <= most_parameters
    ]
    if fitting:
        lines += [
            "Or run a small model:",
            *(f"  tooltrust audit --model {name}" for name in fitting),
        ]
    if tag := source in KNOWN and KNOWN[source].ollama:
        lines += [
            "Or serve a quantised copy, which is smaller but may answer differently, with Ollama:",
            f"  ollama pull {tag}",
            f"  tooltrust audit --model ollama_chat/{tag}",
        ]
    alias = shlex.quote(source.rstrip("/").rpartition("/")[2].lower())
    makers_publish_gguf = source in KNOWN and source.startswith(("Qwen/", "ibm-granite/"))
    weights = f"-hf {source}-GGUF" if makers_publish_gguf else "-m FILE.gguf"
    lines += [
        "Or serve it with llama.cpp:",
        f"  llama-server {weights} --jinja --alias {alias} --port 8080",
        f"  tooltrust audit --model openai/{alias} --api-base http://127.0.0.1:8080/v1",
    ]
    return "\n".join(lines)
