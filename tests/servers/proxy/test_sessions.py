"""Clients on HTTP stay apart, sessions are renewed, and buffers are bounded."""

import json
import os
import socket
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path

import anyio
import httpx2
import psutil
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ListRootsResult

from tests.support.mcp_worker import entry, text, tool
from tests.support.proxying import (
    LOG,
    calls,
    configure,
    gone,
    greet,
    logged,
    proxied,
    receive,
    records,
    remote,
    said,
    send,
    started,
    until,
)

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(os.name != "posix", reason="needs signals")]
KEEP = "state.setdefault('table', []).append({}); result = text(str(state['table']))".format
LARGE = "result = text('x' * 2**18); open('done', 'a').write('.')"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}
FORWARDED = {"X-Forwarded-For": "127.0.0.1"}
HEADERS = {
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
    "MCP-Protocol-Version": "2026-07-28",
    "Mcp-Method": "tools/call",
    "Mcp-Name": "search",
}


@contextmanager
def listening(servers, **settings):
    configure(servers, wait=60, **settings)
    with started("--listen", "0", "--log", str(LOG)) as process:
        yield process.stderr.readline().split()[-1], psutil.Process(process.pid)


def modern_call(run):
    params = {"name": "search", "arguments": {"run": run}, "_meta": ENVELOPE}
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}


async def post(http, url, run, **headers):
    """The text of the result or error of a sessionless call, by a client that keeps no cookies."""
    http.cookies.clear()
    reply = (await http.post(url, json=modern_call(run), headers=HEADERS | headers)).json()
    return reply["error"]["message"] if "error" in reply else reply["result"]["content"][0]["text"]


async def as_nginx_sends(url, message):
    """The raw reply to a request in HTTP/1.0, with no forwarding header."""
    body = json.dumps(message)
    headers = HEADERS | {"Host": "localhost", "Content-Length": len(body)}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    async with await anyio.connect_tcp("127.0.0.1", httpx2.URL(url).port) as stream:
        await stream.send(f"POST /mcp HTTP/1.0\r\n{head}\r\n{body}".encode())
        return b"".join([chunk async for chunk in stream])


@asynccontextmanager
async def through_gateway(url, **options):
    async with (
        httpx2.AsyncClient(headers=FORWARDED, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def test_twenty_clients_see_none_of_each_others_state_and_kill_9_leaves_no_child():
    seen, everyone = {}, anyio.Event()

    async def use(number):
        async with Client(url, mode=("legacy", "auto", "2026-07-28")[number % 3]) as client:
            await said(client, run=KEEP(number))
            seen[number] = None
            if len(seen) == 20:
                everyone.set()
            await everyone.wait()
            children.update(proxy.children(True))
            seen[number] = await said(client, run=KEEP(number))

    children = set()
    with listening({"a": entry(end="time.sleep(99)")}) as (url, proxy):
        async with anyio.create_task_group() as tasks:
            for number in range(20):
                tasks.start_soon(use, number)
    assert seen == {number: str([number, number]) for number in range(20)}
    assert len(children) > 20
    await until(lambda: all(map(gone, children)))
    assert len({call["session"] for call in calls()}) == 20


async def test_a_client_with_no_session_or_cookies_is_known_by_its_connection_or_header():
    async def table(http, number, **headers):
        return json.loads(await post(http, url, KEEP(number), **headers))

    named = {"Tooltrust-Client": "mine"}
    with listening({"a": entry()}, maxSessions=3) as (url, _):
        async with AsyncExitStack() as stack:
            one, two, three = [
                await stack.enter_async_context(httpx2.AsyncClient(trust_env=False, timeout=60))
                for _ in range(3)
            ]
            assert [await table(one, 1), await table(two, 2)] == [[1], [2]]
            assert [await table(one, 3, **named), await table(two, 4, **named)] == [[3], [3, 4]]
            assert await table(one, 5) == [1, 5]
            assert await table(three, 6) == [6]  # at the cap, the longest idle gives way
            assert await table(one, 7) == [1, 5, 7]
            assert "state is lost" in await post(two, url, KEEP(8))
            assert await table(two, 9) == [9]


async def test_clients_with_different_credentials_share_no_state():
    cookie = {"Cookie": f"tooltrust_client={'0' * 32}"}
    pairs = [
        ({"Authorization": "Bearer ann"}, {"Authorization": "Bearer bob"}),
        ({"X-Api-Key": "ann"}, {"X-Api-Key": "bob"}),
        ({"Cookie": "session=ann"}, {"Cookie": "session=bob"}),
        (cookie | {"Authorization": "ann"}, cookie | {"Authorization": "bob"}),
        ({"Tooltrust-Client": "x", "Authorization": "ann"}, {"Tooltrust-Client": "x"}),
    ]
    with listening({"a": entry()}) as (url, _):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:  # one connection
            for ann, bob in pairs:
                calls = [(1, ann), (2, bob), (3, ann)]
                tables = [await post(http, url, KEEP(number), **who) for number, who in calls]
                assert tables == ["[1]", "[2]", "[1, 3]"], ann


async def test_behind_a_gateway_a_client_needs_a_session_or_a_name():
    with listening({"a": entry(log="log")}) as (url, _):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            signs = ("X-Forwarded-For", "Forwarded", "X-Real-IP", "Via", "X-Envoy-Internal")
            for header in signs:
                assert "Tooltrust-Client" in await post(http, url, KEEP(1), **{header: "a"})
            assert b"Tooltrust-Client" in await as_nginx_sends(url, modern_call(KEEP(1)))
            assert logged("log", "tools/call") == []
            named = FORWARDED | {"Tooltrust-Client": "mine"}
            assert [await post(http, url, KEEP(n), **named) for n in (1, 2)] == ["[1]", "[1, 2]"]
        async with through_gateway(url) as client:  # it falls back to a session
            assert [await said(client, run=KEEP(n)) for n in (1, 2)] == ["[1]", "[1, 2]"]


async def test_behind_a_gateway_clients_that_keep_cookies_stay_apart():
    async def call(jar, number):
        headers = HEADERS | FORWARDED | jar
        http.cookies.clear()
        response = await http.post(url, json=modern_call(KEEP(number)), headers=headers)
        jar.setdefault("Cookie", response.headers.get("set-cookie", "").partition(";")[0])
        return response.json().get("result", {}).get("content", [{}])[0].get("text")

    ann, bob = {}, {}
    with listening({"a": entry()}) as (url, _):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:  # one connection
            turns = [(ann, 0), (bob, 0), (ann, 1), (bob, 2), (ann, 3)]
            tables = [await call(*turn) for turn in turns]
    assert tables == [None, None, "[1]", "[2]", "[1, 3]"]


async def test_behind_a_gateway_stateless_servers_need_no_session():
    def answer(message, headers):
        results = {
            "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
            "tools/list": {"tools": [tool("search")]},
            "tools/call": text("found"),
        }
        return 200, results.get(message["method"], {}) | {"resultType": "complete"}

    with remote(answer) as server, listening({"a": {"url": server}}) as (url, _):
        async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
            assert await post(http, url, "", **FORWARDED) == "found"


@pytest.mark.parametrize(("settings", "passed"), [({}, False), ({"roots": True}, True)])
async def test_the_roots_of_another_machine_pass_only_if_asked_for(settings, passed):
    async def roots(context):
        return ListRootsResult(roots=[])

    declared = "result = text(str('roots' in state['hello']['capabilities']))"
    with listening({"a": entry()}, **settings) as (url, _):
        async with through_gateway(url, mode="legacy", list_roots_callback=roots) as client:
            assert await said(client, run=declared) == str(passed)
        async with Client(url, mode="legacy", list_roots_callback=roots) as client:
            assert await said(client, run=declared) == "True"


async def test_a_client_that_insists_on_discovery_is_served_and_starts_afresh():
    async def ask(message, method):
        http.cookies.clear()
        return (await http.post(url, json=message, headers=HEADERS | {"Mcp-Method": method})).json()

    discover = modern_call("") | {"method": "server/discover", "params": {"_meta": ENVELOPE}}
    async with httpx2.AsyncClient(trust_env=False, timeout=60) as http:
        with listening({"a": entry()}) as (url, _):
            for number in (1, 2):  # on one connection, as through a gateway
                found = await ask(discover, "server/discover")
                assert "2026-07-28" in found["result"]["supportedVersions"]
                for table in ([number], [number, number]):
                    reply = await ask(modern_call(KEEP(number)), "tools/call")
                    assert reply["result"]["content"][0]["text"] == str(table)
        with listening({"a": entry()}, requireSessions=True) as (url, _):
            async with Client(url) as client:
                await said(client)  # by now the servers are known
            assert "needs a session" in (await ask(discover, "server/discover"))["error"]["message"]


async def test_sessions_have_a_cap_and_end_when_idle():
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    hello["clientInfo"] = {"name": "x", "version": "1"}
    opening = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}
    accept = {"Accept": HEADERS["Accept"]}
    with listening({"a": entry()}, maxSessions=1, idleTimeout=1) as (url, proxy):
        async with httpx2.AsyncClient(headers=accept, trust_env=False, timeout=60) as http:
            async with Client(url, mode="legacy") as client:
                await said(client, run=KEEP(1))
                refusal = await http.post(url, json=opening)
                assert (refusal.status_code, "maxSessions" in refusal.text) == (503, True)
                await anyio.sleep(1.2)  # its open stream keeps it
                assert await said(client, run=KEEP(2)) == "[1, 2]"
            for request in ({"json": opening}, {"json": modern_call(""), "headers": HEADERS}):
                await until(lambda: len(proxy.children()) == 1)  # the reaper
                assert '"result"' in (await http.post(url, **request)).text
            await until(lambda: len(proxy.children()) == 1)


async def stalled():
    """How many results the server has made by the time that it can write no more."""
    await until(Path("done").exists)
    made = -1
    while made != (made := Path("done").stat().st_size):
        await anyio.sleep(1)
    return made


async def test_a_client_on_stdio_that_stops_reading_holds_up_its_server():
    configure({"a": entry()})
    with started() as process:
        greet(process)
        send(process, "tools/call", 0, name="search")
        receive(process)
        before = psutil.Process(process.pid).memory_info().rss
        for number in range(160):
            send(process, "tools/call", number, name="search", arguments={"run": LARGE})
        assert await stalled() < 120
        assert psutil.Process(process.pid).memory_info().rss - before < 25 * 2**20
        assert sorted(receive(process)["id"] for _ in range(160)) == list(range(160))


async def test_a_client_on_http_that_stops_reading_holds_up_only_its_own_server():
    body = json.dumps(modern_call(LARGE.replace("2**18", "2**23")))
    headers = HEADERS | {"Host": "localhost", "Content-Length": len(body), "Tooltrust-Client": 1}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with listening({"a": entry(log="log")}) as (url, proxy):
        async with Client(url) as other, AsyncExitStack() as stack:
            await said(other)
            before = proxy.memory_info().rss
            for _ in range(16):
                address = ("127.0.0.1", httpx2.URL(url).port)
                deaf = stack.enter_context(socket.create_connection(address))
                deaf.sendall(f"POST /mcp HTTP/1.1\r\n{head}\r\n{body}".encode())
            await stalled()
            assert await said(other) == "worker"
            assert len(calls()) < 10
            assert proxy.memory_info().rss - before < 120 * 2**20


async def test_a_result_over_the_limit_is_named_as_the_cause(caplog):
    async with proxied({"a": entry()}) as client:
        words = await said(client, run="result = text('x' * 25 * 2**20)")
        assert "over the proxy's limit of 20 MB" in words
        assert await said(client) == "worker"
    assert "over the proxy's limit of 20 MB" in caplog.text


class Forgetful:
    """A server on HTTP that knows only its last session."""

    def __init__(self):
        self.session, self.ran, self.size = 0, [], 1

    def __call__(self, message, headers):
        if message["method"] == "initialize":
            self.session += 1
            greeting = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}
            return 200, greeting, str(self.session)
        if headers["Mcp-Session-Id"] != str(self.session):
            return 404, None
        if message["method"] == "tools/call":
            self.ran.append(message["params"]["arguments"]["n"])
            return 200, text("x" * self.size)
        return (200, {"tools": [tool("search")]}) if "id" in message else (202, None)


async def test_an_expired_session_is_renewed_and_each_call_runs_once():
    async def call(number):
        assert await said(client, n=number) == "x"

    with remote(server := Forgetful()) as url:
        async with proxied({"a": {"url": url}}) as client:
            for first in (0, 5):
                await call(first)
                server.session += 1
                async with anyio.create_task_group() as tasks:
                    for number in range(first + 1, first + 5):
                        tasks.start_soon(call, number)
    assert sorted(server.ran) == list(range(10))
    assert records()["a/search"].success == records()["a/search"].calls == 10


async def test_a_400_renews_the_session_only_if_that_is_what_it_lacks():
    def answer(message, headers):
        status, *rest = server(message, headers)
        if status == 404:
            return 400, {"code": -32000, "message": "Bad Request: No valid session ID provided"}
        if message["method"] == "tools/call" and message["params"]["arguments"]["n"] == 2:
            return 400, {"code": -32000, "message": "Paid, but the shop's session ID is invalid."}
        return status, *rest

    server = Forgetful()
    with remote(answer) as url:
        async with proxied({"a": {"url": url}}) as client:
            await said(client, n=0)
            server.session += 1
            assert await said(client, n=1) == "x"
            with pytest.raises(MCPError, match="Paid"):
                await said(client, n=2)
    assert server.ran == [0, 1, 2]


async def test_a_result_over_the_limit_on_http_is_named_too():
    with remote(server := Forgetful()) as url:
        async with proxied({"a": {"url": url}}) as client:
            server.size = 25 * 2**20
            assert "over the proxy's limit of 20 MB" in await said(client, n=1)
            server.size = 1
            assert await said(client, n=2) == "x"


async def test_the_log_has_each_call_and_none_of_its_arguments():
    servers = {name: entry(log=name) for name in "ab"}
    groups = {"web": {"tools": ["a/search", "b/search"], "safeToRepeat": True}}
    async with proxied(servers, groups=groups) as client:
        await said(client, "web", run="result = text('private', isError=True)")
        with anyio.CancelScope() as scope:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(client.call_tool, "web", {"run": "time.sleep(99)"})
                await until(lambda: sum(len(logged(name, "tools/call")) for name in "ab") == 3)
                scope.cancel()
        await until(lambda: len(calls()) == 3)
    first, second, third = calls()
    assert list(first) == ["time", "client", "session", "tool", "route", "outcome", "ms"]
    assert (first["client"], first["tool"], first["outcome"]) == ("mcp", "web", "tool_error")
    assert {first["route"], second["route"]} == {"a/search", "b/search"}
    assert third["outcome"] == "cancelled"
    assert "private" not in LOG.read_text()
