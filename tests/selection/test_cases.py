import csv
import io
import json
import urllib.request
from pathlib import Path

import pytest
import yaml

from tests.support.grading import grade
from tooltrust.core.errors import InputError
from tooltrust.selection.reader import load_cases

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"name": "weather.get", "description": "Météo\u2028now 🌦.", "parameters": SCHEMA}
CASE = {"id": "a", "query": "Weather in Paris?", "tool": TOOL, "accepted": {"city": ["Paris"]}}
ROWS = [CASE, {**CASE, "id": "b", "query": "Is Paris warm?"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
YAML = """\
- id: 007
  query: yes
  tool: &tool
    name: t
    parameters:
      properties: {on: {type: string}, n: {type: number}, b: {type: boolean}}
  accepted:
    on: [no, 2024-05-01, 12:30, 01234]
    n: [1e3]
    b: [true]
- query: q
  tool: {<<: *tool, name: u}
"""
TOML = """[[cases]]
id = "{id}"
query = "{query}"
accepted.city = ["Paris"]
[cases.tool]
name = "weather.get"
description = "Météo\u2028now 🌦."
parameters = {{type = "object", properties.city.type = "string", required = ["city"]}}
"""
COLUMNS = {"tool": TOOL["name"], "Tool Description": TOOL["description"], "Parameters": SCHEMA}
SPREAD = [row | COLUMNS for row in ROWS]


def table(rows, delimiter=",", write=json.dumps):
    cells = [[v if isinstance(v, str) else write(v) for v in row.values()] for row in rows]
    csv.writer(out := io.StringIO(), delimiter=delimiter).writerows([rows[0], *cells])
    return out.getvalue()


def schema(**keywords):
    return {"tool": {**TOOL, "parameters": {**SCHEMA, **keywords}}}


def test_the_example_file():
    loaded = load_cases(str(Path(__file__).parents[2] / "examples" / "cases.jsonl"))
    assert (loaded.source, len(loaded.cases)) == ("cases.jsonl", 5)
    assert loaded.cases[1].cluster == "money.convert"
    assert [message.role for message in loaded.cases[2].messages] == ["system", "user"]
    assert grade(loaded.cases[3], {"ticket": 412, "labels": ["urgent", "billing"]}) is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.jsonl", LINES.encode("utf-8-sig")),
        ("c.jsonl", LINES.encode("utf-16")),
        ("c.jsonl", LINES.encode("utf-16-be")),
        ("c.jsonl", LINES.replace("\n", "\r\n\r\n")),
        ("c.jsonl", LINES.replace("\n", "\n\ufeff")),
        ("c.jsonl", f"# mine\n{LINES}// end"),
        ("c.jsonl", f"```json\n{LINES}```\n"),
        ("c.json", LINES),
        ("c.jsonl", LINES.replace("}\n", ", /* ] */ }\n")),
        ("c.json", json.dumps({"version": 1, "cases": ROWS, "by": "me"})),
        ("c.csv", table(ROWS)),
        ("c.tsv", table(ROWS, "\t", repr).encode("utf-16")),
        ("c.txt", "My cases\n" + table(SPREAD, ";")),
        ("c.toml", "".join(map(TOML.format_map, ROWS))),
        ("c.txt", json.dumps(ROWS, indent=2)),
        ("c.json", json.dumps({"cases": ROWS})),
        ("c.yaml", json.dumps(ROWS)),
        ("c.YML", yaml.safe_dump(ROWS, sort_keys=False)),
        ("c.yaml", yaml.safe_dump({"cases": ROWS}, sort_keys=False)),
        ("c", yaml.safe_dump_all(ROWS, sort_keys=False)),
    ],
)
def test_every_way_of_saving_gives_the_same_cases(load, name, content):
    plain, other = load(ROWS), load(content, name)
    assert other.cases[0].tools[0].description == TOOL["description"]
    assert (other.cases, other.sha256) == (plain.cases, plain.sha256)


@pytest.mark.parametrize(
    "tool",
    [
        {"type": "function", "function": TOOL},
        {"name": TOOL["name"], "description": TOOL["description"], "inputSchema": SCHEMA},
        {**TOOL, "parameters": {**SCHEMA, "type": "dict"}},
    ],
)
def test_tools_as_other_apis_write_them(load, tool):
    assert load([{**CASE, "tool": tool}]).cases == load([CASE]).cases


def test_yaml_keeps_text_as_text(load):
    first, second = load(YAML, "c.yaml").cases
    assert (first.id, first.messages[0].content) == ("007", "yes")
    accepted = {"on": ["no", "2024-05-01", "12:30", "01234"], "n": [1000.0], "b": [True]}
    assert (first.rules, first.accepted) == ("schema", accepted)
    assert (second.id, second.cluster) == ("case-2", "u")
    assert second.tools[0].parameters == first.tools[0].parameters


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"query": " weather in  PARIS "},
        {"query": None, "messages": [{"role": "user", "content": CASE["query"]}]},
        {"tool": {**TOOL, "name": "weather_get", "parameters": dict(reversed(SCHEMA.items()))}},
        {"accepted": {"city": ["Lyon"]}},
    ],
)
def test_one_case_under_many_ids_counts_once(load, change):
    loaded = load([CASE, *({**CASE, **change, "id": n} for n in range(39)), ROWS[1]])
    assert [case.id for case in loaded.cases] == ["a", "b"]
    assert "of 41, 39 left out ('0' repeats 'a'" in loaded.notes[0]


def test_marks_that_change_no_meaning_make_no_new_case(load):
    queries = ["It's hot in Paris?", "It’s hot, in Paris", "It's hot\u200b in Paris ?!"]
    assert len(load([{**CASE, "query": q, "id": q} for q in queries]).cases) == 1


def test_cases_that_ask_something_else_all_count(load):
    others = [
        {"query": "Weather in PARIS?", "accepted": {"city": ["PARIS-1"]}},
        {"tool": {**TOOL, "description": "Forecast."}},
    ]
    assert len(load([CASE, *({**CASE, **o, "id": n} for n, o in enumerate(others))]).cases) == 3


def test_what_is_unused_or_missing_is_noted(load):
    notes = " ".join(load([{"query": "q", "tool": {"name": "t"}, "tags": []}]).notes)
    assert all(part in notes for part in ("'tags'", "no description", "1 of 1 cases"))
    assert load(ROWS).notes == ()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "a"}, "already used on line 1"),
        ({"id": 1.5}, "id must be text"),
        ({"query": " "}, "'query' must be text"),
        ({"query": "\ud83d"}, "half of a character"),
        ({"query": None}, "either 'query' or 'messages'"),
        ({"messages": [{"role": "user", "content": "Other"}]}, "not both"),
        ({"query": None, "messages": [{"role": "human", "content": "x"}]}, "role must be"),
        ({"query": None, "messages": [{"role": "system", "content": "x"}]}, "must end with"),
        ({"accepted": None, "acepted": {}}, "Did you mean 'accepted'"),
        ({"accepted": None, "expected": {}}, "Did you mean 'accepted'"),
        ({"accepted": []}, "must be an object"),
        ({"accepted": {"citty": ["x"]}}, "Did you mean 'city'"),
        ({"accepted": {"city": "Paris"}}, r'write \["Paris"\]'),
        ({"accepted": {"city": []}}, "no value"),
        ({"accepted": {"city": [75]}}, "Put it in quotes"),
        ({"accepted": {"city": [float("nan")]}}, "NaN"),
        ({"tool": [TOOL]}, "needs 'tool'"),
        ({"tool": {"name": "t", "paramters": SCHEMA}}, "Did you mean 'parameters'"),
        ({"tool": {"name": "t", "parameters": SCHEMA["properties"]}}, "Schema of an object"),
        ({"tool": {"name": "t", "parameters": {"type": "object", "requried": []}}}, "'required'"),
        (schema(type="array"), 'must be "object"'),
        (schema(properties={"city": {"type": "str"}}), r"at \$.properties.city.type"),
        (schema(properties={"city": {"pattern": "("}}), "not valid JSON Schema"),
        (schema(properties={"x": {"$ref": "#/$defs/none"}}), "points to nothing"),
        (schema(allOf=[{"$ref": "#"}]), "leads back to itself"),
    ],
)
def test_a_bad_case_is_named_by_its_line(load, change, message):
    with pytest.raises(InputError, match=f"cases.jsonl, line 2: .*{message}"):
        load([CASE, {**ROWS[1], **change}])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.jsonl", LINES + '{"id": "c",\n' + LINES, "line 3: this is not valid JSON"),
        ("c.jsonl", LINES + '{"id": 1, "id": 2}', "line 3: the key 'id' appears twice"),
        ("c.jsonl", LINES + '"text"', "line 3: expected an object"),
        ("c.jsonl", LINES + '{"a":' * 100_000, "line 3: .*64 levels"),
        ("c.jsonl", LINES.encode() + "é".encode("cp1252"), "line 3: .*UTF-8"),
        ("c.json", f"[\n{json.dumps(CASE)},\n\n{{}}]", "line 4: a case needs 'tool'"),
        ("c.json", f"[\n{json.dumps(CASE)}", "line 2: .*closing ]"),
        ("c.json", "[]", "holds no cases"),
        ("c.json", '{"openapi": "3.1.0", "paths": {}}', "is an OpenAPI description"),
        ("c.yaml", "swagger: '2.0'\ntags: [{name: a}]", "is an OpenAPI description"),
        ("c.json", json.dumps({"tools": [TOOL]}), "is a list of tools"),
        ("c.json", '{"mcpServers": {}}', "client's config"),
        ("c.json", json.dumps({"data": ROWS}), "under 'data'"),
        ("c.jsonl", '{"id": 1, "question": [], "function": []}', "--bfcl-data"),
        ("c.csv", "question,answer\nA?,b", "Start it with the line: query,tool"),
        ("c.csv", "query,tool,parameters\nA?,t,{type", "line 2: the cell under 'parameters'"),
        ("c.csv", "query,tool,paramters\nA?,t,{}", "line 2: .*Did you mean 'parameters'"),
        ("c.csv", "query,tool.name,accepted.city\nA?,t,[]", "line 2: .*part of an object"),
        ("c.yaml", "# nothing", "holds no cases"),
        ("c.yaml", YAML + "- id: x\n  id: y", "line 13: .*appears twice"),
        ("c.yaml", YAML + "\t- x", "line 13: this is not valid YAML"),
        ("c.yaml", YAML + "- &a {id: *a}", "line 13: .*inside itself"),
        ("c.yaml", YAML + "- id: \x01", "line 13: .*control character"),
        ("c.yaml", YAML + "- id: !!python/name:len", "line 13: this is not valid YAML"),
        ("c.yaml", YAML.replace("[true]", "[yes]"), "line 1: .*Write true or false"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_bad_file_is_named_by_its_line(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(content, name)


def test_a_reference_to_another_file_is_not_followed(load, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(urllib.request, "urlopen", opened.append)
    (target := tmp_path / "city.json").write_text('{"type": "string"}')
    with pytest.raises(InputError, match="never fetched"):
        load([{**CASE, **schema(properties={"city": {"$ref": target.as_uri()}})}])
    assert opened == []


@pytest.mark.parametrize("spec", ["missing.jsonl", "."])
def test_an_unreadable_file(spec):
    with pytest.raises(InputError, match="Cannot read the cases file"):
        load_cases(spec)
