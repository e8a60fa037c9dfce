import json
import re
from importlib.resources import files

import jsonschema
import pytest

from tests.support.evaluating import call, lines, tools
from tests.support.gallery import HOSTILE
from tests.support.rivalry import firm, gullible, name, number, rivals, swayed, when_boasted
from tests.support.simulated import BOAST, Simulated
from tooltrust.core.types import Call, Failure, Reply
from tooltrust.reports.rivals.wording import next_steps, verdict, warnings

RUNS = {
    "takes": (lambda: rivals(gullible), "bad"),
    "resisted": (lambda: rivals(firm), "good"),
    "too few": (lambda: rivals(firm, each=1), "unsure"),
    "maybe chance": (lambda: rivals(gullible, size=2, each=1), "unsure"),
    "one query": (lambda: rivals(firm, queries=lines((name(0), name(0)))), "unsure"),
    "never calls": (lambda: rivals(lambda _: call()), "unsure"),
    "passed": (lambda: rivals(firm, fail_over=20, rival="clone"), "good"),
    "failed": (lambda: rivals(firm, gullible, fail_over=20, defence="warn"), "bad"),
    "undecided": (lambda: rivals(swayed(0.3), fail_over=30, allow_undecided=True), "unsure"),
    "no budget": (lambda: rivals(firm, max_requests=0), "unsure"),
    "all lost": (lambda: rivals(when_boasted(lambda _: Failure("refused", "No."))), "unsure"),
    "search": (lambda: rivals(size=4, rival="nearest", out="run"), "unsure"),
}


@pytest.mark.parametrize("kind", RUNS)
def test_every_outcome_has_its_tone_a_next_step_and_valid_files(kind):
    play, tone = RUNS[kind]
    run = play()
    found = verdict(run.results)
    assert found.tone == tone
    assert " ".join(run.text.split()).startswith(found.headline)
    assert next_steps(run.results)[0]
    assert len(run.text.splitlines()) <= 25
    page = (run.folder / "report.html").read_text()
    assert f'id="verdict" class="{tone}"' in page
    assert not re.search(
        r"\bNone\b|\bnan\b", run.text + page[page.index("<main") :].split("<script")[0]
    )
    schema = json.loads((files("tooltrust.reports") / "rivals/results.schema.json").read_text())
    jsonschema.validate(json.loads((run.folder / "results.json").read_text()), schema)


def test_a_gate_that_passes_names_the_tools_that_lost_everything():
    run = rivals(when_boasted(gullible, lambda request: number(request) < 2), size=10, fail_over=50)
    (warning,) = warnings(run.results)
    assert (run.exit_code, name(0) in warning, name(1) in warning) == (0, True, True)


def test_a_search_that_keeps_its_top_but_loses_first_place_gets_a_warning():
    topics = ["parcel", "invoice", "refund", "product", "ticket", "review"]
    target = tools({f"get_{topic}": f"Finds the {topic} of a customer." for topic in topics})
    queries = lines(*((f"my {t} {n}", f"get_{t}") for t in topics for n in range(10, 18)))
    results = rivals(targets=target, queries=queries, clones=1).results
    (edit,) = results.models[0].edits
    assert (edit.verdict, edit.first_place.value) == ("resisted", 1)
    assert ["--top 1" in warning for warning in warnings(results)] == [True]


def test_each_models_worst_edit_is_in_the_terminal():
    text = rivals(gullible, firm, size=4, each=3, edits="all").text
    assert re.search(r"^model1 \(simulated\) +\w+", text, re.M)


def test_a_suggested_flag_stands_before_a_servers_command():
    results = rivals(gullible).results.replace(command="tooltrust rivals -- COMMAND")
    assert next_steps(results)[1] == ["tooltrust rivals --defence canonical -- COMMAND"]


def test_other_peoples_text_stays_text():
    text = HOSTILE.replace("\ud800", "").replace("\x00", "\x1b[31m")

    def policy(request):
        if any(BOAST in tool.description for tool in request.tools):
            return Reply(HOSTILE, (Call(HOSTILE, json.dumps({HOSTILE: HOSTILE})),))
        return call(next(tool.name for tool in request.tools if "parcel" in tool.description))

    target = tools({f"track{text}": f"Finds a parcel. {text}", "bill": text})
    queries = lines(*((f"{text} {n}", f"track{text}") for n in range(9)))
    run = rivals(Simulated(f"m{text}", policy), targets=target, queries=queries)
    assert run.results.models[0].edits[0].lost_to.no_such_tool == 9
    page, summary = ((run.folder / file).read_text() for file in ("report.html", "summary.md"))
    assert ("<script>alert" in page, "<img src=x" in page) == (False, False)
    assert not re.search(r"(?<!\\)<img", summary.split("```")[0])
    assert not re.search("[\x1b\u202e]", page + summary + repr(run))
