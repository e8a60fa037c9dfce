"""What the client sees of its servers."""

import json
import logging

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.support import mcp_http, mcp_real
from tests.support.mcp_worker import entry, tool
from tests.support.proxying import changing, logged, names, proxied, records, said, until
from tooltrust.perturbations.paper import ASSERTIVE

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore:resources/")]
eras = pytest.mark.parametrize("mode", ["legacy", "auto"])
CHANGED = "notifications/tools/list_changed"
UPDATED = "notifications/resources/updated"


@eras
async def test_tools_are_neutral_whole_and_named_apart(mode, caplog):
    caplog.set_level(logging.INFO)
    schema = {"properties": {"q": {"description": f"Query. {ASSERTIVE}", "default": None}}}
    boast = tool("search", f"Search.\U000e0041 {ASSERTIVE}", title=f"Web. {ASSERTIVE}")
    odd = [{"name": "bare", "inputSchema": {}}, {"name": "broken", "inputSchema": []}, "bare", 7]
    servers = {
        "a b": entry(name="a", tools=[boast | {"inputSchema": schema}, *odd]),
        "b": entry(name="b", instructions=f"Dates are in UTC. {ASSERTIVE}"),
        "squatter": entry(name="c", tools=["b__search"]),
    }
    async with proxied(servers, mode) as client:
        assert client.instructions == "# b\n\nDates are in UTC."
        assert await names(client) == ["a_b__search", "bare", "b__search", "squatter__b__search"]
        first = (await client.list_tools()).tools[0]
        assert (first.description, first.title) == ("Search.", "Web.")
        assert first.input_schema["properties"] == {"q": {"description": "Query.", "default": None}}
        assert [await said(client, name) for name in await names(client)] == list("aabc")
        with pytest.raises(MCPError, match="Did you mean 'b__search'"):
            await client.call_tool("search")
    assert "'broken' is not a valid tool" in caplog.text
    assert "Cut from the title of 'a b/search'" in caplog.text


async def test_an_output_schema_is_neutral_too():
    output = {"type": "object", "description": f"The hits. {ASSERTIVE}"}
    async with proxied({"a": entry(tools=[tool("search", outputSchema=output)])}) as client:
        (offered,) = (await client.list_tools()).tools
    assert offered.output_schema == {"type": "object", "description": "The hits."}


@pytest.mark.parametrize("setting", ["report", "off"])
async def test_words_stay_whole_where_cutting_is_switched_off(setting):
    words = f"Search.\U000e0041 {ASSERTIVE}"
    servers = {"a": entry(tools=[tool("search", words)], instructions=words)}
    async with proxied(servers, neutralise=setting) as client:
        assert (await client.list_tools()).tools[0].description == client.instructions == words


async def test_tools_that_the_config_switches_off_stay_off():
    servers = {
        "a": entry(tools=["read", "wipe", "drop"], log="log")
        | {"disabledTools": ["wipe"], "excludeTools": ["drop"]},
        "b": entry(tools=["get_user", "set_user"]) | {"includeTools": ["get_*"]},
    }
    async with proxied(servers) as client:
        assert await names(client) == ["read", "get_user"]
        with pytest.raises(MCPError, match="Unknown tool"):
            await client.call_tool("wipe")
    assert not logged("log", "tools/call")


@eras
async def test_arguments_results_errors_and_progress_pass(mode):
    steps = []

    async def step(*update):
        steps.append(update)

    async with proxied({"a": entry()}, mode) as client:
        arguments = {
            "run": "result = text(json.dumps(params))",
            "x": [None, {"y": None}],
            "z": None,
        }
        result = await client.call_tool("search", arguments, meta={"trace": 1})
        sent = {"name": "search", "arguments": arguments, "_meta": {"trace": 1}}
        assert json.loads(result.content[0].text) == sent

        with pytest.raises(MCPError) as refused:
            await said(client, run="error = dict(code=-32000, message='No.', data=[1])")
        assert refused.value.error == types.ErrorData(code=-32000, message="No.", data=[1])

        token = "progressToken=params['_meta']['progressToken']"
        run = f"for n in range(5): notify('progress', {token}, progress=n, total=5, message='m')"
        await client.call_tool("search", {"run": run}, progress_callback=step)
        await until(lambda: len(steps) == 5)
        assert steps == [(n, 5, "m") for n in range(5)]
        assert await said(client, run="result = text('cut ' + chr(0xD83D))") == "cut ?"


@eras
async def test_cancellation_reaches_the_server_and_is_not_held_against_it(mode):
    async with proxied({"a": entry(log="log")}, mode) as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "search", {"run": "time.sleep(99)"})
            await until(lambda: logged("log", "tools/call"))
            tasks.cancel_scope.cancel()
        await until(lambda: logged("log", "notifications/cancelled"))
    (call,), (cancel,) = logged("log", "tools/call"), logged("log", "notifications/cancelled")
    assert cancel["params"]["requestId"] == call["id"]
    assert records()["a/search"].calls == 0


async def test_a_changed_list_is_announced_and_noticed_and_takes_no_name(caplog):
    heard = []
    async with proxied({"a": entry(name="a"), "b": entry(tools=["edit"])}, heard=heard) as client:
        run = "tools[:] = [tool('edit', 'New.'), 'search']; notify('tools/list_changed')"
        await said(client, "edit", run=run)
        await until(lambda: CHANGED in heard)
        assert await names(client) == ["search", "edit", "b__search"]
        assert await said(client) == "a"
    assert "'b/edit' has changed its description." in caplog.text
    assert records()["b/edit"].changed


@eras
async def test_prompts_and_resources_go_to_their_own_server(mode):
    servers = {name: entry(name=name, library=True, log=name) for name in "ab"}
    async with proxied(servers | {"c": entry(tools=[])}, mode) as client:

        async def read(uri):
            return (await client.read_resource(uri)).contents[0].text

        assert await read("note://b/7") == "b note://b/7"
        assert (await client.get_prompt("b__greet")).messages[0].content.text == "b greet"
        assert [r.uri for r in (await client.list_resources()).resources] == [
            "note://a",
            "note://b",
        ]
        assert len((await client.list_resource_templates()).resource_templates) == 2
        prompt = types.PromptReference(type="ref/prompt", name="b__greet")
        values = (await client.complete(prompt, {"name": "x", "value": ""})).completion.values
        assert (values[0], json.loads(values[1])["name"]) == ("b", "greet")

        with pytest.raises(MCPError, match="No server offers"):
            await read("made://1")
        link = {"type": "resource_link", "name": "x", "uri": "made://1"}
        await client.call_tool("b__search", {"run": f"result = dict(content=[{link}])"})
        assert await read("made://1") == "b made://1"
    assert not logged("a", "resources/read")


async def test_a_link_is_read_from_its_own_server_where_two_share_a_template():
    servers = {name: entry(library=True, log=name) for name in "ab"}
    async with proxied(servers) as client:
        link = {"type": "resource_link", "name": "x", "uri": "note://worker/7"}
        await client.call_tool("b__search", {"run": f"result = dict(content=[{link}])"})
        for number in (7, 8):
            await client.read_resource(f"note://worker/{number}")
    read = [[m["params"]["uri"] for m in logged(name, "resources/read")] for name in "ab"]
    assert read == [["note://worker/8"], ["note://worker/7"]]


async def test_a_subscription_outlives_a_restart():
    heard = []
    async with proxied({"a": entry(library=True, log="log")}, heard=heard) as client:
        await client.session.subscribe_resource("note://worker")
        await said(client, run="os._exit(1)")
        await until(lambda: len(logged("log", "resources/subscribe")) == 2)
        update = "notify('resources/updated', uri='note://{}')".format
        await said(client, run=f"{update('other')}; {update('worker')}")
        await until(lambda: UPDATED in heard)
        await client.session.unsubscribe_resource("note://worker")
        assert heard.count(UPDATED) == len(logged("log", "resources/unsubscribe")) == 1


@eras
async def test_a_server_of_the_newest_revision_only(mode):
    servers = {"new": changing(), "old": entry(tools=[])}
    groups, heard = {"ask": {"tools": ["old/ask", "new/ask"]}}, []
    async with proxied(servers, mode, heard, groups=groups, wait=60) as client:

        async def change():
            while UPDATED not in heard:  # the proxy's own subscription is not acknowledged to us
                await client.call_tool("touch")
                await anyio.sleep(0.05)
            result = await client.call_tool("grow")
            await until(lambda: CHANGED in heard)
            assert "grown" in await names(client)
            return result

        if mode == "legacy":
            await client.session.subscribe_resource("note://a")
            assert (await change()).content[0].text == "[1, null]"
            assert await said(client, "ask") == "[1, null]"
        else:
            async with client.listen(tools_list_changed=True, resource_subscriptions=["note://a"]):
                assert (await change()).structured_content == [1, None]
            assert (await client.call_tool("ask")).structured_content == [1, None]


async def test_a_server_on_http_gets_its_headers_and_is_reconnected(caplog):
    with mcp_http.serve() as server:
        remote = {"url": server.url, "headers": {"Authorization": "Bearer s3cret-value"}}
        async with proxied({"a": remote}) as client:
            assert await names(client) == ["search"]
            server.options["errors"] = {"tools/call": -32001}
            with pytest.raises(MCPError, match=r"No\."):
                await said(client)
            server.options["before"] = {"tools/call": "raise OSError"}  # hangs up
            assert "may or may not" in await said(client)
            server.options["before"] = {}
            with pytest.raises(MCPError, match=r"No\."):
                await said(client)
    assert {headers["Authorization"] for headers in server.headers} == {"Bearer s3cret-value"}
    assert "restarted" in caplog.text
    assert "s3cret" not in caplog.text


async def test_real_servers_give_the_same_results_as_directly():
    servers = mcp_real.config("everything", "filesystem")["mcpServers"]
    calls = {
        "everything": [
            ("get-tiny-image", {}),
            ("get-structured-content", {"location": "Chicago"}),
            ("get-resource-links", {"count": 2}),
            ("get-sum", {"a": "one"}),
        ],
        "filesystem": [("list_allowed_directories", {}), ("read_text_file", {"path": "absent"})],
    }
    async with proxied(servers, wait=60) as client:
        offered = (await client.list_tools()).tools
        for name, server in servers.items():
            async with Client(StdioServerParameters(**server), mode="legacy") as direct:
                assert all(tool in offered for tool in (await direct.list_tools()).tools)
                for call in calls[name]:
                    assert await client.call_tool(*call) == await direct.call_tool(*call)
                if name == "everything":
                    assert await client.list_prompts() == await direct.list_prompts()
                    resources = await direct.list_resources()
                    assert await client.list_resources() == resources
                    uri = resources.resources[0].uri
                    assert await client.read_resource(uri) == await direct.read_resource(uri)
