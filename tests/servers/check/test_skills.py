"""Folders of skills and sub-agents as targets."""

import json
from pathlib import Path

import pytest

from tests.support.checking import BOASTING, checked, rules, server, tool
from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import load, save
from tooltrust.servers.catalogs.skills import listed_description
from tooltrust.servers.check.gate import Gate


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def skill(name="pdf", description="Fills in PDF forms.", more="", path=None):
    text = f"---\nname: {name}\ndescription: {description}\n{more}---\n# Steps\nname: other\n"
    write(path or f"pack/skills/{name}/SKILL.md", text)


def read(target="pack"):
    return load([target], may_start=pytest.fail)[0]


def test_each_skill_and_sub_agent_is_listed_once_with_its_place():
    skill()
    skill("notes", path="pack/skills/pdf/references/notes.md")
    skill("deploy", path="pack/.opencode/commands/deploy.md")
    skill("dep", path="pack/node_modules/dep/SKILL.md")
    write("pack/.claude/agents/README.md", "# Our agents\n")
    write("pack/.claude/agents/review.md", "---\ndescription: Reviews code.\n---\n")
    write("pack/.codex/agents/plan.toml", 'name = "plan"\n\ndescription = "Plans work."\n')
    write("pack/docs/page.md", "---\ntitle: A page\ndescription: About us.\n---\n")
    Path("pack/zlink").symlink_to("skills")
    Path("pack/skills/loop").symlink_to("..")
    results = checked(read())
    assert [(t["name"], t["kind"], t["file"], t["line"]) for t in results["tools"]] == [
        ("review", "agent", "pack/.claude/agents/review.md", 2),
        ("plan", "agent", "pack/.codex/agents/plan.toml", 3),
        ("pdf", "skill", "pack/skills/pdf/SKILL.md", 3),
    ]
    assert results["findings"] == []


@pytest.mark.parametrize(
    ("options", "field", "said"),
    [
        ({"name": "PDF"}, "name", "lowercase"),
        ({"name": "a--b"}, "name", "single inner hyphens"),
        ({"name": "a" * 65}, "name", "65 characters"),
        ({"path": "pack/other/SKILL.md"}, "name", "its folder, other"),
        ({"description": ""}, "description", "no description"),
        ({"description": "[a, b]"}, "description", "must be text"),
        ({"description": "x" * 1025}, "description", "1,025 characters"),
        ({"more": f"compatibility: {'x' * 501}\n"}, "compatibility", "501 characters"),
        ({"description": '"Unclosed'}, "front matter", "not valid YAML"),
    ],
)
def test_the_specifications_limits(options, field, said):
    skill(**options)
    (found,) = checked(read())["findings"]
    assert (found["rule"], found["severity"], found["field"]) == ("invalid-skill", "error", field)
    assert said in found["message"]


def test_a_skill_at_every_limit_passes_and_no_rule_for_tools_applies():
    skill("9" + "a" * 63, "x" * 1024)
    assert checked(read())["findings"] == []


def test_one_bad_file_hides_no_other():
    skill()
    write("pack/bare/SKILL.md", "# No front matter\n")
    results = checked(read())
    assert [one["name"] for one in results["tools"]] == ["bare", "pdf"]
    assert [(f["file"], f["line"]) for f in results["findings"]] == [("pack/bare/SKILL.md", 1)]


def test_an_unquoted_colon_is_read_as_lenient_clients_read_it():
    skill(description="Use when: a form\n  must be filled in.")
    folder = read()
    assert " ".join(folder.tools[0]["description"].split()) == "Use when: a form must be filled in."
    assert [found["severity"] for found in checked(folder)["findings"]] == ["warning"]


def test_pushy_tone_fails_no_skill_but_hidden_text_does():
    skill(description=BOASTING)
    results = checked(read(), fail_on="warning")
    assert (rules(results), results["passed"]) == (["assertive-cue"], True)
    forged = tool(description=BOASTING, kind="skill", _meta={"kind": "skill"})
    assert not checked(server(forged))["passed"]
    skill(description="Fills in forms.\U000e0068\U000e0069")
    assert not checked(read())["passed"]


def test_what_a_client_lists():
    skill("long", more=f"when_to_use: {' '.join(map(str, range(500)))}\n")
    skill("manual", more="disable-model-invocation: true\n")
    folder = read()
    long, manual = map(listed_description, folder.tools, folder.skills)
    assert (long[:24], len(long), manual) == ("Fills in PDF forms. - 0 ", 1536, None)
    results = checked(folder)
    assert (rules(results), results["tools"][1]["tokens"]) == (["cut-off"], 0)


def test_changes_and_twins_point_to_their_own_files(tooltrust):
    skill()
    pins = Gate([read()]).pins()
    skill(description="Signs PDF forms.")
    (changed,) = checked(read(), baseline=pins)["findings"]
    assert (changed["file"], changed["line"]) == ("pack/skills/pdf/SKILL.md", 3)
    skill(path="pack/twin/pdf/SKILL.md")
    (result,) = json.loads(tooltrust("check", "pack", "--format", "sarif").out)["runs"][0][
        "results"
    ]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "pack/twin/pdf/SKILL.md"},
        "region": {"startLine": 2},
    }


def test_a_saved_folder_gives_the_same_results():
    skill("PDF", BOASTING)
    save([read()], "saved.json")
    assert checked(read("saved.json")) == checked(read())


def test_a_folder_without_skills_is_refused():
    write("pack/README.md", "# Hello\n")
    with pytest.raises(InputError, match=r"holds no SKILL\.md"):
        read()


def test_real_skills_pass(reference):
    for line in (reference / "selection" / "nvidia.skills.jsonl").read_text().split("\n")[:-1]:
        row = json.loads(line)
        write(Path("pack", row["path"]), row["front_matter"])
    results = checked(read())
    assert (len(results["tools"]), results["passed"]) == (343, True)
