"""The flags and the documented Python names of each release keep working."""

from importlib import import_module

import pytest

from tests.released import program
from tests.released.differences import differences
from tests.released.flags import read_flags
from tests.released.inputs import BOAST
from tests.released.scenarios import RELEASES, recorded, unpack
from tests.released.served_models import recorded_answer, serve_models
from tests.support.providers import KEY

COMMANDS = [(release, command) for release in RELEASES for command in recorded(release, "flags")]
EXPORTS = {
    "tooltrust": "__version__ assert_no_findings load_gate neutralise_tools",
    "tooltrust.defences": "RULES Span find_hidden find_steering list_cuts remove",
    "tooltrust.environments": "DIFFICULTIES ENVIRONMENTS PER_CELL VERSION Difficulty Environment"
    " Split Task is_right read_answer run_tool tasks",
}


@pytest.mark.parametrize(("release", "command"), COMMANDS)
def test_every_flag_is_accepted_with_its_default(tooltrust, release, command):
    flags = recorded(release, "flags")[command]
    # The parser refuses an unknown flag, or a value for a switch, before it prints the help.
    words = [f"{name}=1" if flag["takes_value"] else name for name, flag in flags.items()]
    ran = tooltrust(*command.split(), "--help", *words)
    assert ran.code == 0, ran.err
    shown = read_flags(ran.out)
    for name, flag in flags.items():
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


def test_a_program_that_follows_the_docs_of_13b4ed0_finds_the_same(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    unpack("13b4ed0/inputs", ".")
    with serve_models(recorded_answer) as server:
        output = program.output(server.url)
    assert not list(differences(recorded("13b4ed0", "program"), output, "13b4ed0/program"))


def test_the_documented_examples_of_3bc7455():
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

    unpack("3bc7455/inputs", ".")
    assert assert_no_findings("tools.json", fail_on="never")["passed"]
    with pytest.raises(AssertionError, match="forecast"):
        assert_no_findings("tools.json")
    with pytest.raises(Exception, match=r"absent\.json"):
        load_gate("absent.json", "local/absent")
