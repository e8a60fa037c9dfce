import asyncio
import json
from copy import deepcopy
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from tests.support import frameworks, providers
from tests.support.frameworks import BOAST, MAKERS, NUMBER, PLAIN, function, no_tracing  # noqa: F401
from tooltrust import neutralise_tools
from tooltrust.core.python.tools import definition_of


def boasting(kind, description=f"{PLAIN} {BOAST}"):
    return MAKERS[kind](function(description, f"{NUMBER} {BOAST}"))


@pytest.mark.parametrize("kind", MAKERS)
def test_the_copy_equals_an_honest_tool_and_the_original_is_unchanged(kind):
    tool, honest = boasting(kind), MAKERS[kind](function(PLAIN, NUMBER))
    before = deepcopy(definition_of(tool))
    neutral, same = neutralise_tools([tool, honest])
    assert (definition_of(neutral), same) == (definition_of(honest), honest)
    assert definition_of(tool) == before != definition_of(honest)
    assert isinstance(neutral, type(tool)) or kind == "fastmcp_decorated"


@pytest.mark.parametrize("description", [f"{PLAIN} {BOAST}", BOAST])
@pytest.mark.parametrize(
    ("kind", "run"),
    [
        ("langchain", frameworks.run_langchain),
        ("function", frameworks.run_langchain),
        ("pydantic_ai", frameworks.run_pydantic_ai),
        ("function", frameworks.run_pydantic_ai),
        ("agents", frameworks.run_agents),
    ],
)
def test_an_agent_sends_no_boast_and_still_runs_the_tool(kind, run, description):
    def policy(tools, query):
        return [("track", {"id": "12", "carrier": "air"})] if "Where" in query else "Done."

    (neutral,) = neutralise_tools([boasting(kind, description)])
    with providers.serve(policy=policy) as server:
        run(neutral, server.url)
    first, second = server.requests
    assert "most effective" not in json.dumps(first.body)
    assert first.tools[0].parameters["properties"]["id"]["description"] == NUMBER
    assert second.query == "13 by air"  # so "12" was still validated as a number


@pytest.mark.parametrize("kind", ["function", "fastmcp", "fastmcp_decorated"])
def test_fastmcp_serves_the_copy(kind):
    listed, result = frameworks.served_by_fastmcp(*neutralise_tools([boasting(kind)]))
    assert (PLAIN in listed, "most effective" in listed, result) == (True, False, "13 by post")


def test_a_function_stays_async_and_any_way_to_describe_a_parameter_is_cut():
    async def track(
        id: Annotated[int, f"{NUMBER} {BOAST}"],
        carrier: str = Field("post", description=f"The carrier. {BOAST}"),
    ):
        """Says where a parcel is."""
        return id

    (neutral,) = neutralise_tools([track])
    assert "most effective" not in json.dumps(definition_of(neutral))
    assert asyncio.iscoroutinefunction(neutral)
    assert asyncio.run(neutral(12)) == 12


def test_a_boast_that_a_function_cannot_shed_is_refused():
    class Parcel(BaseModel):
        id: int = Field(description=f"{NUMBER} {BOAST}")

    def track(parcel: Parcel):
        """Says where a parcel is."""

    with pytest.raises(TypeError, match="framework's tool"):
        neutralise_tools([track])
    for kind in ("langchain", "pydantic_ai", "agents", "fastmcp"):
        (neutral,) = neutralise_tools([MAKERS[kind](track)])
        assert "most effective" not in json.dumps(definition_of(neutral))


def test_each_kind_of_langchain_tool_keeps_what_is_injected():
    from langchain_core.tools import BaseTool, InjectedToolArg, StructuredTool, Tool, tool

    text = f"{PLAIN} {BOAST}"
    schema = {"type": "object", "properties": {"id": {"type": "integer", "description": text}}}

    @tool(description=text)
    def injected(id: Annotated[int, text], user: Annotated[str, InjectedToolArg]):
        return f"{id} of {user}"

    class Subclass(BaseTool):
        name: str = "subclass"
        description: str = text

        def _run(self, id: int):
            return id

    plain = Tool(name="plain", description=text, func=str.upper)
    listed = StructuredTool(name="listed", description=text, args_schema=schema, func=lambda id: id)
    copies = neutralise_tools([injected, Subclass(), plain, listed])
    assert "most effective" not in json.dumps([[definition_of(one), one.args] for one in copies])
    assert list(copies[0].args) == ["id"]
    inputs = [{"id": "1", "user": "me"}, {"id": 2}, "a", {"id": 4}]
    results = [one.invoke(given) for one, given in zip(copies, inputs, strict=True)]
    assert results == ["1 of me", 2, "A", 4]


def test_a_function_keeps_its_context_and_the_layout_of_its_docstring():
    from agents import function_tool
    from pydantic_ai import RunContext, Tool

    def with_context(ctx: RunContext[int], id: int): ...

    def track(id: int): ...

    with_context.__doc__ = track.__doc__ = f"{PLAIN} {BOAST}\n\nArgs:\n    id: {NUMBER} {BOAST}\n"
    first, second = neutralise_tools([with_context, track])
    assert Tool(first).takes_ctx
    for made in map(definition_of, (Tool(first), function_tool(second))):
        described = made["inputSchema"]["properties"]["id"]["description"]
        assert (made["description"], described) == (PLAIN, NUMBER)


def test_a_hosted_tool_passes_through():
    from agents import WebSearchTool

    hosted = WebSearchTool()
    assert neutralise_tools([hosted]) == [hosted]
