"""Put an older server's questions to a client of 2026-07-28.

Such a client cannot be sent requests. It is answered `input_required` and calls again, while the
call to the server, which is sent only once, waits here.
"""

import math
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import anyio
from anyio.abc import TaskGroup
from mcp.server import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS, INVALID_REQUEST

from tooltrust.core.types import Json
from tooltrust.servers.proxy.downstream import ASKS, Caller, Downstream

_MARK = "tooltrust-round:"
_TO_ANSWER = 600  # seconds; a client that gives up does not say so


@dataclass
class _Question:
    request: Json
    answer: Json = field(default_factory=dict)
    answered: anyio.Event = field(default_factory=anyio.Event)


class _PausableCaller(Caller):
    def __init__(self, client: Downstream, ctx: ServerRequestContext[Any]) -> None:
        super().__init__(client, ctx)
        self.state = _MARK + secrets.token_urlsafe()
        self.subject = _subject(ctx)
        self.questions: dict[str, _Question] = {}
        self.outcome: Json | Exception | None = None
        self.scope, self.woken = anyio.CancelScope(), anyio.Event()
        self._numbers = count(1)

    async def _ask(self, method: str, params: Json) -> Json:
        if ASKS.get(method) not in self.capabilities:
            raise MCPError(INVALID_REQUEST, f"The client does not take {method}.")
        key = f"{ASKS[method]}{next(self._numbers)}"
        question = self.questions[key] = _Question({"method": method, "params": params})
        self.woken.set()
        try:
            await question.answered.wait()
        finally:
            self.questions.pop(key, None)
        return question.answer


class Rounds:
    """Runs calls that may pause for input. `tasks` are the session's, and outlive a request."""

    tasks: TaskGroup

    def __init__(self, client: Downstream) -> None:
        self._client = client
        self.paused: dict[str, _PausableCaller] = {}

    async def run(
        self,
        ctx: ServerRequestContext[Any],
        params: Json,
        work: Callable[[Caller], Awaitable[Json]],
    ) -> Json:
        """The result of `work`, or the questions that hold it up."""
        if str(params.get("requestState")).startswith(_MARK):
            caller = self._resume(ctx, params)
        elif self._client.modern and self._client.declared:
            caller = _PausableCaller(self._client, ctx)
            self.tasks.start_soon(self._work, caller, work)
        else:
            return await work(Caller(self._client, ctx))
        try:
            while caller.outcome is None and not caller.questions:
                caller.woken = anyio.Event()
                await caller.woken.wait()
        except anyio.get_cancelled_exc_class():
            caller.scope.cancel()
            raise
        if caller.outcome is not None:
            caller.scope.cancel()
            if isinstance(caller.outcome, Exception):
                raise caller.outcome
            return caller.outcome
        self.paused[caller.state] = caller
        caller.scope.deadline = anyio.current_time() + _TO_ANSWER
        asked = {key: question.request for key, question in caller.questions.items()}
        return {
            "resultType": "input_required",
            "inputRequests": asked,
            "requestState": caller.state,
        }

    def _resume(self, ctx: ServerRequestContext[Any], params: Json) -> _PausableCaller:
        caller = self.paused.get(params["requestState"])
        if caller is None or caller.subject != _subject(ctx):
            raise MCPError(INVALID_PARAMS, "The call that asked for input is over. Call afresh.")
        del self.paused[caller.state]
        caller.ctx, caller.scope.deadline = ctx, math.inf
        for key, answer in (params.get("inputResponses") or {}).items():
            if question := caller.questions.pop(key, None):
                question.answer = answer
                question.answered.set()
        return caller

    async def _work(
        self, caller: _PausableCaller, work: Callable[[Caller], Awaitable[Json]]
    ) -> None:
        with caller.scope:
            try:
                caller.outcome = await work(caller)
            except Exception as error:
                caller.outcome = error
            caller.woken.set()
            await anyio.sleep_forever()  # until the client has fetched it
        self.paused.pop(caller.state, None)


def _subject(ctx: ServerRequestContext[Any]) -> list[Any]:
    return [ctx.method, *map((ctx.params or {}).get, ("name", "uri"))]
