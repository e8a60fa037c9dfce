"""Scripted solvers, which see a question's text and its tools and nothing else."""

import ast
import re

import jsonschema
import pytest

from tooltrust.core.types import digest
from tooltrust.environments import (
    ENVIRONMENTS,
    VERSION,
    is_right,
    read_answer,
    run_tool,
    tasks,
)


def find(pattern, text):
    return re.search(pattern, text)[1]


def calculator(question, call):
    return call("calculate", expression=find(r"is (.*)\?", question))


def calculator_chain(question, call):
    value = ""
    for step in re.findall(r"= (\w+ . \d+)", question):
        value = call("calculate", expression=re.sub("[xy]", value, step))
    return value


def statistics(question, call):
    measure = find(r"(\w+) of", question).replace("deviation", "stdev")
    values = ast.literal_eval(find(r"(\[.*\])", question))
    return call("statistics", measure=measure, numbers=values)


def counting(question, call):
    kind = find("(factorial|combinations|permutations)", question)
    values = [int(n) for n in re.findall(r"\d+", question)]
    return call("count", kind=kind, **dict(zip("nk", values[::-1], strict=False)))


def matrices(question, call):
    operation = find("(trace|determinant|square)", question)
    return call("matrix", operation=operation, matrix=find(r"(\[.*\])", question))


def primes(question, call):
    n = int(find(r"(\d+)", question))
    if "greater" in question:
        return call("next_prime", n=n)
    return find(r"(\d+)\]", call("factorize", n=n))


def read_about(query, call):
    return call("read", title=find("read: ([^;]*)", call("search", query=query)))


def retriever(question, call):
    return find(r".* (?:is|by) (.*)\.", read_about(question.split("?")[0], call))


def retriever_chain(question, call):
    subject = find('"(.*)"', question)
    for _ in range(3):
        subject = find(r".* (?:in|is) (.*)\.", read_about(subject, call))
    return subject


def history(question, call):
    return find(r"^(\d+): [^\n]*$", call("look_up_year", event=find(r"was (.*)\?", question)))


def games(question, call):
    page = call("game_rules", game=find("In (.*?), how", question))
    return find(re.escape(find(r"how (many .*\?)", question)) + r" (\d+)", page)


def hashes(question, call):
    algorithm = find("the (.*) (?:hash|checksum)", question)
    return call("hash_text", algorithm=algorithm, text=find('"(.*)"', question))


def decoding(question, call):
    return call("decode", scheme=find(r"scheme is (\w+)", question), text=find('"(.*)"', question))


def lists(question, call):
    verb = question.split()[0].lower()
    operation = {"remove": "unique", "give": "running_totals"}.get(verb, verb)
    items = ast.literal_eval(find(r"(\[.*\])", question))
    return call("list_operation", operation=operation, items=items)


def dates(question, call):
    start, *end = re.findall(r"\d{4}-\d\d-\d\d", question)
    if end:
        return call("days_between", start=start, end=end[0])
    return call("add_days", date=start, days=int(find(r"(\d+) days", question)))


def code(question, call):
    value = None
    for program in question.split("\n\n")[1:]:
        value = call("run_python", code=f"x = {value}\n{program}")
    return value


code_chain = code


def schedules(question, call):
    result = call("check_schedule", meetings=find(r": (.*?)\.", question))
    return find(r"break: (\d+)" if "break" in question else r"Busy: (\d+)", result)


def regex(question, call):
    pattern, text = ast.literal_eval(find(r"findall(\(.*\))", question))
    return call("find_all", pattern=pattern, text=text)


def solve(task, results):
    schemas = {tool.name: tool.parameters for tool in ENVIRONMENTS[task.environment].tools}

    def call(name, **arguments):
        if task.id.endswith("0"):
            jsonschema.Draft202012Validator(schemas[name]).validate(arguments)
        results.append(run_tool(task, name, arguments))
        return results[-1]

    answer = globals()[task.environment](task.question, call)
    assert is_right(task, read_answer(rf"So: \boxed{{{answer}}}")), (task, answer)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_tools_reach_the_answers(name):
    # A call to the sandbox starts a process, so those environments are sampled.
    per_cell = 2 if name.startswith(("calculator", "code", "regex")) else None
    for task in tasks(0, "train", per_cell, [name]) + tasks(0, "test", per_cell, [name]):
        results = []
        solve(task, results)
        assert (3 if ENVIRONMENTS[name].multi_hop else 1) <= len(results) < 10


def test_results_are_those_that_stored_runs_saw():
    results = []
    for task in tasks(1, "test", 2):
        solve(task, results)
    assert (VERSION, digest(results)[:16]) == (1, "da133f7a720948f6")
