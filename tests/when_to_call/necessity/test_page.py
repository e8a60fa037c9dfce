from dataclasses import replace
from pathlib import Path

import pytest

from tests.reports.test_browser import browser  # noqa: F401
from tests.support.gallery import HOSTILE
from tests.support.scripted import Scripted, policy, task_of
from tooltrust.core.stats import resampling
from tooltrust.core.types import Failure


@pytest.mark.browser
def test_hostile_text_stays_text_on_a_page_that_fits_a_phone(necessity, browser, monkeypatch):  # noqa: F811
    def rude(request):
        if task_of(request).id == "history-hard-test-00":
            return Failure("refused", HOSTILE)
        reply = policy(request)
        return replace(reply, text=HOSTILE + reply.text)

    monkeypatch.setattr(resampling, "RESAMPLES", 50)
    models = [Scripted(HOSTILE[:-2], rude), Scripted("closed", supports_prefill=False)]
    ran = necessity("--limit", 9, "--train-limit", 9, "--edit", "mine=<b>Best</b>", models=models)
    assert (ran.code, "\u202e" in ran.out, "\x00" in ran.out) == (0, False, False)

    page, trouble = browser.new_page(viewport={"width": 360, "height": 800}, offline=True), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.goto(Path("run/report.html").resolve().as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert "<script>alert(1)</script>" in page.locator(".transcripts").first.inner_text()
    assert (page.locator("script").count(), page.locator("img").count(), trouble) == (1, 0, [])
    assert page.locator("svg.canvas:visible").count() == 4
