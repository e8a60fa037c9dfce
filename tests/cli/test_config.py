from pathlib import Path

import pytest

from tooltrust.cli.config import known_edits


def planned(ran):
    return ran.json["models"][0]["at_most"]["requests"] - 1  # less the preflight


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("tooltrust.toml", 'edits = ["assertive"]\nlimit = 5\nfull = true'),
        ("tooltrust.toml", '\ufeff[audit]\nedits = "assertive"\nlimit = 5\nmax_tokens = 9'),
        ("pyproject.toml", '[tool.tooltrust]\nedits = "assertive"\nlimit = 5\nmax-tokens = 9'),
    ],
)
def test_settings_are_read_and_flags_win(tooltrust, flags, file, text):
    Path(file).write_text(text)
    assert planned(tooltrust(*flags, "--dry-run", "--json")) == 35
    assert planned(tooltrust(*flags, "--dry-run", "--json", "--limit", 2)) == 14


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("limt = 5", "Did you mean 'limit'"),
        ("limit = 2.5", "tooltrust.toml: limit"),
        ("limit = [1]", "takes one value"),
        ("limit = ", "tooltrust.toml is not valid TOML"),
        ("edit = 3", "[edit]"),
        ("trust-remote-code = true", "cannot be set in a file"),
    ],
)
def test_a_bad_setting_is_named(audit, text, said):
    Path("tooltrust.toml").write_text(text)
    ran = audit()
    assert ran.code == 2
    assert said in ran.err


def test_an_edit_in_a_command_s_own_table_is_read(tooltrust):
    Path("tooltrust.toml").write_text('[edits.edit]\nfree = "It is free."')
    assert tooltrust("edits", "free", "--description", "Adds.").out == "Adds. It is free.\n"
    assert known_edits("audit") == {}


def test_edits_lists_and_shows_the_users_own(tooltrust):
    Path("tooltrust.toml").write_text('[edit]\nfree = "It is free."')
    listed = tooltrust("edits").out
    assert "* assertive" in listed
    assert "free" in listed
    assert tooltrust("edits", "free", "--description", "Adds.").out == "Adds. It is free.\n"
    assert "\x1b" not in tooltrust("edits", "free", "--description", "\x1b[2J").out
    assert "best_get_weather" in tooltrust("edits", "assertive@name").out
