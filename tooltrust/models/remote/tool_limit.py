"""Providers limit the number of tools in a request. Past that, every request would be refused."""

import re
import threading
from collections.abc import Callable

from tooltrust.core.errors import ModelError
from tooltrust.core.types import Failure, Reply, Request
from tooltrust.models.remote.endpoint import Endpoint

MOST_TOOLS = {"openai": 128, "azure": 128, "groq": 128, "xai": 200, "gemini": 512, "vertex_ai": 512}
LOWEST_LIMIT = min(MOST_TOOLS.values())
# So many refusals of long lists, with none answered, show a limit whatever their words.
REFUSALS = 3
ADVICE = (
    "Offer fewer tools, or choose another model. In eval, --top K shows the model only the K best"
    " results of a search."
)
_TOO_MANY = re.compile(
    r"\b(?:tools|functions)\W{1,8}(?:array too long|maximum number of items)"
    r"|(?:too many|(?:most|than|maximum of|limit of|up to) \d+) (?:tools|function(?:s| decl))"
    r"|(?:maximum|max) (?:number of )?(?:tools|functions)\b",
    re.IGNORECASE,
)


def tool_limit_warning(endpoint: Endpoint, count: int) -> str | None:
    """What a dry run should say of requests with so many tools, if anything."""
    limit = MOST_TOOLS.get(endpoint.provider)
    if limit is None or count <= limit:
        return None
    outcome = "If this server does too, the" if endpoint.is_users_own else "The"
    return (
        f"Requests would offer {count} tools, and {endpoint.provider} takes at most {limit}."
        f" {outcome} run will stop at the first. {ADVICE}"
    )


class ToolLimit:
    """Stops a model that refuses the number of tools. It is safe to use from many threads.

    The provider decides, because limits change and a user's own server may have none. Requests
    with a long list go one at a time until one is answered.
    """

    def __init__(self, model: str) -> None:
        self._model = model
        self._answered = LOWEST_LIMIT
        self._refusals = 0
        self._error: str | None = None
        self._lock = threading.Lock()

    def ask(self, request: Request, send: Callable[[Request], Reply | Failure]) -> Reply | Failure:
        count = len(request.tools)
        if count > self._answered:
            with self._lock:
                if self._error:
                    raise ModelError(self._error)
                if count > self._answered:
                    return self._checked(count, send(request))
        return self._checked(count, send(request))

    def _checked(self, count: int, result: Reply | Failure) -> Reply | Failure:
        if isinstance(result, Reply):
            if count > self._answered:
                self._answered, self._refusals = count, 0
            return result
        if count > self._answered and result.cause in ("refused", "context"):
            self._refusals += 1
        if self._refusals >= REFUSALS or _TOO_MANY.search(result.message):
            self._error = (
                f"{self._model} refuses a request with {count} tools. {result.message}\n{ADVICE}"
            )
            raise ModelError(self._error)
        return result
