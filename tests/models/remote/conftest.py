import socket
from contextlib import ExitStack, closing

import pytest

from tests.support.providers import serve
from tooltrust.models import ModelOptions, open_model
from tooltrust.runner import pacing
from tooltrust.runner.store import open_store


@pytest.fixture(autouse=True)
def ports(monkeypatch):
    """The loopback ports that a test has opened. Reaching for anything else fails the test."""
    allowed, strays = set(), []
    connect, getaddrinfo = socket.socket.connect, socket.getaddrinfo

    def check(host, port):
        if host != "127.0.0.1" or port not in allowed:
            strays.append((host, port))
            raise OSError("the test does not allow this address")

    def checked_connect(self, address):
        check(*address[:2])
        return connect(self, address)

    def checked_getaddrinfo(host, port, *args, **kwargs):
        check(host, port)
        return getaddrinfo(host, port, *args, **kwargs)

    monkeypatch.setattr(socket.socket, "connect", checked_connect)
    monkeypatch.setattr(socket, "getaddrinfo", checked_getaddrinfo)
    yield allowed
    assert strays == []


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack, ports, monkeypatch):
    def start(kind="openai", **settings):
        server = stack.enter_context(serve(kind, **settings))
        ports.add(server.server_port)
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        return server

    return start


@pytest.fixture
def connect(start, stack):
    """Start a server, and open a model on it."""

    def connect(kind="openai", name=None, price=None, timeout=30, options=(), **settings):
        server = start(kind, **settings)
        options = ModelOptions(api_base=server.url, price=price, timeout=timeout, **dict(options))
        return server, stack.enter_context(closing(open_model(name or server.model, options)))

    return connect


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_WAIT", 1e-5)
    with open_store(tmp_path) as opened:
        yield opened


@pytest.fixture
def dead_url(ports):
    """A port that is ours, and where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        ports.add(held.getsockname()[1])
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
