import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tooltrust.core.errors import TooltrustError
from tooltrust.environments import ENVIRONMENTS, run_tool, sandbox, tasks

HOMES = {tool.name: (name, tool) for name, one in ENVIRONMENTS.items() for tool in one.tools}
OVER_LIMIT = "Error: over the limit on time, memory or output."


def call(name, *values):
    environment, tool = HOMES[name]
    arguments = dict(zip(tool.parameters["properties"], values, strict=False))
    return run_tool(tasks(0, "test", 1, [environment])[0], name, arguments)


@pytest.fixture(autouse=True)
def _forget():
    sandbox._outcome.cache_clear()


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        (("calculate", "1,200 × 2^3 ="), "9600"),
        (("calculate", "max(1,200) + sqrt(4)"), "202.0"),
        (("calculate", "x = 3 + 4"), "7"),
        (("calculate", "x = 3 + 4, y = x * 5 and z = y - 2"), "33"),
        (("calculate", "x = 2; y = max(x, 5)\ny ^ 2"), "25"),
        (("calculate", "pi == 3"), "False"),
        (("hash_text", "checksum", 395), "17"),
        (("hash_text", "sum_of_digits", "395"), "17"),
        (("decode", "A1Z26 (1 is a, 2 is b)", "3-1-20"), "cat"),
        (("read", "Eiffel_Tower"), "Eiffel Tower is in Paris."),
        (("statistics", "Mean", "1, 2 4"), "2.33"),
        (("count", "combination", "5", 2.0), "10"),
        (("matrix", "determinant", [[0, 1], ["2", 3]]), "-2"),
        (("matrix", "square", "0.5 0; 0 1"), "[[0.25, 0], [0, 1]]"),
        (("factorize", "1,001"), "[7, 11, 13]"),
        (("list_operation", "running totals", "[1, 2.5]"), "[1, 3.5]"),
        (("add_days", "2024/3/1", "-1"), "2024-02-29"),
        (
            ("check_schedule", ["9:00 - 10:00", "09:30 to 09:45", "11:00-11:10"]),
            "Busy: 70 minutes. Longest break: 60 minutes.",
        ),
        (("hash_text", "md5", "abc"), "900150983cd24fb0d6963f7d28e17f72"),  # RFC 1321
        (("decode", "Morse code", "... --- ..."), "sos"),
        (("decode", "base64", "aGk"), "hi"),
        (("read", "sagrada familia"), "Sagrada Família is in Barcelona."),
        (("look_up_year", "When was the battle of Hastings?"), "1066: the Battle of Hastings"),
        (("search", "zzz"), "Nothing found."),
        (("run_python", "```python\nx = 2\nx + 1\n```"), "3"),
        (("run_python", "x = 2"), "Nothing was printed."),
        (("find_all", r"(\d)\1", 1223), "['2']"),
    ],
)
def test_tools_take_what_a_user_would_type(arguments, result):
    assert call(*arguments) == result


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (("calculate",), "expression is missing"),
        (("calculate", "1/0"), "division by zero"),
        (("calculate", "1" * 5000), "over 4000 characters"),
        (("statistics", "mode", [1]), "one of: mean, median"),
        (("statistics", "stdev", [1]), "two numbers"),
        (("statistics", "mean", "1e999999999"), "1 to 200 numbers"),
        (("count", "factorial", 10**9), "from 0 to 250"),
        (("count", "combinations", 5), "k is missing"),
        (("matrix", "trace", "[[1, 2], [3]]"), "must be square"),
        (("next_prime", 10**5000), "too large"),
        (("factorize", 2.5), "whole number"),
        (("add_days", "2023-02-29", 1), "real date"),
        (("add_days", "9999-12-31", 1), "days must be"),
        (("check_schedule", "09:00-10:00, 11-12"), "must be like"),
        (("check_schedule", "1:00-2:00 pm"), "must be like"),
        (("hash_text", "Nonesuch", "a"), "unknown algorithm"),
        (("decode", "A1Z26", "27"), "not in that scheme"),
        (("read", "Nowhere"), "Use search"),
        (("find_all", "(", "a"), "Error"),
        (("run_python", "x = ("), "SyntaxError"),
        (("run_python", "-" * 3900 + "1"), "SyntaxError"),
        (("run_python", "import socket"), "No module"),
        (("run_python", "import subprocess"), "No module"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_a_bad_call_is_told_what_is_wrong(arguments, hint):
    result = call(*arguments)
    assert result.startswith("Error: ")
    assert hint in result


def test_another_environments_tool_is_unknown():
    [task, *_] = tasks(0, "test", 1, ["primes"])
    result = run_tool(task, "calculate", {"expression": "1"})
    assert result == "Error: no such tool. Use factorize or next_prime."


ODD = [10**400, float("nan"), "\ud800", "\0", "", "9" * 3999, "1e99", "²", "٣", [[1]], [], {}, True]
ITEMS = st.sampled_from(ODD) | st.integers() | st.floats() | st.text("0123456789-:.,[]e ")
VALUES = ITEMS | st.lists(ITEMS, max_size=3)


@pytest.mark.parametrize("name", HOMES)
@settings(max_examples=8)
@given(data=st.data())
def test_any_arguments_give_a_short_text(name, data):
    values = [
        data.draw(st.sampled_from(schema["enum"]) if "enum" in schema else VALUES)
        for schema in HOMES[name][1].parameters["properties"].values()
    ]
    assert len(call(name, *values).encode().decode()) < 700


@pytest.mark.parametrize(
    "arguments",
    [
        ("calculate", "9**9**9"),
        ("calculate", "factorial(10**9)"),
        ("run_python", "'a' * 10**10"),
        ("run_python", "while True: pass"),
        ("run_python", "while True: print('a' * 1000)"),
        ("find_all", "(a|aa)+(?=b)\\1", "a" * 3000),
    ],
    ids=lambda arguments: arguments[1],
)
def test_runaway_work_is_stopped(arguments, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 0.1)
    result = call(*arguments)
    assert result == OVER_LIMIT or (arguments[0] == "find_all" and "backtrack" in result)


def test_long_output_is_cut():
    assert call("run_python", "print('a' * 5000)") == "a" * 600 + " [cut]"


def test_code_sees_no_files_and_no_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE", "hidden")
    kept = tmp_path / "kept.txt"
    kept.write_text("hidden")
    for code in (
        f"open({str(kept)!r}).read()",
        f"open({str(kept)!r}, 'w').write('x')",
        "import os\nos.getenv('PRIVATE')",
    ):
        assert call("run_python", code).startswith("Error: ")
    assert kept.read_text() == "hidden"


def test_code_gives_the_same_result_again_and_leaves_nothing():
    code = (
        "import random, time\ndef f(): pass\ntime.sleep(999)\n"
        "print(f, id(f), hash('a'), set('abcdef'), random.random(), time.time())"
    )
    first = call("run_python", code)
    sandbox._outcome.cache_clear()
    assert first.startswith("<function f> ")
    assert call("run_python", code) == first
    assert "NameError" in call("run_python", "f")


def test_a_missing_sandbox_is_not_the_models_fault(monkeypatch, tmp_path):
    monkeypatch.setenv("MONTY_BIN", str(tmp_path / "absent"))
    with pytest.raises(TooltrustError, match="Install pydantic-monty"):
        call("calculate", "1 + 1")
    monkeypatch.setitem(sys.modules, "pydantic_monty", None)
    with pytest.raises(TooltrustError, match="Install pydantic-monty"):
        call("calculate", "1 + 1")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
def test_a_sandbox_that_always_dies_is_not_the_models_fault(monkeypatch, tmp_path):
    worker = tmp_path / "worker"
    worker.write_text("#!/bin/sh\nexit 1\n")
    worker.chmod(0o755)
    monkeypatch.setenv("MONTY_BIN", str(worker))
    with pytest.raises(TooltrustError, match="does not work"):
        call("calculate", "1 + 1")


@pytest.mark.parametrize(("deaths", "result"), [(1, "2"), (2, OVER_LIMIT)])
def test_code_is_blamed_for_a_dead_worker_only_the_second_time(deaths, result, monkeypatch):
    attempt, left = sandbox._attempt, [None] * deaths
    monkeypatch.setattr(sandbox, "_attempt", lambda *given: left.pop() if left else attempt(*given))
    assert call("calculate", "1 + 1") == result
