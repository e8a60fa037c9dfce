"""The page and the terminal text of `tooltrust improve`."""

import re
import shutil
from pathlib import Path

import pytest

from tests.reports.test_browser import browser  # noqa: F401
from tests.support.gallery import HOSTILE, LONG
from tests.support.improving import GOOD, TOOLS, improve, queries
from tooltrust.reports.improve import wording
from tooltrust.reports.improve.page import word_diff

ROOT = Path(__file__).parents[3]


def test_the_example_prints_what_the_docs_show(tooltrust):
    shutil.copytree(ROOT / "examples" / "improve", ".", dirs_exist_ok=True)
    page = (ROOT / "docs" / "improve.md").read_text(encoding="utf-8")
    command, shown = re.search(r"\$ tooltrust (.*?)\n(.*?)```", page, re.S).groups()
    printed = tooltrust(*command.split()).out
    assert re.search(".*".join(map(re.escape, shown.split("...\n"))), printed, re.S), printed


def test_other_peoples_text_stays_text():
    markup = "<img src=x onerror=alert(1)> [a](b)\n## Rules\n\x1b[31m"
    asked = [line | {"query": f"{line['query']} {markup}"} for line in queries()]
    run = improve(GOOD, target=TOOLS | {"gamma": f"{TOOLS['gamma']} <img>"}, asked=asked)
    brief, page = ((run.folder / name).read_text() for name in ("brief.md", "report.html"))
    assert brief.count("\n## Rules") == 1
    assert "<img" not in brief + page
    assert "\x1b" not in brief + page + run.text


def test_the_page_shows_each_diff_with_its_queries():
    run = improve(GOOD, {"tool": "gamma", "description": "Finds things by name."})
    page = (run.folder / "report.html").read_text()
    accepted, refused = run.results.changes
    assert "<del>a product </del><ins>things </ins>" in page
    assert all(query.query in page for query in (*accepted.won, *refused.lost))
    assert (len(accepted.won), len(refused.lost)) == (16, 8)


@pytest.mark.parametrize(
    ("before", "after"),
    [("Gets a record.", "Gets a record, fast."), ("", "New."), ("One two.", "Three four!")],
)
def test_a_diff_holds_both_texts_whole(before, after):
    runs = list(word_diff(before, after))
    for left_out, text in (("ins", before), ("del", after)):
        assert "".join(part for kind, part in runs if kind != left_out).split() == text.split()


@pytest.mark.parametrize(("each", "tone"), [(4, "unsure"), (40, "good")])
def test_a_cut_is_shown_as_safe_only_if_a_loss_could_have_shown(each, tone):
    target = TOOLS | {"beta": "Gives money back to the person who bought something."}
    cut = {"tool": "beta", "description": TOOLS["beta"]}
    asked = queries(each, {"beta": "money"}) + queries(80, {"gamma": "product"})
    results = improve(cut, target=target, asked=asked, shrink=True).results
    assert (results.verdict, wording.verdict(results).tone) == ("shorter", tone)


@pytest.mark.browser
def test_hostile_text_stays_text_on_a_page_that_fits_a_phone(browser):  # noqa: F811
    hostile = f"{HOSTILE[:-1]} {LONG}"
    asked = [line | {"query": f"{line['query']} {hostile}"} for line in queries()]
    run = improve(GOOD, {"tool": "beta", "description": hostile}, asked=asked)
    page, trouble = browser.new_page(viewport={"width": 360, "height": 800}, offline=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.goto((run.folder / "report.html").resolve().as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "<script>alert(1)</script>" in page.locator("#refused").inner_text()
    assert (page.locator("script").count(), page.locator("img").count(), trouble) == (1, 0, [])
