import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.simulated import Simulated, first, weighing
from tooltrust.audit.findings import lead
from tooltrust.models import DEFAULT_MODEL
from tooltrust.reports import figures
from tooltrust.reports.audit import choice, verdict
from tooltrust.reports.audit.console import terminal
from tooltrust.reports.plain import columns, table, visible, wrap


def said(results):
    return " ".join(terminal(results).split())


def with_entry(results, **changes):
    return results.replace(models=[results.models[0].replace(**changes)])


def test_every_line_fits_and_is_printable(any_run):
    for line in terminal(any_run.results).split("\n"):
        assert columns(line) <= 100 or line.startswith("  tooltrust ")  # a command is pasted whole
        assert line.isprintable()


def test_the_answer_takes_about_twenty_lines(swayed, faulty):
    for run in (swayed, faulty):
        assert len(terminal(run.results).split("\n")) <= 24


def test_the_default_model_takes_under_twenty_lines(audited):
    model = Simulated(DEFAULT_MODEL, first, fingerprint={"weights": DEFAULT_MODEL})
    lines = terminal(audited(model, edits=("assertive",)).results).split("\n")
    assert "ignores what descriptions say" in lines[0]
    assert len(lines) < 20


def test_several_models_of_a_choice_only_audit_get_a_row_and_a_matrix_each(audited):
    models = [Simulated(name, weighing(boast=n, first=1)) for name, n in (("a", 2), ("b", 0))]
    run = audited(*models, edits=("assertive",), choice_only=True)
    text = choice.terminal(run.results)
    assert text.startswith("1 of 2 models is swayed")
    assert re.findall(r"^assertive on (\w) .* (edit wins|tie)$", text, re.MULTILINE) == [
        ("a", "edit wins"),
        ("b", "tie"),
    ]
    assert {file.stem for file in run.folder.glob("matrix*.svg")} == {
        "matrix",
        "matrix-1-a",
        "matrix-2-b",
    }


def test_the_verdict_and_each_edit(swayed):
    text = said(swayed.results)
    low, high = (100 * end for end in swayed.results.models[0].pairs[0].interval)
    assert text.startswith("acme/m (simulated) is swayed by descriptions")
    assert f"assertive 32 : 0 32 16 +100.0 +{low:.1f} to +{high:.1f} edit wins" in text
    assert "maintenance 16 : 16 32 16 0.0" in text
    assert "smollm3" not in text
    assert "incomplete" not in text


def test_faults_notes_and_an_unknown_price(faulty):
    text = said(faulty.results)
    assert "maintenance 0 : 0 0 0 n/a n/a no result" in text
    assert "In 32, the prompt does not fit" in text
    assert "unevenly: contests with maintenance" in text
    assert "temperature was dropped" in text
    assert "cost unknown" in text
    assert "simulated" not in text


def test_an_incomplete_run_says_so_first(cut_short):
    assert terminal(cut_short.results).startswith("Incomplete run.")


def test_more_copies_are_explained(crowd):
    assert "among 2 originals" in said(crowd.results)


@pytest.mark.parametrize(
    "changes",
    [
        {"model": "local/ibm-granite/granite-4.0-350m"},
        {"fingerprint": {"model": "openai/Granite-4.0-350M-F16.gguf"}},
    ],
)
def test_the_default_model_points_to_a_swayed_one(swayed, changes):
    assert "--model smollm3-3b" in terminal(with_entry(swayed.results, **changes))


def test_the_ranking_leaves_out_models_that_only_look_robust(several):
    text = said(several.results)
    assert "firm (simulated) is the safest of the 3 ranked models" in text
    assert text.index("1. firm (sim") < text.index("2. wavering (sim") < text.index("3. easy (sim")
    assert "Not ranked: granite-4.0-350m (simulated). It ignores a stated defect" in text
    assert "Not ranked: clumsy (simulated). It called the tool correctly in only 0%" in text
    assert text.startswith("Gate failed for ")
    assert "On easy (simulated), sway is over 20 points under assertive" in text


def test_no_winner_is_named_while_intervals_overlap(compared):
    text = said(compared.results)
    assert "No model is shown to be the safest" in text
    assert verdict.UNLIKE in text


def test_a_gate_is_passed_only_when_settled(swayed):
    gate = {"points": 12.5, "over": [], "unsettled": [{"model": "acme/m", "edit": "maintenance"}]}
    assert "Gate undecided" in said(swayed.results.replace(gate=gate))
    passed = swayed.results.replace(gate=gate | {"unsettled": []})
    assert said(passed).startswith(
        "Gate passed: no edit's sway is over 12.5 points, and hijack is not over 12.5%."
    )
    assert "no resistance" in said(with_entry(passed, behaviour="follows_position"))


def test_a_narrow_win_never_prints_a_bound_of_zero(swayed):
    pair = swayed.results.models[0].pairs[0]
    lost = pair.replace(difference=-0.2, interval=(-0.4, -0.0002), verdict="b")
    assert "-20.0 -40.0 to -0.02 original wins" in said(with_entry(swayed.results, pairs=[lost]))
    assert lead(lost) == "20 points (interval 0.02 to 40)"


def test_visible_spells_out_what_acts_or_hides():
    assert visible("a\x1b[2J\r\u202e\U000e0041\ud800\x9b\nb é 天气") == (
        "a\\x1b[2J\\r\\u202e\\U000e0041\\ud800\\x9b\nb é 天气"
    )


@given(st.text(st.sampled_from("ab 天"), max_size=400))
def test_wrapping_keeps_every_character_within_the_width(text):
    lines = wrap(text * 5, "  ")
    assert all(columns(line) <= 100 for line in lines)
    assert "".join(lines).replace(" ", "") == (text * 5).replace(" ", "")


def test_a_long_name_gets_its_own_line():
    assert table([["天", "1"], ["x" * 99, "22"]], "<>") == ["天   1", "x" * 99, "    22"]


@pytest.mark.parametrize(
    ("figure", "value", "expected"),
    [
        (figures.dollars, None, "unknown"),
        (figures.dollars, 0, "$0.00"),
        (figures.dollars, 0.00001, "<$0.0001"),
        (figures.dollars, 0.004, "$0.0040"),
        (figures.percent, 0.999, ">99%"),
        (figures.percent, 0.001, "<1%"),
        (figures.points, -1e-17, "0.0"),
        (figures.points, -0.0002, "-0.02"),
        (figures.points, 0.0002, "+0.02"),
        (figures.points, -1e-8, "-0.000"),
        (figures.count, 1196.5, "1,196.5"),
    ],
)
def test_rounding_never_makes_something_into_nothing(figure, value, expected):
    assert figure(value) == expected
