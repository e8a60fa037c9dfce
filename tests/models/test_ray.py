"""What --ray does without a cluster."""

import http.server
import importlib.util
import socket
import threading
from collections import deque

import pytest

from tooltrust.core.errors import ModelError
from tooltrust.core.options import RunOptions
from tooltrust.core.types import Request
from tooltrust.models import ModelOptions, open_model
from tooltrust.models.local import LocalModel
from tooltrust.models.ray import RayModel
from tooltrust.models.ray.address import check_answers
from tooltrust.models.ray.layout import Share, Survey, cases, deal, differences, shares
from tooltrust.runner.opening import open_models

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")
GB = 10**9


@pytest.fixture
def audit(tooltrust, request):
    examples = request.config.rootpath / "examples" / "cases.jsonl"
    return lambda *flags: tooltrust("audit", "--cases", examples, *flags)


@pytest.mark.parametrize(
    ("device", "cores", "cpus", "gpus", "free", "expected"),
    [
        ("cpu", 2, 2, 0, 64, [Share(2, 0, 2)]),
        ("cpu", 16, 32, 0, 64, [Share(8, 0, 4)] * 4),  # hyperthreads
        ("cpu", 16, 16, 0, 25, [Share(8, 0, 8)] * 2),  # memory binds, and no core idles
        ("cpu", 16, 3, 0, 64, [Share(3, 0, 3)]),  # Ray was given part of the machine
        ("cpu", 16, 16, 0, 1, [Share(16, 0, 16)]),
        ("cuda", 64, 128, 4, 500, [Share(4, 1, 4)] * 4),
        ("cuda", 2, 2, 4, 500, [Share(0, 1, 1)] * 4),
        ("mps", 16, 16, 0, 64, [Share(16, 0, 16)]),
    ],
)
def test_replicas_fit_the_node(device, cores, cpus, gpus, free, expected):
    assert shares(Survey({}, device, cores, free * GB, 10 * GB), cpus, gpus) == expected


def test_cases_are_dealt_whole_and_evenly():
    requests = [Request((), group=group) for group in ["a", "b", "a", "", "c", "", "b", "d"]]
    queue = deque(cases(requests, range(8)))
    assert deal(queue, idle=2, replicas=3) == [[0, 2, 1, 6], [3, 4]]
    assert list(queue) == [[5], [7]]


def test_a_replica_gets_about_one_engine_batch():
    queue = deque([n] * 90 for n in range(100))
    (batch,) = deal(queue, idle=1, replicas=1)
    assert LocalModel.batch_size <= len(batch) < LocalModel.batch_size + 90


def test_a_difference_between_nodes_comes_with_its_fix():
    ours = {"weights": "a/b", "revision": "1", "precision": "float32"}
    assert differences(ours, ours | {"precision": "bfloat16"}) == (
        "precision bfloat16 against float32. Choose one precision with --dtype."
    )
    assert "hf download a/b" in differences(ours, ours | {"revision": "2"})


def test_a_missing_extra_is_named(audit, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n, *a: n != "ray" and find(n, *a))
    ran = audit("--ray", "local")
    assert ran.code == 2
    assert 'pip install ".[ray]"' in ran.err


def test_ray_needs_a_local_model(audit):
    ran = audit("--ray", "local", "--model", "hosted_vllm/x", "--api-base", "http://127.0.0.1:9/v1")
    assert ran.code == 2
    assert "Leave out --ray" in ran.err


@needs_ray
@pytest.mark.parametrize("address", ["", "head", "head:0", "head:99999", "ray://me:secret@h:1"])
def test_an_address_of_the_wrong_form_is_refused(audit, address):
    ran = audit("--ray", address)
    assert ran.code == 2
    assert "HOST:PORT" in ran.err
    assert "secret" not in ran.err


@needs_ray
def test_an_unreachable_address_is_refused(audit):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        ran = audit("--ray", f"127.0.0.1:{unused.getsockname()[1]}")
    assert ran.code == 2
    assert "No Ray cluster answers" in ran.err


def test_a_web_server_is_not_taken_for_a_cluster():
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(ModelError, match="No Ray cluster answers"):
            check_answers(f"127.0.0.1:{server.server_port}")


@needs_ray
def test_a_rewriter_stays_off_the_cluster():
    (model,), rewriter = open_models(RunOptions(model="local/a/b", ray="local"), "local/c/d")
    assert [type(model), type(rewriter)] == [RayModel, LocalModel]


@needs_ray
def test_a_dry_run_starts_no_cluster(audit, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from tests.support import tiny_models

    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("a cluster was started"))
    name = f"local/{tiny_models.save(tmp_path / 'model')}"
    assert audit("--ray", "local", "--model", name, "--dry-run").code == 0
    on_ray, alone = (open_model(name, ModelOptions(ray=ray)) for ray in ("local", None))
    assert on_ray.fingerprint == alone.fingerprint
