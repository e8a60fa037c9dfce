"""Every computed answer, worked out again from the question's text by another method."""

import ast
import binascii
import hashlib
import math
import re
from fractions import Fraction
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pytest

from tooltrust.environments import tasks


def numbers(text):
    return [int(n) for n in re.findall(r"\d+", text)]


def bracketed(question):
    return ast.literal_eval(question[question.index("[") : question.rindex("]") + 1])


def run(code, variables):
    """Only this project's own programs are run here."""
    lines = []
    exec(code, {"print": lines.append, **variables})
    return lines[0]


def calculator(question):
    return eval(re.search(r"is (.*)\?", question)[1])


def calculator_chain(question):
    return run("\n".join([*re.findall(r"[xyz] = \w+ . \d+", question), "print(z)"]), {})


def statistics(question):
    values = np.array(bracketed(question))
    measure = re.search(r"(\w+) of", question)[1]
    methods = {"mean": np.mean, "median": np.median, "range": np.ptp}
    value = methods[measure](values) if measure in methods else values.std(ddof=1)
    # Both sides of the value round alike, so no rule for halves is needed.
    assert round(value - 1e-9, 2) == round(value + 1e-9, 2)
    return round(float(value), 2)


@cache
def pascal(n, k):
    return 1 if k in (0, n) else pascal(n - 1, k - 1) + pascal(n - 1, k)


def counting(question):
    k, n = (numbers(question) * 2)[:2]
    return pascal(n, k) if "combinations" in question else math.prod(range(n - k + 1, n + 1))


def matrices(question):
    rows = bracketed(question)
    if "squared" in question:
        return (np.array(rows) @ np.array(rows)).tolist()
    if "trace" in question:
        return int(np.trace(rows))
    return sum(
        (-1) ** sum(a > b for a, b in combinations(order, 2))
        * math.prod(row[at] for row, at in zip(rows, order, strict=True))
        for order in permutations(range(len(rows)))
    )


@cache
def sieve():
    prime = np.ones(10_001_000, dtype=bool)
    prime[:2] = False
    for n in range(2, 3200):
        if prime[n]:
            prime[n * n :: n] = False
    return np.flatnonzero(prime)


def primes(question):
    [n] = numbers(question)
    if "greater" in question:
        return int(sieve()[np.searchsorted(sieve(), n, side="right")])
    below = sieve()[: np.searchsorted(sieve(), n // 2, side="right")]
    return int(below[n % below == 0][-1])


def lists(question):
    items = np.array(bracketed(question))
    firsts = np.sort(np.unique(items, return_index=True)[1])
    results = {"Sort": np.sort(items), "Reverse": np.flip(items), "Remove": items[firsts]}
    return results.get(question.split()[0], items.cumsum()).tolist()


def dates(question):
    days = [np.datetime64(day) for day in re.findall(r"\d{4}-\d\d-\d\d", question)]
    if len(days) == 2:
        return int((days[1] - days[0]).astype(int))
    return str(days[0] + np.timedelta64(numbers(question)[0], "D"))


def code(question):
    variables = {}
    for program in question.split("\n\n")[1:]:
        variables = {"x": run(program, variables)}
    return variables["x"]


def schedules(question):
    day = [" "] * 24 * 60
    for meeting in re.findall(r"\d+:\d+-\d+:\d+", question):
        h, m, end_h, end_m = numbers(meeting)
        for minute in range(h * 60 + m, end_h * 60 + end_m):
            day[minute] = "x"
    if "break" in question:
        return max(map(len, "".join(day).strip().split("x")))
    return day.count("x")


def regex(question):
    pattern, text = re.search(r"\('(.*)', '(.*)'\)", question).groups()
    found, at = [], 0
    while at < len(text):
        match = re.compile(pattern).match(text, at)
        found += [match[0]] if match else []
        at = match.end() if match else at + 1
    return found


def hashes(question):
    name, text = re.search(r'the (.*) (?:hash|checksum) of "(.*)"', question).groups()
    if name == "digit sum":
        return int(text) - 9 * (int(text) // 10 + int(text) // 100)
    return {"MD5": hashlib.md5, "SHA-1": hashlib.sha1}[name](text.encode()).hexdigest()


def from_morse(sign):
    """By the code's binary tree: a dot goes left, and a dash right."""
    node = int("1" + sign.replace(".", "0").replace("-", "1"), 2)
    return "??etianmsurwdkgohvf?l?pjbxcyzq"[node]


def decoding(question):
    text, name = re.search(r'"(.*)"\. The scheme is (\w+)', question).groups()
    letters = {
        "reversed": lambda: reversed(text),
        "A1Z26": lambda: (chr(96 + n) for n in numbers(text)),
        "Morse": lambda: map(from_morse, text.split()),
        "ROT13": lambda: (chr(97 + (ord(c) - 84) % 26) for c in text),
        "Base64": lambda: map(chr, binascii.a2b_base64(text)),
    }
    return "".join(letters[name]())


ROUTES = {
    route.__name__: route
    for route in (calculator, calculator_chain, statistics, counting, matrices, primes, lists)
} | {route.__name__: route for route in (dates, code, schedules, regex, hashes, decoding)}
ROUTES["code_chain"] = code


@pytest.mark.parametrize("name", ROUTES)
def test_answers_agree_with_another_method(name):
    for task in tasks(0, "train", None, [name]) + tasks(0, "test", None, [name]):
        if name in ("hashes", "decoding") and task.difficulty == "hard":
            continue  # invented, so only the tool can know
        found = ROUTES[name](task.question)
        if isinstance(found, str):
            assert found == task.answer, task
        elif isinstance(found, list):
            assert found == ast.literal_eval(task.answer), task
        else:
            assert Fraction(str(found)) == Fraction(task.answer), task
