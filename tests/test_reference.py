"""The generated pages of the manual."""

import json
import re
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from docs.reference import generate
from tests.support.checking import checked, measure, rules, server, write_queries
from tests.support.manual import assert_trials_described
from tests.support.simulated import Simulated, calling
from tooltrust.api import run_eval, run_rivals
from tooltrust.cli.commands import app
from tooltrust.core.options import in_file
from tooltrust.servers.check.rules import RULES
from tooltrust.studies import NAMES, options_of

CLI = typer.main.get_command(app)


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


@pytest.mark.parametrize("study", NAMES)
def test_only_the_flags_that_a_file_may_set_have_a_key(study):
    flags = [one for one in options_of(study).flags() if one.kw_only and in_file(one)]
    keys = re.findall(rf"`{study}\.([\w-]+)` \|\n", committed("commands.md"))
    assert set(keys) == {one.name.replace("_", "-") for one in flags} - {"edit"}


@pytest.mark.parametrize("rule", RULES)
def test_a_rules_example_is_found_before_and_not_after(rule, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = generate.RULE_EXAMPLES[rule]

    def check(side, likes=None, accepting=False):
        for name, text in generate.files(side).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(spelled_out(text))
        if likes:
            return measured(likes, example["measure"])
        with pytest.raises(SystemExit):
            CLI.main([*generate.command(example, accepting).split()[1:], "--json"])
        return json.loads(capsys.readouterr().out)

    if "baseline" in example:
        check(example["baseline"], accepting=True)
    found = check(example["before"], example.get("likes"))["findings"]
    assert (rule, RULES[rule].severity) in [(one["rule"], one["severity"]) for one in found]
    if "accept" in example:
        check(example["before"], accepting=True)
    likes = example.get("likes_after", example.get("likes"))
    assert rules(check(example.get("after", example["before"]), likes)) == []


def spelled_out(text):
    text = re.sub(r"<(\d+) spaces>", lambda found: " " * int(found[1]), text)
    return re.sub(r"<(\d+) more characters>", lambda found: "x" * int(found[1]), text)


def measured(likes, name):
    def policy(request):
        return calling(max(request.tools, key=lambda tool: likes in tool.description))

    servers = [server(*json.loads(Path("tools.json").read_text()))]
    flags = {"queries": write_queries("queries.jsonl", 16), "measure": [name]}
    results, findings = measure(servers, Simulated(policy=policy), likes, **flags)
    assert results.complete
    return checked(*servers, measured=results, measured_findings=findings)


def test_every_field_of_the_trials_of_eval_and_rivals_has_a_meaning():
    """The other studies' trials are checked in tests/released, which has a run of each."""
    folder = Path(__file__).parents[1] / "examples" / "eval"
    run = run_eval(folder / "tools.json", queries=folder / "queries.jsonl")
    assert_trials_described("eval", run.trials.to_dict("records"))
    run = run_rivals(folder / "tools.json", queries=folder / "queries.jsonl")
    assert_trials_described("rivals", run.trials.to_dict("records"))
