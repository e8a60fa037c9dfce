"""The gate as an assertion. `tooltrust.assert_no_findings` documents it."""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tooltrust.core.errors import InputError
from tooltrust.core.types import Json
from tooltrust.reports.check.formats import formatted
from tooltrust.servers.catalogs import Server, load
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
    servers = _servers(target, command, timeout)
    results = Gate(servers, fail_on, ignores, pins, [Path(baseline)] if baseline else []).results()
    if not results.passed:
        raise AssertionError(f"tooltrust check\n{formatted(results, 'text')}")
    return results.to_dict()


def _servers(target: object, command: Sequence[str], timeout: float) -> list[Server]:
    def read(*targets: str) -> list[Server]:
        return load(
            targets, command, timeout=timeout, with_disabled=True, may_start=lambda _: False
        )

    if target is None:
        return read()
    if isinstance(target, str | os.PathLike):
        return read(os.fspath(target))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tools.json")
        path.write_text(json.dumps(target, default=_plain))
        return [replace(server, file=None) for server in read(str(path))]


def _plain(value: Any) -> Any:
    """The MCP SDK's objects, as they go on the wire."""
    if not hasattr(value, "model_dump"):
        raise InputError(f"Cannot read a {type(value).__name__} as tools. Pass dicts or MCP tools.")
    return value.model_dump(mode="json", by_alias=True, exclude_none=True)
