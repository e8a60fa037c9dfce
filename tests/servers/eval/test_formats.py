"""An evaluation's output in each format."""

import json
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from markdown_it import MarkdownIt

from tests.support.evaluating import SHOP, by_topic, evaluate, lines, queries_for, tools
from tooltrust import load_run

ROUGH = "<script>x</script> | [a](http://b) \x1b[2J ``` \n::error::x"


def test_every_format_fails_alike_and_keeps_text_as_text(tooltrust):
    asked = lines(*[(f"parcel {ROUGH} {n}", "track") for n in range(8)])
    flags = ["--queries", asked, "--before", tools(SHOP, "old.json"), "--out", "o"]
    ran = tooltrust("eval", tools(SHOP | {"track": "`</pre>`", "bill": ROUGH}), *flags)
    assert (ran.code, "\x1b" in ran.out, "\n::" in ran.out) == (1, False, False)
    assert "track loses its queries: from 100% right to 0% on 8 queries" in ran.out
    schema = json.loads((files("tooltrust.reports") / "eval/results.schema.json").read_text())
    jsonschema.validate(json.loads(Path("o/results.json").read_text()), schema)
    suite = ElementTree.parse("o/junit.xml").getroot()
    assert [c.get("name") for c in suite.iterfind(".//testcase[failure]")] == ["(overall)", "track"]
    (run,) = json.loads(Path("o/results.sarif").read_text())["runs"]
    places = [one["locations"][0]["physicalLocation"]["artifactLocation"] for one in run["results"]]
    assert places == [{"uri": "tools.json"}] * 2
    summary = MarkdownIt("commonmark").enable("table").render(Path("o/summary.md").read_text())
    assert "failed: worse than before" in summary
    assert "<script>" not in summary
    assert "<a " not in summary
    assert Path("o/report.html").read_text().count("<script>") == 1


@pytest.mark.parametrize("model", [None, by_topic])
def test_report_writes_every_format_again(tooltrust, model):
    run = evaluate(model, SHOP | {"track": "Vague."}, before=tools(SHOP, "old.json"), out="o")
    names = ("report.html", "summary.md", "junit.xml", "results.sarif", "trials.jsonl")
    written = {name: Path("o", name).read_text() for name in names}
    for name in names[:-1]:
        Path("o", name).unlink()
    assert tooltrust("report", "o").code == 1
    assert {name: Path("o", name).read_text() for name in written} == written
    assert load_run("o").results == run.results


def test_flags_that_cannot_work_are_refused(tooltrust):
    assert "--model granite" in tooltrust("eval", tools(SHOP)).err
    ran = tooltrust("eval", "tools.json", "--queries", queries_for(), "--retriever", "bm24")
    assert (ran.code, "Did you mean 'bm25'" in ran.err) == (2, True)
