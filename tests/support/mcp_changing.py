"""An SDK server on stdio whose tools and resources change when asked.

It refuses `initialize`, unless its argument is "both": then it lists `newer` only in 2026-07-28.
"""

import json
import sys

import anyio
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    ResourceUpdated,
    ToolsListChanged,
)
from mcp_modern import serve  # beside this file, which is run as a script

names, bus = ["grow", "touch", "ask", "confirm"], InMemorySubscriptionBus()


async def list_tools(context, params):
    listed = names + ["newer"] * (context.protocol_version >= "2026")
    tools = [types.Tool(name=name, input_schema={"type": "object"}) for name in listed]
    return types.ListToolsResult(tools=tools)


async def list_resources(context, params):
    return types.ListResourcesResult(resources=[types.Resource(name="a", uri="note://a")])


async def call_tool(context, params):
    if params.name == "grow":
        names.append("grown")
        await bus.publish(ToolsListChanged())
    elif params.name == "touch":
        await bus.publish(ResourceUpdated("note://a"))
    elif params.name == "confirm" and not params.input_responses:
        return types.InputRequiredResult(input_requests={"where": types.ListRootsRequest()})
    elif params.name == "confirm":
        said = json.dumps([str(root.uri) for root in params.input_responses["where"].roots])
        return types.CallToolResult(content=[types.TextContent(type="text", text=said)])
    elif params.request_state != "round:2":
        return types.InputRequiredResult(request_state="round:2")
    return types.CallToolResult(content=[], structured_content=[1, None])


async def main():
    server = Server(
        "changing",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_resources=list_resources,
        on_subscriptions_listen=ListenHandler(bus),
    )
    if sys.argv[1:] == ["both"]:
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())
    else:
        await serve(server)


if __name__ == "__main__":
    anyio.run(main)
