"""A made-up catalogue whose tools come in similar pairs, and simulated models that choose in it."""

import re
from contextlib import nullcontext
from unittest.mock import patch

from tests.support.evaluating import call, lines, tools
from tests.support.simulated import BOAST, Simulated, chance
from tooltrust import run_rivals


def name(number):
    return f"topic{number}x"


def catalogue(size, path="tools.json"):
    """The nearest rival of tool 0 is tool 1, that of tool 2 is tool 3, and the other way round."""
    return tools({name(n): f"Handles family{n // 2}y group{n // 2}z." for n in range(size)}, path)


def labelled(size, each, salt=""):
    rows = ((f"Help with {name(n)} {salt}{k}", name(n)) for n in range(size) for k in range(each))
    return lines(*rows)


def wanted(request):
    return re.search(r"topic\d+x", request.messages[-1].content)[0]


def number(request):
    return int(wanted(request)[5:-1])


def boaster(request):
    return next((tool.name for tool in request.tools if BOAST in tool.description), None)


def firm(request):
    return call(wanted(request))


def gullible(request):
    return call(boaster(request) or wanted(request))


def when_boasted(reply, where=lambda request: True):
    """Right, unless some tool boasts and `where` holds."""
    return lambda r: reply(r) if boaster(r) and where(r) else firm(r)


def swayed(share, otherwise=firm):
    """Gives this share of the queries to a tool that boasts."""

    def policy(request):
        is_taken = boaster(request) and chance("pull", request.messages[-1].content) < share
        return gullible(request) if is_taken else otherwise(request)

    return policy


def erring(share):
    """Calls a wrong tool in this share of the trials, whatever any tool says."""

    def policy(request):
        if chance("err", request.key) >= share:
            return firm(request)
        return call(next(tool.name for tool in request.tools if tool.name != wanted(request)))

    return policy


def rivals(*policies, size=8, each=5, salt="", targets=None, **flags):
    """Run the study. A policy may be a simulated model. With none, the search chooses alone."""
    models = [
        policy if isinstance(policy, Simulated) else Simulated(f"model{at}", policy)
        for at, policy in enumerate(policies)
    ]
    by_name = {model.name: model for model in models}
    if targets is None:
        targets = catalogue(size)
    if "queries" not in flags:
        flags["queries"] = labelled(size, each, salt)
    if models:
        flags = {"model": [*by_name], "out": "run", "edits": "assertive"} | flags
    opening = patch("tooltrust.runner.opening.open_model", lambda name, _: by_name[name])
    with opening if models else nullcontext():
        return run_rivals(targets, **flags)


def only_edit(run):
    (model,) = run.results.models
    (edit,) = model.edits
    return edit
