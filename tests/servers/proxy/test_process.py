"""The proxy as a process of its own."""

import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import anyio
import httpx2
import psutil
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.mcp_worker import entry
from tests.support.proxying import (
    HISTORY,
    as_command,
    configure,
    gone,
    greet,
    logged,
    receive,
    records,
    said,
    send,
    started,
    until,
)

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(os.name != "posix", reason="needs signals")]
STUBBORN = {
    "start": "import signal, subprocess; signal.signal(15, signal.SIG_IGN); "
    "subprocess.Popen(['sleep', '99'])",
    "end": "time.sleep(99)",
}


async def test_two_proxies_share_a_history_and_survive_kill_9():
    configure({"a": entry(**STUBBORN)})
    with started() as one, started() as other:
        for process in (one, other):
            greet(process)
        for number in range(50):
            for process in (one, other):
                run = f"result = text('{number}', custom=1)"
                send(process, "tools/call", number, name="search", arguments={"run": run})
        for process in (one, other):
            replies = {r["id"]: r["result"] for r in (receive(process) for _ in range(50))}
            assert replies == {
                n: {"content": [{"type": "text", "text": str(n)}], "custom": 1} for n in range(50)
            }
        await until(lambda: records()["a/search"].success == 100)
        children = [c for p in (one, other) for c in psutil.Process(p.pid).children(True)]
        assert len(children) == 6
        for number in range(50):
            send(one, "tools/call", number, name="search")
        receive(one)
    await until(lambda: all(map(gone, children)))
    with closing(sqlite3.connect(HISTORY)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert 100 < records()["a/search"].success <= 150


@pytest.mark.parametrize(("ending", "code"), [(None, 0), (signal.SIGINT, 130)])
async def test_it_leaves_cleanly_amid_a_call_and_needs_no_history(ending, code):
    HISTORY.mkdir()
    configure({"a": entry(log="log", **STUBBORN)})
    with started() as process:
        print("not JSON", file=process.stdin)
        greet(process, "2024-11-05")
        run = "result = dict(content=[dict(type='resource_link', name='x', uri='a://b')])"
        send(process, "tools/call", 1, name="search", arguments={"run": run})
        assert receive(process)["result"]["content"][0]["text"] == "[resource_link: a://b]"
        send(process, "tools/call", 2, name="search", arguments={"run": "time.sleep(99)"})
        await until(lambda: len(logged("log", "tools/call")) == 2)
        children = psutil.Process(process.pid).children(True)
        process.send_signal(ending) if ending else process.stdin.close()
        assert process.wait(60) == code
        (warning,) = process.stderr.read().splitlines()
    assert "Cannot use the history" in warning
    await until(lambda: all(map(gone, children)))


async def test_the_official_client_on_stdio_and_a_config_that_names_the_proxy():
    us = as_command()
    configure(
        {"a": entry(instructions="Be brief."), "us": {"command": us.command, "args": us.args}}
    )
    async with Client(us) as client:
        assert await said(client) == "worker"
        assert client.instructions == "Be brief."
    assert list(records()) == ["a/search"]


async def test_http_serves_both_eras_and_only_its_own_callers(monkeypatch):
    monkeypatch.setenv("TOOLTRUST_PROXY_TOKEN", "s3cret")
    configure({"a": entry(), "b": entry(name="b", tools=["search", "fetch"])})
    with started("--listen", "0") as process:
        url = process.stderr.readline().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        key = {"Authorization": "Bearer s3cret"}
        async with httpx2.AsyncClient(headers=key, trust_env=False, timeout=60) as http:
            for version in ("2025-06-18", "2026-07-28"):
                for header, value, status in [
                    ("Authorization", "Bearer wrong", 401),
                    ("Origin", "https://pages.example", 403),
                    ("Host", "pages.example", 421),
                ]:
                    headers = {header: value, "MCP-Protocol-Version": version}
                    assert (await http.post(url, json={}, headers=headers)).status_code == status
            for mode in ("legacy", "auto"):
                async with Client(streamable_http_client(url, http_client=http), mode=mode) as c:
                    assert await said(c, "b__search") == "b"
                    async with anyio.create_task_group() as tasks:
                        for _ in range(10):
                            tasks.start_soon(said, c, "a__search")
        process.terminate()
        assert process.wait(60) == 0
        notices = process.stderr.read()
    assert '"search": {"tools": ["a/search", "b/search"]}' in notices
    assert "Traceback" not in notices
    assert records()["a/search"].success == 20
    assert not Path(f"{HISTORY}-wal").exists()


async def test_a_baseline_that_stays_away_stops_the_proxy():
    Path("pins.json").write_text('{"format": 1, "servers": []}')
    configure({"a": entry()}, baseline="pins.json", wait=0.5)
    with started() as process:
        greet(process)
        children = psutil.Process(process.pid).children(True)
        Path("pins.json").unlink()
        assert process.wait(60) == 2
        assert "does not run without its baseline" in process.stderr.read()
    await until(lambda: all(map(gone, children)))
