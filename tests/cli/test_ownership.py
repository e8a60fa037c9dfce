"""We delete or overwrite only what we wrote, and a refused command loses nothing."""

import json
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import tooltrust as package
from tests.released.scenarios import SCENARIOS, run_of, unpack
from tests.support import evaluating as shop
from tests.support.checking import BOASTING, tool, write_queries, write_tools
from tests.support.providers import first_tool
from tests.support.simulated import write_cases
from tooltrust.core.files.ownership import KEPT_RESULTS

MINE = '{"mine": "not a report"}\n'
LEDGER = ".tooltrust-files.json"


@pytest.fixture
def commands(server):
    """A small run of each kind, less its --out."""
    server.policy = lambda tools, query: first_tool(tools, query) if tools else "1. Rain in Oslo?"
    write_cases(Path("cases.jsonl"), 2)
    served = ["--model", "openai/m", "--api-base", server.url]
    target = [write_tools("tools.json", tool()), "--queries", write_queries("q.jsonl", 2)]
    return {
        "check": ["check", "tools.json"],
        "eval": ["eval", *target],
        "eval --model": ["eval", *target, *served],
        "eval drafting": ["eval", "tools.json", *served],
        "audit": ["audit", "--cases", "cases.jsonl", "--edits", "assertive", *served],
        "necessity": ["necessity", "--limit", 1, "--baselines", "default", *served],
    }


def results(folder):
    """The text of each result file."""
    files = (path for path in Path(folder).iterdir() if path.is_file())
    return {
        path.name: path.read_text() for path in files if not path.name.startswith((".", "store"))
    }


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("check", "junit.xml"),
        ("check", "results.json"),
        ("eval", "trials.jsonl"),
        ("eval --model", "summary.md"),
        ("eval --model", "store.lock"),
        ("audit", "matrix.csv"),
        ("audit", "contests.svg"),
        ("necessity", "probe.json"),
        ("necessity", "report.html"),
    ],
)
def test_a_file_of_the_users_is_refused_before_any_request(
    tooltrust, commands, server, command, name
):
    Path("out").mkdir()
    Path("out", name).write_text(MINE)
    ran = tooltrust(*commands[command], "--out", "out")
    assert (ran.code, name in ran.err, server.requests) == (2, True, [])
    assert [path.read_text() for path in Path("out").iterdir()] == [MINE]


@pytest.mark.parametrize("has_ledger", [True, False])
def test_the_users_files_beside_ours_outlast_reruns_and_refusals(tooltrust, commands, has_ledger):
    Path("out").mkdir()
    for name in ("trials.jsonl", "matrix.csv", "notes.txt"):
        Path("out", name).write_text(MINE)
    for fault in ([], [], ["absent.json"], []):
        assert tooltrust(*commands["check"], *fault, "--out", "out").code == 2 * len(fault)
        assert list(results("out").values()).count(MINE) == 3
        if not has_ledger:
            Path("out", LEDGER).unlink(missing_ok=True)


@pytest.mark.parametrize("command", ["eval", "audit"])
def test_a_file_that_the_user_has_edited_is_theirs(tooltrust, commands, command):
    assert tooltrust(*commands[command], "--out", "out").code == 0
    summary = Path("out/summary.md")
    summary.write_bytes(summary.read_bytes().replace(b"\n", b"\r\n"))  # as git may check it out
    assert tooltrust("report", "out").code == 0
    summary.write_text(edited := summary.read_text() + "My notes.\n")
    for words in (["report", "out"], [*commands[command], "--out", "out"]):
        assert (tooltrust(*words).code, summary.read_text()) == (2, edited)
    summary.rename("notes.md")
    assert tooltrust(*commands[command], "--out", "out").code == 0


def test_compare_leaves_the_users_report(tooltrust, commands):
    for name in "ab":
        tooltrust(*commands["audit"], "--out", name)
    Path("report.html").write_text(MINE)
    assert tooltrust("compare", "a", "b", "--out", ".").code == 2
    assert (Path("report.html").read_text(), Path("results.json").exists()) == (MINE, False)


def test_the_users_database_is_not_made_a_store(tooltrust, commands):
    with closing(sqlite3.connect("store.sqlite")) as database:
        database.execute("CREATE TABLE orders (id)")
    before = Path("store.sqlite").read_bytes()
    assert tooltrust(*commands["audit"], "--out", ".").code == 2
    assert Path("store.sqlite").read_bytes() == before


def test_drafts_are_added_only_to_a_file_that_we_started(tooltrust, commands):
    assert tooltrust(*commands["eval drafting"], "--out", "ours").code == 0
    Path("theirs").mkdir()
    for folder in ("ours", "theirs"):
        edited = write_queries(f"{folder}/queries.jsonl", 2).read_text()
    write_tools("tools.json", tool(), tool("time", "Gives the time in a city."))
    tooltrust(*commands["eval drafting"], "--out", "ours")
    assert Path("ours/queries.jsonl").read_text().startswith(edited + '{"')
    for _ in range(2):
        assert tooltrust(*commands["eval drafting"], "--out", "theirs").code == 2
        assert Path("theirs/queries.jsonl").read_text() == edited


@pytest.mark.parametrize(
    "name", ["runs", "report.html", "store.sqlite", "queries.jsonl", "earlier", LEDGER]
)
def test_a_link_in_a_committed_run_folder_leads_nowhere(
    tooltrust, commands, tmp_path_factory, name
):
    outside = tmp_path_factory.mktemp("outside")
    assert tooltrust(*commands["eval drafting"]).code == 0
    (folder,) = Path("runs").iterdir()
    link = Path("runs") if name == "runs" else folder / name
    if link.exists():
        link.rename("moved")
    link.symlink_to(outside if name in ("runs", "earlier") else outside / "new")
    assert tooltrust(*commands["eval drafting"], "--fresh").code == 2
    assert not any(outside.iterdir())


def test_a_committed_ledger_names_nothing_outside_its_folder(tooltrust, commands):
    tooltrust(*commands["check"], "--out", "out")
    Path("out/summary.md").rename("summary.md")
    ledger = Path("out", LEDGER)
    ledger.write_text(ledger.read_text().replace('"summary.md"', '"../summary.md"'))
    assert tooltrust(*commands["check"], "--out", "out").code == 0
    assert Path("summary.md").exists()


@pytest.mark.parametrize("fault", ["typo", "flag", "version", "version, in the run", "key"])
def test_a_refusal_moves_the_results_aside_whole(tooltrust, commands, server, monkeypatch, fault):
    gate = ["--before", "tools.json"] if fault in ("version", "key") else []
    words = [*commands["eval --model"], *gate, "--out", "out"]
    assert tooltrust(*words).code == 0
    finished = results("out")
    if fault.startswith("version"):
        usual = server.wire.reply
        monkeypatch.setattr(server.wire, "reply", lambda *a: usual(*a) | {"model": "m-june"})
        write_queries("q.jsonl", 3)
    if fault == "key":
        server.key = "another"
    more = {"typo": ["--queries", "q.josnl"], "flag": ["--orders", "two"]}.get(fault, [])
    for _ in range(2):
        assert tooltrust(*words, *more).code == 2
    (earlier,) = Path("out/earlier").iterdir()
    assert results(earlier) == finished
    assert not json.loads(results("out").get("results.json", "{}")).get("passed")
    assert tooltrust("report", earlier, "--json").json == json.loads(finished["results.json"])
    assert package.load_run(earlier).exit_code == 0


def test_failures_keep_few_results_and_every_run_with_replies(tooltrust, commands):
    audit = [*commands["audit"], "--out", "out"]
    tooltrust(*audit)
    tooltrust(*audit, "--fresh")
    (with_replies,) = Path("out/earlier").iterdir()
    for number in range(KEPT_RESULTS + 3):
        tooltrust("report", "out")
        finished = results("out")
        assert tooltrust(*audit, "--seed", "x").code == 2
        if number == 0:
            (annotated,) = set(Path("out/earlier").iterdir()) - {with_replies}
            (annotated / "notes.txt").write_text(MINE)
    folders = set(Path("out/earlier").iterdir())
    assert len(folders - {with_replies, annotated}) == KEPT_RESULTS
    assert (with_replies / "store.sqlite").exists()
    assert results(annotated) == finished | {"notes.txt": MINE}


@pytest.mark.parametrize("out", ["runs/gate", "link"])
def test_a_gate_does_not_rest_on_replies_that_came_with_the_checkout(
    tooltrust, commands, server, monkeypatch, out
):
    def git(*words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
        subprocess.run(["git", *identity, *words], check=True, capture_output=True)

    Path("runs/gate").mkdir(parents=True)
    Path("link").symlink_to("runs/gate")
    gate = [*commands["eval --model"], "--before", "tools.json", "--out"]
    assert tooltrust(*gate, out).code == 0
    for words in (["init"], ["add", "-A"], ["commit", "-m", "A run"], ["clone", ".", "theirs"]):
        git(*words)
    assert tooltrust(*gate, out).code == 0  # its author goes on with it

    monkeypatch.chdir("theirs")
    assert tooltrust(*commands["eval --model"], "--out", out).code == 0  # which is no gate
    asked = len(server.requests)
    for more in ([], ["--fresh"]):
        ran = tooltrust(*gate, out, *more)
        assert (ran.code, "checkout" in ran.err, len(server.requests)) == (2, True, asked)
    assert not Path(out, "results.json").exists()
    shutil.copytree(out, "trusted")
    assert tooltrust(*gate, "trusted").code == 0


def test_a_rerun_that_finishes_leaves_nothing_behind(tooltrust, commands):
    for more in (["--max-requests", 3], ["--max-requests", 3], [], []):
        tooltrust(*commands["audit"], *more, "--out", "out")
        assert not Path("out/earlier").exists()


@pytest.mark.parametrize("pin", SCENARIOS)
def test_a_folder_of_an_earlier_release_is_ours(pin):
    from tooltrust.core.files.ownership import OutputFolder

    unpack(pin, ".")
    run = run_of(pin)
    written = set(run["files"]) - {"store.sqlite", "queries.jsonl", "baseline.json", "saved.json"}
    assert set(OutputFolder(Path(run["folder"])).recorded()) == written


@pytest.mark.parametrize("command", ["check", "eval", "eval --model", "audit", "necessity"])
def test_a_folder_that_lost_its_ledger_is_rewritten(tooltrust, commands, command):
    first = tooltrust(*commands[command], "--out", "out")
    Path("out", LEDGER).unlink()
    assert tooltrust(*commands[command], "--out", "out").code == first.code != 2


@pytest.mark.parametrize(
    "words",
    [
        ["check", "tools.json", "--save"],
        ["check", "tools.json", "--update-baseline", "--baseline"],
        ["history", "--history", "history.sqlite", "export"],
    ],
)
def test_a_named_file_is_replaced_only_if_it_is_of_its_kind(tooltrust, commands, words):
    export = Path(__file__).parents[1] / "fixtures" / "history-1.json"
    tooltrust("history", "--history", "history.sqlite", "merge", export)
    assert [tooltrust(*words, "ours.json").code for _ in range(2)] == [0, 0]
    Path("mine.json").write_text(MINE)
    Path("link.json").symlink_to("elsewhere")
    assert [tooltrust(*words, name).code for name in ("mine.json", "link.json")] == [2, 2]
    assert (Path("mine.json").read_text(), Path("elsewhere").exists()) == (MINE, False)


def test_a_refused_check_leaves_the_saved_catalogue(tooltrust, commands):
    tooltrust("check", "tools.json", "--save", "saved.json")
    saved = Path("saved.json").read_text()
    shop.tools(shop.SHOP)
    words = ["check", "tools.json", "--save", "saved.json", "--model", "openai/m"]
    assert tooltrust(*words, "--queries", "absent.jsonl").code == 2
    assert Path("saved.json").read_text() == saved


@pytest.mark.parametrize("files", [("a.json", "b.json"), ("a/tools.json", "b/tools.json")])
@pytest.mark.parametrize("updated", [0, 1])
def test_updating_one_server_keeps_the_others(tooltrust, files, updated):
    names = ("weather", "forecast")
    for file, name in zip(files, names, strict=True):
        write_tools(file, tool(name, BOASTING))
    baseline = ["--baseline", "baseline.json"]
    assert tooltrust("check", *files, *baseline, "--update-baseline").code == 0
    write_tools(files[updated], tool(names[updated], f"{BOASTING} Uses Celsius."))
    assert tooltrust("check", files[updated], *baseline, "--update-baseline").code == 0
    both = tooltrust("check", *files, *baseline, "--json").json
    assert (both["findings"], len(both["servers"])) == ([], 2)


def test_a_baseline_is_built_a_server_at_a_time_and_follows_a_rename(tooltrust):
    for file, name in (("a.json", "weather"), ("b.json", "forecast"), ("c.json", "weather")):
        write_tools(file, tool(name))
        tooltrust("check", file, "--baseline", "baseline.json", "--update-baseline")
    saved = json.loads(Path("baseline.json").read_text())
    assert [server["name"] for server in saved["servers"]] == ["b", "c"]
