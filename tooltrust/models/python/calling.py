"""Call a user's function, sync or async, from a script or from a running event loop."""

import asyncio
import inspect
import json
import re
import threading
import weakref
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import cache, partial
from queue import SimpleQueue
from typing import Any

from tooltrust.core.options import Default
from tooltrust.core.python.functions import Function, FunctionError
from tooltrust.models.remote import keys

LONGEST_MESSAGE = 600
# In what a function returns, a shorter value may be an ordinary word, and masking it would mislead.
SHORTEST_KEY = 16
_SECRET_NAME = re.compile("(?:key|token|secret|password)$", re.I)


class Caller:
    """Calls one function, with the context variables that were set when this was made.

    A sync function runs in the calling thread. It gets a helper thread if the user chose a
    `timeout`, or if the calling thread is running an event loop: it may want to start its own.
    A coroutine runs on one loop for the whole process, so a client that it keeps stays usable.
    """

    def __init__(self, function: Function, timeout: float | None = None) -> None:
        self._name, self._function, self._timeout = str(function), function.function, timeout
        self._context = copy_context()
        self._pending: set[Future[Any]] = set()
        keys.protect(*self._secrets())

    @property
    def is_async(self) -> bool:
        callables = (self._function, type(self._function).__call__)
        return any(map(inspect.iscoroutinefunction, callables))

    def __call__(self, *arguments: Any) -> Any:
        """What the function returns. Raises FunctionError for anything that it raises."""
        try:
            return self._context.copy().run(self._call, partial(self._function, *arguments))
        except KeyboardInterrupt:
            self.cancel()
            raise
        except BaseException as error:  # such as SystemExit and CancelledError
            try:
                said = f": {error}" if str(error) else ""
            except Exception:
                said = ""
            raise self.error(f"raised {type(error).__name__}{said}") from None

    def error(self, problem: str) -> FunctionError:
        """An error that names the function, with keys masked."""
        message = keys.scrub(problem)[:LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
        return FunctionError(f"{self._name} {message}")

    def masked(self, text: str, given: object) -> str:
        """Text or JSON that the function returned, such as an error that it caught, with no key.

        A value that the function was `given` stays, since a right call may have to repeat it.
        """
        for secret in keys.known_secrets():
            escaped = json.dumps(secret)[1:-1]
            is_there = len(secret) >= SHORTEST_KEY and (secret in text or escaped in text)
            if is_there and escaped not in json.dumps(given, default=vars):
                text = text.replace(escaped, "***").replace(secret, "***")
        return text

    def cancel(self) -> None:
        """Stop the coroutines that are under way."""
        for future in self._pending.copy():
            future.cancel()

    def _call(self, call: Callable[[], Any]) -> Any:
        limit = None if isinstance(self._timeout, Default) else self._timeout
        if self.is_async or not (limit or _has_running_loop()):
            result = call()
        else:
            # A call may never end, so its thread is used again only once it has.
            helper = vars(_IDLE).pop("helper", None) or _Helper()
            future = helper.submit(partial(copy_context().run, call))
            if not wait([future], limit).done:
                raise self._late()
            _IDLE.helper = helper
            result = future.result()
        return self._awaited(result) if inspect.isawaitable(result) else result

    def _late(self) -> TimeoutError:
        return TimeoutError(f"no reply within --timeout {self._timeout:g}")

    def _awaited(self, awaitable: Awaitable[Any]) -> Any:
        async def outcome() -> tuple[Any, BaseException | None]:
            """SystemExit and KeyboardInterrupt would stop the loop, so errors are returned."""
            limit = asyncio.timeout(self._timeout)
            try:
                async with limit:
                    return await awaitable, None
            except BaseException as error:
                return None, self._late() if limit.expired() else error

        with _LOOP_LOCK:
            future = asyncio.run_coroutine_threadsafe(outcome(), _loop())
        self._pending.add(future)
        result, error = future.result()
        self._pending.discard(future)
        if error is not None:
            raise error
        return result

    def _secrets(self) -> list[str]:
        """The keys that a partial function or an object was given."""
        function: Any = self._function
        holder = getattr(function, "__self__", function)
        given = function.keywords if isinstance(function, partial) else {}
        named = {**getattr(holder, "__dict__", {}), **given}
        values = (value for name, value in named.items() if _SECRET_NAME.search(name))
        return [value for value in values if isinstance(value, str) and len(value) >= 8]


class _Helper:
    """A thread that ends with this object. Unlike an executor, it never holds up an exit."""

    def __init__(self) -> None:
        self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        calls = iter(self._calls.get, None)

        def serve() -> None:
            for call in calls:
                call()

        threading.Thread(target=serve, name="tooltrust-function", daemon=True).start()
        weakref.finalize(self, self._calls.put, None)

    def submit(self, call: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()

        def run() -> None:
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

        self._calls.put(run)
        return future


_IDLE = threading.local()
_LOOP_LOCK = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tooltrust-loop", daemon=True).start()
    return loop


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
