"""`--before git:REF` for files and folders of skills, and `--before git:REF:PATH`."""

import shutil
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, evaluate, queries_for, skills, tools
from tests.support.repositories import VAGUE, commit, git, make_vague, write
from tooltrust import run_check
from tooltrust.core.errors import InputError

TRACK, REST = {"track": SHOP["track"]}, {n: text for n, text in SHOP.items() if n != "track"}
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 99\n"


@pytest.fixture(autouse=True)
def in_repository(isolated, monkeypatch):
    Path("my repo").mkdir()
    monkeypatch.chdir("my repo")


def assert_track_fails(targets, before="git:HEAD"):
    run = evaluate(None, targets, before=before)
    change = run.results.change
    assert [(edit.tool, edit.change) for edit in change.edits] == [("track", "changed")]
    assert (run.exit_code, [one.tool for one in change.regressions]) == (1, ["track"])


def add_submodule(path):
    skills(TRACK, "../library")
    commit("../library")
    commit()
    git("submodule", "add", "-q", str(Path("../library").resolve()), path)
    commit()


@pytest.mark.parametrize("target", ["tools.json", "skills", "skills/../tools.json"])
def test_the_ref_is_read_and_the_working_tree_left_alone(target):
    write({".gitattributes": "* export-ignore\n"})
    tools(SHOP), skills(SHOP, "skills"), commit()
    make_vague("tools.json", "skills/track/SKILL.md")
    git("add", "skills")
    state = git("status", "--short", "-uno"), Path("tools.json").read_text()
    assert_track_fails(target)
    assert (git("status", "--short", "-uno"), Path("tools.json").read_text()) == state


def test_what_a_ref_cannot_give_is_refused():
    tools(SHOP), commit()
    with pytest.raises(InputError, match="fetch-depth"):
        evaluate(None, "tools.json", before="git:origin/main")
    with pytest.raises(InputError, match=r"does not hold new\.json"):
        evaluate(None, tools(SHOP, "new.json"), before="git:HEAD")


@pytest.mark.parametrize(
    ("place", "targets"),
    [("skills/shared", ["skills"]), ("vendor", ["skills", "vendor"]), ("linked", ["skills"])],
)
def test_skills_in_a_submodule_are_compared(place, targets):
    skills(REST, "skills")
    if place == "linked":
        Path("skills/track").symlink_to("../linked/track")
    add_submodule(place)
    make_vague(f"{place}/track/SKILL.md")
    commit(place)
    git("-C", place, "commit", "-qm", "more", "--allow-empty")  # its own HEAD~1 is not the ref
    commit()
    assert_track_fails(targets, "git:HEAD~1")


def test_a_submodule_that_was_removed_is_still_read():
    skills(REST, "skills")
    add_submodule("skills/shared")
    git("rm", "-q", "skills/shared")
    (regression,) = evaluate(None, "skills", before="git:HEAD").results.change.regressions
    assert (regression.tool, regression.reason) == ("track", "removed")


def test_a_submodule_whose_commit_was_not_fetched_is_refused(monkeypatch):
    skills(REST, "skills"), tools(SHOP)
    add_submodule("skills/shared")
    make_vague("../library/track/SKILL.md")
    commit("../library")
    git("submodule", "update", "-q", "--remote")
    commit()
    git("clone", "-q", ".", "../clone")
    monkeypatch.chdir("../clone")
    git("config", "submodule.skills/shared.url", Path("../library").resolve().as_uri())
    git("submodule", "update", "-q", "--init", "--depth", "1")
    with pytest.raises(InputError, match=r"lacks skills/shared.*submodules: recursive"):
        evaluate(None, "skills", before="git:HEAD~1")
    assert evaluate(None, "tools.json", before="git:HEAD~1").exit_code == 0


@pytest.mark.parametrize(("save", "old", "new"), [(tools, "b.json", "c.json"), (skills, "b", "c")])
@pytest.mark.parametrize("with_git", [True, False])
def test_a_target_that_was_moved_is_compared(save, old, new, with_git):
    tools(REST, "a.json"), save(TRACK, old), commit()
    git("mv", old, new) if with_git else shutil.move(old, new)
    save({"track": VAGUE["track"]}, new)
    assert_track_fails(["a.json", new])


def test_tools_that_were_merged_into_another_file_are_compared():
    tools(REST, "a.json"), tools(TRACK, "b.json"), commit()
    Path("b.json").unlink()
    assert_track_fails(tools(VAGUE, "a.json"))


def test_a_move_that_cannot_be_followed_is_refused():
    tools(REST, "a.json"), tools({"find": SHOP["track"]}, "b.json"), commit()
    Path("b.json").unlink()
    targets = ["a.json", tools({"track": "Vague."}, "c.json")]
    with pytest.raises(InputError, match=r"--before git:HEAD:b\.json"):
        evaluate(None, targets, before="git:HEAD")


def test_a_target_that_is_really_new_is_added():
    write({"settings.json": {"colour": "red"}, "notes.md": "# Notes\n"})
    tools(REST, "a.json"), commit()
    git("rm", "-q", "settings.json", "notes.md")
    run = evaluate(None, ["a.json", tools(TRACK, "b.json")], before="git:HEAD")
    assert (run.exit_code, run.results.change.only_new) == (0, 12)


@pytest.mark.parametrize("built", ["file", "skill", "link", "clone"])
def test_what_git_does_not_track_is_refused(built):
    write({".gitignore": "build/\n"})
    targets = [skills(REST, "skills")]
    if built == "link":
        Path("skills/track").symlink_to("../build/track")
    commit()
    skills(TRACK, {"skill": "skills/build", "clone": "skills/other"}.get(built, "build"))
    if built == "file":
        targets.append(tools(TRACK, "build/tools.json"))
    if built == "clone":
        commit("skills/other")
    with pytest.raises(InputError, match=r"(?s)git does not track.*baseline"):
        evaluate(None, targets, before="git:HEAD")


def test_a_link_is_read_as_it_was():
    tools(SHOP, "v1.json"), tools(VAGUE, "v2.json")
    Path("tools.json").symlink_to("v1.json")
    commit()
    Path("tools.json").unlink()
    Path("tools.json").symlink_to("v2.json")
    assert_track_fails("tools.json")


def test_an_absolute_link_does_not_lead_to_the_working_tree():
    skills(REST, "skills"), skills(TRACK, "more")
    Path("skills/track").symlink_to(Path("more/track").absolute())
    commit()
    make_vague("more/track/SKILL.md")
    assert_track_fails("skills")


def test_a_file_that_lfs_did_not_fetch_is_refused():
    skills(REST, "skills"), write({"skills/track/SKILL.md": POINTER}), commit()
    skills(VAGUE, "skills")
    with pytest.raises(InputError, match="git lfs install"):
        evaluate(None, "skills", before="git:HEAD")


def test_a_sparse_clone_has_the_whole_ref():
    skills(REST, "skills"), skills(TRACK, "more")
    Path("skills/track").symlink_to("../more/track")
    commit()
    git("sparse-checkout", "set", "--sparse-index", "skills")
    Path("skills/track").unlink()
    assert_track_fails(skills(VAGUE, "skills"))


@pytest.mark.parametrize("path", ["app/base.json", "./base.json", "base.json", "app/tools.json"])
def test_a_file_at_a_ref_is_not_what_the_change_made_of_it(path, monkeypatch):
    Path("app").mkdir()
    monkeypatch.chdir("app")
    run_check(tools(SHOP), baseline="base.json", update_baseline=True)
    commit("..")
    run_check(tools(VAGUE), baseline="base.json", update_baseline=True)
    assert_track_fails("tools.json", f"git:main:{path}")


def test_a_bad_path_at_a_ref_is_named(tooltrust):
    write({"broken.json": "{", "mcp.json": {"mcpServers": {"a": {"command": "a"}}}})
    Path("link.json").symlink_to(tools(SHOP, "../outside.json"))
    tools(SHOP), commit()
    for path, message in [
        ("link.json", "main:link.json is a link to a file that git does not hold"),
        ("none.json", "git:main does not hold none.json"),
        ("broken.json", "main:broken.json"),
        ("mcp.json", "main:mcp.json is a client config"),
    ]:
        ran = tooltrust(
            "eval", "tools.json", "--queries", queries_for(), f"--before=git:main:{path}"
        )
        assert (ran.code, message in ran.err) == (2, True), ran.err
