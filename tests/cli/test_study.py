"""The shared parts of a study, driven by the smallest one that uses them all."""

import json
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.checking import tool, write_queries, write_tools
from tests.support.simulated import Simulated
from tooltrust import studies
from tooltrust.cli.commands import app
from tooltrust.cli.studies import add_study
from tooltrust.core.errors import InputError, ModelError, QuotaError
from tooltrust.core.options import RunOptions, flag
from tooltrust.core.results import StudyEntry, StudyResults
from tooltrust.core.types import Message, Reply, Request, Tool
from tooltrust.models.preflight import PREFLIGHT
from tooltrust.reports.study import json_lines, study_page
from tooltrust.runner import Replay
from tooltrust.runner.folder import Publication, exit_code
from tooltrust.runner.job import Job, helper_name
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.opening import open_models
from tooltrust.runner.store import open_store
from tooltrust.runner.study import Study

FIXTURE = Path(__file__).parents[1] / "fixtures" / "study-1.json"


def questions(settings):
    texts = [f"{settings['seed']}: {n}?" for n in range(settings["limit"])]
    tools = (Tool("weather", "Gives the weather.", {"type": "object"}),)
    return [Request((Message("user", text),), tools) for text in texts]


class QuizEntry(StudyEntry):
    count: int


class Quiz(StudyResults):
    study: str = "quiz"
    settings: dict
    models: list[QuizEntry]
    runs: list[str] | None = None


def report(store):
    manifest = Manifest.load(store, "quiz")
    entries, trials = [], []
    for name, fingerprint in manifest.models.items():
        replies = Replay(name, store).fetch(questions(manifest.settings))
        scores = [np.bool_(reply.text == "yes") for reply in replies if isinstance(reply, Reply)]
        entries.append(QuizEntry(model=name, fingerprint=fingerprint, count=len(scores)))
        trials += [{"model": name, "score": score, "gain": math.inf} for score in scores]
    complete = all(entry.count == manifest.settings["limit"] for entry in entries)
    results = Quiz(
        complete=complete, command=manifest.command, settings=manifest.settings, models=entries
    )
    return Publication(
        results,
        "the text",
        exit_code(complete),
        page=lambda: study_page("study/frame.html", results),
        trials=lambda: json_lines(trials, entries),
        files=lambda: {"new.txt": "new"},
    )


def compare(stores, command):
    each = [report(store).results for store in stores.values()]
    results = each[0].replace(models=[m for one in each for m in one.models], runs=[*stores])
    return Publication(results, "compared")


@dataclass(frozen=True, kw_only=True)
class QuizOptions(RunOptions):
    seed: int = flag(0, "S", "Decides the questions.")
    limit: int = flag(4, "N", "How many to ask.")


@pytest.fixture
def quiz(monkeypatch):
    """Adds `tooltrust quiz`. It asks `models` if there are any, and else those of --model."""
    state = SimpleNamespace(models=[], helpers={})

    class QuizJob(Job):
        def __init__(self, options):
            self.options, self.models = options, state.models or open_models(options)[0]

        def helpers(self):
            return state.helpers

        def manifest(self):
            fixed, free = {"seed": self.options.seed}, {"limit": self.options.limit}
            command = self.options.command_line("quiz", fixed)
            return Manifest.of("quiz", command, fixed | self.helper_settings(), free, self.models)

        def play(self, turn):
            for source in (turn.source, *turn.helpers.values()):
                source.fetch(questions(vars(self.options)))

    state.STUDY = Study(
        name="quiz", plan=QuizJob, forecast=None, parse=None, report=report, compare=compare
    )
    monkeypatch.setattr(app, "registered_commands", [*app.registered_commands])
    add_study(app, "quiz", QuizOptions)
    options_of, study_named = studies.options_of, studies.study_named
    monkeypatch.setattr(
        studies, "options_of", lambda n: QuizOptions if n == "quiz" else options_of(n)
    )
    monkeypatch.setattr(
        studies, "study_named", lambda n: state.STUDY if n == "quiz" else study_named(n)
    )
    state.forget = lambda: monkeypatch.setattr(studies, "study_named", study_named)
    return state


def agreeing(name="m", answers=math.inf, then=None, **fields):
    def policy(request):
        if len(model.asked) > answers:
            raise then
        return Reply("yes")

    model = Simulated(name, policy, **fields)
    return model


def test_a_run_writes_its_files_resumes_and_is_reported_again(tooltrust, quiz):
    quiz.models = [agreeing()]
    Path("tooltrust.toml").write_text("[quiz]\nlimit = 3\n")
    ran = tooltrust("quiz", "--json")
    (folder,) = Path("runs").glob("quiz-m-*")
    (entry,) = ran.json["models"]
    assert (ran.code, ran.json["settings"]) == (0, {"seed": 0, "limit": 3})
    assert entry["count"] == 3
    assert json.loads((folder / "results.json").read_text()) == ran.json
    line = '{"model": "m", "score": true, "gain": null, "simulated": true}\n'
    assert (folder / "trials.jsonl").read_text() == 3 * line
    assert "m is simulated" in (folder / "report.html").read_text()

    longer = tooltrust("quiz", "--limit", 5, "--json")
    assert len(quiz.models[0].asked) == 5
    (folder / "new.txt").unlink()
    assert tooltrust("report", folder, "--json").json == longer.json
    assert [path.name for path in folder.glob("*.txt")] == ["new.txt"]
    assert tooltrust("report", folder).out == "the text\n"


def test_models_share_a_budget_and_take_what_the_others_leave(tooltrust, quiz):
    quiz.models = [agreeing("a")]
    tooltrust("quiz", "--out", "run")
    quiz.models = [agreeing("b"), agreeing("c"), agreeing("a")]
    ran = tooltrust("quiz", "--out", "run", "--max-requests", 6, "--json")
    assert (ran.code, [entry["count"] for entry in ran.json["models"]]) == (3, [3, 3, 4])
    assert "b was stopped early: the budget ran out" in ran.err
    assert "This run is incomplete" in Path("run/report.html").read_text()
    quiz.models[0].price = None
    assert "price of b is unknown" in tooltrust("quiz", "--max-cost", 1).err


@pytest.mark.parametrize(
    ("stop", "code"), [(KeyboardInterrupt(), 130), (QuotaError("dry"), 3), (ModelError("key"), 2)]
)
def test_a_stopped_run_publishes_what_there_is(tooltrust, quiz, stop, code):
    quiz.models = [agreeing(answers=2, then=stop)]
    ran = tooltrust("quiz", "--json")
    assert (ran.code, ran.json["complete"], ran.json["models"][0]["count"]) == (code, False, 2)


def test_a_helper_has_its_own_replies_and_cannot_be_swapped(tooltrust, quiz):
    quiz.models, quiz.helpers = [agreeing()], {"judge": agreeing("j", 1, ModelError("bad key"))}
    ran = tooltrust("quiz", "--out", "run")
    assert (ran.code, "the judge: bad key" in ran.err) == (2, True)
    with open_store(Path("run")) as store:
        assert store.spending(helper_name("judge")).requests == 1
    quiz.helpers = {"judge": agreeing("other")}
    assert "other settings: judge" in tooltrust("quiz", "--out", "run").err


def test_a_server_is_tried_first_but_only_when_there_is_work(tooltrust, quiz):
    quiz.models = [served := agreeing(workers=None)]
    assert [tooltrust("quiz").code for _ in range(2)] == [0, 0]
    assert [request == PREFLIGHT for request in served.asked] == [True] + [False] * 4
    quiz.models = [dead := agreeing(answers=0, then=ModelError("no such key"), workers=None)]
    ran = tooltrust("quiz", "--limit", 6, "--json")
    assert (ran.code, ran.json["models"][0]["count"], len(dead.asked)) == (2, 4, 1)
    assert "no such key" in ran.err


def test_a_folder_refuses_other_settings_and_models(tooltrust, quiz):
    quiz.models = [agreeing(answers=0, then=ModelError("not yet"))]
    assert tooltrust("quiz", "--out", "run", "--seed", 7).code == 2
    quiz.models = [agreeing()]
    assert tooltrust("quiz", "--out", "run").code == 0
    for model, more, message in [
        (agreeing(), ["--seed", 1], "seed 0 against 1"),
        (agreeing("new"), [], "it also has the model m"),
        (agreeing(fingerprint={}), [], "m is not the same (simulated True against None)"),
    ]:
        quiz.models = [model]
        ran = tooltrust("quiz", "--out", "run", *more)
        assert (ran.code, message in ran.err, model.asked) == (2, True, [])


def test_studies_keep_out_of_each_others_folders(tooltrust, quiz, audit, server):
    served = ["--model", "openai/m", "--api-base", server.url]
    assert tooltrust("quiz", *served, "--out", "quiz").code == 0
    assert audit("--limit", 2, "--out", "audit").code == 0
    assert "`tooltrust quiz`, whose results would be lost" in audit("--out", "quiz").err
    assert "`tooltrust audit`, whose" in tooltrust("quiz", *served, "--out", "audit").err
    mixed = tooltrust("compare", "audit", "quiz")
    assert "audit is `tooltrust audit`, quiz is `tooltrust quiz`" in mixed.err


@pytest.fixture
def commands(quiz, flags, server):
    """A small run of each kind, less its --out."""
    served = ["--model", "openai/m", "--api-base", server.url]
    check = ["check", write_tools("tools.json", tool())]
    return {
        "audit": [*flags, "--edits", "assertive", "--limit", 1],
        "quiz": ["quiz", *served],
        "check": check,
        "check --model": [*check, *served, "--queries", write_queries("q.jsonl", 1)],
    }


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*.*")}


@pytest.mark.parametrize("owner", ["audit", "check", "check --model"])
def test_no_command_touches_the_folder_of_another(tooltrust, commands, owner):
    assert tooltrust(*commands[owner], "--out", "o").code == 0
    others = [words for words in commands.values() if words[0] != commands[owner][0]]
    for killed in (False, True) if Path("o/store.sqlite").exists() else (False,):
        if killed:
            Path("o/results.json").unlink()
        before = contents("o")
        for words in others:
            ran = tooltrust(*words, "--out", "o")
            assert (ran.code, f"`tooltrust {commands[owner][0]}`, whose" in ran.err) == (2, True)
        assert tooltrust("compare", "a", "b", "--out", "o").code == 2
        assert contents("o") == before


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("check", ["absent.json"]),
        ("check", ["--fail-on", "eror"]),
        ("check --model", ["--measure", "pul"]),
        ("audit", ["--cases", "absent.jsonl"]),
        ("quiz", ["--max-cost", 1]),
    ],
)
def test_no_earlier_result_outlives_a_failed_command(tooltrust, commands, name, fault):
    assert tooltrust(*commands[name], "--out", "o").code == 0
    before = contents("o")
    assert tooltrust(*commands[name], "--out=o", *fault, "--dry-run", "--timeout", 0).code == 2
    assert contents("o") == before
    assert tooltrust(*commands[name], "--out=o", *fault).code == 2
    assert set(contents("o")) <= {"store.sqlite", "store.lock"}
    assert tooltrust(*commands[name], "--out", "o").code == 0
    # A gate asks the server for its version again, which adds to what was spent.
    spent = re.compile(rb'"spent": \{.*?\}', re.S)
    assert spent.sub(b"", contents("o")["results.json"]) == spent.sub(b"", before["results.json"])


def test_a_failed_command_leaves_files_that_are_not_ours(tooltrust):
    Path("results.json").write_text('{"format": "mine"}')
    assert tooltrust("check", "absent.json", "--out", ".").code == 2
    assert Path("results.json").exists()


@pytest.mark.parametrize(
    ("name", "file"), [("quiz", "summary.md"), ("check", "models.csv"), ("audit", "junit.xml")]
)
def test_a_users_file_is_not_taken_for_another_studys_result(tooltrust, commands, name, file):
    assert tooltrust(*commands[name], "--out", "o").code == 0
    Path("o", file).write_text("mine")
    assert tooltrust(*commands[name], "--out", "o").code == 0
    assert tooltrust(*commands[name], "--out", "o", "--timeout", 0).code == 2
    assert Path("o", file).read_text() == "mine"


def test_compare_uses_the_studys_own_comparison(tooltrust, quiz):
    for name in "ab":
        quiz.models = [agreeing(name)]
        tooltrust("quiz", "--out", name)
    ran = tooltrust("compare", "a", "b", "--out", "both", "--json")
    assert (ran.code, [entry["model"] for entry in ran.json["models"]]) == (0, ["a", "b"])
    assert "`tooltrust compare`, whose" in tooltrust("quiz", "--out", "both").err
    quiz.STUDY = replace(quiz.STUDY, compare=None)
    assert "have no comparison" in tooltrust("compare", "a", "b", "--out", "both").err
    assert not contents("both")
    quiz.forget()
    assert "does not know, 'quiz'" in tooltrust("report", "a").err


def test_a_path_near_a_run_folder_is_pointed_to_it(tooltrust, quiz):
    quiz.models = [agreeing()]
    tooltrust("quiz", "--out", "runs/a")
    assert "Give its folder, runs/a." in tooltrust("report", "runs/a/report.html").err
    assert "such as runs/a." in tooltrust("compare", "runs").err
    assert "has written." in tooltrust("report", "nowhere").err


def test_format_1_keeps_opening_and_a_newer_one_is_refused(tmp_path):
    saved = json.loads(FIXTURE.read_text())
    with open_store(tmp_path) as store:
        store.save({"study": saved})
        assert Manifest.load(store, "quiz").settings == {"seed": 0, "limit": 4}
        store.save({"study": saved | {"format": 2, "new": 1}})
        with pytest.raises(InputError, match=r"format 2.*Upgrade"):
            Manifest.load(store, "quiz")


def test_the_stored_command_holds_no_credentials():
    given = RunOptions(model=["m"], api_base=["j=http://u:secret@localhost/v1?key=secret"])
    own = {"seed": 0, "limit": None, "full": True, "hard": False, "task": ["a b", "c"]}
    assert given.command_line("quiz", own, helper="j") == (
        "tooltrust quiz --model m --api-base j=http://localhost/v1 --seed 0 --full"
        " --task 'a b' --task c"
    )
    bare = RunOptions(model=["m"], api_base="localhost:8000/v1?key=a@secret")
    assert bare.command_line("quiz", {}).endswith("--api-base localhost:8000/v1")
