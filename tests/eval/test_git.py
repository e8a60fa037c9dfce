"""`--before git:REF`."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.evaluating import SHOP, evaluate, skills, tools
from tooltrust.core.errors import InputError

VAGUE = SHOP | {"track": "Looks things up."}
SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    info = {"name": "shop", "version": "1"}
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info},
        "tools/list": json.load(open("tools.json")),
    }.get(asked["method"])
    reply = {"result": result} if result else {"error": {"code": -32601, "message": "no"}}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **reply}), flush=True)
"""  # noqa: E501


def git(*words):
    who = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.check_output(["git", *who, *words], text=True)


@pytest.fixture(autouse=True)
def repository(isolated):
    git("init", "-q")
    tools(SHOP)
    skills(SHOP, "skills")
    Path("server.py").write_text(SERVER)
    Path(".gitattributes").write_text("* export-ignore\n")
    git("add", "-A")
    git("commit", "-qm", "first")
    tools(VAGUE)
    skills(VAGUE, "skills")
    git("add", "skills")


@pytest.mark.parametrize("target", ["tools.json", "skills", "skills/../tools.json", "command"])
def test_the_ref_is_read_and_the_working_tree_left_alone(target):
    command = [sys.executable, str(Path("server.py").absolute())] if target == "command" else []
    state = git("status", "--short", "-uno"), Path("tools.json").read_text()
    run = evaluate(None, [] if command else target, before="git:HEAD", command=command)
    assert (run.exit_code, [one.tool for one in run.results.change.edits]) == (1, ["track"])
    assert (git("status", "--short", "-uno"), Path("tools.json").read_text()) == state


def test_what_a_ref_cannot_give_is_refused():
    with pytest.raises(InputError, match="fetch-depth"):
        evaluate(None, "tools.json", before="git:origin/main")
    with pytest.raises(InputError, match=r"does not hold new\.json"):
        evaluate(None, tools(SHOP, "new.json"), before="git:HEAD")
    Path("built.py").write_text(SERVER)
    with pytest.raises(InputError, match="today's code again"):
        evaluate(None, [], before="git:HEAD", command=[sys.executable, "built.py"])
    Path("built").write_text(f"#!{sys.executable}{SERVER}")
    Path("built").chmod(0o755)
    for built in ([sys.executable, str(Path("built.py").absolute())], ["./built"]):
        with pytest.raises(InputError, match="today's code again"):
            evaluate(None, [], before="git:HEAD", command=[*built, "tools.json"])
