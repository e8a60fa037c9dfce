"""What a server can ask of the client, and learn of it, through the proxy."""

import json
import logging
from pathlib import Path

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from tests.support import mcp_real
from tests.support.mcp_worker import entry, text, tool
from tests.support.proxying import (
    changing,
    logged,
    names,
    proxied,
    records,
    remote,
    said,
    until,
)

pytestmark = [pytest.mark.anyio, pytest.mark.filterwarnings("ignore::mcp.MCPDeprecationWarning")]
eras = pytest.mark.parametrize("mode", ["legacy", "auto"])
ROOTS = "result = text(state.get('roots', 'anywhere'))"
FORM = {"type": "object", "properties": {"ok": {"type": "boolean"}}}


def able(roots, pause=0):
    """The arguments of a client that takes every request of a server."""

    async def list_roots(context):
        await anyio.sleep(pause)
        return types.ListRootsResult(roots=[types.Root(uri=uri) for uri in roots])

    async def sample(context, params):
        words = types.TextContent(type="text", text=f"Re: {params.messages[0].content.text}")
        return types.CreateMessageResult(role="assistant", content=words, model="m")

    async def elicit(context, params):
        await anyio.sleep(pause)
        return types.ElicitResult(action="accept", content={"ok": True})

    return {
        "list_roots_callback": list_roots,
        "sampling_callback": sample,
        "elicitation_callback": elicit,
    }


@eras
async def test_no_call_overtakes_the_roots_at_a_start_a_change_or_a_restart(mode):
    roots = ["file:///a"]
    async with proxied({"a": entry(roots=True)}, mode, client=able(roots, 0.1)) as client:
        assert await said(client, run=ROOTS) == "file:///a"
        roots[:] = ["file:///a/b"]
        if mode == "legacy":
            await client.session.send_roots_list_changed()
        assert await said(client, run=ROOTS) == "file:///a/b"
        await said(client, run="os._exit(1)")
        assert await said(client, run=ROOTS) == "file:///a/b"


@eras
async def test_sampling_and_elicitation_pass_and_the_call_runs_once(mode):
    message = {"role": "user", "content": {"type": "text", "text": "Hi"}}
    run = (
        f"a = ask('sampling/createMessage', messages=[{message}], maxTokens=5)\n"
        f"b = ask('elicitation/create', message='Sure?', requestedSchema={FORM})\n"
        "result = text(json.dumps([a['content']['text'], b['content']]))"
    )
    async with proxied({"a": entry(log="log")}, mode, client=able([])) as client:
        assert json.loads(await said(client, run=run)) == ["Re: Hi", {"ok": True}]
    assert len(logged("log", "tools/call")) == records()["a/search"].success == 1


@eras
async def test_the_time_that_a_user_takes_is_not_the_servers(mode):
    run = f"result = text(ask('elicitation/create', message='?', requestedSchema={FORM})['action'])"
    async with proxied({"a": entry()}, mode, client=able([], 1.2), timeout=1) as client:
        assert await said(client, run=run) == "accept"


async def test_a_round_cannot_be_resumed_twice_or_as_another_tool():
    run = f"ask('elicitation/create', message='?', requestedSchema={FORM})"
    async with proxied({"a": entry(tools=["search", "wipe"])}, "auto", client=able([])) as client:
        call = client.session.call_tool
        first = await call("search", {"run": run}, allow_input_required=True)
        answers = dict.fromkeys(first.input_requests, types.ElicitResult(action="decline"))
        again = {"request_state": first.request_state, "input_responses": answers}
        with pytest.raises(MCPError, match="is over"):
            await call("wipe", {}, **again)
        assert (await call("search", {"run": run}, **again)).content[0].text == "worker"
        with pytest.raises(MCPError, match="is over"):
            await call("search", {"run": run}, **again)


@eras
async def test_a_server_is_told_of_the_client_and_of_nothing_that_it_lacks(mode):
    info = types.Implementation(name="editor", version="7")
    run = "result = text(json.dumps(state['hello']))"
    for arguments, kinds in [({}, []), (able([]), ["elicitation", "roots", "sampling"])]:
        async with proxied(
            {"a": entry()}, mode, client=arguments | {"client_info": info}
        ) as client:
            hello = json.loads(await said(client, run=run))
        assert sorted(hello["capabilities"]) == kinds
        assert hello["clientInfo"] == {"name": "editor", "version": "7"}


@eras
async def test_the_operator_may_keep_roots_from_the_servers(mode):
    arguments = {"client": able(["file:///"]), "roots": False}
    async with proxied({"a": entry(roots=True)}, mode, **arguments) as client:
        assert await said(client, run=ROOTS) == "anywhere"
        assert "no roots" in await said(client, run="result = text(ask('roots/list')['message'])")


@pytest.mark.parametrize("heeds", [True, False])
async def test_a_server_that_lists_nothing_until_it_has_asked_for_roots(heeds, caplog):
    reads_one = "send(id='r', method='roots/list'); sys.stdin.readline(); options['on'] = {}"
    on = {"tools/list": f"{reads_one}; options['roots'] = {heeds}"}
    async with proxied({"a": entry(on=on)}, "auto", client=able(["file:///a"])) as client:
        assert await said(client, run=ROOTS) == ("file:///a" if heeds else "anywhere")
    assert ("may work without them" in caplog.text) != heeds


async def test_roots_that_are_declared_only_with_a_later_request_still_bind():
    async with proxied({"a": entry(roots=True)}, "auto") as client:
        assert await said(client, run=ROOTS) == "anywhere"
        session = client.session
        session._list_roots_callback = able(["file:///a"])["list_roots_callback"]
        session.adopt(session.discover_result)
        assert await said(client, run=ROOTS) == "file:///a"


@eras
async def test_log_messages_pass_before_the_result_at_the_clients_level(mode):
    heard = []

    async def hear(params):
        heard.append(params.data)

    arguments = {"logging_callback": hear, "log_level": "warning"}
    servers = {"a": entry(log="log", offers={"logging": {}})}
    async with proxied(servers, mode, client=arguments) as client:
        if mode == "legacy":
            await client.session.set_logging_level("warning")
            await said(client, run="os._exit(1)")
            await until(lambda: len(logged("log", "logging/setLevel")) == 2)
        run = "for level in ('info', 'error'): notify('message', level=level, data=level)"
        await said(client, run=run)
        await until(lambda: "error" in heard)
    assert heard == (["info", "error"] if mode == "legacy" else ["error"])


@eras
async def test_a_server_of_both_revisions_is_spoken_to_in_the_clients(mode):
    async with proxied({"a": changing("both")}, mode, wait=60) as client:
        assert ("newer" in await names(client)) == (mode == "auto")


async def test_a_newer_servers_question_reaches_an_older_client():
    async with proxied({"a": changing()}, client=able(["file:///a"]), wait=60) as client:
        assert await said(client, "confirm") == '["file:///a"]'


@pytest.mark.parametrize(
    "fault", [{"ignores": ["server/discover"]}, {"on": {"server/discover": "os._exit(1)"}}]
)
async def test_an_older_server_may_ignore_or_die_of_the_newer_greeting(fault, caplog):
    async with proxied({"a": entry(**fault)}, "auto") as client:
        assert await said(client) == "worker"
    assert "did not start" not in caplog.text


async def test_what_cannot_pass_is_said(caplog):
    caplog.set_level(logging.INFO)
    offers = {"tasks": {}, "logging": {}, "extensions": {"example/ui": {}}}
    async with proxied({"a": entry(offers=offers)}) as client:
        await names(client)
    assert "does not pass on 'tasks', 'example/ui' of 'a'" in caplog.text


@eras
async def test_a_parameter_is_mirrored_into_its_header(mode):
    region = {"type": "string", "x-mcp-header": "Region"}
    listed = tool("search", inputSchema={"type": "object", "properties": {"region": region}})

    def answer(message, headers):
        mirrored = [headers[f"Mcp-{name}"] for name in ("Method", "Name", "Param-Region")]
        result = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
            "tools/list": {"tools": [listed]},
            "tools/call": text(json.dumps(mirrored)),
        }.get(message["method"])
        return 200 if result else 400, result

    with remote(answer) as url:
        async with proxied({"a": {"url": url}, "b": entry()}, mode) as client:
            mirrored = json.loads(await said(client, "a__search", region="eu"))
    assert mirrored == ["tools/call", "search", "eu"]


@eras
async def test_the_filesystem_server_refuses_a_write_outside_the_roots(mode):
    narrow = Path("narrow").resolve()
    narrow.mkdir()
    servers = mcp_real.config("filesystem")["mcpServers"]
    servers["filesystem"]["args"].append(str(narrow.parent))
    async with proxied(servers, mode, client=able([narrow.as_uri()]), wait=60) as client:
        for path, refused in [(narrow.parent / "outside", True), (narrow / "inside", False)]:
            result = await client.call_tool("write_file", {"path": str(path), "content": "x"})
            assert (result.is_error, path.exists()) == (refused, not refused)


async def test_the_everything_server_offers_the_same_tools_as_directly():
    servers, arguments = mcp_real.config("everything")["mcpServers"], able(["file:///a"])
    async with Client(StdioServerParameters(**servers["everything"]), **arguments) as direct:
        expected = await names(direct)
    async with proxied(servers, "auto", client=arguments, wait=60) as client:
        assert await names(client) == expected
        assert "Re: " in await said(client, "trigger-sampling-request", prompt="Hi")
        assert "file:///a" in await said(client, "get-roots-list")
    assert len(expected) >= mcp_real.TOOL_COUNTS["everything"]
