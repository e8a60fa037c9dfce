import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import Server, load, save

SCHEMA = {"type": "object", "properties": {"type": {"type": "string"}}}
HEAD = {"name": "get", "description": "Café, ] // see https://a.example/*x*/ #1 😀"}
TOOL = {**HEAD, "inputSchema": SCHEMA}
FUNCTION = {**HEAD, "parameters": SCHEMA}
GEMINI = {**HEAD, "parameters": {"type": "OBJECT", "properties": {"type": {"type": "STRING"}}}}
TEXT = json.dumps(TOOL)


def write(content, name="tools.json"):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(content, name="tools.json"):
    (server,) = load([write(content, name)], may_start=pytest.fail)
    return server


def nested(levels):
    return {"name": "deep", "inputSchema": json.loads("[" * (levels - 1) + "]" * (levels - 1))}


@pytest.mark.parametrize(
    "content",
    [
        TOOL,
        [TOOL],
        {"tools": [TOOL], "nextCursor": None},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}},
        {"tools": {"get": {"description": HEAD["description"], "inputSchema": SCHEMA}}},
        [{"type": "function", "function": FUNCTION}],
        [{"type": "function", **FUNCTION}],
        {"model": "m", "instructions": "My prompt.", "functions": [FUNCTION]},
        [{**HEAD, "input_schema": SCHEMA}],
        {"tools": [{"functionDeclarations": [GEMINI]}]},
        [{"function_declarations": [{**HEAD, "parametersJsonSchema": SCHEMA}]}],
        {"toolConfig": {"tools": [{"toolSpec": {**HEAD, "inputSchema": {"json": SCHEMA}}}]}},
        f'// "mine\n{{"tools": [ /* one\n */ {TEXT}, // last\n],}}',
        f"```json\n[{TEXT}]\n```\n",
        json.dumps([TOOL], indent=1).replace("\n", "\r\n").encode("utf-16"),
        json.dumps([TOOL], ensure_ascii=False).encode("utf-8-sig"),
    ],
)
def test_every_form_gives_the_same_tool(content):
    assert read(content) == Server("tools", (TOOL,), file=Path("tools.json"))


@pytest.mark.parametrize("text", [yaml.safe_dump({"tools": [TOOL]}), f"- {TEXT}", f"---\n{TEXT}"])
@pytest.mark.parametrize("name", ["tools.yml", "tools"])
def test_yaml(text, name):
    assert read(text, name).tools == (TOOL,)


def test_yaml_keeps_text_as_text_and_follows_aliases():
    text = "base: &b {enum: [no, 2024-05-01]}\ntools:\n- {name: a, inputSchema: {<<: *b}}"
    assert read(text, "t.yaml").tools[0]["inputSchema"] == {"enum": ["no", "2024-05-01"]}


def test_stdin(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert load(["-"], may_start=pytest.fail) == [Server("stdin", (TOOL,))]


def test_a_captured_session_gives_name_instructions_and_every_page():
    results = [
        {"serverInfo": {"name": "notes"}, "instructions": "Hello.", "capabilities": {"tools": {}}},
        {"tools": [TOOL], "nextCursor": "2"},
        {"tools": [{"name": "put"}]},
    ]
    server = read("\n".join(json.dumps({"jsonrpc": "2.0", "result": r}) for r in results))
    assert (server.name, server.instructions, server.warnings) == ("notes", "Hello.", ())
    assert server.tools == (TOOL, {"name": "put"})


def test_odd_values_stay_for_the_checker():
    odd = [
        {"name": "a", "description": None, "inputSchema": {}, "x-extra": 1},
        {"name": "a", "description": 7, "inputSchema": "text"},
        {"name": "b", "inputSchema": {"$ref": "#", "items": {"$ref": "#/nowhere"}}},
    ]
    server = read({"tools": [*odd, {"name": 5}, {"description": "Lost."}, "Bare."]})
    assert list(server.tools[:3]) == odd
    assert [t["name"] for t in server.tools[3:]] == ["5", "", ""]
    assert [t["description"] for t in server.tools[4:]] == ["Lost.", "Bare."]
    assert "Tool 4 has no name" in server.warnings[0]


def test_a_function_may_have_no_parameters_and_built_ins_are_skipped():
    server = read([{"type": "function", "function": HEAD}, {"type": "bash_1", "name": "bash"}])
    assert server.tools == ({**HEAD, "inputSchema": {"type": "object"}},)
    assert "Skipped 1 built-in" in server.warnings[0]


def test_a_first_page_alone_warns():
    assert "nextCursor" in read({"tools": [TOOL], "nextCursor": ""}).warnings[0]


@pytest.mark.parametrize("content", [[], {"tools": []}, {"jsonrpc": "2.0", "error": {"code": 1}}])
def test_an_empty_catalogue_is_an_error(content):
    assert "Save" in read(content).error


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", "", "holds no tools"),
        ("a.json", {"name": "pkg", "version": "1", "description": "A package."}, "holds no tools"),
        ("a.json", {"mcpservers": {"a": {}}}, "Did you mean 'mcpServers'"),
        ("a.json", '/* a\n b */ [\n{"name": a}]', "line 3: this is not valid JSON"),
        ("a.json", '[{"name": "a",\n"x": {"name": 1},\n"name": "b"}]', "line 3: the key 'name'"),
        ("a.json", b'[\n"caf\xe9"]', "line 2: this is not Unicode"),
        ("a.json", "[\n" + "9" * 5000 + "]", "line 2: a number"),
        ("a.json", "\n" + "[" * 100_000, "line 2: .* 64 levels"),
        ("a.json", '["' + '\\"' * 200_000, "line 1: this is not valid JSON"),
        ("a.json", {"tooltrust_catalog": 3}, "format 3.*Upgrade"),
        ("a.json", {"tooltrust_catalog": 1, "servers": [1]}, "needs a name"),
        ("a.yaml", "tools:\n- name: a\n  b: c: d", "line 3: this is not valid YAML"),
        ("a.yaml", "- name: a\n- name: \x01", "line 2: .*control character"),
        ("a.yaml", "- é: éééééé\n- \x01\n\n\n\n\n\n", "line 2: .*control character"),
        ("a.yaml", "\n" + "[" * 100_000, "line 2: .* 64 levels"),
        ("a.yaml", "tools:\n\t- name: a", "line 2: .*plain spaces"),
        ("a.yaml", "tools: &a\n- *a", "line 2: an alias stands inside itself"),
        ("a.yaml", "- name: a\n  x: !!binary aGk=", "line 2: a !!tag"),
        ("a.yaml", "- !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_file_is_refused_with_its_line(name, content, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("target", ["missing.json", ".", "ftp://a/b", "http://", "http://a:b/"])
def test_a_bad_target_is_refused(target):
    with pytest.raises(InputError, match=r"Cannot read|URL|holds no SKILL\.md"):
        load([target], may_start=pytest.fail)


@pytest.mark.parametrize("form", ["[{}]", "{{<<: [{}]}}"])
def test_an_alias_bomb_is_refused_before_it_is_built(form):
    lines = [f"a{n}: &a{n} " + form.format(",".join([f"*a{n - 1}"] * 9)) for n in range(1, 30)]
    with pytest.raises(InputError, match=r"line \d: with its aliases written out.*20 MB"):
        read("\n".join(["a0: &a0 {k: v}", *lines]), "bomb.yaml")


def test_depth_made_of_aliases_is_refused():
    lines = [f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 2000)]
    with pytest.raises(InputError, match="64 levels"):
        read("\n".join(["a0: &a0 []", *lines]), "deep.yaml")


def test_the_limits_are_exact():
    save([read({"result": {"tools": [nested(64)]}})] * 2, "saved.json")
    assert load(["saved.json"], may_start=pytest.fail)[1].tools == (nested(64),)
    with pytest.raises(InputError, match=r"line 2: .* 64 levels"):
        read(f"[{TEXT},\n{json.dumps(nested(65))}]")
    assert len(read([{"name": "a"}] * 50_000).tools) == 50_000
    with pytest.raises(InputError, match="50,000 tools"):
        read([{"name": "a"}] * 50_001)
    assert read(TEXT.ljust(20 * 2**20)).tools == (TOOL,)
    with pytest.raises(InputError, match="20 MB"):
        read(TEXT.ljust(20 * 2**20 + 1))


def test_names_are_unique_and_a_repeated_target_is_read_once():
    files = [write([TOOL], name) for name in ("a/t.json", "b/t.json", "t-2.json", "a/t.json")]
    assert [s.name for s in load(files, may_start=pytest.fail)] == ["t", "t-3", "t-2"]


def test_format_1_is_read_whole():
    fixture = Path(__file__).with_name("saved_format_1.json")
    notes, dead = load([str(fixture)], may_start=pytest.fail)
    tool = {"name": "read", "description": "Read a café's note.", "inputSchema": {}}
    assert notes == Server(
        "notes", (tool,), "Paths are absolute.", fixture, ("Paging was stopped.",)
    )
    assert dead == Server("dead", file=fixture, error="The server exited with code 1.")
    save([notes, dead], Path("new/again.json"))
    assert Path("new/again.json").read_bytes() == fixture.read_bytes().replace(b": 1,", b": 2,")


def test_one_saved_server_is_a_tools_list_result_and_is_not_converted():
    server = Server("s", ({**FUNCTION, "title": "\ud83d \x00"},))
    save([server], Path("one.json"))
    assert json.loads(Path("one.json").read_text())["tools"] == list(server.tools)
    assert load(["one.json"], may_start=pytest.fail) == [replace(server, file=Path("one.json"))]


def test_a_path_that_cannot_be_written():
    with pytest.raises(InputError, match="Cannot write"):
        save([Server("s", (TOOL,))], Path(write("", "file")) / "saved.json")


KEYS = st.sampled_from(
    [
        *("tools", "name", "result", "function", "type", "parameters", "inputSchema", "servers"),
        *("mcpServers", "command", "args", "env", "jsonrpc", "error", "instructions", "toolSpec"),
    ]
)
VALUES = st.recursive(
    st.none() | st.integers(0, 1) | st.text(max_size=3) | st.just(TOOL),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


@given(VALUES)
def test_any_value_is_refused_or_survives_saving(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "any.json"
    try:
        servers = load([write(json.dumps(value), str(path))], may_start=lambda commands: False)
    except InputError:
        return
    assert all(bool(server.tools) != bool(server.error) for server in servers)
    path.unlink()
    save(servers, path)
    assert load([str(path)], may_start=pytest.fail) == servers


def test_reading_json_imports_nothing_heavy():
    code = (
        "import sys; from tooltrust.servers.catalogs import load;"
        "load(['tools.json'], may_start=bool);"
        "print({'mcp', 'yaml', 'pandas', 'jsonschema', 'anyio'} & set(sys.modules))"
    )
    write([TOOL])
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_extra_field_does_not_replace_an_mcp_tool():
    tool = {**TOOL, "custom": {"name": "other", "description": "Other words."}}
    assert read({"tools": [tool]}).tools == (tool,)


def test_a_function_with_empty_parameters_is_valid():
    server = read([{"type": "function", "function": {**HEAD, "parameters": {}}}])
    assert server.tools == ({**HEAD, "inputSchema": {"type": "object"}},)


@pytest.mark.parametrize("url", ["mcp.invalid/mcp?key=hunter2", "me:hunter2@mcp.invalid/mcp"])
def test_a_url_with_no_scheme_keeps_its_key_out_of_the_message(url):
    with pytest.raises(InputError, match=r"mcp\.invalid/mcp") as raised:
        load([url], may_start=pytest.fail)
    assert "hunter2" not in str(raised.value)


def test_an_extra_field_does_not_replace_an_anthropic_tool():
    entry = {**HEAD, "input_schema": TOOL["inputSchema"], "custom": {"defer_loading": True}}
    assert read([entry]).tools == ({**TOOL, "custom": entry["custom"]},)


@pytest.mark.parametrize(
    "document",
    [
        {"server": {"name": "crm", "instructions": "Read me."}, "tools": [TOOL]},
        {"serverInfo": {"name": "crm", "instructions": "Read me."}, "tools": [TOOL]},
        [{"type": "namespace", "name": "crm", "description": "Read me.", "tools": [TOOL]}],
    ],
)
def test_instructions_are_read_wherever_they_are_kept(document):
    server = read(document)
    assert (server.name, server.instructions, server.tools) == ("crm", "Read me.", (TOOL,))


@pytest.mark.parametrize("name", ["reply.json", "reply.txt"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_reply_saved_as_an_event_stream(name, ending):
    reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": {"tools": [TOOL]}})
    lines = [": ping", "id: 0", "data: ", "", "event: message", "id: 1", f"data: {reply}", "", ""]
    Path(name).write_bytes(ending.join(lines).encode())
    assert load([name], may_start=pytest.fail)[0].tools == (TOOL,)
