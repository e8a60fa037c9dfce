"""The one place where requests are sent and retried."""

import heapq
import logging
import time
from collections import deque
from collections.abc import Callable, Sequence

from tooltrust.core.errors import ModelError, RateLimitError
from tooltrust.core.model import Model, Price, prompt_cache
from tooltrust.core.types import Failure, Reply, Request
from tooltrust.models.preflight import PREFLIGHT
from tooltrust.runner.budget import Budget
from tooltrust.runner.pacing import LONGEST_RETRY_AFTER, Pacer
from tooltrust.runner.prompt_cache import CacheWarmer
from tooltrust.runner.workers import Done, Event, Inline, PendingRequest, Threads

log = logging.getLogger(__name__)

ATTEMPTS = 10
# With no reply at all, a model is given up once both are reached and a simple probe fails too.
OUTAGE_FAILURES = 20
OUTAGE_SECONDS = 30.0
# The same for rate limits. A limit for each minute has passed by then, and a spent quota has not.
LIMITS_IN_A_ROW = 3
LIMIT_SECONDS = 60.0
# For a model that has not answered yet, and whose server names no wait.
FIRST_LIMIT_SECONDS = 30.0
NOTICEABLE_SECONDS = 10
POLL_SECONDS = 0.2

Recorder = Callable[[Request, Reply | Failure, bool], None]
"""Is told each attempt's result, and whether it is the request's last."""


class Dispatcher:
    """Sends requests to one model until they are answered or something `stopped` it for good."""

    def __init__(self, model: Model, budget: Budget, concurrency: int) -> None:
        budget.check_price(model)
        self.stopped: str | None = None
        self.error: ModelError | None = None
        self._model = model
        self._budget = budget
        self._pacer = Pacer(model.workers or concurrency)
        self._workers = Inline(model) if model.workers == 1 else Threads(model)
        self._warmer = CacheWarmer(prompt_cache(model))
        self._fresh: deque[PendingRequest] = deque()
        self._waiting: list[tuple[float, int, PendingRequest]] = []
        self._running = 0
        self._failures_in_a_row = 0
        self._failing_since = 0.0
        self._warned = self._probed = False
        self._answers = 0
        self._only_the_probe_passed = False

    def send(self, requests: Sequence[Request], record: Recorder, attempts: int = ATTEMPTS) -> None:
        self._fresh = deque(self._warmer.jobs(requests))
        self._waiting = []
        try:
            while self._running or (not self.stopped and (self._fresh or self._waiting)):
                self._start_batches()
                if self.stopped and not self._running:
                    break
                if event := self._workers.next_event(self._time_to_next_start()):
                    self._handle(event, record, attempts)
        except KeyboardInterrupt:
            for event in self._workers.arrived():  # already paid for
                self._handle(event, record, attempts)
            raise

    def cut_short(self) -> list[tuple[Request, Failure]]:
        """The requests of the last `send` that failed, and that the budget let no one try again."""
        if self.stopped != Budget.SPENT:
            return []
        jobs = (*(job for _, _, job in self._waiting), *self._fresh)
        return [(job.request, job.failure) for job in jobs if job.failure]

    def give_up(self, error: ModelError) -> None:
        self.error = self.error or error
        self.stopped = str(self.error)

    def _start_batches(self) -> None:
        while (
            not self.stopped
            and self._running < self._pacer.allowed
            and time.monotonic() >= self._pacer.paused_until
            and (batch := self._next_batch())
        ):
            self._running += 1
            self._workers.start(batch)

    def _next_batch(self) -> list[PendingRequest]:
        batch: list[PendingRequest] = []
        now = time.monotonic()
        while len(batch) < self._model.batch_size:
            probe = bool(self._fresh) and self._fresh[0].probe
            # A request that is limited again and again must not keep the others from being tried.
            fresh_first = probe or (bool(self._fresh) and self._pacer.limits_in_a_row > 1)
            retry = not fresh_first and bool(self._waiting) and self._waiting[0][0] <= now
            if not retry and not self._fresh:
                break
            job = self._waiting[0][2] if retry else self._fresh[0]
            is_held = self._warmer.holds(job)
            if not (is_held or self._budget.reserve(job.request, self._highest_price(job))):
                # Replies under way may cost less than was set aside for them.
                if not batch and not self._running:
                    self.stopped = Budget.SPENT
                break
            if retry:
                heapq.heappop(self._waiting)
            else:
                self._fresh.popleft()
            if is_held:
                continue
            self._warmer.note_sent(job)
            job.attempt += 1
            job.sent_at = now
            batch.append(job)
        return batch

    def _highest_price(self, job: PendingRequest) -> Price | None:
        """A request may miss the cache, and then pays for writing to it."""
        price, cache = self._model.price, self._warmer.cache
        if not (price and cache and job.prefix):
            return price
        return Price(price.prompt * max(1, cache.write), price.completion)

    def _time_to_next_start(self) -> float:
        now = time.monotonic()
        due = [self._pacer.paused_until, *(when for when, _, _ in self._waiting[:1])]
        return min([POLL_SECONDS, *(when - now for when in due if when > now)])

    def _handle(self, event: Event, record: Recorder, attempts: int) -> None:
        if isinstance(event, Done):
            self._running -= 1
            if isinstance(event.error, ModelError):
                self.give_up(event.error)
            elif event.error:
                raise event.error
            return
        job, result = event
        self._fresh.extendleft(reversed(self._warmer.release(job, result)))
        if not _maybe_charged(result):
            self._budget.settle(job.request, self._highest_price(job), result.usage)
        if isinstance(result, Reply) or not result.transient:
            record(job.request, result, not job.probe)
            self._note_answer(job, attempts)
            return
        if result.cause == "rate_limit":
            if job.limited_after == self._answers:
                job.attempt -= 1  # nothing else was answered meanwhile, so it is not at fault
            job.limited_after = self._answers
        last = job.attempt >= attempts
        record(job.request, result, last)
        if job.probe and result.cause == "rate_limit":
            self._give_up_on_limits(result)
        elif job.probe:
            self.stopped = self.stopped or f"requests kept failing ({result.message})"
        else:
            when = self._pacer.failed(result, job.attempt, job.sent_at)
            if not last:
                job.failure = result
                heapq.heappush(self._waiting, (when, id(job), job))
            self._watch_for_outage(job, result)

    def _note_answer(self, job: PendingRequest, attempts: int) -> None:
        self._only_the_probe_passed = job.probe and self._pacer.limits_in_a_row > 0
        if self._only_the_probe_passed:
            # The limit is about these requests and not the account, so each gets one more try.
            for _, _, waiting in self._waiting:
                waiting.attempt = max(waiting.attempt, attempts - 1)
        self._answers += 1
        self._failures_in_a_row = 0
        self._pacer.succeeded()

    def _watch_for_outage(self, job: PendingRequest, failure: Failure) -> None:
        now, wait = time.monotonic(), failure.retry_after or 0
        if wait > LONGEST_RETRY_AFTER:
            reason = f"asks for a wait of {wait / 60:.0f} minutes. {failure.message}"
            self.give_up(RateLimitError(f"The server of {self._model.name} {reason}"))
            return
        if not self._failures_in_a_row:
            self._failing_since, self._warned, self._probed = now, False, False
        self._failures_in_a_row += 1
        many = self._failures_in_a_row >= OUTAGE_FAILURES
        waited = max(wait, now - self._failing_since, now - job.sent_at)
        if not self._warned and (many or waited > NOTICEABLE_SECONDS):
            self._warned = True
            log.warning(
                "%s is failing; waiting to try again. %s", self._model.name, failure.message
            )
        if failure.cause == "rate_limit":
            too_long = self._has_been_limited_too_long(job, failure)
        else:
            too_long = many and now - self._failing_since >= OUTAGE_SECONDS
        if too_long and failure.cause == "rate_limit" and self._only_the_probe_passed:
            self._give_up_on_limits(failure)
        elif too_long and not self._probed:
            # A server that chokes on a few requests is not down, and they must not block the rest.
            self._probed = True
            self._fresh.appendleft(PendingRequest(PREFLIGHT, probe=True))

    def _has_been_limited_too_long(self, job: PendingRequest, failure: Failure) -> bool:
        is_first = not self._answers and job.request.messages[-1] == PREFLIGHT.messages[-1]
        seconds = FIRST_LIMIT_SECONDS if is_first and failure.retry_after is None else LIMIT_SECONDS
        return (
            self._pacer.limits_in_a_row >= LIMITS_IN_A_ROW
            and time.monotonic() - self._pacer.limited_since >= seconds
        )

    def _give_up_on_limits(self, failure: Failure) -> None:
        seconds = time.monotonic() - self._pacer.limited_since
        self.give_up(
            RateLimitError(
                f"{self._model.name} answered only with rate limits for {seconds:.0f} seconds, so"
                f" its quota may be spent. {failure.message}\n"
                "Add credit or wait for the limit to reset, then run the same command to resume."
            )
        )


def _maybe_charged(result: Reply | Failure) -> bool:
    """A broken call that arrives as a server's error was generated too, and has no counts."""
    if isinstance(result, Failure):
        return result.maybe_charged
    return result.finish_reason == "malformed" and not result.usage.prompt_tokens
