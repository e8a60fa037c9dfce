"""The shared parts of a study, driven by the smallest one that uses them all."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import typer

from tests.support.gallery import QuizResults
from tests.support.simulated import Simulated
from tooltrust.cli import app, flags, studies
from tooltrust.cli.config import ConfiguredCommand
from tooltrust.cli.study import run_study
from tooltrust.cli.study_flags import StudyFlags
from tooltrust.core.errors import InputError, ModelError, QuotaError
from tooltrust.core.results import StudyEntry
from tooltrust.core.stats import mean
from tooltrust.core.types import Message, Reply, Request, Tool
from tooltrust.models.preflight import PREFLIGHT
from tooltrust.reports.study.folder import Publication
from tooltrust.reports.study.page import study_page
from tooltrust.runner import Replay
from tooltrust.runner.execution import Job, helper_name
from tooltrust.runner.manifest import Manifest
from tooltrust.runner.store import open_store

FIXTURE = Path(__file__).parents[1] / "fixtures" / "study-1.json"


def questions(settings):
    texts = [f"{settings['seed']}: {n}?" for n in range(settings["limit"])]
    tools = (Tool("weather", "Gives the weather.", {"type": "object"}),)
    return [Request((Message("user", text),), tools) for text in texts]


def frame(results):
    models = [StudyEntry(model=m["model"], fingerprint=m["fingerprint"]) for m in results["models"]]
    quiz = QuizResults(complete=results["complete"], command=results["command"], models=models)
    return study_page("study/frame.html", quiz)


def publication(store):
    manifest = Manifest.load(store, "quiz")
    entries, trials = {}, []
    for name in manifest.models:
        replies = Replay(name, store).fetch(questions(manifest.settings))
        scores = [reply.text == "yes" for reply in replies if isinstance(reply, Reply)]
        entries[name] = {"complete": len(scores) == len(replies), "yes": mean(scores)}
        entries[name] |= {"undefined": np.float32("nan"), "count": np.int64(len(scores))}
        trials += [{"model": name, "score": score, "gain": math.inf} for score in scores]
    results = manifest.results(store, entries)
    page = frame(results)
    return Publication(results, page, "the text", trials, {"new.txt": "new", "old.txt": None})


def comparison(stores, command):
    each = [publication(store).results for store in stores.values()]
    results = each[0] | {"command": command, "models": [m for r in each for m in r["models"]]}
    return Publication(results, frame(results), "compared")


@dataclass(frozen=True)
class QuizFlags(StudyFlags):
    seed: int
    limit: int


@pytest.fixture
def quiz(monkeypatch):
    """Adds `tooltrust quiz`. It asks `models` if there are any, and else those of --model."""
    state = SimpleNamespace(publication=publication, comparison=comparison, models=[], helpers={})

    def command(
        model: flags.ModelFlag = None,
        api_base: flags.ApiBaseFlag = None,
        seed: int = 0,
        limit: int = 4,
        max_requests: flags.MaxRequestsFlag = None,
        max_cost: flags.MaxCostFlag = None,
        out: flags.OutFlag = None,
        json: flags.JsonFlag = False,
    ):
        given = {name: value for name, value in locals().items() if name != "state"}
        own, asked = QuizFlags(**given), questions(given)

        def play(turn):
            for source in (turn.source, *turn.helpers.values()):
                source.fetch(asked)

        models, words = state.models or own.open_models()[0], own.command("quiz", {"seed": seed})
        job = Job("quiz", words, {"seed": seed}, {"limit": limit}, models, play, state.helpers)
        raise typer.Exit(run_study(job, own))

    monkeypatch.setattr(app, "registered_commands", [*app.registered_commands])
    app.command("quiz", cls=ConfiguredCommand)(command)
    monkeypatch.setitem(sys.modules, "quiz_run", state)
    monkeypatch.setitem(studies.MODULES, "quiz", "quiz_run")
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
    assert (entry["yes"]["value"], entry["undefined"], entry["count"]) == (1, None, 3)
    assert json.loads((folder / "results.json").read_text()) == ran.json
    line = '{"model": "m", "score": true, "gain": null, "simulated": true}\n'
    assert (folder / "trials.jsonl").read_text() == 3 * line
    assert "m is simulated" in (folder / "report.html").read_text()

    longer = tooltrust("quiz", "--limit", 5, "--json")
    assert len(quiz.models[0].asked) == 5
    (folder / "new.txt").rename(folder / "old.txt")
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

    Path("quiz/trials.jsonl").unlink()  # as after a kill
    tool = {"name": "f", "description": "Adds.", "inputSchema": {"type": "object"}}
    Path("tools.json").write_text(json.dumps([tool]))
    ran = tooltrust("check", "tools.json", *served, "--out", "quiz")
    assert (ran.code, "`tooltrust quiz`, whose" in ran.err) == (2, True)


def test_compare_uses_the_studys_own_comparison(tooltrust, quiz):
    for name in "ab":
        quiz.models = [agreeing(name)]
        tooltrust("quiz", "--out", name)
    Path("both").mkdir()
    Path("both/matrix.csv").write_text("of an earlier comparison of audits")
    ran = tooltrust("compare", "a", "b", "--out", "both", "--json")
    assert (ran.code, [entry["model"] for entry in ran.json["models"]]) == (0, ["a", "b"])
    assert {path.name for path in Path("both").iterdir()} == {"results.json", "report.html"}
    del quiz.comparison
    assert "have no comparison" in tooltrust("compare", "a", "b").err
    del studies.MODULES["quiz"]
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
        with pytest.raises(InputError, match="`tooltrust quiz`, whose"):
            Manifest("other", "", {}, {}, {}).check_fits(store)
        store.save({"study": saved | {"format": 2, "new": 1}})
        with pytest.raises(InputError, match=r"format 2.*Upgrade"):
            Manifest.load(store, "quiz")


def test_the_stored_command_holds_no_credentials():
    given = StudyFlags(model=["m"], api_base=["j=http://u:secret@localhost/v1?key=secret"])
    own = {"seed": 0, "limit": None, "full": True, "hard": False, "task": ["a b", "c"]}
    assert given.command("quiz", own, helper="j") == (
        "tooltrust quiz --model m --api-base j=http://localhost/v1 --seed 0 --full"
        " --task 'a b' --task c"
    )
