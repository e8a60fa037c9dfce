"""Tool lists as bundles, registries, inspectors and snapshot tests keep them."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.support.checking import BOASTING, PLAIN, checked, rules, tool
from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import load

BARE = {"name": "ping", "description": "Says whether the service is up."}
MANIFEST = {"manifest_version": "0.3", "name": "kit", "server": {"type": "node"}, "tools": [BARE]}
ARGUMENTS = [
    {"name": "city", "type": "string", "desc": "A city."},
    {"name": "days", "type": "", "desc": "How many.", "optional": True},
]


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    dump = yaml.safe_dump if name.endswith(".yaml") else lambda value: json.dumps(value, indent=1)
    Path(name).write_text(dump(content))
    return name


def read(*targets):
    return load(targets, may_start=pytest.fail)


def test_a_manifest_needs_no_schemas_and_says_what_it_lacks():
    write("manifest.json", MANIFEST | {"tools_generated": True})
    with zipfile.ZipFile("kit.mcpb", "w") as bundle:
        bundle.write("manifest.json")
    for target in ("manifest.json", "kit.mcpb"):
        (server,) = read(target)
        assert (server.name, len(server.tools), checked(server)["findings"]) == ("kit", 1, [])
        assert ["tools_generated" in warning for warning in server.warnings] == [True, False]
    assert "running server" in read(write("empty.json", MANIFEST | {"tools": []}))[0].error


def test_a_manifests_prompts_and_stored_replies_are_read():
    replies = {"initialize": {"instructions": "Hello."}, "tools/list": {"tools": [tool()]}}
    meta = {"com.microsoft.windows": {"static_responses": replies}}
    more = {"_meta": meta, "tools": [{"name": "weather"}, BARE], "prompts": [BARE]}
    (server,) = read(write("manifest.json", MANIFEST | more))
    assert server.tools == (tool(), BARE | {"inputSchema": {"type": "object"}})
    assert (server.instructions, server.prompts) == ("Hello.", (BARE,))


def test_dockers_arguments_become_a_schema():
    tools = [BARE, {"name": "weather", "description": PLAIN, "arguments": ARGUMENTS}]
    (server,) = read(write("tools.json", tools))
    assert server.tools[1]["inputSchema"] == {
        "type": "object",
        "properties": {
            "city": {"type": "string", "description": "A city."},
            "days": {"description": "How many."},
        },
        "required": ["city"],
    }
    assert (checked(server)["findings"], server.warnings) == ([], ())


def test_only_a_registry_may_leave_every_schema_out():
    assert rules(checked(*read(write("a/tools.json", [BARE])))) == ["invalid-schema"]
    write("a/server.yaml", {"name": "a", "about": {}, "tools": [BARE]})
    assert rules(checked(*read("a/tools.json"))) == rules(checked(*read("a/server.yaml"))) == []


def test_dockers_catalogue_has_a_server_an_entry():
    registry = {"a": {"image": "mcp/a", "tools": [BARE], "prompts": 0}, "b": {"remote": {}}}
    first, second = read(write("catalog.yaml", {"name": "docker-mcp", "registry": registry}))
    assert (first.name, len(first.tools), second.name, bool(second.error)) == ("a", 1, "b", True)


def test_the_templates_of_fastmcp_inspect_are_checked():
    template = {"name": "note", "uri_template": "notes://{id}", "description": BOASTING}
    dump = {"server": {"name": "notes"}, "tools": [tool()], "templates": [template]}
    (finding,) = checked(*read(write("info.json", dump)))["findings"]
    assert (finding["field"], finding["line"]) == ("resources.note.description", 26)


@pytest.fixture
def snapshots():
    tools = {"a": tool("a"), "b": tool("b", BOASTING), "b_flagged": tool("b")}
    return [write(f"snaps/{name}.snap", definition) for name, definition in tools.items()]


def test_one_file_a_tool_is_one_server(snapshots):
    for targets in (snapshots, ["snaps"]):
        results = checked(*read(*targets))
        assert [(s["name"], s["tools"]) for s in results["servers"]] == [("snaps", 3)]
        assert [(f["severity"], f["file"], f["line"]) for f in results["findings"]] == [
            ("error", "snaps/b.snap", 3),
            ("note", "snaps/b.snap", 2),
        ]


def test_no_file_in_a_folder_of_tools_is_passed_over(snapshots):
    write("snaps/more.json", [tool("c")])
    assert "snaps/more.json" in read("snaps")[0].warnings[0]
    Path("snaps/a.snap").write_text('{"name": ')
    with pytest.raises(InputError, match=r"a\.snap, line 1"):
        read("snaps")


def write_skill(folder):
    Path(folder).mkdir(parents=True)
    Path(folder, "SKILL.md").write_text("---\nname: pdf\ndescription: Fills in PDF forms.\n---\n")


def test_a_skill_in_a_folder_does_not_hide_its_tools(snapshots):
    write_skill("snaps/skills/pdf")
    assert [len(server.tools) for server in read("snaps")] == [1, 3]
    (above,) = read(".")
    assert "snaps/a.snap" in above.warnings[0]


@pytest.mark.parametrize("has_skill", [False, True])
def test_the_folder_of_a_bundle_is_read_by_its_manifest(has_skill):
    write("kit/manifest.json", MANIFEST | {"tools": [BARE | {"description": BOASTING}]})
    if has_skill:
        write_skill("kit/skills/pdf")
        assert "kit/manifest.json" in read(".")[0].warnings[0]
    findings = checked(*read("kit"))["findings"]
    assert [(f["severity"], f["file"]) for f in findings] == [("error", "kit/manifest.json")]


def test_eval_compares_such_files_with_a_ref(tooltrust, snapshots):
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-ma"],
    ):
        subprocess.run(["git", *words], check=True, capture_output=True)
    write("q.json", [{"query": "The weather", "tool": "a"}])
    for targets in (snapshots, ["snaps"]):
        ran = tooltrust("eval", *targets, "--queries", "q.json", "--before", "git:HEAD", "--json")
        assert json.loads(ran.out)["change"]["verdict"] == "same"
