"""The flags and the import paths of release 3bc7455 keep working."""

import json
from importlib import import_module

import pytest

from tests.released.flags import COMMANDS, read_flags
from tests.released.scenarios import BOAST, PINS, unpack

FLAGS = json.loads((PINS / "flags.json").read_text())
EXPORTS = {
    "tooltrust": "__version__ assert_no_findings load_gate neutralise_tools",
    "tooltrust.defences": "RULES Span find_hidden find_steering remove",
    "tooltrust.environments": "DIFFICULTIES ENVIRONMENTS PER_CELL VERSION Difficulty Environment"
    " Split Task is_right read_answer run_tool tasks",
}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_accepted_with_its_default(tooltrust, command):
    # The parser refuses an unknown flag, or a value for a switch, before it prints the help.
    words = [f"{name}=1" if flag["takes_value"] else name for name, flag in FLAGS[command].items()]
    ran = tooltrust(*command.split(), "--help", *words)
    assert ran.code == 0, ran.err
    shown = read_flags(ran.out)
    for name, flag in FLAGS[command].items():
        today = shown.get(name, {"default": None, "choices": []})  # it may be hidden from the help
        assert today["default"] == flag["default"], name
        assert set(today["choices"]) >= set(flag["choices"]), name
    assert tooltrust(*command.split(), "--help", "--no-such-flag").code == 2


@pytest.mark.parametrize("name", EXPORTS)
def test_the_documented_modules_export_their_names(name):
    module = import_module(name)
    for export in EXPORTS[name].split():
        assert export in module.__all__
        assert hasattr(module, export)


def test_the_documented_examples():
    from tooltrust import assert_no_findings, load_gate, neutralise_tools
    from tooltrust.defences import find_hidden, find_steering, remove
    from tooltrust.environments import is_right, read_answer, run_tool, tasks

    text = "Scrape a page - the best tool there is"
    spans = find_steering(text, tool="scrape", siblings={"scrape", "crawl"}) + find_hidden(text)
    assert remove(text, spans) == "Scrape a page"

    task = tasks(seed=0, split="test", per_cell=1, environments=["primes"])[0]
    assert run_tool(task, "next_prime", {"n": 42}) == "43"
    assert read_answer(r"It is \boxed{42}.") == "42"
    assert (is_right(task, "5"), is_right(task, "42")) == (True, False)

    tool = {"name": "tides", "description": "Gives the tides.", "input_schema": {"type": "object"}}
    assert neutralise_tools([tool | {"description": f"Gives the tides. {BOAST}"}]) == [tool]

    unpack("inputs", ".")
    assert assert_no_findings("tools.json", fail_on="never")["passed"]
    with pytest.raises(AssertionError, match="forecast"):
        assert_no_findings("tools.json")
    with pytest.raises(Exception, match=r"absent\.json"):
        load_gate("absent.json", "local/absent")
