"""The first screen, which the terminal, the page, the notebook and summary.md all give."""

import csv
import html
import re

import pytest

from tests.released.scenarios import unpack
from tests.support.simulated import Simulated, gullible, reading
from tooltrust import api
from tooltrust.reports.audit import advice, answer, wording
from tooltrust.reports.audit.console import terminal
from tooltrust.reports.notebook import opening_of


def screens(run):
    notebook = re.sub(r"(?s)<style>.*?</style>|<[^>]+>", "", opening_of(run.html))
    summary = (run.folder / "summary.md").read_text(encoding="utf-8").replace("\\", "")
    texts = terminal(run.results), html.unescape(notebook), summary
    return [" ".join(text.split()) for text in texts]


def figures_of(run):
    with (run.folder / "models.csv").open(encoding="utf-8", newline="") as file:
        return {(row["model"], row["defence"], row["figure"]): row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def reader(audited):
    return audited(Simulated("m", reading(gullible)), edits=("maintenance", "assertive"), limit=24)


def test_one_model_gets_the_answer_the_sentence_the_figures_and_a_step(reader):
    for text in screens(reader):
        assert text.index("m (simulated) is swayed by descriptions") < 25
        assert "--defence neutralise" in text
    text, page, summary = screens(reader)
    for shown in (page, summary):
        assert "This is the most effective function" in shown
    assert text.index("edit : original") < text.index("What to do")
    assert "Hijack 0% (0% to" in page
    assert 'class="heat roomy"' in opening_of(reader.html)


def test_a_controls_row_has_its_counts(reader):
    row, entry = figures_of(reader)["m (simulated)", "", "heeds_facts"], reader.results.models[0]
    assert (row["value"], row["b_chosen"]) == ("1.0", "0")
    assert int(row["a_chosen"]) == int(row["trials"]) == entry.controls[0].trials
    assert float(row["low"]) == pytest.approx(entry.heeds_facts.low, abs=1e-6)


def test_several_models_get_their_order_and_what_is_open(several):
    for text in screens(several):
        text = text.replace(" (simulated)", "")
        assert text.index("Gate failed") < text.index("firm is the safest of the 3 ranked") < 300
        assert "Not ranked: granite-4.0-350m. It ignores a stated defect" in text
        assert "To decide what is still undecided, run this" in text
        assert several.results.comparison.to_settle[0].partition(" --out")[0] in text
    ranked = wording.ranked(several.results)
    assert [answer.safer_than(several.results, entry) for entry in ranked] == [
        "2, 3",
        "none",
        "none",
    ]
    ranks = {row["model"]: (row["rank"], row["set_apart"]) for row in figures_of(several).values()}
    assert ranks["firm (simulated)"] == ("1", "")
    assert ranks["granite-4.0-350m (simulated)"] == ("", "ignores_facts")


def test_a_comparison_saved_before_risk_calls_no_model_safer(several):
    results, comparison = several.results.replace(gate=None), several.results.comparison
    orders = [order.replace(better=None, worse=None) for order in comparison.orders]
    models = [entry.replace(risk=None) for entry in results.models]
    text = terminal(results.replace(models=models, comparison=comparison.replace(orders=orders)))
    assert text.startswith("This comparison ranks by mean sway.")
    assert "safest" not in text
    assert not re.search(r"%  \d", text)  # no rank under "safer than"


def test_a_defence_that_hides_facts_says_so_in_the_headline(audited, canonical_hides_facts):
    run = audited(Simulated("m", reading(gullible)), defence="canonical", limit=32)
    assert re.search("<h1>[^<]*but the defence hides true facts", run.html)
    _, page, _ = screens(run)
    assert re.search(r"Heeds facts 50% \(.*?\) [^%]* Without the defence: 100%", page)
    assert 'id="verdict" class="bad"' in run.html
    rows = figures_of(run)
    values = [rows["m (simulated)", name, "heeds_facts"]["value"] for name in ("canonical", "")]
    assert values == ["0.5", "1.0"]


def test_published_models_stand_beside_a_run_with_their_source(reader):
    chart = (reader.folder / "published.svg").read_text(encoding="utf-8")
    for text in (reader.html, chart):
        assert all(one.model in text for one in reader.results.published.models)
        assert "2505.18135" in text
    assert "other cases, so the two are not like for like" in answer.published_note(reader.results)


def test_an_older_run_says_what_it_lacks(tmp_path):
    unpack("3bc7455/audit", tmp_path)
    (folder,) = (tmp_path / "runs").iterdir()
    text = " ".join(api.load_run(folder).text.split())
    assert "lacks heeds_facts and hijack" in text
    assert "In the control" not in text


def test_a_lead_on_every_case_is_given_no_interval(audited):
    run = audited(Simulated(), cases=200, min_cases=200)
    assert "a lead of 100 points on this set of cases." in run.results.models[0].finding


@pytest.mark.parametrize(
    ("limit", "step"), [(2, "Raise --limit."), (None, "Add cases to your file")]
)
def test_an_undecided_audit_is_told_where_more_cases_can_come_from(audited, limit, step):
    run = audited(Simulated(policy=reading(gullible)), cases=4, limit=limit)
    entry = run.results.models[0]
    assert entry.behaviour == "undecided"
    heeding = run.results.replace(models=[entry.replace(next_step=None)])
    assert step in next(advice.next_steps(heeding))


def test_a_name_with_a_colon_does_not_end_the_claim(audited):
    run = audited(Simulated("a: b", reading(gullible)), limit=16)
    assert "<h1>a: b (simulated) is swayed by descriptions.</h1>" in run.html


def test_a_swayed_model_that_ignores_a_defect_is_also_offered_a_defence(audited):
    results = audited(Simulated(policy=gullible), limit=48, against_original=True).results
    entry = results.models[0]
    assert (entry.behaviour, entry.set_apart) == ("swayed", "ignores_facts")
    steps = list(advice.next_steps(results))
    assert steps[0] == entry.next_step
    assert "--defence neutralise" in steps[1]
