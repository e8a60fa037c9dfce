"""Takes a model's request away from whichever HTTP client litellm has picked for it.

litellm takes a client of ours for some providers and ignores it for others, and its own have no
limit on a whole reply. All of them end in the `Client.send` of httpx or httpx2, so that is wrapped.
Outside a `diverted` block, and in other threads, it does what it always did.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import cache, wraps
from typing import Any

import httpx
import httpx2

Carrier = Callable[[str, Mapping[str, str], bytes], str]
"""Is given a request's address, headers and body, and returns the JSON that litellm is to read."""

_carrier: ContextVar[Carrier | None] = ContextVar("carrier", default=None)
# Other requests fetch an access token, or facts about the model.
_PROMPT = re.compile(rb'"(?:messages?|contents|inputs?|instances|prompt)"\s*:')
# The carrier's client sets these for itself.
_OF_THE_CLIENT = ("host", "content-length", "accept-encoding", "connection")


class Finished(BaseException):
    """Raised by a carrier when litellm has no more to do.

    It is no Exception, so that litellm neither rewords it nor sends the request again.
    """


@contextmanager
def diverted(carrier: Carrier) -> Iterator[None]:
    token = _carrier.set(carrier)
    try:
        yield
    except Finished:
        pass
    finally:
        _carrier.reset(token)


@cache
def install() -> None:
    for library in (httpx, httpx2):
        _wrap(library)


def _wrap(library: Any) -> None:
    usual = library.Client.send

    @wraps(usual)
    def send(client: Any, request: Any, **settings: Any) -> Any:
        carrier = _carrier.get()
        if carrier is None or not _PROMPT.search(request.read()):
            return usual(client, request, **settings)
        headers = {k: v for k, v in request.headers.items() if k not in _OF_THE_CLIENT}
        token = _carrier.set(None)  # the carrier sends with httpx too
        try:
            text = carrier(str(request.url), headers, request.content)
        finally:
            _carrier.reset(token)
        response = library.Response(
            200, headers={"content-type": "application/json"}, text=text, request=request
        )
        response.elapsed = timedelta()
        return response

    library.Client.send = send
