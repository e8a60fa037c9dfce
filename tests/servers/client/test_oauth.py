import json
import sys
from pathlib import Path

import pytest

from tests.support import mcp_http
from tests.support.mcp_oauth import serve
from tooltrust.servers.catalogs import load
from tooltrust.servers.client.oauth import store_folder

pytestmark = pytest.mark.usefixtures("opened")


def listed(target, agrees=False, **options):
    return load([target], may_start=pytest.fail, may_sign_in=lambda _: agrees, **options)[0]


def config(**settings):
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"web": settings}}))
    return "mcp.json"


def test_one_sign_in_is_kept_privately_and_refreshed(opened):
    with serve() as remote:
        assert listed(remote.url, agrees=True).tools[0]["description"] == "Knows you as *** here."
        remote.access.clear()
        assert listed(remote.url).tools
    assert len(opened) == 1
    assert [g["grant_type"] for g in remote.grants] == ["authorization_code", "refresh_token"]
    (file,) = store_folder().iterdir()
    assert (file.stat().st_mode & 0o077, file.parent.stat().st_mode & 0o077) == (0, 0)


def test_a_revoked_sign_in_is_asked_for_again(opened):
    with serve() as remote:
        listed(remote.url, agrees=True)
        remote.access.clear()
        remote.refresh.clear()
        assert "wants a new sign-in" in listed(remote.url).error
        assert len(opened) == 1
        assert listed(remote.url, agrees=True).tools


@pytest.mark.parametrize("in_ci", [False, True])
def test_no_browser_opens_unasked_or_in_ci(opened, monkeypatch, in_ci):
    monkeypatch.setenv("CI", str(in_ci))
    with serve() as remote:
        assert "In CI" in listed(remote.url, agrees=in_ci).error
    assert (opened, store_folder().exists()) == ([], False)


def test_a_users_own_key_or_setting_comes_before_a_sign_in(opened):
    with serve() as remote:
        listed(remote.url, agrees=True)
        assert "401" in listed(remote.url, True, headers={"authorization": "Bearer wrong"}).error
        assert "401" in listed(config(url=remote.url, oauth=False), True).error
    assert len(opened) == 1


def test_a_client_that_was_registered_beforehand():
    own = {"clientId": "ours", "clientSecret": "our-secret-1", "scopes": "read list"}
    with serve(registers=False) as remote:
        assert "clientId" in listed(remote.url, agrees=True).error
        target = config(url=remote.url, oauth=own)
        assert listed(target, agrees=True).tools
        remote.access.clear()
        assert listed(target).tools
    assert [(c["client_id"], c["scope"]) for c in remote.codes.values()] == [("ours", "read list")]
    assert [grant["client_secret"] for grant in remote.grants] == ["our-secret-1"] * 2


def test_a_user_who_declines():
    with serve(declines=True) as remote:
        assert "The sign-in to 127.0.0.1" in listed(remote.url, agrees=True).error


def test_a_damaged_store_is_named():
    store_folder().mkdir(parents=True)
    (store_folder() / "oauth.sqlite3").write_text("not a database" * 100)
    with serve() as remote:
        assert f"delete {store_folder()}" in listed(remote.url, agrees=True).error


def test_the_command_signs_in_for_the_proxy_and_writes_no_token(tooltrust, opened):
    with serve() as remote:
        refused = tooltrust("check", config(url=remote.url))
        assert (refused.code, "--sign-in" in refused.out, opened) == (2, True, [])
        ran = tooltrust("check", remote.url, "--sign-in", "--out", "out", "--save", "out/s.json")
        assert ran.code == 0, ran.out + ran.err
        written = ran.out + ran.err + "".join(file.read_text() for file in Path("out").iterdir())
        assert not any(token in written for token in remote.access | remote.refresh)
        remote.access.clear()
        proxy = [sys.executable, "-m", "tooltrust", "proxy", "mcp.json"]
        (server,) = load([], proxy, timeout=120, may_start=pytest.fail)
    assert ("whoami" in server.tools[0]["name"], len(opened)) == (True, 1)


def test_a_config_uses_a_stored_sign_in_only_with_consent(tooltrust, opened):
    with serve() as remote:
        assert tooltrust("check", remote.url, "--sign-in").code == 0
        remote.seen.clear()
        refused = tooltrust("check", config(url=remote.url))
        assert (refused.code, remote.seen) == (2, [])
        assert remote.origin.removeprefix("http://") in refused.out
        assert tooltrust("check", "mcp.json", "--start-servers").code == 0
        assert tooltrust("check", "mcp.json").code == 2

        assert tooltrust("check", "mcp.json", "--sign-in").code == 0
        assert tooltrust("check", "mcp.json").code == 0
        remote.seen.clear()
        edited = tooltrust("check", config(url=remote.url, headers={"X-Tenant": "other"}))
        assert (edited.code, remote.seen) == (2, [])
    assert len(opened) == 1


def test_a_settings_file_cannot_use_a_stored_sign_in(tooltrust):
    Path("tools.json").write_text('[{"name": "find", "description": "Finds a thing."}]')
    Path("q.jsonl").write_text('{"query": "find a thing", "tool": "find"}')
    evaluate = ("eval", "tools.json", "--queries", "q.jsonl")
    with serve() as remote:
        listed(remote.url, agrees=True)
        remote.seen.clear()
        Path("tooltrust.toml").write_text(f'[eval]\nbeside = "{remote.url}"')
        assert (tooltrust(*evaluate).code, remote.seen) == (2, [])
        assert tooltrust(*evaluate, "--beside", remote.url).code == 0


def test_a_server_that_lists_without_a_sign_in_is_signed_in_to_when_asked(tooltrust, opened):
    def described(*flags):
        ran = tooltrust("check", remote.url, "--save", "saved.json", *flags)
        assert ran.code == 0
        saved = json.loads(Path("saved.json").read_text())
        return saved["tools"][0]["description"], "--sign-in" in ran.out

    with serve(open_list=True) as remote:
        assert (described(), opened) == (("Knows nobody.", True), [])
        assert described("--sign-in") == ("Knows you as *** here.", False)
        assert described("--sign-in") == ("Knows you as *** here.", False)
    assert len(opened) == 1


def test_a_server_without_oauth_is_checked_as_usual_with_sign_in(tooltrust, opened):
    with mcp_http.serve() as remote:
        ran = tooltrust("check", remote.url, "--sign-in")
    assert (ran.code, "sign-in" in ran.out, opened) == (0, False, [])
