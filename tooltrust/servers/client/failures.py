"""Explain why a server could not be listed, and what to do about it."""

import re

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import METHOD_NOT_FOUND, PARSE_ERROR

from tooltrust.servers.client import oauth
from tooltrust.servers.client.endpoints import Endpoint, ServerError
from tooltrust.servers.client.http import Remote, Unauthorized
from tooltrust.servers.client.limits import TOO_LARGE
from tooltrust.servers.client.stdio import Child

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_URL_TAIL = re.compile(r"(https?://)(?:[^/\s]*@)?([^/\s?]*)\S*")
_QUOTED = 600


def innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = next(
            (e for e in error.exceptions if isinstance(e, ServerError)), error.exceptions[0]
        )
    return error


def wants_sign_in(error: BaseException, transport: Child | Remote) -> bool:
    """Whether the error asks for an OAuth sign-in. Older servers send no more than a 401."""
    if isinstance(error := innermost(error), Unauthorized):
        return isinstance(transport, Remote) and oauth.can_sign_in(transport.address)
    if isinstance(error, OAuthError):
        return isinstance(error, AuthorizationRequiredError)
    return isinstance(transport, Remote) and transport.challenge is not None


def explain(error: BaseException, endpoint: Endpoint, transport: Child | Remote) -> str:
    error = innermost(error)
    if isinstance(transport, Remote):
        return _http_cause(error, endpoint, transport) or _cause(error, endpoint)
    if isinstance(error, ConnectionClosedError):
        code = transport.exit_code
        ending = "closed its stdout" if code is None else f"exited with code {code}"
        message = (
            f"The server {ending} before it listed its tools. Check that its command starts an "
            "MCP server on stdio, with the arguments and variables that it needs."
        )
    else:
        message = _cause(error, endpoint)
    for stream, data in (("stderr", transport.stderr), ("stdout", transport.stray)):
        if text := _quoted(data.decode(errors="replace"), endpoint):
            message += f" Its {stream} ended: {text}"
    return message


def _cause(error: BaseException, endpoint: Endpoint) -> str:
    if isinstance(error, ServerError):
        return str(error)
    if isinstance(error, MCPError) and error.code == METHOD_NOT_FOUND:
        return (
            'The server answered "method not found", so it offers no tools to check. If it has '
            "only prompts or resources, leave it out."
        )
    if isinstance(error, MCPError) and error.code != PARSE_ERROR:
        said = _quoted(error.message, endpoint)
        return f"The server answered with an error: {said} (code {error.code}). Check its setup."
    # Validation errors quote a clipped copy of the answer, in which a key cannot be recognised.
    said = _quoted(str(error).partition("\n")[0], endpoint) or type(error).__name__
    return f"The answer is not valid MCP ({said}). Check that this is an MCP server."


def _http_cause(error: BaseException, endpoint: Endpoint, remote: Remote) -> str | None:
    host, status = endpoint.shown, remote.status
    if isinstance(error, Unauthorized):  # another request may have been answered since
        status = 403 if error.challenge.insufficient_scope else 401
    if remote.overflowed:
        return f"Stopped reading: {TOO_LARGE}"
    if isinstance(error, ServerError):
        return None
    if wants_sign_in(error, remote):
        said = "wants a new sign-in" if remote.signed_in else "refused access"
        return (
            f"{host} {said} (HTTP {status or 401}). If it uses OAuth, sign in once by running "
            "`tooltrust check` on it with --sign-in. In CI, where no browser is opened, or if it "
            "takes a key, send a header "
            "such as 'Authorization: Bearer ${TOKEN}'."
        )
    if isinstance(error, OAuthError) and not isinstance(error, Unauthorized):
        return oauth.failed(remote.address, error)
    if status and status >= 300:
        return _status_cause(host, status)
    if isinstance(error, ConnectionClosedError | httpx2.TransportError | OSError):
        cause = error.__cause__ if isinstance(error, ConnectionClosedError) else error
        said = _quoted(str(cause or ""), endpoint) or "the connection closed"
        return f"Cannot reach {host}: {said}. Check the URL, and that the server is running."
    return None


def _status_cause(host: str, status: int) -> str:
    if status in (401, 403):
        return (
            f"{host} refused access (HTTP {status}). Send a valid key in a header, such as "
            "'Authorization: Bearer ${TOKEN}'."
        )
    if status < 400:
        return f"{host} redirects elsewhere (HTTP {status}). If you trust it, give the final URL."
    if status == 429 or status >= 500:
        return f"{host} answered HTTP {status}. Try again later, or look at the server's log."
    return f"{host} answered HTTP {status}. Check the URL's path, which often ends in /mcp or /sse."


def _quoted(text: str, endpoint: Endpoint) -> str:
    """The end of a server's words on one line. Masked before it is cut, which could split a key."""
    text = _URL_TAIL.sub(r"\1\2", endpoint.secrets.hide(_COLOUR.sub("", text)))
    text = " | ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
    text = text if len(text) <= _QUOTED else "..." + text[-_QUOTED:]
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
