"""A small catalogue with a vague tool, varied queries for it, and a way to improve it."""

import json
import random
from pathlib import Path
from unittest.mock import patch

from tests.support.evaluating import call, lines
from tests.support.simulated import Simulated
from tooltrust import run_improve

TOOLS = {
    "alpha": "Handles logistics.",
    "beta": "Gives money back.",
    "gamma": "Finds a product by name.",
}
TOPICS = {"alpha": "parcel", "beta": "money", "gamma": "product"}
GOOD = {"tool": "alpha", "description": "Handles logistics: says where a parcel is."}
SCHEMA = {
    "type": "object",
    "properties": {"id": {"type": "string", "description": "The code on the label, as text."}},
}


def filler(*seed):
    """Three made-up words, so that no two queries are near-repeats."""
    rng = random.Random(str(seed))
    return " ".join("".join(rng.choices("bcdfghjklmnpqrtvwxz", k=7)) for _ in range(3))


def queries(each=16, topics=TOPICS, **fields):
    return [
        {"query": f"{topic} {filler(name, topic, n)}", "tool": name, **fields}
        for name, topic in topics.items()
        for n in range(each)
    ]


def tools(described=TOOLS, path="tools.json", schema=SCHEMA):
    listed = [{"name": n, "description": d, "inputSchema": schema} for n, d in described.items()]
    Path(path).write_text(json.dumps({"tools": listed}, indent=2) + "\n")
    return path


def by_words(request, arguments=None):
    """Calls the tool whose description has the query's first word most often, or none."""
    word = request.messages[-1].content.split()[0]
    best = max(request.tools, key=lambda tool: tool.description.count(word))
    return call(best.name if word in best.description else None, arguments=arguments)


def improve(*proposals, target=TOOLS, asked=None, model=None, rewriter=None, **flags):
    """`model` and `rewriter` are simulated models, or their policies."""
    target = tools(target) if isinstance(target, dict) else target
    flags = {"out": "run", "queries": lines(*(asked or queries())), **flags}
    if proposals:
        flags["proposals"] = lines(*proposals, path="proposals.jsonl")
    models = {}
    for role, given in {"model": model, "rewriter": rewriter}.items():
        if given:
            simulated = given if isinstance(given, Simulated) else Simulated(role, given)
            flags[role], models[simulated.name] = simulated.name, simulated
    with patch("tooltrust.runner.opening.open_model", lambda name, _: models[name]):
        return run_improve(target, **flags)


def training_queries(asked=None):
    """The queries that the folder trains on from now on."""
    return set(improve(asked=asked).trials["query"])


def outcomes(run):
    """By tool, the kind of refusal, or None for an accepted change. The first entry counts."""
    return {change.tool: change.refusal for change in reversed(run.results.changes)}


def improved(run):
    return {t["name"]: t for t in json.loads((run.folder / "improved.json").read_text())["tools"]}
