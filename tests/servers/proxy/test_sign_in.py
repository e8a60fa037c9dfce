"""The proxy uses the sign-ins that `check` stored, and never asks for one."""

import anyio
import pytest
from mcp import MCPError

from tests.support.mcp_oauth import serve
from tests.support.proxying import CONFIG, configure, names, proxied, said
from tooltrust.servers.catalogs import load

pytestmark = pytest.mark.anyio


async def sign_in():
    agreeing = {"may_start": pytest.fail, "may_sign_in": lambda host: True}
    await anyio.to_thread.run_sync(lambda: load([str(CONFIG)], **agreeing))


async def reaches(client):
    with pytest.raises(MCPError, match=r"No\."):  # its answer to every call
        await said(client, "whoami")


@pytest.mark.parametrize("well_known", [True, False])
async def test_a_sign_in_that_only_a_call_asks_for(opened, well_known):
    with serve(open_list=True, well_known=well_known) as remote:
        async with proxied({"a": {"url": remote.url}}) as client:
            assert await names(client) == ["whoami"]
            assert "--sign-in" in await said(client, "whoami")
            assert opened == []
            await sign_in()
            await reaches(client)
    assert len(opened) == 1


async def test_a_key_that_only_a_call_refuses_is_named_as_the_cause(opened):
    with serve(open_list=True) as remote:
        server = {"url": remote.url, "headers": {"Authorization": "Bearer wrong"}}
        async with proxied({"a": server}) as client:
            assert "(HTTP 401). Send a valid key" in await said(client, "whoami")


async def test_a_sign_in_is_used_refreshed_and_taken_up_again(opened, caplog):
    with serve() as remote:
        configure(servers := {"a": {"url": remote.url}})
        async with proxied(servers) as client:
            assert await names(client) == []
        assert ("HTTP 401" in caplog.text, opened) == (True, [])

        await sign_in()
        async with proxied(servers, "auto") as client:
            assert await names(client) == ["whoami"]
            remote.access.clear()
            await reaches(client)
            remote.access.clear()
            remote.refresh.clear()
            assert "wants a new sign-in" in await said(client, "whoami")
            assert len(opened) == 1
            await sign_in()
            await reaches(client)
