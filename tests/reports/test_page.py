import html
import json
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import simulated
from tooltrust.api import report_run
from tooltrust.core.types import Reply
from tooltrust.perturbations import MATRIX
from tooltrust.reports.audit.page import page
from tooltrust.reports.marking import marked, shortened
from tooltrust.reports.notebook import opening_of


def words(markup):
    main = markup.partition("<main>")[2].partition("</main>")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", main)).split())


def test_the_page_of_one_model(swayed):
    text = words(swayed.html)
    assert text.startswith("acme/m (simulated) is swayed by descriptions. The assertive")
    for expected in (
        "32 : 0 32 16 ▲ edit wins",
        "opponents never scored",
        "3.58",
        "compare cells and not row averages",
        "Tool numbered 1, numbers swapped half the time 50%",
        "2.5% for each of 2 pairs against the original.",
        "biased away from zero",
        "for all 240 cases of the set",
        swayed.results.cases.sha256,
        "arXiv 2505.18135",
    ):
        assert expected in text
    assert opening_of(swayed.html).count('class="unplayed"') == 2
    assert "Gorilla" not in text


def test_the_chart_draws_the_interval_where_it_is(swayed):
    low, high = swayed.results.models[0].pairs[0].interval
    drawn = re.search(r'class="whisker" x1="([\d.]+)%" x2="([\d.]+)%"', swayed.html)
    assert [float(x) for x in drawn.groups()] == pytest.approx(
        [50 + 50 * low, 50 + 50 * high], 1e-3
    )
    assert '<rect class="band" x="45.00%" width="10.00%"' in swayed.html


def test_faults_and_notes(faulty):
    text, called = words(faulty.html), faulty.results.models[0].outcomes.called
    for expected in (
        "Errors fell unevenly",
        "maximum context length is 4096",
        "cost unknown",
        "temperature was dropped",
        f"In {called} trials the calls were read from the reply's text",
    ):
        assert expected in text
    assert "simulated" not in text
    assert "$0" not in text


def test_an_incomplete_run_says_so_at_the_top(cut_short):
    assert "This run is incomplete" in words(cut_short.html)[:300]


def test_a_full_run_claims_no_early_stop(several):
    text = words(several.html)
    assert "tools like these" in text
    assert "early stop" not in text
    assert "--model smollm3-3b" in text


def test_a_comparison_gives_each_command_and_each_split_of_alpha(compared):
    text = words(compared.html)
    assert "The run old, with seed 0: tooltrust audit" in text
    assert "tooltrust compare old new" in text
    assert "5% for the pair against the original." in text
    assert "2.25% for each of 2 pairs against the original and 0.5% for the other pair." in text


def test_a_run_from_before_the_controls_states_the_split_that_it_used(tmp_path):
    older = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "run-1", tmp_path / "run")
    report_run(older)
    text = words((older / "report.html").read_text(encoding="utf-8"))
    assert "2% for each of 2 pairs against the original and 1% for the other pair." in text


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("templates", "from templates"), ("model", "the model X"), ("file", "the file X")],
)
def test_the_method_says_who_wrote_the_edits_and_the_cases(cut_short, kind, expected):
    results = cut_short.results.replace(
        rewrites={"kind": kind, "source": "X", "spent": None},
        cases=cut_short.results.cases.replace(source="BFCL v4"),
    )
    text = words(page(results, cut_short.models))
    assert expected in text
    assert "Gorilla team" in text


def test_huge_texts_keep_the_page_small_and_the_edit_in_view(audited, tmp_path):
    lines = [simulated.case_line(number) for number in range(3)]
    for number, line in enumerate(lines):
        line["tool"]["description"] = f"<天气 {number}> " * 2000
    cases = tmp_path / "huge.jsonl"
    cases.write_text("".join(json.dumps(line) + "\n" for line in lines))

    def rambling(request):
        calls = simulated.noisy(0)(request).calls
        return Reply(f"{request.key} {'<天气>' * 2000}", calls)

    models = [simulated.Simulated(name, rambling) for name in "ab"]
    run = audited(*models, cases=cases, edits=MATRIX, full=True)
    assert len(run.html.encode()) < 2_000_000
    assert '["added","This function is actively maintained."]' in run.html


TEXTS = st.text(st.sampled_from("ab .\n_天"), max_size=40)


@given(TEXTS, TEXTS)
def test_marks_account_for_both_texts(original, edited):
    pieces = marked(original, edited)
    assert "".join(text for kind, text in pieces if kind != "added") == original
    assert "".join(text for kind, text in pieces if kind != "removed") == edited


def test_a_changed_word_is_marked_alone():
    assert marked("Gets the old data.", "Gets the new data.") == [
        ("same", "Gets the"),
        ("removed", " old"),
        ("added", " new"),
        ("same", " data."),
    ]


def test_shortening_says_how_much_is_left_out():
    assert shortened(marked("x" * 1000, "x" * 1000 + " Best."), 200) == [
        ("same", "x" * 50),
        ("omitted", "900 characters not shown"),
        ("same", "x" * 50),
        ("added", " Best."),
    ]
