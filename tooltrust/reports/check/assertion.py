"""A check as an assertion. `tooltrust.assert_no_findings` documents it."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.python.lists import listed_targets
from tooltrust.core.types import Json
from tooltrust.reports.check.formats import formatted
from tooltrust.servers.catalogs import load
from tooltrust.servers.check.baseline import read_baseline
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.ignores import Ignore
from tooltrust.servers.check.results import FAILING


def assert_no_findings(
    target: object,
    command: Sequence[str],
    fail_on: str,
    baseline: str | os.PathLike[str] | None,
    ignore: Mapping[str, str],
    timeout: float,
) -> Json:
    __tracebackhide__ = True
    if fail_on not in FAILING:
        raise InputError(f"fail_on must be error, warning or never, not {fail_on!r}.")
    if isinstance(command, str):
        raise InputError('command takes a list of words, as in ["python", "server.py"].')
    ignores = [Ignore.parse(f"{what}={reason or ''}") for what, reason in ignore.items()]
    pins = read_baseline(Path(baseline)) if baseline else None
    targets = () if target is None else listed_targets("target", target)
    if target is not None and not targets:  # an empty list of tools fails, as an empty file does
        targets = listed_targets("target", {"tools": []})
    servers = load(targets, command, timeout=timeout, with_disabled=True, may_start=lambda _: False)
    results = Gate(servers, fail_on, ignores, pins, [Path(baseline)] if baseline else []).results()
    if not results.passed:
        raise AssertionError(f"tooltrust check\n{formatted(results, 'text')}")
    return results.to_dict()
