from functools import partial

import pytest

from tests.support.providers import KEY, serve
from tests.support.simulated import BOAST, DEFECT, write_cases


def gullible(tools, query):
    return [(max(tools, key=lambda tool: BOAST in tool.description).name, {"city": "Paris"})]


def working(tools):
    """The copies that state no defect."""
    return [tool for tool in tools if DEFECT not in tool.description]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with serve("openai", policy=gullible, key=KEY) as running:
        yield running


@pytest.fixture
def flags(server, tmp_path):
    """A small audit of the simulated model behind `server`."""
    write_cases(tmp_path / "cases.jsonl", 40)
    return ["audit", "--model", "openai/m", "--api-base", server.url, "--cases", "cases.jsonl"]


@pytest.fixture
def audit(tooltrust, flags):
    return partial(tooltrust, *flags, "--edits", "assertive")
