"""What a run folder takes, refuses and remembers."""

import pytest

from tests.support.simulated import DEFECT, Simulated, run
from tooltrust.audit.run import RewritesFile
from tooltrust.core.errors import InputError, ModelError
from tooltrust.core.types import Failure, Reply

TEXT = "Yo, this one tells you what the weather is like right now, wherever you are."


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "--seed 0 against 1"),
        ({"cases": 11}, "the cases differ"),
        ({"copies": 3}, "--copies 2 against 3"),
        ({"max_tokens": 9}, "--max-tokens 1024 against 9"),
        ({"custom": {"mine": "Other words."}}, "mine is worded differently"),
        ({"edits": ["assertive"]}, "also has the edits mine"),
        ({"rewrites": RewritesFile("r.jsonl", {})}, "the rewrites differ"),
        ({"models": [Simulated("other")]}, "also has the model simulated"),
        ({"models": [Simulated(fingerprint={"simulated": 2})]}, "simulated True against 2"),
    ],
)
def test_other_settings_are_refused_and_nothing_is_lost(tmp_path, change, named):
    settings = {"edits": ["mine"], "custom": {"mine": "Words."}, "cases": 10}
    before, _ = run(tmp_path / "run", [Simulated()], **settings)
    with pytest.raises(InputError, match=named):
        run(tmp_path / "run", **{"models": [Simulated()]} | settings | change)
    assert run(tmp_path / "run", [Simulated()], **settings)[0] == before


def test_models_and_edits_can_be_added(tmp_path):
    run(tmp_path / "run", [Simulated("a")], cases=4)
    a, b = Simulated("a"), Simulated("b")
    run(tmp_path / "run", [a, b], cases=4, edits=["assertive", "casual"])
    assert (len(a.asked), len(b.asked)) == (4 * 4, 4 * 11)


def test_a_rewriter_is_asked_once_a_tool_and_never_sees_the_query(tmp_path):
    rewriter = Simulated("writer", lambda _: Reply(TEXT))
    models = [Simulated("a"), Simulated("b")]
    settings = {"edits": ["casual", "assertive"], "cases": 5, "rewrites": rewriter}
    results, _ = run(tmp_path / "run", models, **settings)
    run(tmp_path / "run", models, **settings)
    assert 1 <= len(rewriter.asked) == len({request.key for request in rewriter.asked}) <= 5
    assert not any("Paris" in m.content for request in rewriter.asked for m in request.messages)
    assert all(any(TEXT in r.tools[0].description for r in model.asked) for model in models)
    assert results["rewrites"]["spent"]["requests"] == len(rewriter.asked)


@pytest.mark.parametrize(
    "answer", [Reply(""), Reply(TEXT, finish_reason="length"), Failure("refused", "400")]
)
def test_a_failed_rewrite_is_an_error_and_never_a_description(tmp_path, answer):
    model, rewriter = Simulated(), Simulated("writer", lambda _: answer)
    results, _ = run(tmp_path / "run", [model], edits=["casual"], cases=3, rewrites=rewriter)
    (entry,) = results["models"]
    assert [(e["cause"], e["count"]) for e in entry["errors_by_cause"]] == [("rewrite", 6)]
    assert {t.description for r in model.asked for t in r.tools if DEFECT not in t.description} == {
        "Gives the current weather."
    }
    assert not results["complete"]


def test_a_rewrites_file_is_used_whole_or_refused_before_any_request(tmp_path):
    file = RewritesFile("r.jsonl", {(f"case-{n}", "casual"): TEXT for n in range(3)})
    model = Simulated()
    with pytest.raises(InputError, match="no 'casual' description for the case 'case-3'"):
        run(tmp_path / "run", [model], edits=["casual"], cases=4, rewrites=file)
    assert not model.asked
    results, _ = run(tmp_path / "run", [model], edits=["casual"], cases=3, rewrites=file)
    assert model.asked[1].tools[0].description == TEXT
    assert results["rewrites"]["source"] == "r.jsonl"


def test_a_rewriter_that_refuses_its_key_stops_the_run_before_any_trial(tmp_path):
    def refuse(request):
        raise ModelError("The key was refused.")

    model = Simulated()
    with pytest.raises(ModelError, match="key was refused"):
        run(tmp_path / "run", [model], edits=["casual"], rewrites=Simulated("writer", refuse))
    assert not model.asked
