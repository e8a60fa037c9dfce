import re
import shlex

import pytest
import typer

from tooltrust.cli.commands import app
from tooltrust.cli.help import examples, summary

ROOT = typer.main.get_command(app)
HISTORY = {f"history {name}": one for name, one in ROOT.commands["history"].commands.items()}
COMMANDS = {"": ROOT, **ROOT.commands, **HISTORY}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_and_whole_summaries_and_no_types(tooltrust, name):
    text = " ".join(tooltrust(*name.split(), "--help").out.split())
    assert examples(COMMANDS[name])
    assert all(example in text for example in examples(COMMANDS[name]))
    assert not re.search(r"<(list|path|str|int)|x[<>]=| \{[A-Z]|\[\[|[a-z]\.\.\.", text)
    for inner in getattr(COMMANDS[name], "commands", {}).values():
        assert summary(inner) in text


@pytest.mark.parametrize("example", [line for one in COMMANDS.values() for line in examples(one)])
def test_an_example_uses_flags_that_exist(example):
    words = shlex.split(example.partition(" -- ")[0])[1:]
    command = COMMANDS.get(" ".join(words[:2])) or COMMANDS[words[0]]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    assert {word for word in words if word.startswith("--")} <= flags


def test_a_studys_flags_come_in_groups(tooltrust):
    groups = re.split(r"\n\n(?=\S.*:\n)", tooltrust("audit", "--help").out)
    assert any(group.startswith("Cost and time") and "--max-cost" in group for group in groups)
    assert max(group.count("\n  --") for group in groups) <= 16


def test_a_shell_completes_flags_beside_a_broken_settings_file(tooltrust, monkeypatch, tmp_path):
    (tmp_path / "tooltrust.toml").write_text("[")
    monkeypatch.setenv("_TOOLTRUST_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "tooltrust audit --max-c")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert tooltrust().out.split() == ["--max-cost"]
