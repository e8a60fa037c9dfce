"""Sign in to MCP servers with OAuth, through the SDK. Only `sign_in` opens a browser."""

import json
import os
import sys
import threading
import webbrowser
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp.client import oauth

from tooltrust.core.types import digest
from tooltrust.servers.client.endpoints import Address, ServerError

_SECONDS_TO_SIGN_IN = 300


def store_folder() -> Path:
    """The folder of stored sign-ins. It is not in the cache, which CI jobs upload and share."""
    data = os.environ.get("XDG_DATA_HOME")
    return Path(data or os.path.expanduser("~/.local/share"), "tooltrust", "oauth")  # noqa: PTH111


def can_sign_in(address: Address) -> bool:
    """Whether OAuth applies to this server. A key of the user's own takes its place."""
    has_key = "authorization" in map(str.lower, address.headers) or urlsplit(address.url).username
    return address.oauth is not None and not has_key


async def stored_sign_in(address: Address) -> httpx2.Auth | None:
    """The auth that sends and refreshes the server's stored tokens, or None if it has none."""
    if not _has_store(address):
        return None
    try:
        tokens = await _auth(address).get_tokens()
    except (oauth.OAuthError, ValueError):  # a damaged store must not shut out open servers
        return None
    if tokens is None:
        return None
    return _auth(address, tokens.client.issuer if tokens.client else None)


def needs_consent(address: Address) -> bool:
    """Whether a config would use a sign-in that the user did not make for this very entry."""
    return bool(address.config) and has_sign_in(address) and not _consent_note(address).exists()


def has_sign_in(address: Address) -> bool:
    if not _has_store(address):
        return False
    with ThreadPoolExecutor(1) as pool:  # the caller may have an event loop of its own
        return pool.submit(anyio.run, stored_sign_in, address).result() is not None


def remember_consent(address: Address) -> None:
    """Let this entry of this config use the stored sign-in, for as long as it is unchanged."""
    if address.config and _has_store(address):
        _write(_consent_note(address), "")


def remember_challenge(address: Address, challenge: oauth.Challenge) -> None:
    """Keep what a server answered to a call, for the next sign-in: `check` makes no calls."""
    _write(_note("challenge", address.url), json.dumps(challenge.params))


def pending_challenge(address: Address) -> oauth.Challenge | None:
    try:
        params = json.loads(_note("challenge", address.url).read_bytes())
        return oauth.Challenge(server_url=address.url, params=params)
    except (OSError, ValueError):
        return None


async def sign_in(address: Address, challenge: oauth.Challenge | None) -> None:
    """Have the user sign in, in a browser, and store the tokens. Raises ServerError."""

    async def open_url(url: str) -> None:
        print(f"Sign in to {address.shown} in your browser, at {url}", file=sys.stderr)
        # A browser may hold its caller until it is closed.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    try:
        auth = _auth(address)
        if address.oauth and address.oauth.client_id:
            auth = _auth(address, (await auth.discover()).authorization_server.issuer)
        await oauth.authorize_in_browser(
            auth, challenge, open_url=open_url, timeout=_SECONDS_TO_SIGN_IN
        )
    except oauth.PreRegistrationRequiredError:
        raise ServerError(
            f"{address.shown} only signs in clients that were registered with it. Name the server "
            'in a config, with "oauth": {"clientId": ..., "callbackPort": ...}, or send a token in '
            "a header."
        ) from None
    except (oauth.OAuthError, ValueError) as error:
        raise ServerError(failed(address, error)) from None
    with suppress(OSError):
        _note("challenge", address.url).unlink()


def failed(address: Address, error: Exception) -> str:
    said = ascii(address.secrets.hide(str(error)))[1:-1].rstrip(".")
    return (
        f"The sign-in to {address.shown} failed: {said:.300}. Try again, or send a token in a "
        f"header. To forget every sign-in, delete {store_folder()}."
    )


def _has_store(address: Address) -> bool:
    return can_sign_in(address) and os.path.isdir(store_folder())  # noqa: PTH112


def _consent_note(address: Address) -> Path:
    entry = [address.url, dict(address.headers), address.oauth and astuple(address.oauth)]
    return _note("consent", [str(address.config and address.config.absolute()), entry])


def _note(kind: str, subject: object) -> Path:
    return store_folder() / f"{kind}-{digest(subject)}"


def _write(note: Path, text: str) -> None:
    with suppress(OSError):  # the user is then asked again
        note.parent.mkdir(0o700, parents=True, exist_ok=True)
        note.touch(0o600)
        note.write_text(text)


def _auth(address: Address, issuer: str | None = None) -> oauth.UserAuth:
    own, client = address.oauth, None
    assert own is not None
    if own.client_id and issuer:
        client = oauth.RegisteredClient(
            issuer=issuer, client_id=own.client_id, client_secret=own.client_secret
        )
    settings = oauth.ServerSettings(
        client=client,
        scopes=own.scopes,
        redirect_uri=own.redirect_uri,
        allow_fixed_redirect_uri=own.redirect_uri is not None,
    )
    store = oauth.FileOAuthStore(store_folder(), encryption_key=None)
    app = oauth.OAuthApp("tooltrust", store=store, server_settings={address.url: settings})
    return app.auth(address.url, user_id="local")
