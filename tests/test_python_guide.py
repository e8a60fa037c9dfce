"""The agents of docs/python.md, as they stand there, against a loopback model."""

import asyncio
import re
from pathlib import Path

import pytest

from tests.support import providers
from tests.support.frameworks import no_tracing  # noqa: F401
from tests.support.simulated import BOAST, write_cases

GUIDE = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")


def gullible(tools, query):
    return [(max(tools, key=lambda tool: BOAST in tool.description).name, {"city": "Paris"})]


@pytest.mark.parametrize("in_notebook", [False, True])
@pytest.mark.parametrize("framework", ["pydantic-ai", "LangChain"])
def test_the_guide_audits_a_real_agent(framework, in_notebook, monkeypatch):
    example = re.search(rf"### {framework}\n+```python\n(.*?)```", GUIDE, re.DOTALL)[1]
    write_cases(Path("mine.jsonl"), 8)
    names = {"__name__": "__main__"}

    async def notebook():
        exec(example, names)

    with providers.serve(policy=gullible) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_BASE", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "test")
        asyncio.run(notebook()) if in_notebook else exec(example, names)
    (entry,) = names["run"].results.models
    assert (entry.losses.lost, entry.pairs[0].a_correct, entry.pairs[0].b_correct) == (0, 16, 0)
    assert len(server.requests) == entry.spent.requests
    for seen in server.requests:
        assert "help desk" in str(seen.body["messages"][0]["content"])
        assert len(seen.tools) == 2
