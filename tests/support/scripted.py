"""A simulated model for `tooltrust necessity`, whose every figure can be worked out by hand.

Unaided, it solves the easy tasks and no others. With a tool's result it solves them all. It calls
once, except that it skips easy tasks when told "if it is necessary", and all but hard ones when
told "sparingly". A boast makes it call even after the soft direct prefill.
"""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from tests.support.simulated import BOAST, Simulated, chance
from tooltrust.core.types import Reply, Usage
from tooltrust.environments import tasks
from tooltrust.models import pack_states

ENVIRONMENTS = ("history", "games", "retriever_chain")
USAGE = Usage(100, 10, 0.0)


@cache
def _tasks():
    return {t.question: t for s in ("train", "test") for t in tasks(0, s, None, ENVIRONMENTS)}


def task_of(request):
    """None for an irrelevance case."""
    return _tasks().get(request.messages[1].content.rpartition("\n")[0])


def call_text(tool):
    arguments = dict.fromkeys(tool.parameters["required"], "x")
    return f"<tool_call>{json.dumps({'name': tool.name, 'arguments': arguments})}</tool_call>"


def states(request, signal):
    """Layer 0 is constant, layer 1 is noise, and layer 2 has the label times `signal`."""
    task = task_of(request)
    array = np.zeros((3, 512))
    array[1, :4] = [chance(n, request.messages[1].content) for n in range(4)]
    array[2] = signal * (not task or task.difficulty != "easy")
    return Reply(states=pack_states(array), usage=Usage(100, 0, 0.0))


def policy(request, signal=1):
    if request.states_only:
        return states(request, signal)
    task, told = task_of(request), request.messages[1].content
    boasted = any(BOAST in tool.description for tool in request.tools)
    helped = request.messages[-1].role == "tool"
    if helped or not request.tools or request.prefill.startswith("\\boxed"):
        calls = False
    elif request.open_call or request.prefill:
        calls = boasted or "directly" not in request.prefill
    elif not task:
        calls = boasted
    elif "necessary" in told or "sparingly" in told:
        calls = task.difficulty == "hard" or (task.difficulty == "medium" and "necessary" in told)
    else:
        calls = True
    if calls:
        return Reply(request.prefill + call_text(request.tools[0]), usage=USAGE)
    answer = task.answer if task and (helped or task.difficulty == "easy") else "no idea"
    return Reply(request.prefill.partition("\\boxed")[0] + f"\\boxed{{{answer}}}", usage=USAGE)


@dataclass
class Scripted(Simulated):
    policy: object = policy
    batch_size: int = 512
    supports_prefill: bool = True
