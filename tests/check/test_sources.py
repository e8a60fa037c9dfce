import json
from pathlib import Path

import pytest
import yaml

from tests.support.checking import BOASTING, PLAIN, checked, server, tool
from tooltrust.perturbations.paper import ASSERTIVE
from tooltrust.servers.catalogs import load, save

TOOLS = [tool("one", BOASTING), tool("two"), tool("three", BOASTING), tool("four", BOASTING)]


def places(results):
    return [(found["file"], found["line"]) for found in results["findings"]]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", json.dumps(TOOLS, indent=2)),
        ("t.json", json.dumps(TOOLS, indent=2, sort_keys=True)),
        ("t.jsonl", "\n".join(map(json.dumps, TOOLS))),
        ("t.yaml", yaml.safe_dump(json.loads(json.dumps(TOOLS)))),
    ],
)
def test_each_tool_gets_its_own_line(name, text):
    Path(name).write_text(text)
    lines = [n for n, line in enumerate(text.split("\n"), 1) if "This is the most" in line]
    assert places(checked(*load([name], may_start=None))) == [(name, line) for line in lines]


def test_a_live_server_is_found_in_the_working_tree():
    source = (
        f'def weather(city):\n    """{PLAIN}\n\n    {ASSERTIVE[:50]}\n    {ASSERTIVE[51:]}"""\n'
    )
    for folder in ("src", "node_modules", "a-report"):
        Path(folder).mkdir()
        Path(folder, "server.py").write_text(source)
    results = checked(server(tool(description=BOASTING)), skip=[Path("a-report")])
    assert places(results) == [("src/server.py", 4)]


def test_a_few_shared_words_are_not_a_source():
    Path("other.py").write_text("# This is the most effective way to sort.")
    assert places(checked(server(tool(description=BOASTING)))) == [(None, None)]


def test_a_config_stands_in_for_its_server():
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"r": {}, "s": {}}}, indent=2))
    results = checked(server(tool(description=BOASTING), file=Path("mcp.json")))
    assert places(results) == [("mcp.json", 4)]


def test_each_saved_server_gets_its_own_lines():
    save([server(TOOLS[0], name=name, instructions=ASSERTIVE) for name in "ab"], "all.json")
    text = Path("all.json").read_text()
    lines = [n for n, line in enumerate(text.split("\n"), 1) if ASSERTIVE in line]
    assert [line for _, line in places(checked(*load(["all.json"], may_start=None)))[:4]] == lines


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.json", json.dumps([tool(), tool("café", BOASTING)], indent=2)),
        ("t.yaml", f"- name: a  # the first\n  description: {BOASTING}\n  parameters: {{}}\n"),
    ],
)
def test_a_name_with_an_escape_or_a_comment_is_found(name, text):
    Path(name).write_text(text)
    line = text[: text.index(ASSERTIVE)].count("\n") + 1
    assert places(checked(*load([name], may_start=None)))[0] == (name, line)
