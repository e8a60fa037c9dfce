"""Real Ray clusters on loopback, running a tiny random model."""

import json
import os
import re
import secrets
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import replace

import pytest

ray = pytest.importorskip("ray")
pytest.importorskip("torch")

import psutil  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

from tests.support import tiny_models  # noqa: E402
from tests.support.cli import finish, start  # noqa: E402
from tooltrust.core.errors import ModelError  # noqa: E402
from tooltrust.core.types import Message, Request  # noqa: E402
from tooltrust.models import ModelOptions, hidden_states, open_model  # noqa: E402
from tooltrust.models.ray.connection import no_outside_calls  # noqa: E402
from tooltrust.models.ray.pool import Pool  # noqa: E402
from tooltrust.runner.store import FILE_NAME  # noqa: E402

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads processes from /proc")


@pytest.fixture(scope="module", autouse=True)
def ray_folder():
    """Not under tmp_path, which is too long for Ray's sockets."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into ~/.ray
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")  # only the tests kill workers
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A sixth of its tokens end a reply, so that replies are short and whole."""
    path = tmp_path_factory.mktemp("ray") / "model"
    return tiny_models.save(path, max_position_embeddings=8192, eos_token_id=list(range(0, 260, 6)))


@pytest.fixture(scope="module")
def cluster():
    on_sigterm = signal.getsignal(signal.SIGTERM)
    cluster = Cluster()
    try:
        add_node(cluster, include_dashboard=False, no_monitor=True)
        add_node(cluster)
        yield cluster
    finally:
        ray.shutdown()
        cluster.shutdown()
        signal.signal(signal.SIGTERM, on_sigterm)


def add_node(cluster, **settings):
    with no_outside_calls():
        return cluster.add_node(resources={"TPU": 0}, include_log_monitor=False, **settings)


def flags(folder, tmp_path, cases):
    with (tmp_path / "cases.jsonl").open("w") as file:
        for n in range(cases):
            schema = {"type": "object", "properties": {"x": {"type": "integer"}}}
            tool = {"name": f"tool_{n}", "description": f"Does job {n}.", "parameters": schema}
            print(json.dumps({"id": f"c{n}", "query": f"Do job {n}.", "tool": tool}), file=file)
    edits = "assertive,maintenance,numerical,name-dropping"
    return [
        *("audit", "--model", f"local/{folder}", "--cases", file.name, "--edits", edits),
        *("--full", "--dtype", "float32", "--json"),
    ]


def stored(run, table):
    path = run / FILE_NAME
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return dict(db.execute(f"SELECT key, json_remove(body, '$.received') FROM {table}"))


def replicas(parent=None, doing=""):
    """Only among the descendants of a process of ours."""
    found = []
    for process in psutil.Process(parent).children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith(f"ray::Replica{doing}"):
                found.append(process)
    return found


def wait_until(condition, seconds=300, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return found


def questions(count):
    return [
        Request((Message("user", f"{n} " * 200),), max_tokens=4, group=str(n % 10))
        for n in range(count)
    ]


def test_a_worker_killed_in_an_audit_changes_nothing(
    tooltrust, cluster, folder, tmp_path, monkeypatch
):
    command = flags(folder, tmp_path, cases=8)
    alone = tooltrust(*command, "--out", "alone")
    tick_off, killed = Pool._tick_off, []

    def kill_the_first_to_answer(pool, replica, position):
        if not killed:
            (node,) = (n for n in cluster.list_all_nodes() if n.node_id == replica.place[0].id)
            killed.extend(replicas(node.all_processes["raylet"][0].process.pid))
            killed[0].kill()
        return tick_off(pool, replica, position)

    monkeypatch.setattr(Pool, "_tick_off", kill_the_first_to_answer)
    spread = tooltrust(*command, "--out", "spread", "--ray", cluster.address)

    replies = stored(tmp_path / "alone", "replies")
    assert len({json.loads(body)["text"] for body in replies.values()}) > 8
    assert stored(tmp_path / "spread", "replies") == replies
    assert stored(tmp_path / "spread", "failures") == {}
    assert (spread.code, spread.json["models"]) == (alone.code, alone.json["models"])
    assert re.search(r"its [1-9]\d* unanswered requests are sent again", spread.err), spread.err
    by_node = dict(re.findall(r"\((\w{6})\) answered (\d+)", spread.err))
    assert set(by_node) == {node.node_id[:6] for node in cluster.list_all_nodes()}
    assert sum(map(int, by_node.values())) == len(replies)
    wait_until(lambda: not replicas())

    resumed = tooltrust(*command, "--out", "spread")
    assert (resumed.code, resumed.json["models"]) == (alone.code, alone.json["models"])


def test_a_folder_that_workers_cannot_see_is_named(tooltrust, cluster, folder, tmp_path):
    (tmp_path / "only-here").symlink_to(folder)
    ran = tooltrust(*flags("/proc/self/cwd/only-here", tmp_path, 1), "--ray", cluster.address)
    assert ran.code == 2
    assert re.search(r"On node 127.0.0.1 \(\w+\): There is no folder /proc/self/cwd/", ran.err)


def test_a_worker_without_tooltrust_is_named(tooltrust, cluster, folder, tmp_path, monkeypatch):
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare" / "tooltrust.py").write_text("raise ModuleNotFoundError('not installed')")
    with monkeypatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path / "bare"))
        bare = add_node(cluster)
    try:
        ran = tooltrust(*flags(folder, tmp_path, 1), "--ray", cluster.address)
    finally:
        cluster.remove_node(bare)
    assert ran.code == 2
    assert f"({bare.node_id[:6]}): tooltrust cannot be imported" in ran.err


def test_nodes_come_and_go_and_changed_weights_end_the_run(cluster, folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "model")
    requests = questions(100)
    requests[:2] = replace(requests[0], prefill="So"), replace(requests[1], until_call=True)
    probe = replace(requests[2], states_only=True)
    expected = dict(open_model(f"local/{copy}", ModelOptions()).generate([*requests, probe]))
    states = hidden_states(expected.pop(len(requests)))
    for node in list(cluster.worker_nodes):
        cluster.remove_node(node)
    with closing(open_model(f"local/{copy}", ModelOptions(ray=cluster.address))) as model:
        model.prepare()
        ((_, probed),) = model.generate([probe])
        assert hidden_states(probed) == pytest.approx(states, rel=2e-3, abs=1e-3)
        new = add_node(cluster)

        def new_node_answers():
            assert dict(model.generate(requests[:2])) == {0: expected[0], 1: expected[1]}
            return any(new.node_id[:6] in node for node in model._pool._answered)

        wait_until(new_node_answers, pause=1)
        stream = model.generate(requests)
        first = next(stream)
        cluster.remove_node(new)
        assert sorted([first, *stream], key=lambda pair: pair[0]) == sorted(expected.items())

        tiny_models.save(copy, initializer_range=0.2)
        for worker in replicas():
            worker.kill()
        with pytest.raises(ModelError, match=r"No replica .* is left.*has changed: revision"):
            next(model.generate(requests))


def test_ray_local_stays_on_loopback_and_ctrl_c_leaves_no_process(folder, tmp_path):
    command = flags(folder, tmp_path, cases=400)
    process = start(*command, "--out", "run", "--ray", "local", process_group=0)
    try:
        wait_until(lambda: process.poll() is not None or replicas(process.pid, ".generate"))
        assert process.poll() is None, process.communicate()
        wait_until(lambda: stored(tmp_path / "run", "replies"))
        family = psutil.Process(process.pid).children(recursive=True)
        hosts, commands = set(), ""
        for member in [psutil.Process(process.pid), *family]:
            with suppress(psutil.NoSuchProcess):
                commands += " ".join(member.cmdline())
                for link in member.net_connections():
                    hosts |= {end.ip for end in (link.laddr, link.raddr) if end}
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        ran = finish(process, timeout=120)
    finally:
        process.kill()

    assert {host.removeprefix("::ffff:") for host in hosts} - {"::1"} == {"127.0.0.1"}
    assert "raylet" in commands
    assert "dashboard.py" not in commands  # it would ask cloud metadata addresses
    assert ran.code == 130
    assert ran.json["models"]  # and nothing of Ray's is on stdout

    def is_gone(member):
        with suppress(psutil.NoSuchProcess):
            return not member.is_running() or member.status() == psutil.STATUS_ZOMBIE
        return True

    wait_until(lambda: all(map(is_gone, family)), seconds=30)
