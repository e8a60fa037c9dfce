"""Stop the servers if the proxy is killed before it can do so.

This file also runs as a process of its own, with no imports from the package. It is told each
server's process group on stdin, which the system closes however the proxy ends.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_GRACE = 0.5


class Reaper:
    def __init__(self, pipe: int | None = None) -> None:
        self._pipe = pipe

    def watch(self, group: int) -> None:
        self._tell(group)

    def release(self, group: int) -> None:
        """Stop watching a group, whose number the system may now give to another process."""
        self._tell(-group)

    def _tell(self, number: int) -> None:
        if self._pipe is not None:
            with suppress(OSError):
                os.write(self._pipe, b"%d\n" % number)


@contextmanager
def reaping() -> Iterator[Reaper]:
    if sys.platform == "win32":  # there, a job object ends the servers with us
        yield Reaper()
        return
    with subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # a client may kill our whole group
    ) as process:
        assert process.stdin
        yield Reaper(process.stdin.fileno())


def _main() -> None:
    groups: set[int] = set()
    for number in map(int, sys.stdin):
        groups = groups | {number} if number > 0 else groups - {-number}
    # Their stdin has closed too, so they first get the time to leave by themselves.
    for ending in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + _GRACE
        while (groups := {g for g in groups if _signal(g, 0)}) and time.monotonic() < deadline:
            time.sleep(0.02)
        groups = {group for group in groups if _signal(group, ending)}


def _signal(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True


if __name__ == "__main__":
    _main()
