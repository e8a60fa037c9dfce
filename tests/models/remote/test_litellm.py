"""What we rely on in litellm beyond its public functions, and what we leave alone."""

import ssl
import tomllib
from importlib.metadata import version

import certifi
import pytest
from packaging.requirements import Requirement

from tests.support.providers_requests import ask
from tests.support.providers_thinking import ROUTES
from tooltrust.models.remote import gateway
from tooltrust.models.remote.connection import HttpConnection


def test_only_tested_releases_can_be_installed(request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    (litellm,) = (r for r in map(Requirement, project["dependencies"]) if r.name == "litellm")
    major, minor, *_ = map(int, version("litellm").split(".")[:2])
    assert version("litellm") in litellm.specifier
    assert f"{major}.{minor + 10}" not in litellm.specifier


@pytest.mark.parametrize("route", ROUTES)
def test_each_prompt_leaves_by_our_connection(connect, monkeypatch, route):
    server, model = connect(route)
    usual, carried = HttpConnection.exchange, []

    def exchange(connection, *arguments):
        carried.append(arguments)
        return usual(connection, *arguments)

    monkeypatch.setattr(HttpConnection, "exchange", exchange)
    assert ask(model).calls
    assert len(carried) == len(server.requests) == 1


def test_litellms_variables_for_tls_are_obeyed(monkeypatch, tmp_path):
    read_settings = gateway._tls.__wrapped__
    with open(certifi.where()) as bundle:  # noqa: PTH123
        first = "".join(bundle.read().partition("-----END CERTIFICATE-----")[:2])
    (tmp_path / "one.pem").write_text(first[first.index("-----BEGIN") :])
    monkeypatch.setenv("SSL_VERIFY", str(tmp_path / "one.pem"))
    context = read_settings()
    assert (context.verify_mode, context.cert_store_stats()["x509"]) == (ssl.CERT_REQUIRED, 1)
    monkeypatch.setenv("SSL_VERIFY", "False")
    assert read_settings() is False


def test_no_function_of_litellm_is_replaced(connect):
    _, model = connect("anthropic")
    assert ask(model).calls
    litellm = gateway.load()
    values = [*vars(litellm).values(), *vars(litellm.utils).values()]
    assert not [v for v in values if str(getattr(v, "__module__", "")).startswith("tooltrust")]


def test_the_calling_programs_cache_and_callbacks_are_not_used(connect, monkeypatch):
    litellm, logged = gateway.load(), []
    for name in ("input_callback", "success_callback", "failure_callback", "callbacks"):
        monkeypatch.setattr(litellm, name, [])
    monkeypatch.setattr(litellm, "_async_success_callback", [])
    monkeypatch.setattr(litellm, "cache", litellm.Cache())
    litellm.success_callback.append(lambda *arguments: logged.append(arguments))
    server, model = connect("anthropic")
    assert all(ask(model).calls for _ in range(5))
    assert (len(server.requests), logged) == (5, [])
