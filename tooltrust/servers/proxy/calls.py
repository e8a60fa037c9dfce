"""Route a tool call to a server, and record its outcome in the history.

A round that ends in `input_required` is not counted, so a call that gets no further leaves no
record. A question that the client cannot answer counts as the tool's error.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import anyio
from mcp.shared.exceptions import MCPError
from mcp.types import INVALID_PARAMS
from mcp.types.methods import validate_server_result
from mcp.types.version import LATEST_MODERN_VERSION

from tooltrust.core.types import Json
from tooltrust.servers.proxy.downstream import Caller
from tooltrust.servers.proxy.history.policy import choose
from tooltrust.servers.proxy.history.records import Key, Outcome
from tooltrust.servers.proxy.shared import Shared
from tooltrust.servers.proxy.tool_list import ListedTool, Member
from tooltrust.servers.proxy.unanswered import Unanswered
from tooltrust.servers.proxy.upstream import Upstream

_FAILED = ("tool_error", "timeout", "bad_output", "crash")
# Most clients give up before our own timeout. An earlier cancellation is the user's change of mind.
PATIENCE = 30.0


class _Call(NamedTuple):
    params: Json
    caller: Caller
    members: Sequence[Member]

    def is_mistaken(self) -> bool:
        """Not by one member's schema alone: one that nothing fits would excuse all its errors."""
        arguments = self.params.get("arguments") or {}
        return not any(member.tool.takes.fits(arguments) for member in self.members)


class Router:
    def __init__(self, shared: Shared, answered: Callable[[Upstream, Json], None]) -> None:
        self._recorder, self._log, self._answered = shared.recorder, shared.calls, answered
        self._chance = random.Random()
        self._sent: Counter[Key] = Counter()

    async def call(self, offer: ListedTool, params: Json, caller: Caller) -> Json:
        """Send a call to the best member. Returns the result, or raises the server's MCPError."""
        params, left = _candidates(offer, params)
        call = _Call(params, caller, offer.members)
        running = [member for member in left if member.upstream.up]
        left = running or await self._revived(left) or left
        repeatable = _FAILED if offer.group and offer.group.safe_to_repeat else ()
        while True:
            member = self._pick(left)
            left = [other for other in left if other is not member and other.upstream.up]
            answer, outcome = await self._send(member, call, left)
            if not (left and outcome in ("withheld", "not_sent", *repeatable)):
                break
        if isinstance(answer, MCPError):
            raise answer
        self._answered(member.upstream, answer)
        if offer.group and answer.get("resultType") == "input_required":
            state = f"{offer.group.members.index(member.key)}:{answer.get('requestState') or ''}"
            return {**answer, "requestState": state}
        return answer

    async def _revived(self, members: Sequence[Member]) -> list[Member]:
        async with anyio.create_task_group() as tasks:

            async def revive(member: Member) -> None:
                if await member.upstream.ready():
                    tasks.cancel_scope.cancel()

            for member in members:
                tasks.start_soon(revive, member)
        return [member for member in members if member.upstream.up]

    def _pick(self, members: Sequence[Member]) -> Member:
        if len(members) == 1:
            return members[0]
        # Calls in flight count towards a trial, or a burst would all go to the newcomer.
        known = [(self._recorder.evidence(m.key), self._sent[m.key]) for m in members]
        evidence = [record._replace(calls=max(record.calls, sent)) for record, sent in known]
        return members[choose(evidence, self._chance)]

    async def _send(
        self, member: Member, call: _Call, rivals: Sequence[Member]
    ) -> tuple[Json | MCPError, str]:
        """The answer, and the outcome as the log has it."""
        began, caller = time.monotonic(), call.caller
        self._sent[member.key] += 1
        answer: Json | MCPError
        outcome: str = "cancelled"
        try:
            try:
                answer = await member.upstream.call(call.params | {"name": member.key.tool}, caller)
                outcome = _judged(member, answer, caller.client.modern)
            except Unanswered as error:
                answer, outcome = tool_error(str(error)), error.outcome
            except MCPError as error:
                answer, outcome = error, "tool_error"
            except anyio.get_cancelled_exc_class():
                silent = anyio.current_time() - caller.heard >= PATIENCE
                outcome = "timeout" if silent and not caller.client.backlog.full else outcome
                raise
            if outcome == "tool_error" and call.is_mistaken():
                outcome = "bad_arguments"
            return answer, outcome
        finally:
            seconds = time.monotonic() - began
            self._log.write(caller.client, call.params["name"], member.key, outcome, seconds)
            if outcome in ("success", *_FAILED):
                others = [rival.key for rival in rivals]
                self._recorder.called(member.key, cast(Outcome, outcome), seconds, others)


def tool_error(text: str) -> Json:
    return {"content": [{"type": "text", "text": text}], "isError": True}


def _candidates(offer: ListedTool, params: Json) -> tuple[Json, list[Member]]:
    members = list(offer.members)
    if offer.group is None:
        return params, members
    if params.get("requestState"):  # the next round of a call belongs to whoever asked for it
        place, _, state = str(params["requestState"]).partition(":")
        for member in members:
            if place == str(offer.group.members.index(member.key)):
                return {**params, "requestState": state or None}, [member]
        raise MCPError(INVALID_PARAMS, "The tool that asked for input is gone. Call afresh.")
    arguments, offered = params.get("arguments") or {}, members[0].tool.takes
    return params, [
        member
        for member in members
        if (takes := member.tool.takes).shape == offered.shape
        or (takes.names(arguments) and takes.fits(arguments))
    ]


def _judged(member: Member, result: Json, may_ask: bool) -> str:
    if result.get("resultType") == "input_required":
        return "input_required" if may_ask else "tool_error"
    try:
        whole = {"content": [], **result, "resultType": "complete"}
        validate_server_result("tools/call", LATEST_MODERN_VERSION, whole)
    except ValueError:
        return "bad_output"
    if result.get("isError"):
        return "tool_error"
    if "structuredContent" not in result:
        return "bad_output" if member.tool.gives or "content" not in result else "success"
    fits = member.tool.gives is None or member.tool.gives.fits(result["structuredContent"])
    return "success" if fits else "bad_output"
