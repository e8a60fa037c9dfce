"""Decide when a server's tools are listed again.

A listing shows what a server says, never what a call will do, so one before each call would buy
delay and no certainty. Listings are therefore made between calls, and a call waits for one only
if the last is old or in doubt.
"""

import math

import anyio

_PAUSE, _BURST = 1.0, 5  # each call is followed by a listing, but past a burst only one a second
_HEAD_START = 0.02  # for the result, on its way to the client
_ACTIVE = 300  # a client that has been silent for longer costs its servers nothing


class Freshness:
    """Times a server's listings. One is trusted for `recheck` seconds, or until it is doubted."""

    def __init__(self, recheck: float) -> None:
        self.listed_at = -math.inf
        self._recheck = recheck
        self._doubted_at = self._called_at = self._followed_at = self._tried_at = -math.inf
        self._used_at, self._pending = anyio.current_time(), False
        self._wait = anyio.CancelScope()

    def trusted_since(self) -> float:
        return max(self._doubted_at, anyio.current_time() - self._recheck)

    def doubt(self) -> None:
        self._doubted_at, self._pending = anyio.current_time(), True
        self._wait.cancel()

    def used(self) -> None:
        self._used_at = anyio.current_time()
        self._wait.cancel()

    def called(self) -> None:
        """Note a call, which is the commonest cause of a change in the tools."""
        if not 0 < self._recheck < math.inf:
            return
        now = anyio.current_time()
        is_first = self._called_at <= max(self.listed_at, self._tried_at)
        self._called_at = self._used_at = now
        if (turn := self._followed_at + _PAUSE) <= now:
            self._followed_at = max(turn, now - (_BURST - 1) * _PAUSE)
            self.doubt()
        elif is_first:
            self._wait.cancel()

    async def due(self) -> float:
        """Wait until a listing is due. One that began after the time returned will do."""
        while (when := self._next()) > anyio.current_time():
            with anyio.CancelScope(deadline=when) as self._wait:
                await anyio.sleep_forever()
        self._tried_at, self._pending = anyio.current_time(), False
        return max(when - _HEAD_START, self._doubted_at)

    def _next(self) -> float:
        last = max(self.listed_at, self._tried_at)
        times = [self._doubted_at + _HEAD_START] if self._pending else []
        if self._called_at > last:
            times.append(max(self._called_at, last + _PAUSE))
        if self._recheck and last < self._used_at + _ACTIVE:
            times.append(last + 0.8 * self._recheck)  # early, so that no call waits for it
        return min(times, default=math.inf)
