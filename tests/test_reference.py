"""The generated pages of the manual."""

import re

import pytest
from markdown_it import MarkdownIt

from docs.reference import generate
from tooltrust.api import STUDIES


def committed(name):
    return (generate.FOLDER / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("name", generate.PAGES)
def test_a_page_is_not_stale(name):
    is_current = committed(name) == generate.page_text(name)
    assert is_current, "Run `python docs/reference/generate.py`."


def test_text_stays_text_in_a_table():
    cell = generate.escaped("a|b `c|d` <i> *e* [f](g) ${H} --max-cost")
    html = MarkdownIt().enable("table").render(generate.table(["head"], [[cell]]))
    assert re.findall("<td>(.*)</td>", html) == [
        "a|b <code>c|d</code> &lt;i&gt; *e* [f](g) ${H} <code>--max-cost</code>"
    ]


@pytest.mark.parametrize("study", STUDIES)
def test_only_the_flags_that_a_file_may_set_have_a_key(study):
    flags = [one for one in STUDIES[study].flags() if one.kw_only and one.metadata["flag"].in_file]
    keys = re.findall(rf"`{study}\.([\w-]+)` \|\n", committed("commands.md"))
    assert set(keys) == {one.name.replace("_", "-") for one in flags} - {"edit"}
