"""Where a model is served."""

import ipaddress
import os
from dataclasses import dataclass
from urllib.parse import urlsplit

from tooltrust.core.errors import InputError
from tooltrust.core.options import public
from tooltrust.models.remote.keys import protect_address, scrub

OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Endpoint:
    """`provider` and `model` are litellm's names; `url` is None for the provider's own service.

    `software` and `weights` hold what the server's list of models said of itself, if it was read.
    A `keyless` server is sent no key, because only a settings file names it.
    """

    provider: str
    model: str
    url: str | None = None
    software: str | None = None
    weights: str | None = None
    keyless: bool = False

    @property
    def is_users_own(self) -> bool:
        """Whether the user named a server, other than by spelling out OpenAI's address."""
        return self.url is not None and not str(urlsplit(self.url).hostname).endswith(".openai.com")

    @property
    def base(self) -> str | None:
        """What a route's path is added to. The connection puts the query and the userinfo back."""
        return self.url and public(self.url).rstrip("/").removesuffix("/chat/completions")

    @property
    def is_local(self) -> bool:
        return self.url is not None and is_loopback(self.url)


def server_url(text: str) -> str:
    """A server's address as typed, with a scheme and no trailing slash."""
    url = text.strip() if "://" in text else f"http://{text.strip()}"
    protect_address(url)
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or " " in url:
        raise InputError(
            f"{scrub(url)!r} is not a server's address. Give one like http://localhost:8000/v1."
        )
    return url.rstrip("/")


def ollama_host() -> str | None:
    """OLLAMA_HOST as a URL. It is often the address that the server binds, such as 0.0.0.0."""
    text = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'")
    if not text:
        return None
    scheme, _, rest = text.rpartition("://")
    address, slash, path = rest.partition("/")
    user, at, address = address.rpartition("@")
    if address.count(":") > 1 and not address.startswith("["):
        address = f"[{address}]"
    host, colon, port = address.rpartition(":")
    if not colon or port.endswith("]"):
        host, port = address, "" if scheme else str(OLLAMA_PORT)
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
    try:
        return server_url(f"{scheme or 'http'}://{user}{at}{host}{port and ':'}{port}{slash}{path}")
    except InputError as error:
        raise InputError(f"OLLAMA_HOST: {error}") from None


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
