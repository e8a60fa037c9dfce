"""One HTTP connection to a model's server, with limits on a reply's time and size."""

import json
import logging
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from ssl import SSLContext
from typing import Any

import httpx

from tooltrust.core.types import Json
from tooltrust.models.options import ModelOptions
from tooltrust.models.remote.endpoint import is_loopback

# A reply of 128,000 tokens, with its reasoning sent twice, takes about 2 MB.
LARGEST_REPLY = 16 * 2**20

_thread = threading.local()
# httpx logs each request's address, and these may hold a key.
logging.getLogger("httpx").addFilter(lambda _: not getattr(_thread, "sending", False))


class OversizeError(Exception):
    """A reply that passed LARGEST_REPLY."""


@dataclass
class Exchange:
    """One attempt. `status` is None where no whole response came.

    `sent` is the request's body, and `completion` is litellm's reading of the response.
    """

    sent: bytes | None = None
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    text: str = ""
    completion: Any = None
    error: Exception | None = None

    @cached_property
    def body(self) -> Json:
        try:
            value = json.loads(self.text)
        except (ValueError, RecursionError):
            return {}
        if isinstance(value, list) and value:  # Google wraps some errors in a list
            value = value[0]
        return value if isinstance(value, dict) else {}


class HttpConnection:
    """Adds to each request the user's headers, and the query and userinfo of the server's address.

    For one thread at a time. It follows no redirect.
    """

    def __init__(
        self, server: str | None, options: ModelOptions, verify: SSLContext | bool = True
    ) -> None:
        self._server = server or ""
        self._options = options
        self._deadline = 0.0
        self._addresses: dict[str, httpx.URL] = {}  # parsing one is a tenth of a request's CPU time
        self._client = httpx.Client(
            timeout=options.timeout,
            verify=verify,
            trust_env=not (server and is_loopback(server)),  # a proxy cannot reach our loopback
        )

    def exchange(
        self, method: str, url: str, headers: Mapping[str, str], content: bytes = b""
    ) -> Exchange:
        exchange = Exchange(sent=content)
        self._deadline = time.monotonic() + self._options.timeout
        headers = {**headers, **self._options.headers}
        _thread.sending = True
        try:
            if url not in self._addresses:
                self._addresses = {url: self._address(url)}
            with self._client.stream(
                method,
                self._addresses[url],
                headers={name.lower(): value for name, value in headers.items()},
                content=content,
                extensions={"trace": self._watch},
            ) as response:
                received = bytearray()
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > LARGEST_REPLY:
                        raise OversizeError
            exchange.status, exchange.headers = response.status_code, response.headers
            exchange.text = received.decode("utf-8-sig", errors="replace")
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, OversizeError) as error:
            exchange.error = error
        finally:
            _thread.sending = False
        return exchange

    def close(self) -> None:
        self._client.close()

    def _address(self, url: str) -> httpx.URL:
        address, server = httpx.URL(url), httpx.URL(self._server)
        if server.query and address.query:
            address = address.copy_merge_params(server.params)
        elif server.query:
            address = address.copy_with(query=server.query)
        return address.copy_with(userinfo=server.userinfo) if server.userinfo else address

    def _watch(self, event: str, info: Json) -> None:
        """httpx's timeout is for each read, so headers or a body that trickle would never meet it.

        Each new socket's reads are given what is left of the request's time instead.
        """
        if not event.endswith(("connect_tcp.complete", "start_tls.complete")):
            return
        stream = info["return_value"]
        read = stream.read

        def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise httpx.ReadTimeout("timed out")
            return read(max_bytes, left)

        stream.read = read_in_time
