import logging
import socket

import pytest

from tests.support.mcp_faulty import tool
from tests.support.mcp_http import serve
from tooltrust.core.errors import InputError
from tooltrust.servers.catalogs import Server, load

KEY = "sk-test-0123456789"
TRANSPORTS = [{}, {"events": True}, {"sse": True}]


def listed(url, **options):
    (server,) = load([url], may_start=pytest.fail, **options)
    return server


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_each_transport_is_found_and_gets_the_headers(transport, monkeypatch):
    monkeypatch.setenv("TOKEN", KEY)
    odd, long = {"name": "a", "inputSchema": {}, "x": 1}, tool("b", "long " * 300_000)
    pages = {"first": {"tools": [odd], "nextCursor": ""}, "": {"tools": [long]}}
    with serve(pages=pages, instructions="Hi.", **transport) as remote:
        server = listed(remote.url, headers={"Authorization": "Bearer ${TOKEN}"})
    assert server == Server("faulty", (odd, long), "Hi.")
    assert {headers["Authorization"] for headers in remote.headers} == {f"Bearer {KEY}"}


def test_a_path_ending_in_sse_may_be_streamable():
    with serve() as remote:
        assert listed(remote.url + "/sse").tools


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_an_oversized_reply_is_cut_off(transport):
    with serve(tools=[tool("a", "x" * 21 * 2**20)], **transport) as remote:
        assert "20 MB" in listed(remote.url).error


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"status": 401}, "refused access (HTTP 401)"),
        ({"status": 404}, "HTTP 404. Check the URL's path"),
        ({"status": 503}, "HTTP 503. Try again"),
        ({"status": 200, "body": "<html>"}, "text/html"),
        ({"errors": {"tools/list": 5}, "says": f"Bad key {KEY}"}, "Bad key ***"),
        ({"hang": True}, "within 2 s"),
    ],
)
def test_a_failure_names_its_cause_and_no_key(options, message, caplog):
    caplog.set_level(logging.DEBUG)
    with serve(**options) as remote:
        url = remote.url.replace("//", f"//me:{KEY}a@") + f"/{KEY}b?k={KEY}c"
        server = listed(url, headers={"X-Custom": f"Bearer {KEY}"}, timeout=2)
    assert message in server.error
    assert KEY not in repr(server) + caplog.text


def test_a_redirect_to_another_origin_is_not_followed():
    with serve() as other, serve(status=307, location=other.url) as remote:
        assert "redirects elsewhere" in listed(remote.url, headers={"X-Key": KEY}).error
    assert other.headers == []


def test_a_remote_reference_is_not_fetched():
    with serve() as other:
        tools = [{"name": "a", "inputSchema": {"$ref": other.url}}]
        with serve(tools=tools) as remote:
            assert list(listed(remote.url).tools) == tools
    assert other.headers == []


def test_a_closed_port():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{ours.getsockname()[1]}"
        assert f"Cannot reach {host}" in listed(f"http://{host}/mcp").error


def test_an_unset_variable_in_a_header():
    with serve() as remote, pytest.raises(InputError, match="UNSET_HERE is not set"):
        listed(remote.url, headers={"Authorization": "${UNSET_HERE}"})
    assert remote.headers == []
