import json
from pathlib import Path

import pytest

from tests.support import mcp_real
from tooltrust.servers.catalogs import load


def test_real_servers_from_one_config():
    Path("mcp.json").write_text(json.dumps(mcp_real.config(*mcp_real.TOOL_COUNTS)))
    servers = load(["mcp.json"], timeout=120, may_start=bool)
    assert [s.error for s in servers if s.error] == []
    assert {s.name: len(s.tools) for s in servers} == mcp_real.TOOL_COUNTS


@pytest.mark.parametrize("sse", [False, True])
def test_http_gives_what_stdio_gives(sse):
    with mcp_real.everything_over_http(sse) as url:
        command = mcp_real.command("everything")
        remote, local = load([url], command, timeout=120, may_start=pytest.fail)
    assert len(remote.tools) == mcp_real.TOOL_COUNTS["everything"]
    assert (remote.tools, remote.instructions) == (local.tools, local.instructions)
