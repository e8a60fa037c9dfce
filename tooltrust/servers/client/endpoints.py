"""The command or URL of a live server. Values that may be keys stay out of every repr."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias
from urllib.parse import parse_qsl, unquote, urlsplit

from tooltrust.core.errors import InputError, TooltrustError
from tooltrust.servers.client.secrets import Secrets, in_arguments


class ServerError(TooltrustError):
    """One server cannot be reached or understood. Other servers are not affected."""


@dataclass(frozen=True)
class Command:
    """A server on stdio. It gets the user's whole environment only if it `inherits`.

    `start_timeout` is the number of seconds that its config gives it to list its tools.
    """

    argv: tuple[str, ...] = field(repr=False)
    shown: str
    secrets: Secrets
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    cwd: Path | None = None
    inherits: bool = False
    start_timeout: float | None = None


@dataclass(frozen=True)
class SignIn:
    """A config's OAuth settings. Without a `client_id`, a client is registered on signing in."""

    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    scopes: tuple[str, ...] | None = None
    redirect_uri: str | None = None


@dataclass(frozen=True)
class Address:
    """A server on HTTP. `shown` is the host alone, since some URLs hold a key in their path.

    `config` is the file that named it, unless the user did.
    """

    url: str = field(repr=False)
    shown: str
    secrets: Secrets
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False
    oauth: SignIn | None = field(default_factory=SignIn)
    start_timeout: float | None = None
    config: Path | None = None


Endpoint: TypeAlias = Command | Address


def own_command(argv: Sequence[str]) -> Command:
    inherited = Secrets()
    for name, value in os.environ.items():
        inherited.add(name, value)
    keys = inherited.keys + in_arguments(argv)
    return Command(tuple(argv), Path(argv[0]).name, Secrets(keys=keys), inherits=True)


def address(url: str, headers: Mapping[str, str], secrets: Secrets, sse: bool = False) -> Address:
    """Check a URL and its headers, and add what they hold to `secrets`."""
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise InputError("The URL's host or port is not valid. Write https://HOST/PATH.") from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError("A server's URL must start with http:// or https:// and name a host.")
    headers = {name.strip(): value.strip() for name, value in headers.items()}
    for name, value in headers.items():
        if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.A):
            raise InputError("A header's name is not valid. Use letters, digits and hyphens.")
        if not re.fullmatch(r"[\t -~]*", value):
            raise InputError(f"The header {name} holds a line break or non-ASCII text. Remove it.")
        secrets.add(name, value)
    for name, value in parse_qsl(parts.query):
        secrets.add(name, value)
    secrets.add("password", unquote(parts.password or parts.username or ""))
    secrets.values += [parts.query, *(part for part in parts.path.split("/") if len(part) >= 12)]
    shown = parts.hostname + (f":{port}" if port else "")
    sse = sse or parts.path.rstrip("/").endswith("/sse")
    return Address(url.strip(), shown, secrets, headers, sse)
