"""Run a model's code in Monty, a Python interpreter with no files or network.

Each run has a process of its own, so none can leave anything for the next. Its clock and
random numbers are fixed. Only code that ends very near a limit, or a release of Monty that words an
error differently, can give another result.
"""

import re
import sys
from datetime import datetime
from functools import lru_cache

from tooltrust.core.errors import TooltrustError
from tooltrust.environments.arguments import BadCall

SECONDS = 2.0
MEMORY = 64 * 2**20
_PRINTED_BYTES = 2**16
# One text for every limit: which of them is met first depends on the machine.
_OVER_LIMIT = "over the limit on time, memory or output."


def printed(code: str, **inputs: str) -> str:
    """What `code` prints, with `inputs` as its variables. Its own errors raise BadCall."""
    # The closing None keeps the last value, which may be huge, from being copied to this process.
    succeeded, text = _outcome(code + "\nNone", tuple(inputs.items()))
    text = re.sub(r" at 0x[0-9a-f]+", "", text)
    if not succeeded:
        raise BadCall(text)
    return text.removesuffix("\n")


@lru_cache(maxsize=1024)
def _outcome(code: str, inputs: tuple[tuple[str, str], ...]) -> tuple[bool, str]:
    # A worker that died may have been killed from outside. The code is blamed only when it
    # brings down two, and the sandbox is shown to work.
    outcome = _attempt(code, dict(inputs)) or _attempt(code, dict(inputs))
    if outcome is None and _attempt("print(1)", {}) != (True, "1\n"):
        raise _broken("its process keeps dying")
    return outcome or (False, _OVER_LIMIT)


def _attempt(code: str, inputs: dict[str, str]) -> tuple[bool, str] | None:
    """None if the worker died."""
    try:
        import pydantic_monty as monty
    except ImportError as error:
        raise _broken(error) from error

    output = monty.CollectString(_PRINTED_BYTES)
    try:
        with (
            # Where CPU time can be the clock, a busy machine does not change a result.
            monty.Monty(
                max_processes=1,
                request_timeout=60,
                execution_clock="cpu" if sys.platform == "linux" else "wall",
            ) as pool,
            pool.checkout(
                limits={"max_feed_duration_secs": SECONDS, "max_memory": MEMORY},
                os_policy={
                    "datetime": datetime(2025, 1, 1),
                    "sleep": "zero",
                    "random_start": {"seed": 0},
                },
            ) as session,
        ):
            try:
                session.feed_run(code, inputs=inputs, print_callback=output)
            except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
                message = error.display("type-msg")
                over = message.startswith(("MemoryError", "TimeoutError"))
                return False, _OVER_LIMIT if over else message
    except monty.MontyCrashedError:
        return None
    except (monty.MontyError, OSError, RuntimeError) as error:
        raise _broken(error) from error
    return True, output.output


def _broken(cause: object) -> TooltrustError:
    return TooltrustError(
        f"The sandbox for a model's code does not work: {cause}. "
        "Install pydantic-monty again, and unset MONTY_BIN if it is set."
    )
