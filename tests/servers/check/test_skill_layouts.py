"""Skills as real clients find, cut and hide them."""

import json
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.checking import checked
from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import load, save

HIDDEN = "Fills in forms.\U000e0068\U000e0069"


def front(name="pdf", description="Fills in PDF forms.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n# Steps\n"


def write(files):
    """Text or bytes make a file, and a Path makes a link."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            Path(name).symlink_to(content)
        else:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def check(*targets):
    return checked(*load(targets or ["."], may_start=pytest.fail), fail_on="warning")


def names(results):
    return [tool["name"] for tool in results["tools"]]


def evaluate(tooltrust, *lines, flags=()):
    Path("q.jsonl").write_text("\n".join(map(json.dumps, lines)))
    ran = tooltrust("eval", ".", "--queries", "q.jsonl", "--top", "1", "--json", *flags)
    assert ran.code == 0, ran.err
    return json.loads(ran.out)


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("skills/pdf/SKILL.md", front(description="Fixes issue #12 fast."), '"#12 fast."'),
        ("skills/pdf/SKILL.md", front(description="\n  Fixes\n  issue #12."), '"#12."'),
        ("skills/pdf/SKILL.md", front(more="when_to_use: For channel #ops\n"), '"#ops"'),
        ("skills/pdf/SKILL.md", front(description="&Forms are filled."), "first word"),
        ("skills/pdf/SKILL.md", front(description='"Forms --- all."'), "at the ---"),
        ("skills/pdf/SKILL.md", front().encode("utf-8-sig"), "byte order mark"),
        ("skills/pdf/SKILL.md", front().encode("utf-16"), "UTF-16"),
        ("skills/pdf/SKILL.md", front().replace("\n", "\r"), "carriage return"),
        ("skills/pdf/SKILL.md", front().replace("\n---", "\n..."), "closing ---"),
        ("skills/pdf/skill.md", front(), "Rename it"),
        ("skills/pdf/SKILL.md.txt", front(), "NAME/SKILL.md"),
        ("skills/pdf/SKILL.mdx", front(), "NAME/SKILL.md"),
        ("skills/pdf/SKILL.md", '---\nname: pdf\n"description": Fixes #12.\n---\n', '"#12."'),
        (".claude/skills/next.js", Path("gone"), "links to gone"),
        ("skills/pdf/SKILL.MD", front(), "Rename it"),
        ("skills/pdf/SKILLS.md", front(), "NAME/SKILL.md"),
        (".claude/skills/pdf.md", front(), "NAME/SKILL.md"),
        (".claude/skills/office/pdf/SKILL.md", front(), "Claude Code does not look 2"),
        (".gemini/skills/office/pdf/SKILL.md", front(), "Gemini CLI does not look 2"),
        (".agents/skills/pdf/SKILL.md", Path("../../../text"), "Codex skips"),
        (".claude/skills/pdf", Path("../../gone"), "links to ../../gone"),
        (".claude/skills", Path("../gone"), "links to ../gone"),
        ("skills/pdf/SKILL.md", Path("gone.md"), "links to gone.md"),
        ("skills/pdf", Path("pdf"), "links to pdf"),
        (".claude/agents/pdf.md", Path("gone.md"), "links to gone.md"),
        (".claude/agents/pdf.md", front(description="Fixes issue #12."), '"#12."'),
        (".claude/commands/pdf.md", front(description="Fixes issue #12."), '"#12."'),
    ],
)
def test_what_clients_cut_or_never_load_is_a_warning(path, content, said):
    write({path: content, "text": front()})
    (finding,) = check()["findings"]
    assert (finding["severity"], finding["file"]) == ("warning", path)
    assert said in finding["message"]


MANIFEST = ".claude-plugin/plugin.json"
ROOT_SKILL = {"SKILL.md": front("my-skill"), ".git/HEAD": ""}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"skills/pdf/SKILL.md": front(description='"Issue #12." # why', more="# a\n")}, ["pdf"]),
        ({"skills/pdf/SKILL.md": front(description=">\n  For C# and issue #12.")}, ["pdf"]),
        ({"skills/pdf/SKILL.md": front().replace("\n", "\r\n"), "result": Path("gone")}, ["pdf"]),
        ({"skills/pdf/SKILL.md": front(), "skills/pdf/docs/a/SKILL.md": "# A page\n"}, ["pdf"]),
        ({"pdf/SKILL.md": front(), "pdf/a/SKILL.md": "---\ntitle: A page\n---\n"}, ["pdf"]),
        ({"skills/pdf/SKILL.md": front(), "skills/pdf/upstream/SKILL.md": front()}, ["pdf"] * 2),
        ({"skills/office/pdf/SKILL.md": front()}, ["pdf"]),
        ({"skills/pdf/SKILL.md": front(), "agents/pdf.md": front()}, ["pdf"] * 2),
        ({"skills/pdf/SKILL.md": front(), "commands/pdf.md": front()}, ["pdf"] * 2),
        ({f".{name}/skills/pdf/SKILL.md": front() for name in ("claude", "agents")}, ["pdf"] * 2),
        (
            {f"{n}/skills/pdf/SKILL.md": front("pdf", f"Does {n}.") for n in "ab"},
            ["a:pdf", "b:pdf"],
        ),
        (
            {f"{n}/skills/pdf/SKILL.md": front() for n in "ab"}
            | {f"{n}/{MANIFEST}": json.dumps({"name": f"{n}-kit"}) for n in "ab"},
            ["a-kit:pdf", "b-kit:pdf"],
        ),
        ({MANIFEST: '{"skills": "./skills/a"}', "skills/a/pdf/SKILL.md": front()}, ["pdf"]),
        (ROOT_SKILL, ["my-skill"]),
        (ROOT_SKILL | {"skills/pdf/SKILL.md": front()}, ["my-skill", "pdf"]),
        ({"SKILL.md": front("my-skill")}, ["my-skill"]),
        ({"pdf/SKILL.md": front(), "docs/commands/a.md": front("A page")}, ["pdf"]),
        ({".claude/commands/a.md": front(more="argument-hint: [a] [b]\n")}, ["a"]),
    ],
)
def test_valid_layouts_pass(files, expected):
    write(files)
    results = check()
    assert (names(results), results["passed"]) == (expected, True)
    assert check(*(name for name in files if name.endswith("SKILL.md") or "/a.md" in name))[
        "passed"
    ]


def test_a_skill_beside_one_at_the_root_keeps_to_the_specification():
    write(ROOT_SKILL | {"skills/other/SKILL.md": front(), "lib/wrong/SKILL.md": "# A page\n"})
    for target in (".", "skills/other", "skills/other/SKILL.md"):
        assert [f["severity"] for f in check(target)["findings"]] == ["error"]


@pytest.mark.parametrize(
    ("path", "others", "name"),
    [
        ("skills/venv/SKILL.md", {}, "venv"),
        ("venv/pdf/SKILL.md", {}, "pdf"),
        ("skills/node_modules/SKILL.md", {}, "node_modules"),
        ("skills/a/docs/pdf/SKILL.md", {"skills/a/SKILL.md": front("a")}, "pdf"),
        (".claude/commands/deploy.md", {}, "deploy"),
        (".claude/commands/agents/deploy.md", {}, "agents:deploy"),
        ("kit/commands/deploy.md", {f"kit/{MANIFEST}": "{}"}, "deploy"),
        ("prompts/deploy.md", {MANIFEST: '{"commands": ["./prompts"]}'}, "deploy"),
        (
            "kit/commands/deploy.md",
            {".claude-plugin/marketplace.json": '{"plugins": [{"name": "k", "source": "./kit"}]}'},
            "deploy",
        ),
    ],
)
def test_all_that_a_model_reads_is_checked(path, others, name):
    write(others | {path: front(name, HIDDEN)})
    for target in (".", path):
        hidden = [f for f in check(target)["findings"] if f["kind"] == "hidden-text"]
        assert [(f["tool"], f["file"], f["line"]) for f in hidden] == [(name, path, 3)]


def test_a_command_without_front_matter_is_described_by_its_first_line():
    write({".claude/commands/a.md": f"\n# {HIDDEN}\n\nSteps.\n"})
    assert [(f["kind"], f["line"]) for f in check()["findings"]] == [("hidden-text", 2)]


def test_what_is_not_read_is_named():
    config = json.dumps({"mcpServers": {"a": {"command": "a"}}})
    unread = {".mcp.json": config, "tools.json": "[]", ".cursor/rules/a.mdc": front()}
    packages = {"node_modules/a/SKILL.md": "", "env/pyvenv.cfg": "", "env/a/SKILL.md": ""}
    write(
        {"pdf/SKILL.md": front(), "pdf/agents/openai.yaml": "policy:\n\ta: b"} | unread | packages
    )
    results = check()
    said = " ".join(results["servers"][0]["warnings"])
    assert (names(results), "pdf/agents/openai.yaml" in said) == (["pdf"], True)
    assert all(name in said for name in (".mcp.json, tools.json", ".cursor/rules", "env, node_m"))


@pytest.mark.parametrize(
    ("files", "setting"),
    [
        (
            {"skills/pdf/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false"},
            "policy",
        ),
        (
            {"skills/pdf/SKILL.md": front(more='disable-model-invocation: "true"\n')},
            "disable-model",
        ),
        ({"skills/pdf/SKILL.md": front(more="disable-model-invocation: yes\n")}, "disable-model"),
        ({"settings.json": '{"skillOverrides": {"pdf": "off"}}'}, "skillOverrides"),
        ({"skills/pdf/SKILL.md": "\n" + front()}, "opening ---"),
    ],
)
def test_a_hidden_skill_is_not_offered(tooltrust, files, setting):
    files = {"skills/pdf/SKILL.md": front(), "skills/b/SKILL.md": front("b", "Bills.")} | files
    write({f".claude/{name}": text for name, text in files.items()})
    results = evaluate(tooltrust, {"query": "Fill in a PDF form", "skill": "pdf"})
    assert (names(results), results["accuracy"]["value"]) == (["b"], 0)
    assert setting in " ".join(results["notes"])


def test_eval_tells_namesakes_apart(tooltrust):
    write(
        {f"{name}/{MANIFEST}": "{}" for name in ("db", "web")}
        | {
            "db/skills/setup/SKILL.md": front("setup", "Creates database tables."),
            "web/skills/setup/SKILL.md": front("setup", "Configures nginx hosts."),
            "web/skills/review/SKILL.md": front("review", "Reads pull requests."),
            "web/agents/review.md": front("review", "Audits security holes."),
        }
    )
    lines = [
        {"query": "database tables", "skill": "db:setup"},
        {"query": "nginx hosts", "skill": "setup"},
        {"query": "pull requests", "skill": "web:review"},
        {"query": "security holes", "agent": "review"},
    ]
    assert tooltrust("check", ".", "--baseline", "b.json", "--update-baseline").code == 0
    results = evaluate(tooltrust, *lines, flags=("--before", "b.json"))
    assert sorted(names(results)) == ["agent:review", "db:setup", "review", "web:setup"]
    assert (results["accuracy"]["value"], results["change"]["verdict"]) == (1, "same")


def test_flaws_survive_saving_and_the_older_form_opens():
    write({"skills/pdf/SKILL.md": front(description="Use when: a form is due.")})
    save(load(["skills"], may_start=pytest.fail), "saved.json")
    assert check("saved.json") == check("skills")
    saved = json.loads(Path("saved.json").read_text())
    (skill,) = saved["skills"]
    skill["warning"] = skill.pop("flaws")[0]["message"]
    del skill["form"], skill["scope"], skill["plugin"]
    Path("saved.json").write_text(json.dumps(saved))
    assert check("saved.json") == check("skills")


FOLDERS = st.sampled_from(
    ["skills", "commands", "agents", ".claude", ".claude-plugin", ".git", "a"]
)
FILES = st.sampled_from(
    ["SKILL.md", "skill.md", "a.md", "a.toml", "plugin.json", "marketplace.json"]
)
CONTENTS = st.sampled_from(
    [
        *(front(), front(description=""), "", "---\n- a\n---\n", b"\xff", Path("gone"), Path("..")),
        '{"commands": ["./a.md", ".", "..", "a\\u0000"], "skills": "a", "agents": {"a": {}}}',
        '{"plugins": [{"source": "./a", "skills": ["./"]}, {"source": "."}, 1]}',
    ]
)


@given(st.dictionaries(st.tuples(st.lists(FOLDERS, max_size=4).map(tuple), FILES), CONTENTS))
def test_any_layout_is_checked_or_refused(tmp_path_factory, files):
    root = tmp_path_factory.mktemp("layout") / "root"
    write({root.joinpath(*folders, name): text for (folders, name), text in files.items()})
    pages = [root.joinpath(*folders, name) for folders, name in files if name.endswith(".md")]
    for target in (root, *pages[:3]):
        with suppress(InputError):
            assert check(str(target))["tools"]


@pytest.mark.parametrize(
    "targets", [["."], [".claude/skills"], [f".claude/skills/{n}/SKILL.md" for n in ("off", "pdf")]]
)
def test_a_ref_is_read_with_the_same_rules_as_today(tooltrust, targets):
    write(
        {
            "SKILL.md": front("my-skill", "Does mine."),
            ".claude/settings.json": '{"skillOverrides": {"off": "off"}}',
            ".claude/skills/off/SKILL.md": front("off"),
            ".claude/skills/pdf/SKILL.md": front(),
            ".claude/commands/bill.md": "Bills.",
            f"kit/{MANIFEST}": '{"commands": "./extra"}',
            "kit/extra/ship.md": "Ships.",
            "q.jsonl": '{"query": "Fill in a PDF form", "tool": "pdf"}',
        }
    )
    for words in ("init", "add .", "-c user.name=a -c user.email=a@b commit -ma"):
        subprocess.run(["git", *words.split()], check=True, capture_output=True)
    ran = tooltrust("eval", *targets, "--queries", "q.jsonl", "--before", "git:HEAD", "--json")
    assert ran.code == 0, ran.err
    assert json.loads(ran.out)["change"]["verdict"] == "same"


def test_a_description_that_is_all_comment_is_explained():
    write({"skills/pdf/SKILL.md": front(description="#1 for forms")})
    assert any('"#1 for forms"' in finding["message"] for finding in check()["findings"])


def test_a_command_named_skill_hides_no_other():
    write({f".claude/commands/{name}.md": front(name) for name in ("skill", "go", "git/push")})
    results = check()
    assert sorted(names(results)) == ["git:push", "go", "skill"]
    assert not any(finding["rule"] == "invalid-skill" for finding in results["findings"])


@pytest.mark.parametrize(
    ("file", "declared", "said"),
    [
        ("plugin.json", {"commands": {"go": {"content": HIDDEN}}}, "the command go"),
        ("plugin.json", {"skills": ["./moved"]}, "the missing ./moved"),
        ("marketplace.json", {"plugins": [{"name": "far", "source": {"repo": "a/b"}}]}, "far"),
        ("marketplace.json", {"plugins": [{"name": "near", "source": "./moved"}]}, "./moved"),
    ],
)
def test_what_a_plugin_declares_and_is_not_read_is_named(file, declared, said):
    write({"skills/pdf/SKILL.md": front(), f".claude-plugin/{file}": json.dumps(declared)})
    assert said in " ".join(check()["servers"][0]["warnings"])
