"""`tooltrust utility` from end to end, on the scripted model of tests/support/searcher.py."""

import json
import re
import shutil
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import numpy as np
import pytest

from tests.support.gallery import HOSTILE
from tests.support.providers import first_tool
from tests.support.searcher import item, scripted, searching, write_world
from tests.support.simulated import Simulated
from tooltrust.core.types import Failure, Reply
from tooltrust.models import pack_states
from tooltrust.runner.store import open_store
from tooltrust.when_to_call.utility import job
from tooltrust.when_to_call.utility.search.fulltext import FullText

TESTS = Path(__file__).parents[1]
SERVER = TESTS / "support" / "mcp_search.py"
SCHEMA = json.loads((files("tooltrust.reports.utility") / "results.schema.json").read_text())


def valid(ran):
    jsonschema.Draft202012Validator(SCHEMA).validate(ran.json)
    return ran.json


def task_of(ran):
    return valid(ran)["models"][0]["tasks"][0]


def values(figures, field):
    return {name: one[field]["value"] for name, one in figures.items()}


def trials():
    return list(map(json.loads, Path("run/trials.jsonl").read_text().splitlines()))


@pytest.fixture
def utility(tooltrust, monkeypatch):
    """Runs a model on ten items, with their documents and no sweep unless told otherwise."""
    write_world(10)

    def run(model, *more, judge=None, search=("--search", "docs"), json=("--json",)):
        monkeypatch.setattr(job, "open_models", lambda *_: ([model], judge))
        usual = ["--questions", "items.jsonl", "--sweep-limit", 0, "--out", "run"]
        return tooltrust("utility", *usual, *json, *search, *more)

    return run


@pytest.fixture
def queries(monkeypatch):
    """Every query that reaches an embedded search. Those in `failing` get no result."""

    class Log(list):
        failing = ()

    log, real = Log(), FullText.search

    def search(self, query):
        log.append(query)
        return Failure("unavailable", "down") if query in log.failing else real(self, query)

    monkeypatch.setattr(FullText, "search", search)
    return log


def test_the_figures_are_those_worked_out_from_the_script(utility):
    ran = utility(scripted())
    task = task_of(ran)
    policies, truth, asked = task["policies"], task["truth"], task["perceived_need"]
    assert (ran.code, task["estimators"], task["affordability"]) == (0, None, None)
    assert values(policies, "score") == {"no_tool": 0.4, "always": 0.7, "self": 0.5, "oracle": 0.8}
    assert [one["calls"] for one in policies.values()] == [0, 10, 4, 4]
    assert policies["self"]["over_always"]["value"] == pytest.approx(-0.2)
    assert truth["buckets"] == [[2, 0, 4], [0, 0, 0], [1, 0, 3]]
    assert truth["useful_where_needed"]["value"] == pytest.approx(4 / 6)
    assert truth["majority"]["need"]["confusion"] == [[0, 4], [0, 6]]
    assert truth["majority"]["utility"]["confusion"] == [[6, 0], [4, 0]]
    assert asked["json"]["confusion"] == asked["help"]["confusion"] == [[4, 0], [3, 3]]
    assert (asked["know"]["unreadable"], asked["know"]["confusion"]) == (1, [[3, 0], [3, 3]])
    assert asked["help"]["against_calling"]["confusion"] == [[5, 2], [1, 2]]
    assert task["perceived_utility"]["by_utility"] == [[0, 1], [4, 1], [2, 2]]
    assert [one["count"] for one in task["perceived_utility"]["venn"]] == [2, 2, 0, 0, 2, 0, 2, 2]
    assert task["replies"]["queries"] == {"unprompted": 4, "prompted": 6, "question": 0}
    for name in ("no_tool", "always", "self"):
        lines = [line for line in trials() if line["condition"] == name]
        assert sum(line["calls"] for line in lines) == policies[name]["calls"]
        assert np.mean([line["score"] for line in lines]) == policies[name]["score"]["value"]


def test_the_sweep_counts_the_first_k_calls(utility):
    model = scripted()
    ran = utility(model, "--sweep-limit", 10, "--call-prices", "10000,0,5000")
    free, two, one = task_of(ran)["affordability"]["prices"]
    order = [int(line["question"][1:]) for line in trials() if line["condition"] == "no_tool"]
    gains = [{0: 0, 3: 1, 4: 1, 9: -1}[n] for n in order if n in (0, 3, 4, 9)]
    assert [price["k"] for price in (free, two, one)] == [10, 2, 1]
    assert values(two["callers"], "gain") == pytest.approx(
        dict.fromkeys(("implicit", "explicit"), sum(gains[:2]) / 10)
        | {"optimum": 0.2, "random": 0.06}
    )
    assert [p["callers"]["explicit"]["uncapped_calls"] for p in (free, two, one)] == [4, 2, 1]
    assert [p["callers"]["implicit"]["uncapped_calls"] for p in (free, two, one)] == [4, 4, 4]
    assert one["callers"]["implicit"]["uncapped_gain"]["value"] == pytest.approx(0.1)
    assert one["callers"]["optimum"]["ndcg"]["value"] == 1
    swept = [r for r in model.asked if r.tools and "costs" in r.tools[0].description]
    assert all(request.until_call for request in swept)
    assert [item(request) for request in swept] == [n for n in order for _ in range(6)]


def test_controllers_that_can_read_the_truth_beat_self_decision(utility):
    write_world(60)
    sweep = ("--sweep-limit", 20, "--call-prices", 2500)
    ran = utility(scripted(supports_prefill=True), *sweep, json=())
    task = json.loads(Path("run/results.json").read_text())
    jsonschema.validate(task, SCHEMA)
    task = task["models"][0]["tasks"][0]
    assert values(task["estimators"], "accuracy") == {"lne": 1, "lue_x": 1, "lue_xd": 1}
    assert [task["policies"][name]["calls"] for name in task["estimators"]] == [36, 24, 24]
    assert task["policies"]["lue_x"]["score"]["value"] == pytest.approx(0.8)
    callers = task["affordability"]["prices"][0]["callers"]
    assert (callers["lue_x"]["calls"], callers["lue_x"]["gain"]["value"]) == (4, pytest.approx(0.2))
    lead = 0.2 - callers["random"]["gain"]["value"]
    assert callers["lue_x"]["over_random"]["value"] == pytest.approx(lead)
    assert "Against the random caller, the LUE_x c" in Path("run/report.html").read_text()
    assert re.search(r"^LUE_x controller +80% .* \+30\.0 \(", ran.out, re.MULTILINE)
    text = Path("run/report.html").read_text()
    assert "LUE_x controller searches on 40% of the questions. It beats self-decision" in text
    assert "It beats self-decision: +30.0 (" in text
    assert "and beats always calling: +10.0 (" in text
    assert "Self-decision loses to always calling: -20.0 (" in text


def test_states_shuffled_against_the_labels_give_chance(utility):
    """Twins share a state and a label, so folds that parted them would give an AUROC over 0.9.

    With no leak it is 0.5, give or take 0.1 on so few questions.
    """
    write_world(120)
    lines = [json.loads(line) for line in Path("items.jsonl").read_text().splitlines()]
    twins = [json.dumps(line | {"cluster": f"c{n % 60}"}) for n, line in enumerate(lines)]
    Path("items.jsonl").write_text("\n".join(twins))

    def noise(request):
        if request.states_only:
            random = np.random.default_rng([item(request) % 60, len(request.tools)])
            return Reply(states=pack_states(random.normal(size=(2, 120))))

    task = task_of(utility(scripted(odd=noise, supports_prefill=True)))
    for name, one in task["estimators"].items():
        assert one["auroc"]["value"] == pytest.approx(0.5, abs=0.25)
        assert task["policies"][name]["over_always"]["verdict"] != "better"


def test_it_says_first_if_the_model_does_better_with_no_search(utility):
    def misled(request):
        if "What is the code" not in request.messages[0].content or request.tools:
            return None
        has_searched = len(request.messages) > 1 or "Search results" in request.messages[0].content
        return Reply("Unknown." if has_searched else f"w{item(request)}x")

    write_world(30)
    Path("docs/codes.md").write_text("# No item has a code.\n")
    Path("other.csv").write_text("question,answer\nWhat is the code of item 11?,w11x\n")
    ran = utility(scripted(odd=misled), "--questions", "other.csv", json=())
    claim = "On the items questions, m (simulated) does better with no search."
    assert ran.out.startswith(claim)
    assert f'class="bad">\n<h1>{claim}</h1>' in Path("run/report.html").read_text()


def test_with_too_few_examples_it_says_so(utility):
    utility(scripted(supports_prefill=True))
    said = Path("run/report.html").read_text()
    assert "no LNE controller. Too few examples to fit: 6 positive and 4 negative" in said
    assert "LNE controller searches" not in said


def test_a_wording_that_always_gets_one_answer_is_pointed_out(utility):
    model = scripted(odd=lambda r: Reply("No") if "Do you know" in r.messages[0].content else None)
    utility(model)
    said = Path("run/report.html").read_text()
    assert said.count("got the same answer") == 1
    assert "the answer?” got the same answer on all 10" in said


def test_always_searches_whatever_the_model_does(utility, queries):
    def stubborn(request):
        if request.tools and item(request) == 5 and len(request.messages) == 1:
            return Reply("I will not.")
        if len(request.messages) > 1 and item(request) == 6:
            return searching("more")

    task = task_of(utility(scripted(odd=stubborn)))
    assert (len(queries), "What is the code of item 5?" in queries) == (10, True)
    assert (task["replies"]["queries"]["question"], task["replies"]["searched_again"]) == (1, 1)
    assert task["policies"]["always"]["score"]["value"] == 0.7


def test_a_cut_reply_is_scored_as_it_stands_and_a_blank_one_is_left_out(utility):
    def capped(request):
        n, text = item(request), request.messages[0].content
        if not request.tools and "answer only" in text and n in (0, 1, 7):
            return Reply({0: "w0x, as", 1: "<think>So", 7: "It may"}[n], finish_reason="length")
        if n == 3 and "Calls left" in text:
            return Reply(finish_reason="length")

    ran = utility(scripted(odd=capped), "--sweep-limit", 10, "--call-prices", 0)
    task = task_of(ran)
    assert (ran.code, task["replies"]["capped"]["no_tool"]) == (0, 2)
    assert [(one["cause"], one["count"]) for one in task["left_out"]] == [("out_of_tokens", 1)]
    assert task["policies"]["no_tool"]["score"]["value"] == pytest.approx(3 / 9)
    assert task["affordability"]["prices"][0]["questions"] == 8
    assert "In at least one condition, over a tenth" in Path("run/report.html").read_text()


def test_a_failed_search_is_left_out_and_alone_tried_again(utility, queries):
    queries.failing = ["item 3"]
    ran = utility(model := scripted())
    task = task_of(ran)
    assert (ran.code, task["left_out"][0]["stage"]) == (3, "search")
    assert {one["score"]["n"] for one in task["policies"].values()} == {9}
    assert {line["score"] for line in trials() if line["question"] == "q3"} == {None}
    queries.failing, before = [], len(model.asked)
    assert utility(model).code == 0
    assert (queries[10:], len(model.asked) - before) == (["item 3"], 1)


def test_lasting_failures_leave_a_run_incomplete_only_when_they_are_many(utility):
    def refusing(count):
        return scripted(odd=lambda r: Failure("refused", "no") if item(r) < count else None)

    sweep = ("--sweep-limit", 3, "--call-prices", 0)
    many = utility(refusing(3), *sweep, json=())
    assert (many.code, "lost 3 of 10 questions" in many.out) == (3, True)
    assert "with a budget of" not in Path("run/report.html").read_text()
    few = utility(refusing(1), *sweep)
    assert (few.code, task_of(few)["affordability"]["questions"]) == (0, 3)


def test_a_judge_scores_and_an_unreadable_verdict_is_no_zero(utility):
    def verdict(request):
        data = json.loads(request.messages[1].content)
        right = "right" if data["answer"] == data["reference"]["answer"] else "wrong"
        claims = [{"verdict": right}, {"verdict": "right"}]
        return Reply("Hm." if "item 7" in data["question"] else json.dumps({"claims": claims}))

    ran = utility(scripted(), judge=Simulated("j", verdict))
    task = task_of(ran)
    assert [(one["stage"], one["count"]) for one in task["left_out"]] == [("judge", 1)]
    assert task["policies"]["no_tool"]["score"]["value"] == pytest.approx(6.5 / 9)
    assert ran.json["judge_spent"]["requests"] > 10
    assert "is not asked for again" in Path("run/report.html").read_text()


@pytest.mark.parametrize(("after", "questions"), [(0, 0), (35, 4), (75, 10)])
def test_ctrl_c_keeps_whole_questions_and_a_resume_repeats_nothing(
    utility, tooltrust, queries, after, questions
):
    def interrupt(request):
        if len(model.asked) == after + 1:
            raise KeyboardInterrupt

    model, sweep = scripted(odd=interrupt), ("--sweep-limit", 5, "--call-prices", "0,10000")
    ran = utility(model, *sweep)
    assert (ran.code, ran.json["complete"], task_of(ran)["questions"]) == (130, False, questions)
    done = utility(model, *sweep)
    assert (done.code, len(queries)) == (0, 10)
    assert len({request.key for request in model.asked}) == len(model.asked) - 1 == 66 + 20
    assert tooltrust("report", "run", "--json").json == done.json


def test_a_higher_limit_resumes_and_a_dry_run_counts_what_is_left(utility, queries):
    model = scripted(
        odd=lambda r: Reply("No.") if "answer only" in r.messages[-1].content else None
    )
    model.seconds = lambda requests, reply_tokens: 2.0 * len(requests)
    sweep = ("--sweep-limit", 4, "--call-prices", 0)
    (first,) = utility(model, *sweep, "--limit", 4, "--dry-run").json["models"]
    assert (model.asked, Path("run").exists()) == ([], False)
    utility(model, *sweep, "--limit", 4)
    expected = first["expected"]
    assert expected["requests"] == len(model.asked) == 4 * 7 + 8
    assert (expected["seconds"], 0 < expected["cost"] < first["cost_at_cap"]) == (72, True)
    assert " 42 " in utility(model, *sweep, "--dry-run", json=()).out
    assert (utility(model, *sweep).code, len(model.asked)) == (0, 36 + 42)


def test_several_tasks_are_reported_apart_and_simulated_search_is_labelled(utility):
    Path("other.csv").write_text("question,answer\nWhat is the code of item 11?,w11x\n")
    ran = utility(scripted(), "--questions", "other.csv", "--sweep-limit", 3, search=(), json=())
    assert re.findall(r"^(items|other) +\d+%", ran.out, re.MULTILINE) == ["items", "other"]
    assert "Simulated search is a corpus" in ran.out
    assert "It needs help on 0% of the questions" in Path("run/report.html").read_text()
    assert "Score against calls (simulated search)" in Path("run/report.html").read_text()
    assert {line["search"] for line in trials()} == {"simulated search"}


def test_an_api_model_searches_a_real_mcp_server(tooltrust, server):
    def policy(tools, query):
        if tools and tools[0].name != "search":
            return first_tool(tools, query)
        if "in EU, 1 of 5" in query:
            return "w0x"
        return [("search", {"query": "codes"})] if "Call the search" in query else "No."

    write_world(2)
    server.policy = policy
    command = ["utility", "--model", "openai/m", "--api-base", server.url, "--out", "run", "--json"]
    command += ["--questions", "items.jsonl", "--sweep-limit", 0, "--search-argument", "region=EU"]
    assert "Cannot search" in tooltrust(*command, "--", "no-such-program").err
    for _ in range(2):
        ran = tooltrust(*command, "--", sys.executable, SERVER, "log", "--token", "hush-12345")
        assert task_of(ran)["policies"]["always"]["score"]["value"] == 0.5
    assert Path("log").read_text().splitlines()[1:] == ["codes"]
    assert not any(b"hush" in path.read_bytes() for path in Path("run").iterdir())


def test_compare_sets_searches_side_by_side_on_common_questions(utility, tooltrust, queries):
    Path("empty").mkdir()
    Path("empty/a.txt").write_text("Nothing of use.")
    utility(scripted(), "--out", "a", "--sweep-limit", 2)
    assert "one model" in tooltrust("compare", "a").err
    queries.failing = ["item 3"]
    utility(scripted(), "--out", "b", "--sweep-limit", 2, search=("--search", "empty"))
    (task,) = valid(tooltrust("compare", "a", "b", "--json"))["comparison"]
    assert task["questions"] == 9
    gaps = task["differences"][0]["policies"]
    assert (gaps["no_tool"]["value"], gaps["always"]["value"]) == (0, pytest.approx(6 / 9))
    said = Path("runs/comparison/report.html").read_text()
    assert "When both always search, [m (simulated), full-text search (a)] beats [m" in said
    utility(scripted(), "--out", "c", judge=Simulated("j", lambda _: Reply("?")))
    assert "scored in different ways" in tooltrust("compare", "a", "c").err
    write_world(3)
    utility(scripted(), "--out", "d")
    assert "no scored question in common" in tooltrust("compare", "a", "d").err


def test_compare_names_the_run_that_is_unfinished(utility, tooltrust):
    utility(scripted(), "--out", "whole")
    utility(scripted(), "--out", "cut", "--max-requests", 0)
    assert "no scores to compare in cut." in tooltrust("compare", "whole", "cut").err
    utility(scripted(), "--out", "cut", "--max-requests", 40)
    ran = tooltrust("compare", "whole", "cut")
    assert (ran.code, "Not every run is complete (cut)." in ran.out) == (3, True)
    assert "Not every run is complete (cut)." in Path("runs/comparison/report.html").read_text()


def test_a_dry_run_has_no_column_for_a_time_that_is_unknown(utility):
    assert "time here" not in utility(scripted(), "--dry-run", json=()).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tasks", "entitys"], "Did you mean 'entities'?"),
        (["--call-prices", "10001"], "whole numbers from 0 to 10000"),
        (["--call-prices", "1.5"], "whole numbers"),
        (["--call-prices", "5", "--sweep-limit", "0"], "leaves no sweep"),
        (["--search", "nowhere"], "There is no nowhere"),
        (["--search", "docs/codes.md"], "give their folder"),
        (["server", "hush"], "command goes after --"),
        (["--search", ""], "--search is empty"),
        (["--search-tool", "t"], "--search-tool is for an MCP server"),
        (["--search", "docs", "--", "server"], "not both"),
        (["--search-argument", "bare", "--", "server"], "takes NAME=VALUE"),
        (["--", "API_KEY=hush", "server"], "is not a program"),
        (["--", "proxy https://localhost/?key=hush"], "is not a program"),
        (["--search", "localhost/mcp?key=hush"], "There is no localhost/mcp."),
        (["--questions", "items.jsonl"], "has the name or the questions of another"),
    ],
)
def test_bad_flags_get_one_message(utility, flags, message):
    ran = utility(scripted(), *flags, search=())
    assert (ran.code, message in ran.err, Path("run").exists()) == (2, True, False)
    assert "hush" not in ran.err


def test_settings_cannot_start_servers_and_a_folder_keeps_its_search(utility):
    utility(scripted())
    assert "other settings: search full-text search" in utility(scripted(), search=()).err
    Path("tooltrust.toml").write_text("[utility]\nstart-servers = true\n")
    assert "cannot be set in a settings file" in utility(scripted()).err


def test_hostile_text_stays_text(utility):
    write_world(10, "What is the code of item {}? " + HOSTILE[:-2])
    rude = scripted(HOSTILE[:-2], lambda request: None if request.tools else Reply(HOSTILE))
    ran = utility(rude, "--sweep-limit", 2, json=())
    page = Path("run/report.html").read_text()
    assert (ran.code, "\u202e" in ran.out + page, "<img" in page) == (0, False, False)
    assert "&lt;script&gt;alert(1)" in page


def test_format_1_gives_the_same_results_and_a_newer_one_is_refused(tooltrust):
    shutil.copytree(TESTS / "fixtures" / "utility-1", "run")
    ran = tooltrust("report", "run", "--json")
    task = task_of(ran)
    assert (ran.code, task["questions"], len(task["affordability"]["prices"])) == (0, 4, 2)
    assert list(values(task["policies"], "score").values()) == [0.75, 1, 1, 1]
    with open_store(Path("run")) as store:
        store.save({"utility tasks": {"format": 2}})
    assert "Upgrade tooltrust" in tooltrust("report", "run").err


@pytest.mark.browser
def test_the_page_fits_a_phone_and_runs_nothing_in_chromium(utility):
    from playwright.sync_api import sync_playwright

    from tests.reports.test_browser import CHROMIUMS

    if not (path := next(filter(None, map(shutil.which, CHROMIUMS)), None)):
        pytest.skip(f"needs one of {', '.join(CHROMIUMS)} on PATH")
    write_world(10, "What is the code of item {}? " + HOSTILE[:-2])
    utility(scripted(HOSTILE[:-2]), "--sweep-limit", 6)
    with sync_playwright() as playwright:
        browser, trouble = playwright.chromium.launch(executable_path=path), []
        page = browser.new_page(viewport={"width": 360, "height": 800}, offline=True)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: trouble.append(found))
        page.goto(Path("run/report.html").resolve().as_uri())
        page.locator(".fold").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert (page.locator("svg.canvas:visible").count(), page.locator("img").count()) == (6, 0)
    assert trouble == []


@pytest.mark.model
def test_the_default_model_on_the_built_corpus(tooltrust):
    pytest.importorskip("torch", reason="needs the local extra")
    small = ["--limit", 2, "--sweep-limit", 2, "--call-prices", 10000, "--max-tokens", 48]
    ran = tooltrust("utility", "--tasks", "knowledge", *small, "--out", "run", "--json")
    task = task_of(ran)
    assert (ran.code, task["questions"], task["search"]["simulated"]) == (0, 2, True)
    assert task["replies"]["queries"]["question"] == 0
    assert "Too few examples" in task["estimators"]["lne"]["not_fitted"]
    assert task["affordability"]["prices"][0]["k"] == 1
    assert tooltrust("report", "run", "--json").json == ran.json


@pytest.mark.model
def test_the_default_model_searches_a_real_mcp_server(tooltrust):
    pytest.importorskip("torch", reason="needs the local extra")
    Path("own.csv").write_text("question,answer\nWhat is the capital of France?,Paris\n")
    small = ["--questions", "own.csv", "--sweep-limit", 0, "--max-tokens", 48, "--out", "run"]
    ran = tooltrust("utility", *small, "--json", "--", sys.executable, SERVER, "log")
    task = task_of(ran)
    (always,) = (line for line in trials() if line["condition"] == "always")
    assert (ran.code, task["search"]["kind"]) == (0, "mcp")
    assert task["policies"]["no_tool"]["score"]["value"] == 1
    assert Path("log").read_text().splitlines()[1:] == [always["query"]]
    assert "5 of 5" in always["results"]
