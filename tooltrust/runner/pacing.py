"""How many requests to have in flight, and how long to wait before trying one again."""

import random
import time

from tooltrust.core.types import Failure

FIRST_WAIT = 0.25
LONGEST_WAIT = 30.0
LONGEST_RETRY_AFTER = 300.0
# Between single requests, while all of them meet a rate limit.
LONGEST_PAUSE = 4.0


class Pacer:
    """Halves the concurrency when the provider pushes back, and regains it one at a time.

    If the next request is limited too, requests go singly, with pauses, until one is answered.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._allowed = float(most)
        self._last_limit = float("-inf")
        self.paused_until = float("-inf")
        self.limits_in_a_row = 0
        """Since the last answer. Requests that were in flight together count once."""
        self.limited_since = 0.0

    @property
    def allowed(self) -> int:
        return 1 if self.limits_in_a_row > 1 else int(self._allowed)

    def succeeded(self) -> None:
        self.limits_in_a_row = 0
        self._allowed = min(self._most, self._allowed + 1 / self._allowed)

    def failed(self, failure: Failure, attempt: int, sent_at: float) -> float:
        """Take note of a transient failure, and return when to try that request again."""
        now = time.monotonic()
        # Requests that were already under way at the last limit say nothing of the new rate.
        if failure.cause == "rate_limit" and sent_at >= self._last_limit:
            if self.limits_in_a_row:
                pause = min(LONGEST_PAUSE, FIRST_WAIT * 2.0**self.limits_in_a_row)
                self.paused_until = max(self.paused_until, now + pause)
            else:
                self._allowed = max(1.0, self._allowed / 2)
                self.limited_since = now
            self.limits_in_a_row += 1
            self._last_limit = now
        if failure.retry_after is not None:
            # The server's wait is about the account, so it holds back every request.
            self.paused_until = max(self.paused_until, now + failure.retry_after)
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** (attempt - 1))
        return now + backoff * random.uniform(0.5, 1.0)
