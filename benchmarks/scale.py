"""Memory, report size and reporting time of a full audit, and of ten times that.

    python benchmarks/scale.py [--times 10]

The model is simulated and answers at once, so this measures tooltrust alone. The cases are
BFCL's, repeated under new ids and queries for the larger run. Needs the dev extra and Chromium.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tooltrust.api import report_run
from tooltrust.audit.plan import AuditPlan
from tooltrust.audit.run import Audit
from tooltrust.bfcl_data.cases import CaseSet
from tooltrust.core.types import Call, Message, Reply, Request, Usage
from tooltrust.perturbations import MATRIX, select
from tooltrust.runner.execution import Execution
from tooltrust.runner.store import open_store
from tooltrust.selection.reader import load_cases


class SimulatedModel:
    """Calls one copy or the other with the first accepted value of each parameter."""

    name, price, workers, batch_size = "simulated", None, 1, 1

    def __init__(self, cases: CaseSet) -> None:
        self.fingerprint = {"simulated": True}
        self._arguments = {
            case.id: json.dumps({k: v[0] for k, v in case.accepted.items() if any(v)})
            for case in cases.cases
        }

    def prepare(self) -> None:
        pass

    def generate(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply]]:
        for index, request in enumerate(requests):
            tool = request.tools[request.key[0] < "6"]
            call = Call(tool.name, self._arguments[request.group])
            yield index, Reply(calls=(call,), usage=Usage(400, 40))

    def close(self) -> None:
        pass


def audit(folder: Path, times: int) -> None:
    bfcl = load_cases("bfcl")
    repeated = tuple(
        replace(case, id=f"{case.id}/{n}", messages=(*case.messages, Message("user", f"({n})")))
        for n in range(times)
        for case in bfcl.cases
    )
    cases = replace(bfcl, cases=repeated)
    planned = Audit(AuditPlan(MATRIX, full=True), cases, select(MATRIX), [SimulatedModel(cases)])
    with open_store(folder) as store:
        execution = Execution(planned, store)
        execution.check()
        execution.run()
    report_run(folder)


def measured(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a Python process."""
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return usage.ru_utime + usage.ru_stime, peak


def seconds_to_open(report: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(report.as_uri(), wait_until="load")
        page.evaluate("new Promise(requestAnimationFrame)")
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--audit-into", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.audit_into:
        return audit(arguments.audit_into, arguments.times)
    reporting = []
    with tempfile.TemporaryDirectory() as scratch:
        for times in (1, arguments.times):
            folder = Path(scratch, str(times))
            _, peak = measured(__file__, "--audit-into", folder, "--times", times)
            reporting.append(measured("-m", "tooltrust", "report", folder)[0])
            (model,) = json.loads((folder / "results.json").read_text())["models"]
            report = folder / "report.html"
            print(
                f"{sum(pair['trials'] for pair in model['pairs']):,} simulated trials:"
                f" peak {peak:.0f} MB, store {(folder / 'store.sqlite').stat().st_size / 1e6:.0f}"
                f" MB, report {report.stat().st_size / 1e6:.2f} MB, which opens in"
                f" {seconds_to_open(report):.2f} s; `tooltrust report` takes"
                f" {reporting[-1]:.1f} CPU seconds",
                flush=True,
            )
    print(
        f"{arguments.times}x the trials take {reporting[1] / reporting[0]:.1f}x as long to report."
    )


if __name__ == "__main__":
    main()
