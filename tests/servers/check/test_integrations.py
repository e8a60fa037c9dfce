"""The pre-commit hooks and the function for pytest."""

import re
from pathlib import Path

import pytest
import yaml

import tooltrust as package
from tests.support import mcp_faulty
from tests.support.checking import BOASTING, tool, write_tools
from tooltrust.core.errors import InputError

ROOT = Path(__file__).parents[3]


def test_the_hooks_run_as_pre_commit_calls_them(tooltrust):
    files, live, skills = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    names = ["mcp/tools.json", "weather.tools.yaml", "mcp-tools.json", "src/shop_tools.yml"]
    others = ["package.json", "devtools.json", "dotnet-tools.json", ".config/dotnet-tools.json"]
    others += ["tsconfig.tools.json", ".github/workflows/update-tools.yml", "locales/en/tools.json"]
    assert [name for name in names + others if re.search(files["files"], name)] == names
    write_tools(names[0], tool(description=BOASTING))
    assert tooltrust(*files["entry"].split()[1:], names[0]).code == 1
    assert re.search(skills["files"], "skills/pdf/SKILL.md")
    server = mcp_faulty.command(tools=[mcp_faulty.tool("ping")])
    assert tooltrust(*live["entry"].split()[1:], "--", *server).code == 0


def test_the_assertion_takes_dicts_files_and_commands():
    assert package.assert_no_findings([tool()])["passed"]
    bad = tool(description=BOASTING)
    for target in ({"target": [bad]}, {"target": Path(write_tools("t.json", bad))}):
        with pytest.raises(AssertionError, match=r"error \[assertive-cue\]"):
            package.assert_no_findings(**target)
    command = mcp_faulty.command(tools=[bad])
    assert package.assert_no_findings(command=command, ignore={"@weather": "ours"})["ignored"]


def test_the_assertion_takes_the_tools_of_the_sdk():
    from mcp.types import Tool

    with pytest.raises(AssertionError, match="1 error"):
        package.assert_no_findings([Tool.model_validate(tool(description=BOASTING))])


def test_the_assertion_fails_on_nothing_and_refuses_slips():
    with pytest.raises(AssertionError, match="not checked"):
        package.assert_no_findings([], fail_on="never")
    for slip in ({"fail_on": "errors"}, {"command": "a b"}, {"ignore": {"changed": ""}}):
        with pytest.raises(InputError):
            package.assert_no_findings([tool()], **slip)
