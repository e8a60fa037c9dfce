import ast
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
import yaml

from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import Server, load
from tooltrust.servers.improve.patch import TextChange, make_patch, write_patch

OLD, CODE, NEW = "Tracks a parcel by its code.", "The code on the label.", "Finds a parcel."
HOSTILE = [
    "Say \"a\", 'b', \"\"\"c\"\"\", '''d''' and `e` ${f} {g} %s \\n \\ # h: i\n\n  next\tline\\",
    'ends in a quote"',
    "é 中 😀 \u2028 \u202e \x00 \x1b \r \U000e0041 </script> */ ---",
    "- true: [no]",
]


def track(description=OLD, name="track", code=CODE):
    properties = {"code": {"type": "string", "description": code}}
    schema = {"type": "object", "properties": properties}
    return {"name": name, "description": description, "inputSchema": schema}


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode())
    return Path(name).resolve()


def running(name, source, *tools):
    """A server as if this file had been started, and had listed these tools."""
    return [Server("shop", tools or (track(),), entry_points=(write(name, source),))]


def listed(*targets):
    return load(targets, may_start=lambda _: False)


def change(after=NEW, parameter=None, before=None, tool="track", server="shop"):
    return TextChange(server, tool, parameter, before or (CODE if parameter else OLD), after)


def apply(servers, *changes):
    patch = make_patch(servers, changes)
    assert patch.unplaced == ()
    subprocess.run(["git", "apply", "-"], input=patch.text.encode(), check=True)
    return patch


def text_of(name):
    return Path(name).read_bytes().decode()


@pytest.mark.parametrize("after", [NEW, *HOSTILE])
@pytest.mark.parametrize(
    "literal",
    [
        f'"{OLD}"',
        f"r'{OLD}'",
        f'f"{OLD}"',
        f'r"""{OLD}"""',
        f"'''{OLD}'''",
        f'"""\\\n{OLD}"""',
        '(\n    "Tracks a parcel "\n    "by its code."\n)',
        '"Tracks a parcel " + \\\n    "by its code."',
        '"Tracks a\\x20parcel by its c\\u006fde."',
        '" ".join(["Tracks a parcel", "by its code."])',
    ],
)
def test_python_literals_hold_any_text(literal, after):
    source = f'é = 1\nTOOL = dict(title="é", name="track", description={literal})\nLAST = 2\n'
    apply(running("server.py", source), change(after))
    names = {}
    exec(text_of("server.py"), names)
    assert names["TOOL"] == {"title": "é", "name": "track", "description": after}
    assert names["LAST"] == 2


@pytest.mark.parametrize(
    "literal",
    [
        f'"{OLD}"',
        f"'{OLD}'",
        f"`{OLD}`",
        f"String.raw`{OLD}`",
        '"Tracks a parcel " +\n    "by its code."',
        "'Tracks a\\x20parcel by its c\\u006fde.'",
        '["Tracks a parcel", "by its code."].join(" ")',
    ],
)
def test_javascript_literals_hold_any_text(literal, node):
    olds = [f"{OLD} Take {number}." for number in range(len(HOSTILE))]
    sources = (literal.replace("de.", f"de. Take {number}.") for number in range(len(HOSTILE)))
    entries = (f'{{ name: "t{n}", /* é */ description: {s} }}' for n, s in enumerate(sources))
    source = f"console.log(JSON.stringify([{', '.join(entries)}]));\n"
    servers = running("server.js", source, *(track(old, f"t{n}") for n, old in enumerate(olds)))
    apply(servers, *(change(HOSTILE[n], None, old, f"t{n}") for n, old in enumerate(olds)))
    printed = subprocess.run([node, "server.js"], capture_output=True, check=True).stdout
    assert [tool["description"] for tool in json.loads(printed)] == HOSTILE


@pytest.fixture
def node():
    return shutil.which("node") or pytest.skip("needs node")


TYPESCRIPT = """import { z } from "zod";
// Tracks a parcel by its code.
server.registerTool<Args>("track", {
  title: "Tracks a parcel by its code.",
  description: "Tracks a parcel by its code." as const,
  inputSchema: { code: z.string().describe("The code on the label.").optional() },
}, async ({ code }: Args): Promise<Result> => find(code));
server.tool("hold", "Holds a parcel.", { code: z.string().describe("The code on the label.") });
"""


def test_typescript_is_edited_in_the_tools_own_definition():
    servers = running("index.ts", TYPESCRIPT, track(), track("Holds a parcel.", "hold"))
    patch = apply(servers, change(), change("", "code"), change("A code.", "code", tool="hold"))
    assert text_of("index.ts") == (
        TYPESCRIPT.replace(f'"{OLD}" as', f'"{NEW}" as')
        .replace(f'.describe("{CODE}").optional', ".optional")
        .replace(CODE, "A code.")
    )
    assert [(p.file, p.line) for p in patch.placed] == [("index.ts", n) for n in (5, 6, 8)]


def test_the_source_of_a_build_is_edited_and_not_the_build():
    source = f'server.tool("track", "{OLD}");\n'
    write("src/index.ts", source)
    apply(running("dist/index.js", source), change())
    assert text_of("src/index.ts") == source.replace(OLD, NEW)
    assert text_of("dist/index.js") == source


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n        code: {}\n        fast (bool): Whether to hurry.",
        "Args:\n        code (str): {}\n\n    Returns:\n        The place.",
        ":param code: {}\n    :returns: The place.",
        "Parameters\n    ----------\n    code : str\n        {}",
    ],
)
def test_a_docstring_is_edited_in_its_summary_and_its_entry(section):
    source = '@mcp.tool\ndef track(code):\n    """{}\n\n    ' + section + '\n    """\n'
    servers = running("server.py", source.format(OLD, CODE))
    apply(servers, change("Finds it.\n\nSoon."), change("A code.", "code"))
    assert text_of("server.py") == source.format("Finds it.\n\n    Soon.", "A code.")


def test_a_string_in_the_tools_code_is_left_alone():
    source = 'def track():\n    """{}"""\n    log("' + OLD + '")\n    return "' + OLD + '"\n'
    apply(running("server.py", source.format(OLD)), change())
    assert text_of("server.py") == source.format(NEW)


def test_a_heading_cannot_be_put_before_a_docstrings_sections():
    source = f'def track(code):\n    """{OLD}\n\n    Args:\n        code: {CODE}\n    """\n'
    changes = [change("Finds it.\n\nReturns:\n  A place."), change("A code.", "code")]
    patch = make_patch(running("server.py", source), changes)
    assert [unplaced.change for unplaced in patch.unplaced] == changes[:1]
    assert [placed.change for placed in patch.placed] == changes[1:]


@pytest.mark.parametrize("clean", [False, True])
def test_a_whole_docstring_is_listed_as_the_new_text(clean):
    source = f'def track():\n    """\n    {OLD}\n\n    More.\n    """\n'
    before = ast.get_docstring(ast.parse(source).body[0], clean)
    apply(running("server.py", source, track(before)), change("One.\nTwo.", before=before))
    assert ast.get_docstring(ast.parse(text_of("server.py")).body[0], clean) == "One.\nTwo."


@pytest.mark.parametrize(
    ("form", "without"),
    [
        ('def track(code: Annotated[str, Field(description="{}")]): ...', "Field()"),
        (
            'def track(code: str = Field(description="{}", max_length=9)): ...',
            "Field(max_length=9)",
        ),
        ('class TrackArgs(BaseModel):\n    code: str = Field(..., description="{}")', "Field(...)"),
    ],
)
def test_a_pydantic_field_is_edited_or_loses_its_description(form, without):
    source = f'NAME = "track"\n{form}\n'
    apply(running("server.py", source.format(CODE)), change("A code.", "code"))
    assert text_of("server.py") == source.format("A code.")
    apply(running("server.py", source.format(CODE)), change("", "code"))
    assert without in text_of("server.py")


@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("my server.py", '# é\f\n\ndef track():\n    """{}"""\n\nx = 1'),
        ("sérver.ts", '// é\u2028\n\nserver.tool("track",\n  `{}`)'),
    ],
)
def test_the_rest_of_a_file_keeps_its_bytes(name, source, newline, start):
    def content(text):
        return start + source.format(text).replace("\n", newline)

    apply(running(name, content(OLD)), change("One.\nTwo."))
    assert text_of(name) == content("One.\nTwo.")


YAML = """# A comment
tools:
- name: track
  description: {}
  inputSchema:
    type: object
    properties:
      code:
        description: The code on the label.
        type: string
"""


@pytest.mark.parametrize("after", [NEW, "Two\nlines\n", *HOSTILE])
@pytest.mark.parametrize(
    "scalar",
    [
        OLD,
        f"'{OLD}'",
        f'"{OLD}" # why',
        f"|-\n    {OLD}",
        ">-\n    Tracks a parcel\n    by its code.",
    ],
)
def test_yaml_scalars_hold_any_text(scalar, after):
    write("shop.yaml", YAML.format(scalar))
    apply(listed("shop.yaml"), change(after), change("", "code"))
    [tool] = listed("shop.yaml")[0].tools
    assert tool["description"] == after
    assert tool["inputSchema"]["properties"] == {"code": {"type": "string"}}
    assert text_of("shop.yaml").startswith("# A comment\n")


@pytest.mark.parametrize("after", [NEW, *HOSTILE])
@pytest.mark.parametrize("style", [{}, {"indent": 2}, {"sort_keys": True}])
def test_json_changes_only_the_tool_that_is_named(style, after):
    write("shop.json", json.dumps({"tools": [track(name="hold"), track()]}, **style))
    apply(listed("shop.json"), change(after), change("", "code"))
    expected = track(after)
    del expected["inputSchema"]["properties"]["code"]["description"]
    assert json.loads(text_of("shop.json")) == {"tools": [track(name="hold"), expected]}


@pytest.mark.parametrize("empty", [{}, {"description": ""}])
@pytest.mark.parametrize(
    ("name", "dump"),
    [
        ("shop.json", json.dumps),
        ("shop.json", partial(json.dumps, indent=2)),
        ("shop.yaml", yaml.safe_dump),
        ("shop.yaml", partial(yaml.safe_dump, default_flow_style=True)),
    ],
)
def test_a_list_gets_the_descriptions_that_it_lacks(name, dump, empty):
    def tools(description, own):
        names = {"type": "array", "items": {"type": "string"}, **own}
        schema = {"type": "object", "properties": {"name": names}}
        return [{"name": "track", **description, "inputSchema": schema}]

    write(name, dump(tools(empty, empty)))
    changes = [TextChange("shop", "track", parameter, "", NEW) for parameter in (None, "name")]
    assert write_patch(make_patch(listed(name), changes), lambda: listed(name)) == []
    assert list(listed(name)[0].tools) == tools({"description": NEW}, {"description": NEW})


def test_a_null_description_is_not_written_twice():
    write("shop.json", json.dumps([track(None)]))
    assert make_patch(listed("shop.json"), [TextChange("shop", "track", None, "", NEW)]).text == ""


def test_a_nested_parameter_is_told_from_its_namesake():
    tool = track()
    tool["inputSchema"]["properties"]["items"] = {"type": "array", "items": track()["inputSchema"]}
    write("shop.json", json.dumps([tool]))
    apply(listed("shop.json"), change("A code.", "items.code"))
    tool["inputSchema"]["properties"]["items"]["items"] = track(code="A code.")["inputSchema"]
    assert json.loads(text_of("shop.json")) == [tool]


@pytest.mark.parametrize("after", [NEW, "Use when: a --- b # c"])
@pytest.mark.parametrize("scalar", [OLD, f">\n  {OLD}", f"Use when: {OLD}"])
def test_a_skill_is_edited_in_its_front_matter(scalar, after):
    body = f"\n---\n{OLD}\n"
    write("skills/track/SKILL.md", f"---\nname: track\ndescription: {scalar}{body}")
    [server] = listed("skills")
    apply([server], change(after, before=server.tools[0]["description"], server=server.name))
    [server] = listed("skills")
    assert server.tools[0]["description"] == after
    assert text_of("skills/track/SKILL.md").count("---") == 2
    assert text_of("skills/track/SKILL.md").endswith(body)


TWINS = (track(), track(name="hold"))
UNSAFE = {
    "twice": ("a.py", f'A = "{OLD}"\nB = "{OLD}"\ntool("track", A)', ()),
    "shared": ("a.py", f'TEXT = "{OLD}"\ntool("track", TEXT)\ntool("hold", TEXT)', TWINS),
    "reused": ("a.py", f'def track():\n    "{OLD}"\ntool("hold", track.__doc__)', TWINS),
    "built on": (
        "a.ts",
        f'const TEXT = "{OLD}";\ntool("track", TEXT);\ntool("hold", TEXT + " And holds it.");',
        (track(), track(f"{OLD} And holds it.", "hold")),
    ),
    "built on a docstring": (
        "a.py",
        f'def track():\n    "{OLD}"\ntool("hold", track.__doc__ + " And holds it.")',
        (track(), track(f"{OLD} And holds it.", "hold")),
    ),
    "built on a member": (
        "a.ts",
        f'const T = {{ base: "{OLD}" }}; tool("track", T.base); tool("hold", T.base + " Holds.");',
        (track(), track(f"{OLD} Holds.", "hold")),
    ),
    "f-string": ("a.py", 'tool("track", f"Tracks a parcel by its {what}.")', ()),
    "empty ending": ("a.py", f'tool("track", "{OLD}" + ending)', ()),
    "format": ("a.py", f'tool("track", "{OLD}".format(**names))', ()),
    "template": ("a.ts", f'tool("track", `{OLD}${{ending}}`)', ()),
    "other marks": ("a.ts", 'tool("track", clean("Tracks a parcel, by its code"))', ()),
    "comment": ("a.ts", f'// {OLD}\ntool("track", text)', ()),
    "prompt": ("a.py", f'Prompt(name="track", description="{OLD}")', ()),
    "dependency": ("node_modules/shop/index.js", f'tool("track", "{OLD}")', ()),
    "language": ("main.go", f'mcp.NewTool("track", "{OLD}")', ()),
    "syntax": ("a.py", f'tool("track", "{OLD}"', ()),
}


@pytest.mark.parametrize(("name", "source", "tools"), UNSAFE.values(), ids=UNSAFE)
def test_a_text_whose_place_is_in_doubt_is_listed(name, source, tools):
    write("README.md", OLD)
    write("tests/test_shop.py", f'assert tool("track", "{OLD}")')
    write("old/copy.json", json.dumps([track()]))
    patch = make_patch(running(name, source, *tools), [change()])
    assert (patch.text, patch.placed) == ("", ())
    assert [unplaced.change for unplaced in patch.unplaced] == [change()]


def test_a_shared_text_is_edited_if_all_its_tools_get_the_same():
    name, source, tools = UNSAFE["shared"]
    apply(running(name, source, *tools), change(), change(tool="hold"))
    assert text_of(name) == source.replace(OLD, NEW)


def test_a_yaml_anchor_is_shared():
    tools = f"- name: track\n  description: &text {OLD}\n- name: hold\n  description: *text\n"
    write("shop.yaml", tools)
    assert make_patch(listed("shop.yaml"), [change(), change("Holds.", tool="hold")]).text == ""


def test_the_patch_applies_in_a_subfolder_of_a_repository(monkeypatch):
    subprocess.run(["git", "init", "-q"], check=True)
    write("servers/shop/shop.json", json.dumps([track()]))
    monkeypatch.chdir("servers/shop")
    apply(listed("shop.json"), change())
    assert json.loads(text_of("shop.json")) == [track(NEW)]


@pytest.fixture
def patch():
    write("shop.json", json.dumps([track()]))
    return make_patch(listed("shop.json"), [change()])


def test_only_writing_touches_the_file(patch):
    Path("shop.json").chmod(0o755)
    assert json.loads(text_of("shop.json")) == [track()]
    assert write_patch(patch, lambda: listed("shop.json")) == []
    assert json.loads(text_of("shop.json")) == [track(NEW)]
    assert sys.platform == "win32" or Path("shop.json").stat().st_mode & 0o777 == 0o755


def test_a_file_that_changed_meanwhile_is_not_written(patch):
    write("shop.json", "[]")
    with pytest.raises(InputError, match="changed"):
        write_patch(patch, list)
    assert text_of("shop.json") == "[]"


def test_a_server_that_lists_the_old_text_keeps_the_edit_unconfirmed(patch):
    servers = listed("shop.json")
    assert write_patch(patch, lambda: servers)
    assert json.loads(text_of("shop.json")) == [track(NEW)]


@pytest.mark.parametrize("now", [{"tools": (), "error": "It exited."}, {"tools": (track("?"),)}])
def test_an_edit_that_goes_wrong_is_put_back(patch, now):
    [server] = listed("shop.json")
    assert write_patch(patch, lambda: [replace(server, **now)])
    assert json.loads(text_of("shop.json")) == [track()]
