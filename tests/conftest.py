import json
import logging
import os
import signal
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.cli import call

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

REFERENCE = Path(__file__).parents[2] / "shared" / "reference"


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and would pass that on to the processes under test.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    # torch's threads wait for each other, so they are slower than one beside another busy worker.
    if "PYTEST_XDIST_WORKER" in os.environ:
        os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """A file stays with one worker. Real models run one at a time, and first, as they are slow."""
    for item in items:
        group = "model" if item.get_closest_marker("model") else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(group))
    items.sort(key=lambda item: not item.get_closest_marker("model"))


@pytest.fixture(scope="session")
def reference():
    """The folder of published data that figures are checked against."""
    if not REFERENCE.is_dir():
        pytest.skip("needs ../shared/reference, which is not part of the repository")
    return REFERENCE


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """Keep the developer's keys, servers and settings files out of every test."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")) or name == "OLLAMA_HOST":
            monkeypatch.delenv(name)
    # Made-up credentials, so that no AWS client goes looking for real ones.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setattr("tooltrust.models.remote.keys._protected", set())
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tooltrust(capsys):
    """Runs the command line in this process, and gives its `code`, `out` and `err`."""
    log = logging.getLogger("tooltrust")
    yield partial(call, capsys)
    log.handlers, log.propagate = [], True


@pytest.fixture
def load(tmp_path):
    """Load cases from bytes, text, or a list that is written as JSON Lines."""

    from tooltrust.selection.reader import load_cases

    def run(content, name="cases.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_cases(str(path))

    return run


@pytest.fixture
def canonical_hides_facts(monkeypatch):
    """Makes the canonical defence cut stated defects, past the cache of what it made before."""
    from tooltrust.defences import named

    monkeypatch.setattr("tooltrust.defences.canonical.defects_and_limits", lambda text: [])
    monkeypatch.setattr(named, "_canonical_text", named._canonical_text.__wrapped__)
