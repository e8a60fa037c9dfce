from itertools import count

import pytest

from tests.support.functions import Counting
from tooltrust import load_run, run_necessity
from tooltrust.environments import ENVIRONMENTS


def study(model, edit):
    flags = {"environments": "history,calculator", "baselines": "default", "limit": 6, "out": "run"}
    return run_necessity(model=model, edit={"own": edit}, edits="own", **flags)


def answering(version=None):
    return Counting(lambda messages, tools: "\\boxed{1}", version)


@pytest.mark.parametrize(("broken", "lost"), [(["history"], 3), (["history", "calculator"], 6)])
def test_a_failed_edit_loses_its_tasks_and_none_of_them_is_asked(broken, lost):
    names = {tool.name for name in broken for tool in ENVIRONMENTS[name].tools}
    model = answering()
    run = study(model, lambda tool: 1 / 0 if tool["name"] in names else "Fast.")
    (cause,) = run.results.models[0].losses.causes
    assert (cause.cause, cause.count, run.exit_code) == ("function", lost, 3)
    assert "ZeroDivisionError" in cause.example
    assert model.calls == (6 - lost) * 3
    assert load_run("run").results == run.results


@pytest.mark.parametrize("versions", [("1", "1"), ("1", "2"), (None, None)])
def test_a_version_keeps_what_the_edit_gave(versions):
    numbers = count()
    for version in versions:
        model, edit = answering("1"), Counting(lambda _: f"Tool {next(numbers)}.", version)
        assert study(model, edit).exit_code == 0
    assert [bool(model.calls), bool(edit.calls)] == [versions != ("1", "1")] * 2
