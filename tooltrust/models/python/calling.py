"""Call a user's function, sync or async, from a script or from a running event loop."""

import asyncio
import inspect
import re
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache, partial
from typing import Any

from tooltrust.core.python.functions import Function, FunctionError
from tooltrust.models.remote import keys

LONGEST_MESSAGE = 600
# In what a function returns, a shorter value may be an ordinary word, and masking it would mislead.
SHORTEST_KEY = 16
_SECRET_NAME = re.compile("(?:key|token|secret|password)$", re.I)


class Caller:
    """Calls one function, with the context variables that were set when this was made.

    A sync function runs in the calling thread, unless that thread is running an event loop: the
    function may want to start its own. A coroutine runs on one loop for the whole process, so a
    client that the function keeps stays usable. Only a coroutine can be held to the `timeout`.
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

    def masked(self, text: str) -> str:
        """Text that the function returned, such as an error that it caught, without any key."""
        for secret in keys.known_secrets():
            if len(secret) >= SHORTEST_KEY:
                text = text.replace(secret, "***")
        return text

    def cancel(self) -> None:
        """Stop the coroutines that are under way."""
        for future in self._pending.copy():
            future.cancel()

    def _call(self, call: Callable[[], Any]) -> Any:
        if self.is_async or not _has_running_loop():
            result = call()
        else:
            try:
                result = _thread().submit(copy_context().run, call).result()
            except KeyboardInterrupt:
                _thread.cache_clear()  # the call may never end, and the next must not wait for it
                raise
        return self._awaited(result) if inspect.isawaitable(result) else result

    def _awaited(self, awaitable: Awaitable[Any]) -> Any:
        async def outcome() -> tuple[Any, BaseException | None]:
            """SystemExit and KeyboardInterrupt would stop the loop, so errors are returned."""
            limit = asyncio.timeout(self._timeout)
            try:
                async with limit:
                    return await awaitable, None
            except BaseException as error:
                if limit.expired():
                    return None, TimeoutError(f"no reply within --timeout {self._timeout:g}")
                return None, error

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


_LOOP_LOCK = threading.Lock()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tooltrust-loop", daemon=True).start()
    return loop


@cache
def _thread() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "tooltrust-function")


def _has_running_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
