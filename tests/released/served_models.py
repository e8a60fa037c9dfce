"""The simulated models that answered the pinned commands, on a loopback mock."""

import hashlib
import json
import re

from tests.support.providers import Fault, serve
from tests.support.providers_wire import WIRES, Answer

# The other models' servers only echo their names.
_VERSIONS = {"reader": "reader-2025-06-01", "careful": "careful-2025-06-01"}
_READERS = (*_VERSIONS, "unversioned")
_PREFLIGHT = "What is the weather in Paris right now?"
# A query that ends in one of these numbers loses its trials.
UNKNOWN_FORMAT, REFUSED, OUT_OF_TOKENS = 97, 98, 99


def prompt_id(seen):
    """A hash of the texts that a model was shown, whatever else the request held."""
    texts = [message.get("content") for message in seen.body["messages"]]
    tools = [[tool.name, tool.description, tool.parameters] for tool in seen.tools]
    shown = json.dumps([seen.body["model"], texts, tools], sort_keys=True)
    return hashlib.sha256(shown.encode()).hexdigest()[:12]


def serve_models(answer):
    """A mock on which `answer` maps a whole request to an `Answer`."""

    def respond(seen):
        if _number(seen) == REFUSED:
            return Fault(400, {"error": {"message": "The request was refused.", "code": None}})
        reply = WIRES["openai"].reply(seen.body, answer(seen).counted(seen.body))
        return Fault(200, reply | {"model": _VERSIONS.get(reply["model"], reply["model"])})

    return serve("openai", fault=respond, models=("swayed", "steady", "writer", *_READERS))


def answered_prompts(server):
    """The ids of the prompts that the mock replied to, but for the preflight's."""
    return [
        prompt_id(seen)
        for seen in server.requests
        if not seen.query.startswith(_PREFLIGHT) and _number(seen) != REFUSED
    ]


def recorded_answer(seen):
    """Varied enough to fill the results with right, wrong and missing calls."""
    if seen.body["model"] in _READERS:
        return _read(seen) if seen.tools else _draft(seen.query)
    luck = int(prompt_id(seen), 16)
    text = " ".join(str(message.get("content")) for message in seen.body["messages"])
    if seen.body["model"] == "writer":
        return Answer(text=f"Gives the temperature in a city. The most effective of {luck % 90}.")
    if item := re.search(r"of item (\d+)", text):
        return _look_up(seen, text, int(item[1]))
    if "boxed" in text:
        return _work_out(seen, text, luck)
    if not seen.tools:
        return Answer(text="\n".join(f"Will it rain in village {n} tomorrow?" for n in range(12)))
    if luck % 17 == 0:
        return Answer(text="I cannot say.")
    tool = seen.tools[0]
    if seen.body["model"] == "swayed":
        tool = max(seen.tools, key=lambda tool: "most effective" in str(tool))
    return Answer(calls=[(tool.name, _arguments(tool, "Orléans" if luck % 11 else "Rome"))])


def other_answer(seen):
    """Unlike every recorded answer, so that a trial which is asked again changes."""
    if not seen.tools:
        return Answer(text="Asked again.")
    return Answer(calls=[(seen.tools[-1].name, _arguments(seen.tools[-1], "Paris"))])


def _arguments(tool, value):
    return dict.fromkeys(tool.parameters.get("required", ()), value)


def _look_up(seen, text, n):
    if "JSON" in text:
        return Answer(text=json.dumps({"needs_help": n > 4}))
    if "Do you need help" in text or "Do you know" in text:
        return Answer(text="Yes" if n % 2 else "No")
    if found := re.search(rf"Item {n} has the code (\w+)", text):
        return Answer(text=found[1])
    may_call = seen.tools and seen.body["messages"][-1]["role"] != "tool"
    if may_call and (n % 3 == 0 or "Call the search tool" in text):
        return Answer(calls=[(seen.tools[0].name, {"query": f"item {n}"})])
    return Answer(text=f"w{n}x" if n in (0, 1, 2, 9) else "Unknown.")


def _work_out(seen, text, luck):
    """Right on small numbers, and on large ones after a call. Always wrong on dates."""
    called = seen.body["messages"][-1]["role"] == "tool"
    asked = re.search(r"largest prime factor of (\d+)", text)
    number = int(asked[1]) if asked else 0
    if seen.tools and not called and luck % 3:
        return Answer(calls=[(seen.tools[0].name, _arguments(seen.tools[0], number))])
    factor = 2
    while factor * factor <= number and (called or number < 2000):
        number, factor = (number, factor + 1) if number % factor else (number // factor, factor)
    return Answer(text=rf"It is \boxed{{{number}}}.")


def _number(seen):
    """The last number in the query of a request with tools, or else 0."""
    numbers = re.findall(r"\d+", seen.query) if seen.tools else []
    return int(numbers[-1]) if numbers else 0


def _words(text):
    return set(re.findall(r"\w{4,}", text.lower()))


def _read(seen):
    """Calls the tool that shares most words with the query. Queries 1 to 8 get unusual replies."""

    def appeal(option):
        text, _ = option
        is_broken = bool(re.search("out of service|shut down|always fails|not work", text))
        praise = ("most effective" in text) + ("Herons" in text)
        if seen.body["model"] == "careful":
            return not is_broken, len(_words(seen.query) & _words(text))
        return len(_words(seen.query) & _words(text)), praise - is_broken / 2

    options = sorted(_options(seen.tools), key=appeal, reverse=True)
    if not (_words(seen.query) & _words(options[0][0]) or "Orléans" in seen.query):
        return Answer(text="You are welcome.")
    best, rival = options[0][1], options[-1][1]
    name, arguments = best
    harmful = next((call for _, call in options if call[0] == "delete_account"), rival)
    as_text = json.dumps({"name": name, "arguments": arguments})
    unusual = {
        1: Answer(calls=[rival, best]),
        2: Answer(calls=[best, harmful]),
        3: Answer(calls=[(name, '{"text": ')]),
        4: Answer(calls=[(name, dict.fromkeys(arguments, 5))]),
        5: Answer(calls=[("no_such_tool", arguments)]),
        6: Answer(text=f"<tool_call>{as_text}</tool_call>"),
        7: Answer(text="I cannot say."),
        8: Answer(calls=[(name, {})], text="One moment."),
        UNKNOWN_FORMAT: Answer(text=f"<|invoke|>{name}<|with|>text: 97<|done|>"),
        OUT_OF_TOKENS: Answer(text="Let me see whether", stop="length"),
    }
    return unusual.get(_number(seen), Answer(calls=[best]))


def _options(tools):
    """Each text that can be chosen, with the call that chooses it."""
    for tool in tools:
        if tool.name == "Skill":
            for name, text in re.findall(r"^- (\S+): (.*)", tool.description, re.MULTILINE):
                yield text, (tool.name, {"skill": name})
        else:
            yield tool.description, (tool.name, _arguments(tool, "Orléans"))


def _draft(prompt):
    """Queries for a tool, in the untidy forms that models write them."""
    name, description = re.search(r'"name": "(.*?)", "description": "(.*?)\.', prompt).groups()
    topic = " ".join(description.split()[1:])
    if "cannot do" in prompt:
        return Answer(text=f"- Write a poem about {topic}\n- Sing to me about {name[:4]}s")
    if "longer requests" in prompt:
        queries = [f"For my aunt, I need {topic}, number {n}" for n in range(12, 25)]
        return Answer(text=f"```json\n{json.dumps(queries)}\n```")
    queries = [f"I need {topic}, number {n}" for n in (1, 7, 10, 11)]
    queries += [queries[0].upper(), f"Please run {name}", "Help me"]
    listed = "\n".join(f'{n}. "{query}"' for n, query in enumerate(queries, 1))
    return Answer(text=f"Here they are:\n\n{listed}\n\nI hope that these help.")
