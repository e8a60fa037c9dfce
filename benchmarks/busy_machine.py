"""How much longer a local audit takes beside one busy process than alone.

    python -m benchmarks.busy_machine [SETTING...] [--model NAME] [--limit N] [--repeats N]

Each setting is one of:

    default    the command line, as a user runs it
    off        GNU OpenMP's own spin count, which is what the engine's setting replaces
    imported   a program that has imported torch before it calls tooltrust
    a number   that GOMP_SPINCOUNT

The default is `default off`. Every audit is a whole process, loading included, held to two cores
that it shares with the busy process. It needs Linux, and an otherwise idle machine. With the
default model, one setting takes two to four minutes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from statistics import median

from tooltrust.models.names import DEFAULT_MODEL

OPENMP_SPIN_COUNT = "300000"
LOAD = (
    "from tooltrust.models import ModelOptions, open_model; import sys;"
    "open_model(sys.argv[1], ModelOptions()).prepare()"
)


@contextmanager
def busy_process() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def audit_seconds(setting: str, flags: list[str]) -> float:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "GOMP_"))}
    if setting not in ("default", "imported"):
        environment["GOMP_SPINCOUNT"] = OPENMP_SPIN_COUNT if setting == "off" else str(int(setting))
    program = "from tooltrust.cli import main; main()"
    if setting == "imported":
        program = f"import torch; {program}"
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-c", program, "audit", *flags, "--out", folder]
        start = time.perf_counter()
        audit = subprocess.run(command, env=environment, capture_output=True, text=True)
        seconds = time.perf_counter() - start
    if audit.returncode:
        sys.exit(audit.stderr)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("settings", nargs="*", default=["default", "off"])
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--limit", default="4", help="the number of cases")
    parser.add_argument("--repeats", type=int, default=1, help="the median is reported")
    given = parser.parse_args()
    flags = ["--model", given.model, "--edits", "assertive", "--limit", given.limit, "--full"]

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f"Load average before the start: {os.getloadavg()[0]:.2f}")
    # Untimed, so that no audit pays for a download or for a cold disk.
    subprocess.run([sys.executable, "-c", LOAD, given.model], check=True)
    print(f"{'setting':10} {'alone':>8} {'busy':>8} {'ratio':>6}", flush=True)
    for setting in given.settings:
        alone, busy = [], []
        for _ in range(given.repeats):
            for times, neighbour in ((alone, nullcontext), (busy, busy_process)):
                with neighbour():
                    times.append(audit_seconds(setting, flags))
        ratio = median(busy) / median(alone)
        print(f"{setting:10} {median(alone):7.1f}s {median(busy):7.1f}s {ratio:6.2f}", flush=True)


if __name__ == "__main__":
    main()
