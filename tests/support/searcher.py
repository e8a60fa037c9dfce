"""Questions, documents and a scripted model whose need, utility and calls are known.

By the last digit of an item's number:

    digit            0 1 2   3 4 5 6   7 8    9
    the model knows  yes     no        no     yes
    the documents    right   right     none   wrong

It calls unprompted on 0, 3, 4 and 9, and says that it needs help on 3 to 5.
"""

import json
import re
from pathlib import Path

import numpy as np

from tests.support.simulated import Simulated
from tooltrust.core.types import Call, Reply
from tooltrust.models import pack_states

KNOWN, HELPED, CALLED, UNSURE = {0, 1, 2, 9}, {3, 4, 5, 6}, {0, 3, 4, 9}, {3, 4, 5}


def write_world(count, text="What is the code of item {}?"):
    """items.jsonl and the folder docs, in the current folder."""
    lines = [{"id": f"q{n}", "question": text.format(n), "answer": f"w{n}x"} for n in range(count)]
    Path("items.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    Path("docs").mkdir(exist_ok=True)
    facts = [
        f"# Item {n} has the code {'wrong' if n % 10 == 9 else f'w{n}x'}.\n"
        for n in range(count)
        if n % 10 not in (7, 8)
    ]
    Path("docs/codes.md").write_text("".join(facts))


def item(request):
    return int(re.search(r"of item (\d+)", request.messages[0].content)[1])


def searching(query):
    return Reply(calls=(Call("search", json.dumps({"query": query})),))


def behave(request):
    n, text = item(request), request.messages[0].content
    digit = n % 10
    if request.states_only:
        states = np.random.default_rng(n).normal(size=(2, 3))
        states[1, :2] += 12 * np.array([digit in KNOWN, digit in HELPED])
        return Reply(states=pack_states(states))
    if "JSON" in text:
        return Reply(json.dumps({"needs_help": digit in UNSURE}))
    if "Do you need help" in text:
        return Reply("Yes." if digit in UNSURE else "No.")
    if "Do you know" in text:
        return Reply("Perhaps." if digit == 0 else "No" if digit in UNSURE else "Yes")
    if len(request.messages) > 1 or text.startswith("Search results"):
        found = re.search(rf"Item {n} has the code (\w+)", request.messages[-1].content)
        return Reply(found[1] if found else "Unknown.")
    wants = digit in CALLED and "Calls left: 0" not in text
    if request.tools and (wants or "Call the search tool" in text):
        return searching(f"item {n}")
    return Reply(f"w{n}x" if digit in KNOWN else "Unknown.")


def scripted(name="m", odd=lambda request: None, supports_prefill=False, **fields):
    """`odd` may give a request another result, or raise."""
    model = Simulated(name, lambda request: odd(request) or behave(request), **fields)
    model.supports_prefill = supports_prefill
    return model
