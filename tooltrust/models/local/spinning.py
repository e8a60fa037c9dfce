"""Keep torch's threads from spinning while they wait for each other.

With GNU OpenMP, which torch uses on Linux, a thread that has finished its part of an operation
spins for milliseconds before it sleeps. On a busy machine it thus holds a core that the thread it
waits for could use. This module must not import torch.
"""

import ctypes
import os
import sys
import threading
from contextlib import suppress
from functools import cache

SPIN_COUNT = "300"
USER_SETTINGS = ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")


@cache
def limit_spinning() -> None:
    """Shorten the spin, unless the user has chosen one. Best called before torch is imported."""
    if sys.platform != "linux" or any(name in os.environ for name in USER_SETTINGS):
        return
    if "torch._C" not in sys.modules:
        os.environ["GOMP_SPINCOUNT"] = SPIN_COUNT
        return
    with suppress(OSError, AttributeError):  # a torch that was built without OpenMP
        _keep_idle_threads(ctypes.CDLL(sys.modules["torch._C"].__file__))


def _keep_idle_threads(openmp: ctypes.CDLL) -> None:
    """Shorten the spin of a GNU OpenMP that has already read its environment.

    It has no function for that, but its manual promises 100 spins whenever it has more threads
    than there are CPUs. So this starts a team of that size, which then sleeps for good.
    """
    start_team, no_work = openmp.GOMP_parallel, openmp.omp_get_thread_num
    size = openmp.omp_get_num_procs() + 1
    started = threading.Event()

    def lead() -> None:
        start_team(no_work, None, size, 0)
        started.set()
        threading.Event().wait()  # the team ends with its leader

    threading.Thread(target=lead, name="tooltrust-idle-openmp", daemon=True).start()
    started.wait()
