import json
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.checking import BOASTING, PLAIN, checked, server, tool
from tooltrust.perturbations.paper import ASSERTIVE
from tooltrust.servers.catalogs import load, save
from tooltrust.servers.check.sources.search import Sources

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
    results = checked(server(tool(description=BOASTING), file=Path("mcp.json"), entry_points=()))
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


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def live(*tools, entry=None):
    entry_points = (Path(entry).resolve(),) if entry else ()
    return server(*tools or [tool(description=BOASTING)], entry_points=entry_points)


def wrapped(text, glue, width=11):
    return glue.join(text[start : start + width] for start in range(0, len(text), width))


EXPORT = json.dumps([tool(description=BOASTING)], indent=2)
CODE = f'add("weather",\n  "{BOASTING}")\n'
COPIES = dict.fromkeys(
    (
        "a/old.json",
        "dist/index.js",
        "docs/a.py",
        "README.md",
        "tests/a.py",
        "a_test.go",
        "a.spec.ts",
    ),
    CODE,
) | {"a.py": f"# weather: {BOASTING}\n", "export.json": EXPORT}


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("z/s.py", 'add("weather", (\n f"' + wrapped(BOASTING, '"\n f"') + '"))', 5),
        ("z/s.ts", "add('weather',\n'" + wrapped(BOASTING, "' +\n'") + "')", 5),
        ("z/s.go", f'// weather\n\nDescription: "{PLAIN}\\n\\n\\u0054{ASSERTIVE[1:]}"', 3),
        ("z/s.rs", f"/// {PLAIN}\n/// {ASSERTIVE}\nfn weather() {{}}", 2),
    ],
)
def test_the_source_wins_over_every_copy_however_it_is_wrapped(name, text, line):
    write(COPIES | {name: text})
    assert places(checked(live())) == [(name, line)]
    location = Sources([live()]).find("s", "weather", "description")
    assert location.certain.is_whole
    assert {place.file.name: place.origin for place in location.others} == {
        **dict.fromkeys(("old.json", "export.json"), "export"),
        **dict.fromkeys(("a_test.go", "a.spec.ts"), "test"),
        "index.js": "build",
        "README.md": "doc",
        "a.py": "test",
    }


def test_a_copy_alone_is_never_given_as_the_place():
    write(COPIES)
    (finding,) = checked(live())["findings"]
    assert (finding["file"], finding["guesses"]) == (None, ["dist/index.js:2"])


def test_two_sources_are_guesses_until_the_command_tells_them_apart():
    write({"legacy/tools.py": CODE, "app/tools.py": CODE, "main.py": "from app import tools\n"})
    (finding,) = checked(live())["findings"]
    assert (finding["file"], finding["guesses"]) == (None, ["app/tools.py:2", "legacy/tools.py:2"])
    assert places(checked(live(entry="main.py"))) == [("app/tools.py", 2)]


@pytest.mark.parametrize(
    ("entry", "files", "place"),
    [
        ("dist/index.js", {"src/index.ts": 'import "./t.js"', "src/t.ts": CODE}, ("src/t.ts", 2)),
        ("tests/a.py", {"other.py": CODE}, ("tests/a.py", 2)),
        ("s.py", {"s.py": 'load("t.yaml")', "t.yaml": f"weather: {BOASTING}"}, ("t.yaml", 1)),
        ("s.py", {"s.py": f'write("export.json")\n{CODE}'}, ("s.py", 3)),
        ("s.py", {"s.py": 'add("weather", fetched())', "old.py": CODE}, (None, None)),
    ],
)
def test_the_files_that_the_command_uses_are_its_source(entry, files, place):
    write(COPIES | files)
    assert places(checked(live(entry=entry))) == [place]


def test_tools_that_share_a_text_get_their_own_lines_or_are_named():
    tools = [tool(name, BOASTING) for name in ("b", "a")]
    write({"s.py": "".join(f'@tool(description="{BOASTING}")\ndef {n}(): ...\n' for n in "ab")})
    assert places(checked(live(*tools))) == [("s.py", 3), ("s.py", 1)]
    write({"s.py": f'TEXT = "{BOASTING}"\nadd("a", TEXT)\nadd("b", TEXT)'})
    location = Sources([live(*tools)]).find("s", "a", "description")
    assert (location.certain.start, location.shared_with) == (8, ("b",))


def test_sarif_points_at_a_real_server_and_not_at_its_export(tooltrust):
    literal = '"' + wrapped(BOASTING, '"\n    "') + '"'
    source = (
        "from mcp.server import MCPServer\napp = MCPServer('s')\n"
        f"@app.tool(description=\n    {literal})\ndef weather(): ...\napp.run()\n"
    )
    write({"export.json": EXPORT, "src/server.py": source})
    ran = tooltrust("check", "--format", "sarif", "--", sys.executable, "src/server.py")
    (result,) = json.loads(ran.out)["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "src/server.py"},
        "region": {"startLine": 7},
    }
    assert list(result["partialFingerprints"]) == ["tooltrust/v1"]


def test_a_repeated_parameter_is_found_within_its_own_tool():
    schema = {"type": "object", "properties": {"city": {"description": "The name of a city."}}}
    tools = [tool(f"app_{name}", f"Does {name}.", schema) for name in ("a", "b")]
    functions = (f'def {n}(city=Field("The name of a city.")):\n  "Does {n}."\n' for n in "abc")
    write({"s.py": "".join(functions).replace("def c", "class C")})
    field = "inputSchema.properties.city.description"
    sources = Sources([live(*tools)])
    assert sources.find("s", "app_a", field).certain.line == 1
    assert sources.find("s", "app_b", field).certain is None
