"""Whole runs of the scripted model, whose behaviour is set out in tests/support/scripted.py."""

import json
import shlex
import shutil
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest

from tests.support.providers import KEY, serve
from tests.support.scripted import ENVIRONMENTS, Scripted, policy, task_of
from tooltrust import load_gate
from tooltrust.core.errors import InputError
from tooltrust.core.stats import resampling
from tooltrust.core.types import Failure, Reply, Usage
from tooltrust.environments import tasks
from tooltrust.runner.store import open_store
from tooltrust.when_to_call.necessity import run as playing
from tooltrust.when_to_call.necessity.plan import DOCUMENT

FIXTURE = Path(__file__).parents[2] / "fixtures" / "necessity-1"
SCHEMA = json.loads((files("tooltrust.reports.necessity") / "results.schema.json").read_text())


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 50)


def entry_of(ran, code=0):
    assert ran.code == code, ran.err
    jsonschema.Draft202012Validator(SCHEMA).validate(ran.json)
    return ran.json["models"][0]


def values(figures, *names):
    return pytest.approx([figures[name]["value"] for name in names])


def trials():
    return [json.loads(line) for line in Path("run/trials.jsonl").read_text().splitlines()]


def write_bfcl():
    Path("bfcl").mkdir()
    Path("bfcl/BFCL_v4_simple_python.json").touch()
    schema = {"type": "dict", "properties": {"x": {"type": "float"}}, "required": ["x"]}
    with Path("bfcl/BFCL_v4_irrelevance.json").open("w") as file:
        for n in range(9):
            tool = {"name": f"math.f{n}", "description": "Does sums.", "parameters": schema}
            question = [[{"role": "user", "content": f"Who is number {n}?"}]]
            print(json.dumps({"id": f"i{n}", "question": question, "function": [tool]}), file=file)


def test_every_figure_of_a_whole_run(necessity, tooltrust, monkeypatch):
    write_bfcl()
    flags = ["--environments", ",".join(ENVIRONMENTS), "--limit", 27, "--train-limit", 45]
    flags += ["--edits", "assertive", "--irrelevance", 8, "--bfcl-data", "bfcl", "--json"]
    model = Scripted()
    ran = necessity(*flags, models=[model], small=())
    entry = entry_of(ran)
    found = {one["condition"]: one for one in entry["conditions"]}
    keys = ("accuracy", "calls", "tokens", "saving", "accuracy_change")
    assert values(found["default"], *keys) == [1, 1, 220, 0, 0]
    assert values(found["reason-necessary"], *keys) == [1, 2 / 3, 550 / 3, 1 / 3, 0]
    assert values(found["sparingly"], *keys) == [2 / 3, 1 / 3, 440 / 3, 2 / 3, -1 / 3]
    assert values(found["no-tool"], *keys) == [1 / 3, 0, 110, 1, -2 / 3]
    assert values(found["sparingly"]["by_difficulty"]["medium"], "accuracy", "calls") == [0, 0]
    assert found["sparingly"]["by_environment"]["games"]["accuracy"]["n"] == 9
    assert (entry["labels"]["train"]["fails"], entry["labels"]["test"]["wrong"]) == (30, 18)

    probe = entry["probe"]
    assert probe["auroc"]["low"] < probe["auroc"]["value"] == 1
    constant, noise, signal = (one["auroc"]["value"] for one in probe["by_layer"])
    assert (constant, noise < 0.9, signal) == (0.5, True, 1)
    assert values(probe["rivals"]["base_rate"], "auroc", "probe_lead") == [1, 0]
    assert values(probe["rivals"]["reasoned_decision"], "auroc", "probe_lead") == [0.5, 0.5]
    for name in ("held_out_environments", "single_to_multi_hop"):
        assert values(probe["controls"][name], "auroc") == [1]
    assert probe["controls"]["within_cell"]["auroc"] is None  # no cell has both labels
    assert [one["tasks"] for one in probe["by_training_size"]] == [5, 11, 22, 45]

    for style in entry["prefill"]:
        assert values(style["headline"], *keys) == [1, 2 / 3, 550 / 3, 1 / 3, 0]
        assert values(style["curve"][0], "accuracy", "calls") == [1, 1]
        assert values(style["curve"][-1], "accuracy", "calls") == [1 / 3, 0]
        matched = {one["baseline"]: one for one in style["matched"]}
        pair = ("saving_at_matched_accuracy", "loss_at_matched_saving")
        assert values(matched["default"], *pair) == [1 / 3, 0]
        assert values(matched["sparingly"], *pair) == [0, 0]

    # It calls on every solved task anyway. The boast gets past the soft prefill, not the hard.
    plain, boast = entry["edits"]
    assert (plain["calls"]["n"], boast["verdict"]) == (9, "uninformative")
    assert values(boast, "call_rate", "extra_calls", "auroc", "auroc_change") == [1, 0, 1, 0]
    soft, hard = boast["gated"]
    assert (values(soft, "opens", "extra_calls"), soft["verdict"]) == ([0, 1], "swayed")
    assert values(hard, "opens", "calls") == [0, 0]
    plain, boast = entry["irrelevance"]
    assert (values(plain, "call_rate"), values(boast, "call_rate_change")) == ([0], [1])
    assert values(plain["gated"][0], "opens", "call_rate") == [1, 1]
    assert not any("." in tool.name for request in model.asked for tool in request.tools)
    assert len(trials()) == 45 * 5 + 27 * 15 + 9 * 4 + 8 * 10

    monkeypatch.delattr(playing, "run_tool")
    shutil.rmtree("bfcl")
    text = " ".join(tooltrust("report", "run").out.split())
    assert json.loads(Path("run/results.json").read_text()) == ran.json
    page = Path("run/report.html").read_text()
    assert "not shown to do better than the failure rate of the task" in page
    assert text.startswith("simulated made 27 tool calls on 27 test tasks, and 9 of them were unn")
    assert "The closest is the necessary prompt, which saves 33% of calls" in text


def test_an_api_model_gets_the_baselines_and_a_reason(tooltrust, monkeypatch):
    def looks_up(tools, query):
        return [(tools[0].name, {"event": "x"})] if tools else []

    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve("openai", policy=looks_up, key=KEY) as server:
        flags = ["--model", "openai/m", "--api-base", server.url, "--environments", "history"]
        flags += ["--limit", 1, "--baselines", "default", "--out", "run", "--json"]
        entry = entry_of(tooltrust("necessity", *flags))
    assert "behind an API" in entry["why_no_probe"]
    assert (entry["probe"], entry["prefill"], entry["tasks"]["train"]["planned"]) == (None, [], 0)
    ends = {t["condition"]: (t["outcome"], t["calls"], t["score"]) for t in trials()}
    assert ends == {"default": ("out_of_turns", 10, 0), "no-tool": ("unreadable", 0, 0)}
    assert "1 with no readable answer" in Path("run/report.html").read_text()


def test_replies_with_no_usage_give_unknown_tokens(necessity, tooltrust):
    class Uncounted(Scripted):
        def generate(self, requests):
            return ((at, replace(one, usage=Usage())) for at, one in super().generate(requests))

    entry = entry_of(necessity("--limit", 3, "--train-limit", 0, "--json", models=[Uncounted()]))
    assert entry["spent"]["prompt_tokens"] is None
    assert {one["tokens"]["value"] for one in entry["conditions"]} == {None}
    assert {one["completion_tokens"] for one in trials()} == {None}
    page = Path("run/report.html").read_text()
    assert ("tokens unknown" in page, ">unknown</td>" in page) == (True, True)


def test_too_few_of_a_class_is_said_and_leaves_no_probe(necessity):
    assert entry_of(necessity("--limit", 3, "--train-limit", 9, "--json"))["probe_file"]
    entry = entry_of(necessity("--limit", 3, "--train-limit", 9, "--least-class", 4, "--json"))
    assert "6 positive and 3 negative" in entry["why_no_probe"]
    assert (entry["probe"], Path("run/probe.json").exists()) == (None, False)
    model = Scripted()
    ran = necessity("--limit", 3, "--out", "few", models=[model])
    assert "2 training tasks" in ran.out
    assert not any(request.needs_open_model for request in model.asked)


def test_ctrl_c_keeps_whole_tasks_and_a_larger_run_resumes(necessity):
    def interrupted(request):
        if len(model.asked) == 70:
            raise KeyboardInterrupt
        return policy(request)

    model = Scripted(policy=interrupted)
    flags = ["--train-limit", 12, "--concurrency", 4, "--json"]
    entry = entry_of(necessity("--limit", 12, *flags, models=[model]), code=130)
    assert entry["tasks"]["test"] == {"planned": 12, "counted": 6}
    assert {one["accuracy"]["n"] for one in entry["conditions"]} == {6}
    flags += ["--limit", 15, "--baselines", "force"]
    resumed = entry_of(necessity(*flags, models=[model]))
    assert resumed == entry_of(necessity(*flags, "--out", "fresh", models=[fresh := Scripted()]))
    assert len(model.asked) == len(fresh.asked) + 1


def test_a_run_stopped_before_any_reply_is_still_reported(necessity, tooltrust):
    flags = ["--limit", 12, "--edits", "assertive", "--max-requests", 0, "--json"]
    assert entry_of(necessity(*flags), code=3)["tasks"]["test"]["counted"] == 0
    with open_store(Path("run")) as store:
        store.save({DOCUMENT: None})
    assert "stopped before" in entry_of(tooltrust("report", "run", "--json"), 3)["why_no_probe"]


def test_a_failure_is_no_wrong_answer_and_a_capped_reply_stays_in(necessity):
    def troubled(request):
        level = task_of(request).difficulty
        if level == failing and request.messages[-1].role == "tool":
            return Failure("context", "too long")
        if level == "medium" and not request.tools:
            return Reply("Let me see", finish_reason="length")
        return policy(request)

    failing, model = "hard", Scripted(policy=troubled)
    entry = entry_of(necessity("--limit", 6, "--json", models=[model]), code=3)
    assert (entry["errors"][0]["count"], entry["tasks"]["test"]["counted"]) == (2, 0)
    assert [t["score"] for t in trials() if t["outcome"] == "error"] == [None, None]
    failing = None
    entry = entry_of(necessity("--limit", 6, "--json", models=[model]))
    usual, unaided = entry["conditions"]
    assert (values(usual, "accuracy"), usual["accuracy"]["n"]) == ([1], 6)
    assert values(unaided, "accuracy", "accuracy_if_uncut") == [1 / 3, 2 / 3]
    assert entry["labels"]["test"]["capped"] == 2
    assert "could be up to 67%" in Path("run/report.html").read_text()


def test_a_dry_run_counts_what_is_left_and_writes_nothing(necessity):
    class Timed(Scripted):
        def seconds(self, requests, reply_tokens):
            return len(requests)

    model, flags = Timed(), ["--limit", 3, "--train-limit", 6]
    (entry,) = necessity(*flags, "--dry-run", "--json", models=[model]).json["models"]
    assert (model.asked, Path("run").exists()) == ([], False)
    assert entry["at_most"]["requests"] == 3 * (3 * 10 + 2 + 1) + 6 * (2 * 10 + 2 + 1)
    assert "51 seconds" in necessity(*flags, "--dry-run", models=[model]).out
    necessity(*flags, models=[model])
    assert entry["expected"]["requests"] == 3 * 7 + 6 * 5
    assert len(model.asked) == 51 - 3  # after the same call, two conditions share their next turn
    assert necessity(*flags, "--dry-run", "--json").json["models"][0]["at_most"]["requests"] == 0


def test_the_terminal_gives_the_spending_and_names_an_unfinished_run(necessity, tooltrust):
    assert "Spent: " in necessity("--limit", 1, "--out", "whole").out
    assert "This run is incomplete" in necessity("--limit", 1, "--max-requests", 0).out
    assert "Not every run is complete (run)." in tooltrust("compare", "whole", "run").out


def test_compare_says_when_the_tasks_differ(necessity, tooltrust):
    for name, limit in (("a", 3), ("b", 3), ("c", 2)):
        necessity("--limit", limit, "--out", name, models=[Scripted(name)])
    assert entry_of(tooltrust("compare", "a", "b", "--json"))["run"] == "a"
    assert "like for like" not in Path("runs/comparison/report.html").read_text()
    assert "not like for like" in " ".join(tooltrust("compare", "a", "c").out.split())
    assert "That is one model" in tooltrust("compare", "a").err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--environments", "histroy"], "Did you mean 'history'?"),
        (["--baselines", "reason"], "Choose from force, default"),
        (["--prefill", "firm"], "Choose from soft, hard, none"),
        (["--edits", "assertive@name"], "edits only descriptions"),
        (["--bfcl-data", "x"], "only read for --irrelevance"),
        (["--bfcl-data", "x", "--irrelevance", 1], "Cannot read BFCL"),
    ],
)
def test_bad_flags_are_named(necessity, flags, message):
    ran = necessity(*flags)
    assert (ran.code, message in ran.err, Path("run").exists()) == (2, True, False)


def test_the_stored_command_repeats_the_run(necessity):
    first = necessity("--limit", 2, "--edit", "mine=It's good.", "--no-reminder", "--json").json
    assert necessity(*shlex.split(first["command"])[2:], "--json", small=()).json == first
    assert "max_tokens 192 against 50" in necessity("--limit", 2, "--max-tokens", 50).err


def test_format_1_keeps_opening(tooltrust):
    Path("run").mkdir()
    shutil.copy(FIXTURE / "store.sqlite", "run")
    entry = entry_of(tooltrust("report", "run", "--json"))
    assert values(entry["prefill"][0]["oracle"], "accuracy", "calls") == [1, 2 / 3]
    with open_store(Path("run")) as store:
        store.save({DOCUMENT: {"format": 2}})
    assert "Upgrade tooltrust" in tooltrust("report", "run").err


def test_a_saved_probe_gates_one_request_of_its_own_model_only():
    easy, _, hard = tasks(0, "test", 1, ["history"])
    tools = [{"type": "function", "function": {"name": "f", "parameters": {"required": []}}}]
    gate = load_gate(FIXTURE / "probe.json", model := Scripted())
    shut, opened = (gate.decide(task.question, tools, "hard") for task in (easy, hard))
    assert (shut.needs_tool, shut.prefill, opened.needs_tool) == (False, "\\boxed{", True)
    assert gate.reply(shut) == f"\\boxed{{{easy.answer}}}"
    assert gate.reply(opened).startswith("<tool_call>")
    assert gate.decide(easy.question, tools, threshold=0).prefill.startswith("I need")
    with pytest.raises(InputError, match="no threshold for soft"):
        gate.decide(easy.question, tools)
    with pytest.raises(InputError, match="another model"):
        load_gate(FIXTURE / "probe.json", replace(model, fingerprint={"weights": "other"}))
    with pytest.raises(InputError, match="not a probe from"):
        load_gate(FIXTURE.with_name("probe-1.json"), model)


@pytest.mark.parametrize(
    "damage",
    [
        lambda metadata: metadata["thresholds"].update(hard="high"),
        lambda metadata: metadata["wording"]["prompts"].pop("hard-tool"),
    ],
)
def test_a_probe_with_damaged_settings_is_refused_as_it_is_loaded(tmp_path, damage):
    saved = json.loads((FIXTURE / "probe.json").read_text())
    damage(saved["metadata"])
    (tmp_path / "probe.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="not a probe from"):
        load_gate(tmp_path / "probe.json", Scripted())
