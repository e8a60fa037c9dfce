import io
import pickle

import pytest

from tooltrust.cli.console import show
from tooltrust.reports.blocks import (
    GateReport,
    Notes,
    Paragraph,
    Verdict,
    as_markdown,
    as_text,
    next_steps,
)
from tooltrust.reports.plain import inert

BLOCKS = [Paragraph("Before."), Verdict("bad", "Failed \x1b[32m", "Why."), next_steps(["Fix it."])]
PLAIN = "Before.\n\nFailed \\x1b[32m\nWhy.\n\nWhat to do:\nFix it.\n"


@pytest.fixture
def printed(monkeypatch):
    def print_text(text, is_terminal=True, **variables):
        stream = io.StringIO()
        stream.isatty = lambda: is_terminal
        monkeypatch.setattr("sys.stdout", stream)
        for name, value in ({"NO_COLOR": "", "TERM": "xterm"} | variables).items():
            monkeypatch.setenv(name, value)
        show(text)
        return stream.getvalue()

    return print_text


def test_a_terminal_gets_the_headline_in_colour_and_no_other_code(printed):
    expected = PLAIN.replace("Failed \\x1b[32m", "\x1b[1;31mFailed \\x1b[32m\x1b[0m")
    assert printed(as_text(BLOCKS)) == expected
    assert printed(pickle.loads(pickle.dumps(inert(as_text(BLOCKS))))) == expected


@pytest.mark.parametrize("how", [{"is_terminal": False}, {"NO_COLOR": "1"}, {"TERM": "dumb"}])
def test_a_pipe_and_no_color_get_plain_text(printed, how):
    assert printed(as_text(BLOCKS), **how) == PLAIN


def test_a_gate_ends_on_its_verdict_in_its_tone(printed):
    report = GateReport("title", "Passed.", [Notes(["Checked."])], [], "good")
    assert printed(report.text()) == "Checked.\n\x1b[1;32mPassed.\x1b[0m\n"


def test_markdown_sets_the_headline_in_bold():
    blocks = [Verdict("good", "Passed.", "All <b>."), next_steps([])]
    assert as_markdown("T", blocks) == "## T\n\n**Passed.** All \\<b\\>."
