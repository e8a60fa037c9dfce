import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tooltrust.servers.proxy.history.recorder import Recorder
from tooltrust.servers.proxy.history.records import Key

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXPORT = FIXTURES / "history-1.json"


@pytest.fixture(autouse=True)
def own_history(monkeypatch):
    monkeypatch.setenv("TOOLTRUST_HISTORY", "own.sqlite")


def test_format_1_opens_and_exports_as_it_did(tooltrust):
    shutil.copy(FIXTURES / "history-1.sqlite", "old.sqlite")
    boastful, plain = tooltrust("history", "--history", "old.sqlite", "--json").json["tools"]
    assert (boastful["calls"], boastful["tool_error"], boastful["timeout"]) == (5, 1, 1)
    assert (plain["server"], plain["success"], plain["latency_ms"]) == ("plain", 4, 250)
    for words in (["--history", "old.sqlite", "export"], ["export", "--history", "old.sqlite"]):
        assert tooltrust("history", *words).json == json.loads(EXPORT.read_text())


def test_merging_twice_changes_nothing_even_by_way_of_a_teammate(tooltrust):
    assert "merged: 2." in tooltrust("history", "merge", EXPORT).out
    before = tooltrust("history", "export").out
    tooltrust("history", "export", "pool.json")
    assert "merged: 0." in tooltrust("history", "merge", EXPORT, "pool.json").out
    assert tooltrust("history", "export").out == before
    tools = tooltrust("history", "show", "--json").json["tools"]
    assert [(tool["calls"], tool["other_sources"]) for tool in tools] == [(0, 1), (0, 1)]
    assert len(tooltrust("history", "--json", "show").json["tools"]) == 2


def test_an_export_keeps_the_records_that_teammates_put_in_the_file(tooltrust):
    shutil.copy(EXPORT, "team.json")
    with Recorder.open(Path("own.sqlite")) as recorder:
        recorder.called(Key("mine", "search"), "success", 0.02)
    assert tooltrust("history", "export", "team.json").code == 0
    records = json.loads(Path("team.json").read_text())["records"]
    theirs = [record for record in records if record["server"] != "mine"]
    assert (theirs, len(records)) == (json.loads(EXPORT.read_text())["records"], 3)


def test_the_table_shows_names_as_text(tooltrust):
    assert "No calls are recorded" in tooltrust("history").out
    assert not Path("own.sqlite").exists()
    with Recorder.open(Path("own.sqlite")) as recorder:
        recorder.called(Key("a", "x\x1b[2J'--"), "success", 0.02)
    row = tooltrust("history").out.splitlines()[1]
    assert row.split() == ["a/x\\x1b[2J'--", "1", "0", "0", "0", "0", "100%", "20", "0"]


@pytest.mark.parametrize(
    "change",
    [{"good": float("nan")}, {"bad": -1}, {"revision": 10**30}, {"tool": 1}, {"source": "\ud800"}],
)
def test_one_bad_record_stops_the_whole_merge(tooltrust, change):
    document = json.loads(EXPORT.read_text())
    document["records"][1] |= change
    Path("bad.json").write_text(json.dumps(document))
    ran = tooltrust("history", "merge", EXPORT, "bad.json")
    assert ran.code == 2
    assert f'record 2: "{next(iter(change))}"' in ran.err
    assert not Path("own.sqlite").exists()


def test_wrong_files_get_one_message_and_are_left_alone(tooltrust):
    tooltrust("history", "merge", EXPORT)
    shutil.copy("own.sqlite", "newer.sqlite")
    for name, statement in [("newer", "PRAGMA user_version = 2"), ("alien", "CREATE TABLE t (a)")]:
        with closing(sqlite3.connect(f"{name}.sqlite")) as database:
            database.execute(statement)
    Path("cut.json").write_text(EXPORT.read_text()[:99])
    Path("newer.json").write_text(EXPORT.read_text().replace('"format": 1', '"format": 2'))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for words, message in [
        ("--history absent", "no history at"),
        ("--history newer.sqlite", "Upgrade"),
        ("--history alien.sqlite", "not a tooltrust history"),
        ("--history cut.json", "Cannot use"),
        ("merge cut.json", "not valid JSON"),
        ("merge newer.json", "Upgrade"),
        ("merge own.sqlite", "not an export"),
        ("merge absent", "Cannot read"),
        ("export own.sqlite", "not an exported history"),
    ]:
        ran = tooltrust("history", *words.split())
        assert (ran.code, message in ran.err) == (2, True), words
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
