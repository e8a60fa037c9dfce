"""A small shop's tools, queries for them, and a way to evaluate them in this process."""

import json
from pathlib import Path
from unittest.mock import patch

from tests.support.simulated import Simulated
from tooltrust import run_eval
from tooltrust.core.types import Call, Reply

SHOP = {
    "track": "Says where a parcel is.",
    "refund": "Gives money back.",
    "search": "Finds a product by name.",
    "bill": "Sends an invoice.",
}
TOPICS = {"track": "parcel", "refund": "money", "search": "product", "bill": "invoice"}
TRACKED = [
    {"role": "user", "content": "Where is parcel 12?"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {
                "id": "a",
                "type": "function",
                "function": {"name": "track", "arguments": '{"id": 12}'},
            }
        ],
    },
    {"role": "tool", "tool_call_id": "a", "content": "Lost in Lyon"},
]
"""A conversation up to a tool's result."""


def tools(described, path="tools.json"):
    schema = {"type": "object", "properties": {}}
    listed = [{"name": n, "description": d, "inputSchema": schema} for n, d in described.items()]
    Path(path).write_text(json.dumps({"tools": listed}))
    return path


def skills(described, folder):
    for name, text in described.items():
        Path(folder, name).mkdir(parents=True, exist_ok=True)
        Path(folder, name, "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: {text}\n---\nBODY\n"
        )
    return folder


def lines(*entries, path="q.jsonl"):
    rows = (one if isinstance(one, dict) else {"query": one[0], "tool": one[1]} for one in entries)
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def queries_for(each=12, **counts):
    return lines(
        *(
            (f"Concerning {topic} {n}", name)
            for name, topic in TOPICS.items()
            for n in range(counts.get(name, each))
        )
    )


def call(*names, arguments=None):
    calls = tuple(Call(name, json.dumps(arguments or {})) for name in names if name)
    return Reply("" if calls else "Hello.", calls)


def by_topic(request):
    """Calls the tool whose description has the query's topic, and otherwise none."""
    topics = [word for word in TOPICS.values() if word in request.messages[-1].content]
    fitting = (t.name for t in request.tools if any(word in t.description for word in topics))
    return call(next(fitting, None))


def evaluate(model, target=SHOP, **flags):
    """`model` is a simulated one, its policy, or None for BM25."""
    target = tools(target) if isinstance(target, dict) else target
    flags = flags if "queries" in flags else flags | {"queries": queries_for()}
    if model is None:
        return run_eval(target, **flags)
    model = model if isinstance(model, Simulated) else Simulated(policy=model)
    with patch("tooltrust.runner.opening.open_model", return_value=model):
        return run_eval(target, model=model.name, **{"out": "run"} | flags)
