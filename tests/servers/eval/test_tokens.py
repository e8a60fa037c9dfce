"""The change in tokens that `--before` shows."""

import json
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, evaluate, queries_for, skills, tools

pytestmark = pytest.mark.usefixtures("tooltrust")
THREE_WORDS = "It runs daily"


def test_each_tools_change_is_split_into_description_and_schema(tooltrust):
    described = {name: text for name, text in SHOP.items() if name != "search"}
    described |= {"track": f"{THREE_WORDS} {SHOP['track']}", "<new>": "Mows lawns."}
    path = Path(tools(described))
    listed = json.loads(path.read_text())
    listed["tools"][1]["inputSchema"]["properties"] = {"id": {"type": "integer"}}
    path.write_text(json.dumps(listed))
    before = tools(SHOP, "before.json")
    ran = tooltrust("eval", path, "--queries", queries_for(), "--before", before, "--out", "out")

    results = json.loads(Path("out/results.json").read_text())
    tokens = results["change"]["tokens"]
    changes = {change["tool"]: change for change in tokens["tools"]}
    assert changes.keys() == {"track", "refund", "search", "<new>"}
    assert (changes["track"]["description"], changes["track"]["parameters"]) == (3, 0)
    assert changes["refund"]["description"] == 0 < changes["refund"]["parameters"]
    assert changes["search"]["after"] == changes["<new>"]["before"] == 0
    for change in changes.values():
        assert change["after"] - change["before"] == change["description"] + change["parameters"]
    assert tokens["after"] == sum(tool["tokens"] for tool in results["tools"])
    assert tokens["after"] - tokens["before"] == sum(
        change["after"] - change["before"] for change in changes.values()
    )
    for report in (ran.out, *(Path("out", n).read_text() for n in ("summary.md", "report.html"))):
        assert f"{tokens['before']} to {tokens['after']}" in report
    assert "<new>" not in Path("out/report.html").read_text()


def test_a_skill_has_only_a_description():
    edited = skills(SHOP | {"bill": f"{THREE_WORDS} {SHOP['bill']}"}, "now/skills")
    (change,) = evaluate(
        None, edited, before=skills(SHOP, "old/skills")
    ).results.change.tokens.tools
    assert (change.tool, change.description, change.parameters) == ("bill", 3, 0)
