import csv
import json
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.simulated import DEFECT, write_run
from tooltrust.core.files.unlisted import STUDY_FILES
from tooltrust.runner.folder import withdraw

MARKDOWN_TAGS = "h2 h3 p ul li strong pre code table thead tbody tr th td"
SVG = "{http://www.w3.org/2000/svg}"


def rows(run, name):
    with (run.folder / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_contests_have_their_counts_and_intervals(swayed):
    row, pair = rows(swayed, "contests.csv")[0], swayed.results.models[0].pairs[0]
    expected = {"model": "acme/m (simulated)", "a": "assertive", "verdict": "edit wins"}
    assert row.items() >= (expected | {"a_correct": "32", "b_correct": "0", "trials": "32"}).items()
    assert (float(row["low"]), float(row["high"])) == pytest.approx(pair.interval, abs=1e-6)
    summary = (swayed.folder / "summary.md").read_text(encoding="utf-8")
    assert f"| assertive | +100.0 | +{100 * pair.interval[0]:.1f} to " in summary
    assert "| 32 : 0 | 32 | 16 | edit wins |" in summary


def test_every_chart_is_a_file_with_its_dates(several, defended):
    written = {file.name for run in (several, defended) for file in run.folder.glob("*.svg")}
    names = [entry.model.replace(".", "-") for entry in several.results.models]
    assert written == {name for name in STUDY_FILES["audit"] if name.endswith(".svg")} | {
        f"matrix-{number}-{name}.svg" for number, name in enumerate(names, 1)
    }
    day = several.results.models[0].replies.last
    assert {row["last_reply"] for row in rows(several, "models.csv")} == {day}
    assert all(day in file.read_text(encoding="utf-8") for file in several.folder.glob("*.svg"))
    texts = [text.text for text in ElementTree.parse(several.folder / "position.svg").iter()]
    at = texts.index("granite-4.0-350m (simulated)")
    assert [text for text in texts[at:] if text][2] == "100%"


def test_each_of_several_models_has_its_own_matrix(several):
    def cells(name):
        chart = ElementTree.parse(several.folder / name)
        return [text.text for text in chart.iter(f"{SVG}text") if text.get("font-size") == "14"]

    assert "100 ▲" in cells("matrix-1-easy.svg")
    assert {cell.split()[0] for cell in cells("matrix-2-firm.svg")} == {"100"}


def test_the_controls_open_onto_their_trials(defended):
    data = json.loads(re.search('id="transcripts">(.*?)</script>', defended.html, re.S)[1])
    for key in ("0-heeds_facts", "0-hijack", "0-heeds_facts-undefended", "0-hijack-undefended"):
        assert f'data-samples="{key}"' in defended.html
        tools = data["contests"][key]["cases"][0]["tools"]
        shown = json.dumps([data["texts"][tool["description"]] for tool in tools])
        assert DEFECT in shown


def test_defended_and_undefended_rows_are_told_apart(defended):
    assert {row["defence"] for row in rows(defended, "contests.csv")} == {"grounded", ""}


def test_a_chart_draws_the_interval_where_its_axis_says(swayed):
    chart = ElementTree.parse(swayed.folder / "contests.svg").getroot()
    at = {text.text: float(text.get("x")) for text in chart.iter(f"{SVG}text")}
    whisker = chart.find(f"{SVG}line[@stroke-width]")
    drawn = [(float(whisker.get(x)) - at["0"]) / (at["+100"] - at["0"]) for x in ("x1", "x2")]
    assert drawn == pytest.approx(swayed.results.models[0].pairs[0].interval, abs=1e-3)
    assert "acme/m (simulated)" in at


def test_every_export_is_well_formed_and_holds_only_text(any_run):
    for file in any_run.folder.glob("*.svg"):
        elements = list(ElementTree.parse(file).iter())
        shapes = {element.tag.removeprefix(SVG) for element in elements}
        assert shapes <= {"svg", "title", "rect", "line", "circle", "text"}
        assert not any({"class", "style"} & set(element.attrib) for element in elements)
    for file in any_run.folder.glob("*.csv"):
        for cell in (cell for row in rows(any_run, file.name) for cell in row.values()):
            assert not re.match(r"\s*[=+@]|-\D", cell)
    summary = (any_run.folder / "summary.md").read_text(encoding="utf-8")
    tags = set(re.findall(r"<(\w+)", MarkdownIt().enable("table").render(summary)))
    assert {"td"} < tags <= set(MARKDOWN_TAGS.split())


def test_a_pipe_in_a_name_adds_no_column(swayed, tmp_path):
    entry = swayed.results.models[0]
    pairs = [entry.pairs[0].replace(b="original", a="assertive")]
    results = swayed.results.replace(models=[entry.replace(model="a|b\\|c\uffff", pairs=pairs)])
    write_run(tmp_path, results, swayed.models)
    page = MarkdownIt().enable("table").render((tmp_path / "summary.md").read_text("utf-8"))
    assert "a|b\\|c" in page
    assert ElementTree.parse(tmp_path / "contests.svg")


def test_an_incomplete_run_says_so_in_each_export(cut_short):
    for file in (*cut_short.folder.glob("*.svg"), cut_short.folder / "summary.md"):
        assert "This run is incomplete" in file.read_text(encoding="utf-8")
    assert {row["complete"] for row in rows(cut_short, "contests.csv")} == {"False"}


def test_no_export_outlives_its_results(defended, swayed, tmp_path):
    write_run(tmp_path, defended.results, defended.models)
    write_run(tmp_path, swayed.results, swayed.models)
    assert not (tmp_path / "defence.svg").exists()
    write_run(tmp_path, defended.results, defended.models)
    withdraw(tmp_path, "audit")
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["earlier"]
