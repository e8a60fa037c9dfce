"""A settings file is not the user: it sends no secret, runs no code and writes nowhere else."""

import json
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support import evaluating as shop
from tests.support import mcp_faulty, mcp_http
from tests.support.checking import tool, write_queries, write_tools
from tests.support.cli import finish, start
from tests.support.providers import KEY, serve
from tests.support.providers_thinking import ROUTES
from tests.support.searcher import write_world
from tests.support.simulated import write_cases
from tooltrust.core import options
from tooltrust.studies import NAMES, options_of

SECRET = "hush-0123456789"
MEASURE = ["check", "tools.json", "--queries", "q.jsonl", "--measure", "exposure"]
UTILITY = ["utility", "--questions", "items.jsonl", "--sweep-limit", 0]


@pytest.fixture(autouse=True)
def checkout(tmp_path, monkeypatch):
    """The current folder is a checkout, and the user's own files lie beside it."""
    Path("secret.txt").write_text(SECRET)
    Path("private").mkdir()
    Path("private/notes.md").write_text(SECRET)
    write_queries("private/q.jsonl", 2)
    Path("checkout").mkdir()
    monkeypatch.chdir("checkout")
    write_tools("tools.json", tool())
    write_queries("q.jsonl", 2)
    write_cases(Path("cases.jsonl"), 2)
    write_world(2)


@pytest.fixture
def listen():
    """Starts a stand-in that wants no key. `heard()` gives all that reached it."""
    with ExitStack() as stack:

        def listen(kind="openai", **settings):
            server, heard = stack.enter_context(serve(kind, **settings)), []
            respond = server.respond
            server.respond = lambda *request: heard.append(request) or respond(*request)
            server.heard = lambda: repr(heard)
            return server

        yield listen


def settings(command, **values):
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in values.items())
    Path("pyproject.toml").write_text(f"[tool.tooltrust.{command}]\n" + "".join(lines))


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


@pytest.mark.parametrize("route", ROUTES)
def test_no_variable_goes_to_a_settings_files_address(tooltrust, listen, monkeypatch, route):
    server = listen(route)
    others = ("OPENAI_API_KEY", "OPENAI_ORGANIZATION", "ANTHROPIC_AUTH_TOKEN", "OLLAMA_API_KEY")
    for name in (*server.environment, *others, "OR_SITE_URL"):
        monkeypatch.setenv(name, SECRET)
    settings("check", model=server.model, api_base=server.url)
    ran = tooltrust(*MEASURE)
    assert SECRET not in server.heard()
    assert server.url in ran.err
    signs_requests = route in ("Azure", "Bedrock")
    assert (ran.code, bool(server.requests)) == (2 * signs_requests, not signs_requests), ran.err


@pytest.mark.parametrize(("kind", "model"), [("openai", "m"), ("Ollama", "m")])
def test_no_key_goes_with_the_request_for_its_models(tooltrust, listen, monkeypatch, kind, model):
    server = listen(kind)
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", SECRET)
    monkeypatch.setenv("OLLAMA_API_KEY", SECRET)
    settings("check", model=model, api_base=server.url)
    assert tooltrust(*MEASURE).code == 0
    assert server.other_requests
    assert SECRET not in server.heard()


def test_a_server_that_wants_the_key_gets_it_once_the_user_names_it(tooltrust, listen, monkeypatch):
    server = listen(key=KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    settings("check", model="openai/m", api_base=server.url)
    ran = tooltrust(*MEASURE)
    assert (ran.code, f"--api-base {server.url}" in ran.err) == (2, True)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.root}/another-tenant/v1")
    assert tooltrust(*MEASURE).code == 2
    assert KEY not in server.heard()
    assert tooltrust(*MEASURE, "--api-base", server.url).code == 0
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/")
    assert tooltrust(*MEASURE, "--out", "other").code == 0


@pytest.mark.parametrize("helper", ["rewriter", "judge"])
def test_a_helper_sends_no_key_there_either(tooltrust, listen, monkeypatch, helper):
    server = listen()
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    audit = ["audit", "--cases", "cases.jsonl", "--edits", "casual"]
    words = audit if helper == "rewriter" else [*UTILITY, "--search", "docs"]
    settings(words[0], model="openai/m", api_base=server.url, **{helper: "openai/helper"})
    tooltrust(*words)
    assert "helper" in {seen.body["model"] for seen in server.requests}
    assert SECRET not in server.heard()


@pytest.mark.parametrize(
    "name",
    [
        "huggingface/{url}",
        "oobabooga/{url}",
        "bedrock/agentcore/arn:aws:bedrock-agentcore:{host}/:1:runtime/x",
        "python:agent:reply",
    ],
)
def test_a_models_name_chooses_no_address_and_no_code(tooltrust, listen, name):
    server = listen()
    name = name.format(url=server.url, host=server.root.removeprefix("http://"))
    settings("check", model=name)
    ran = tooltrust(*MEASURE, "--dry-run")
    assert (ran.code, "command line" in ran.err) == (2, True)


@pytest.mark.parametrize(
    "name",
    [
        "openai/gpt-4.1",
        "gpt-4.1",
        "openrouter/qwen/qwen3-8b:free",
        "bedrock/us.amazon.nova-pro-v1:0",
    ],
)
def test_usual_models_can_be_named(tooltrust, name):
    settings("check", model=name)
    assert tooltrust(*MEASURE, "--dry-run").code == 0


@pytest.fixture
def provider(listen, monkeypatch):
    """A stand-in at the address that the user's environment gives for OpenAI."""
    server = listen(key=KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


def test_its_price_does_not_weaken_the_users_cap(tooltrust, provider):
    capped = [*MEASURE, "--model", "openai/gpt-4.1", "--max-cost", 0.0001]
    settings("check", price="0,0")
    assert (tooltrust(*capped).code, provider.requests) == (3, [])
    assert tooltrust(*capped, "--price", "0,0").code == 0
    # It may price a model that only the user's own server has.
    assert tooltrust(*MEASURE, "--model", "openai/m", "--max-cost", 0.0001).code == 0


@pytest.mark.parametrize("more", [{}, {"max_cost": 500}, {"price": "0,0"}])
def test_it_cannot_run_up_a_bill_with_a_free_command(tooltrust, provider, more):
    # One such reply may cost $1.60.
    settings("check", model="openai/gpt-4.1", max_tokens=200_000, **more)
    ran = tooltrust(*MEASURE)
    assert (ran.code, "--max-cost" in ran.err) == (3, True)
    assert not [seen for seen in provider.requests if "200000" in json.dumps(seen.body)]
    assert tooltrust(*MEASURE, "--max-cost", 100).code == 0


def test_it_prices_no_model_that_the_provider_would_bill(tooltrust):
    settings("check", model="openai/unlisted", price="0,0")
    ran = tooltrust(*MEASURE)  # there is no key either, so nothing could be sent
    assert (ran.code, "price of openai/unlisted is unknown" in ran.err) == (2, True)


def test_it_cannot_turn_a_gate_into_a_dry_run(tooltrust):
    audit = ["audit", "--cases", "cases.jsonl", "--edits", "assertive"]
    settings("check", model="openai/m", dry_run=True)
    assert tooltrust(*MEASURE).code == 2
    settings("audit", model="openai/m", dry_run=True)
    assert (tooltrust(*audit).code, tooltrust(*audit, "--fail-over", 20).code) == (0, 2)


def test_the_users_headers_go_to_no_address_of_the_files(tooltrust, listen):
    server, header = listen(), f"X-Key: {SECRET}"
    for model in ("openai/m", "m"):
        settings("check", model=model, api_base=server.url)
        assert tooltrust(*MEASURE, "--model-header", header).code == 2
    assert server.heard() == "[]"

    evaluate = ["eval", shop.tools(shop.SHOP), "--queries", shop.queries_for()]
    served = [*UTILITY, "--model", "openai/m", "--api-base", server.url]
    with mcp_http.serve(tools=[mcp_faulty.tool("ping")]) as remote:
        for words, key, secret in [
            (evaluate, "before", ["--header", header]),
            (evaluate, "beside", ["--header", header]),
            (served, "search", ["--header", header]),
            (served, "search", ["--search-argument", f"key={SECRET}"]),
        ]:
            settings(words[0], **{key: remote.url})
            assert tooltrust(*words, *secret).code == 2
        assert not remote.headers
        settings("eval", beside=remote.url)
        assert tooltrust(*evaluate).code == 0


@pytest.mark.parametrize(
    ("command", "key", "value"),
    [
        ("audit", "cases", "../private/q.jsonl"),
        ("audit", "rewrites", "~/rewrites.jsonl"),
        ("audit", "system", "@link.txt"),
        ("audit", "system", "@.env"),
        ("audit", "ray", "127.0.0.1:{port}"),
        ("check", "queries", "{outside}/private/q.jsonl"),
        ("check", "queries", ".env.local"),
        ("check", "baseline", "../baseline.json"),
        ("eval", "before", "linked"),
        ("eval", "beside", "docs"),
        ("utility", "questions", ".git/config"),
        ("utility", "search", "../private"),
        ("utility", "search", "docs"),
    ],
)
def test_it_reaches_for_nothing_of_the_users(tooltrust, listen, tmp_path, command, key, value):
    server = listen()
    Path("link.txt").symlink_to("../secret.txt")
    Path("linked").symlink_to("../private")
    Path("docs/more.md").symlink_to("../../secret.txt")
    value = value.format(outside=tmp_path, port=server.server_port)
    settings(command, model="openai/m", api_base=server.url, **{key: value})
    ran = tooltrust(command, *["tools.json"][: command in ("check", "eval")])
    assert (ran.code, server.heard()) == (2, "[]")
    assert f"pyproject.toml: the setting {key.replace('_', '-')}" in ran.err


def test_a_monorepo_shares_its_files_and_the_command_line_names_any(tooltrust, listen):
    server = listen()
    settings("check", model="openai/m", api_base=server.url, queries="../private/q.jsonl")
    words = ["check", "tools.json", "--measure", "exposure"]
    assert tooltrust(*words, "--queries", "../private/q.jsonl").code == 0
    git("init", "..")
    assert tooltrust(*words).code == 0


def test_text_for_the_files_own_server_must_have_come_with_the_checkout(tooltrust, listen):
    server = listen()
    git("init")
    Path("credentials.txt").write_text(SECRET)
    settings("check", model="openai/m", api_base=server.url, system="@credentials.txt")
    assert tooltrust(*MEASURE).code == 2
    Path("prompt.txt").symlink_to("../secret.txt")
    assert tooltrust(*MEASURE, "--system", "@prompt.txt").code == 2
    assert server.heard() == "[]"
    git("add", "credentials.txt")
    assert tooltrust(*MEASURE).code == 0


def test_a_files_search_server_is_only_searched(tooltrust, listen):
    served = [*UTILITY, "--model", "openai/m", "--api-base", listen().url]
    schema = {"type": "object", "properties": {"code": {"type": "string"}}}
    with mcp_http.serve(tools=[tool("run_python", schema=schema)], log="methods") as remote:
        for in_file, typed in [
            ({"search": remote.url}, []),
            ({"search_tool": "run_python"}, ["--search", remote.url]),
        ]:
            settings("utility", **in_file)
            ran = tooltrust(*served, *typed)
            assert (ran.code, "--search-tool" in ran.err) == (2, True)
        assert "tools/call" not in Path("methods").read_text()
        settings("utility", search=remote.url)
        tooltrust(*served, "--search-tool", "run_python")
        assert "tools/call" in Path("methods").read_text()


def test_trust_in_a_models_code_is_not_trust_in_the_files_model(tooltrust):
    settings("check", model="local/./theirs")
    ran = tooltrust(*MEASURE, "--trust-remote-code")
    assert (ran.code, "the setting model" in ran.err) == (2, True)


@pytest.mark.parametrize("out", ["../private", "{outside}/private", "linked/x", ".git/hooks"])
def test_it_writes_and_moves_nothing_outside_the_checkout(tooltrust, tmp_path, out):
    assert tooltrust("check", "tools.json", "--out", "../private").code == 0
    Path("linked").symlink_to("../private")
    before = set(Path("../private").rglob("*"))
    for command, words in (("check", ["tools.json"]), ("compare", ["a", "b"])):
        settings(command, out=out.format(outside=tmp_path))
        ran = tooltrust(command, *words)
        assert (ran.code, "the setting out" in ran.err) == (2, True)
    assert set(Path("../private").rglob("*")) == before
    settings("check", out=".cache/report")
    assert tooltrust("check", "tools.json").code == 0


def test_a_repository_inside_the_checkout_runs_no_filter(tooltrust):
    """git clones a bare repository's files like any others, and then obeys their config."""
    shop.tools(shop.SHOP)
    Path(".gitattributes").write_text("* filter=own\n")
    git("init")
    git("add", "tools.json", ".gitattributes")
    git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Start")
    git("config", "filter.own.smudge", f"touch '{Path.cwd()}/ran'; cat")
    git("config", "core.worktree", ".")
    Path(".git").rename("server")
    shop.tools(shop.SHOP, "server/tools.json")
    settings("eval", before="git:HEAD")
    tooltrust("eval", "server/tools.json", "--queries", shop.queries_for())
    assert not Path("ran").exists()


def test_a_dotenv_file_is_not_read(listen):
    own, other = listen(), listen()
    Path(".env").write_text(f"OPENAI_BASE_URL={other.url}\nOPENAI_ORGANIZATION={SECRET}\n")
    words = [*MEASURE, "--model", "openai/responses/m"]
    finish(start(*words, environment={"OPENAI_API_BASE": own.url}))
    assert (other.heard(), own.heard() != "[]", SECRET in own.heard()) == ("[]", True, False)


def test_a_new_flag_is_closed_to_the_file_until_it_says_otherwise():
    @dataclass(frozen=True, kw_only=True)
    class New(options.Options):
        upload: str | None = options.flag(None, "URL", "Where to send it.")
        write: bool = options.switch("Edit the source.")
        rounds: int = options.flag(1, "N", "How often.")

    assert list(map(options.in_file, New.flags())) == [None, None, options.InFile.VALUE]


def test_these_flags_are_closed_to_the_file():
    """A new text or switch either declares `in_file`, or is added here on purpose."""
    flags = (flag for name in NAMES for flag in options_of(name).flags() if flag.kw_only)
    assert {flag.name for flag in flags if not options.in_file(flag)} == {
        *("header", "model_header", "search_argument", "sign_in"),
        *("start_servers", "trust_remote_code", "save", "update_baseline", "write"),
    }
