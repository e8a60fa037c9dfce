import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.support.providers import KEY, Fault
from tests.support.providers_requests import CITY, KINDS, ask, trial
from tests.support.providers_wire import Answer
from tooltrust.core.errors import ModelError
from tooltrust.core.model import Price
from tooltrust.core.types import Failure, Message, Request
from tooltrust.models import ModelOptions, ParsedCall, open_model, preflight, read_calls
from tooltrust.models.remote import gateway
from tooltrust.models.remote.model import IGNORED_TEMPERATURE, NO_TEMPERATURE


@pytest.mark.parametrize("kind", KINDS)
def test_a_trial_goes_out_whole_and_its_calls_come_back(connect, kind):
    calls = [("get_weather2", {"city": "Zürich"}), ("get_weather1", {"city": "Paris"})]
    server, model = connect(kind, policy=lambda *_: Answer(calls, prompt_tokens=123))
    request = trial(second="Long. " * 400)
    request = replace(request, messages=(Message("system", "Be brief."), *request.messages))

    reply = ask(model, request)

    assert read_calls(reply, request.tools).calls == tuple(ParsedCall(*call) for call in calls)
    assert (reply.usage.prompt_tokens, reply.usage.completion_tokens) == (123, 20)
    assert (reply.finish_reason, reply.notes) == ("stop", ())
    [seen] = server.requests
    assert tuple(seen.tools) == request.tools
    assert seen.query == "Weather in Paris?"
    wire = json.dumps(seen.body)
    assert '"temperature": 0' in wire
    assert "Be brief." in wire
    assert "1024" in wire
    assert "choice" not in wire.lower()  # forcing a call would measure something else
    assert server.other_requests == []


@pytest.mark.parametrize("kind", KINDS)
def test_a_request_without_tools_gets_text(connect, kind):
    server, model = connect(kind)
    assert ask(model, Request((Message("user", "Rewrite this."),))).text == "Hello."
    assert "tool" not in json.dumps(server.requests[0].body)


@pytest.mark.parametrize("kind", KINDS)
def test_threads_get_their_own_replies_over_kept_connections(connect, kind):
    server, model = connect(kind, policy=lambda tools, query: query, latency=0.01)
    requests = [replace(trial(), messages=(Message("user", f"q{n}"),)) for n in range(48)]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda request: ask(model, request), requests))
    assert [reply.text for reply in replies] == [f"q{n}" for n in range(48)]
    assert len(server.requests) == 48
    assert server.connections <= 16


@pytest.mark.parametrize("name", ["openai/o4-mini", "openai/gpt-5"])
def test_a_temperature_that_litellm_knows_is_refused_is_dropped_and_noted(connect, name):
    server, model = connect(name=name)
    assert ask(model).notes == (NO_TEMPERATURE,)
    [seen] = server.requests
    assert "temperature" not in seen.body


def test_a_temperature_that_litellm_drops_silently_is_noted(connect, monkeypatch):
    monkeypatch.setattr(gateway.load(), "drop_params", True)
    _, model = connect(name="openai/o4-mini")
    assert ask(model).notes == (NO_TEMPERATURE,)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("openai", "Unsupported value: 'temperature' does not support 0 with this model."),
        ("anthropic", "`temperature` is deprecated for this model."),
    ],
)
def test_a_servers_refusal_of_the_temperature_is_learned_once(connect, kind, words):
    refusal = Fault(400, {"error": {"message": words}})
    server, model = connect(kind, fault=lambda seen: "temperature" in seen.body and refusal)
    assert ask(model).transient
    assert [ask(model).notes for _ in range(2)] == [(NO_TEMPERATURE,)] * 2
    assert len(server.requests) == 3


def test_a_complaint_about_a_parameter_named_temperature_drops_nothing(connect):
    server, model = connect()
    words = "Invalid schema for function 'f': In context=('properties', 'temperature'), bad type."
    server.inject(Fault(400, {"error": {"message": words}}))
    assert ask(model).cause == "refused"
    assert ask(model).notes == ()


def test_the_newer_name_of_the_token_limit_is_learned(connect):
    words = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    refusal = Fault(400, {"error": {"message": words}})
    server, model = connect(fault=lambda seen: "max_tokens" in seen.body and refusal)
    assert ask(model).transient
    assert ask(model).calls
    assert server.requests[1].body["max_completion_tokens"] == 1024


def test_the_newest_gemini_is_noted_as_ignoring_the_temperature(connect):
    _, model = connect("gemini", name="gemini/gemini-3-pro-preview")
    assert ask(model).notes == (IGNORED_TEMPERATURE,)


def test_cost_comes_from_the_table_with_its_discount_for_cached_tokens(connect):
    server, model = connect(name="gpt-4.1", policy=lambda *_: Answer(text="a", prompt_tokens=1000))
    assert model.price == Price(2e-6, 8e-6)
    assert ask(model).usage.cost == pytest.approx(1000 * 2e-6 + 20 * 8e-6)
    body = server.wire.reply({"model": "m"}, Answer(text="a", prompt_tokens=1000))
    body["usage"]["prompt_tokens_details"] = {"cached_tokens": 600}
    server.inject(Fault(200, body))
    assert ask(model).usage.cost == pytest.approx(400 * 2e-6 + 600 * 5e-7 + 20 * 8e-6)


@pytest.mark.parametrize("kind", ["gemini", "bedrock"])
def test_other_providers_prices_are_found(connect, kind):
    assert ask(connect(kind)[1]).usage.cost > 0


def test_the_users_price_wins(connect):
    _, model = connect(
        name="gpt-4.1", price=Price(1.0, 2.0), policy=lambda *_: Answer(text="a", prompt_tokens=5)
    )
    assert ask(model).usage.cost == 45


@pytest.mark.parametrize("kind", ["openai", "anthropic", "vllm"])
def test_an_unknown_price_is_never_zero(connect, kind):
    _, model = connect(kind)
    assert (model.price, ask(model).usage.cost) == (None, None)


def test_a_reply_with_no_counts_has_no_known_cost(connect):
    server, model = connect(name="gpt-4.1")
    server.inject(Fault(200, {"choices": [{"message": {"content": "Sunny."}}]}))
    assert ask(model).usage.cost is None


def test_ollama_is_free_only_on_this_machine(connect):
    assert ask(connect("ollama")[1]).usage.cost == 0
    assert connect("ollama", name="ollama_chat/gpt-oss:120b-cloud")[1].price is None
    elsewhere = ModelOptions(api_base="http://gpu.invalid:11434")
    assert open_model("ollama_chat/llama3.1", elsewhere).price is None


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("anthropic/m", "ANTHROPIC_API_KEY"),
        ("gemini/m", "GEMINI_API_KEY"),
        ("bedrock/m", "AWS_ACCESS_KEY_ID"),
        ("groq/m", "GROQ_API_KEY"),
    ],
)
def test_a_missing_key_is_named_before_any_request(start, monkeypatch, tmp_path, name, variable):
    server = start("vllm")
    for aws in [name for name in os.environ if name.startswith("AWS_") and "METADATA" not in name]:
        monkeypatch.delenv(aws)
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(ModelError, match=variable):
        open_model(name, ModelOptions(api_base=server.url)).prepare()
    assert server.connections == 0


def test_openai_itself_needs_a_key():
    with pytest.raises(ModelError, match="OPENAI_API_KEY"):
        open_model("gpt-4.1", ModelOptions()).prepare()


@pytest.mark.parametrize("kind", ["openai", "openai-reasoning"])
def test_the_users_own_server_needs_no_key(connect, monkeypatch, kind):
    _, model = connect(kind)
    monkeypatch.delenv("OPENAI_API_KEY")
    assert ask(model).calls


def test_a_key_with_a_line_break_is_refused_unseen(connect, monkeypatch):
    _, model = connect()
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    with pytest.raises(ModelError, match="OPENAI_API_KEY holds") as raised:
        model.prepare()
    assert KEY not in str(raised.value)


def test_credentials_in_the_address_reach_no_fingerprint_or_message(dead_url):
    url = dead_url.replace("//", "//me:hunter2@")
    model = open_model("openai/m", ModelOptions(api_base=f"{url}/v1"))
    failure = ask(model)
    assert model.fingerprint == {"provider": "openai", "model": "m", "endpoint": f"{dead_url}/v1"}
    assert isinstance(failure, Failure)
    assert "hunter2" not in failure.message


def test_a_proxy_is_not_used_for_this_machine(connect, monkeypatch, dead_url):
    monkeypatch.setenv("http_proxy", dead_url)
    monkeypatch.setenv("no_proxy", "")
    assert ask(connect()[1]).calls


def test_a_property_named_strict_reaches_vllm(connect):
    server, model = connect("vllm")
    schema = CITY | {"properties": {"strict": {"type": "boolean"}}, "additionalProperties": False}
    ask(model, trial(schema))
    assert server.requests[0].tools[0].parameters == schema


@pytest.mark.parametrize("kind", KINDS)
def test_preflight_is_one_request(connect, kind):
    server, model = connect(kind)
    preflight(model, lambda request: ask(model, request))
    assert [tool.name for tool in server.requests[0].tools] == ["get_weather1", "get_weather2"]
    assert len(server.requests) == 1


FRESH_PROCESS = """
import json, logging, os, sys
targets = json.loads(sys.argv[1])
ports, strays = {port for _, _, port in targets}, []

def guard(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host, port = (args[1] if event == "socket.connect" else args)[:2]
        if host != "127.0.0.1" or port not in ports:
            strays.append(host)
            raise OSError("not allowed")

sys.addaudithook(guard)
logging.getLogger("tooltrust").addHandler(logging.NullHandler())
from tooltrust.models import ModelOptions, open_model
from tooltrust.models.preflight import PREFLIGHT
assert not {"litellm", "torch", "httpx"} & sys.modules.keys()
for name, url, _ in targets:
    model = open_model(name, ModelOptions(api_base=url))
    failure, reply = (result for _, result in model.generate([PREFLIGHT] * 2))
    assert failure.transient and reply.calls, (failure, reply)
assert not strays, strays
assert "FROM_DOTENV" not in os.environ
"""


def test_litellm_contacts_no_other_host_reads_no_dotenv_and_prints_nothing(start, tmp_path):
    servers = [start(kind) for kind in KINDS]
    for server in servers:
        server.inject(Fault(500, {"error": {"message": "Oops."}}))
    (tmp_path / ".env").write_text("FROM_DOTENV=1\n")
    targets = json.dumps([(server.model, server.url, server.server_port) for server in servers])
    run = subprocess.run(
        [sys.executable, "-c", FRESH_PROCESS, targets],
        env={name: value for name, value in os.environ.items() if not name.startswith("LITELLM")},
        capture_output=True,
        text=True,
    )
    assert (run.stdout, run.stderr, run.returncode) == ("", "", 0)
