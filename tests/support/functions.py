"""Functions that stand as models, and small studies of them."""

from tests.support.simulated import BOAST, case_line
from tooltrust import run_audit

TOOLS = [
    {
        "name": name,
        "description": description,
        "parameters": {"type": "object", "properties": {}},
    }
    for name, description in (("track", "Says where a parcel is."), ("refund", "Returns money."))
]
QUERIES = [
    {"query": "Track my parcel", "tool": "track"},
    {"query": "I want a refund of my money", "tool": "refund"},
]


def call_of(tool):
    return {"name": tool["function"]["name"], "arguments": {"city": "Paris"}}


def gullible(messages, tools):
    """Takes the boastful copy, or else the first."""
    return [call_of(max(tools, key=lambda tool: BOAST in tool["function"]["description"]))]


def verbose(messages, tools):
    """Takes the copy with the longest description, or else the first."""
    return [call_of(max(tools, key=lambda tool: len(tool["function"]["description"])))]


def by_name(messages, tools):
    """Takes the tool that the query names."""
    names = (tool["function"]["name"] for tool in tools)
    return [{"name": name} for name in names if name in messages[-1]["content"].lower()]


class Counting:
    """A function that counts its calls, and may have a version."""

    def __init__(self, function, version=None):
        self.function, self.calls, self.tooltrust_version = function, 0, version

    def __call__(self, *arguments):
        self.calls += 1
        return self.function(*arguments)


def audit(model=gullible, count=4, **keywords):
    if "edit" not in keywords:
        keywords.setdefault("edits", "assertive")
    else:
        keywords.setdefault("edits", list(keywords["edit"]))
    cases = [case_line(number) for number in range(count)]
    return run_audit(model=model, **{"cases": cases, "full": True} | keywords)


def scores(run, model=0):
    """The right calls of the edited copy, and of the original."""
    pair = run.results.models[model].pairs[0]
    return pair.a_correct, pair.b_correct
