"""Carry out `tooltrust check`, and choose its exit code."""

import os
from pathlib import Path

from tooltrust.cli.check import CheckFlags
from tooltrust.cli.console import Exit, show, tell
from tooltrust.cli.server_flags import agrees_to_start, read_header
from tooltrust.core.errors import InputError
from tooltrust.core.files.writing import replace_text
from tooltrust.reports.check import FILES, formatted
from tooltrust.reports.plain import one_line
from tooltrust.servers import catalogs
from tooltrust.servers.check.baseline import Pin, baseline_text, read_baseline
from tooltrust.servers.check.gate import Gate
from tooltrust.servers.check.ignores import Ignore
from tooltrust.servers.check.offline import failure
from tooltrust.servers.check.results import CheckResults

SERVER_SECONDS = 30.0
_STOPS = {"interrupted": Exit.INTERRUPTED, "refused": Exit.BAD_INPUT}


def run(flags: CheckFlags) -> Exit:
    _check_together(flags)
    ignores = [Ignore.parse(text) for text in flags.ignore or ()]
    baseline = _baseline(flags)
    servers = catalogs.load(
        flags.targets or (),
        flags.command,
        timeout=flags.timeout or SERVER_SECONDS,
        headers=dict(map(read_header, flags.header or ())),
        may_start=lambda commands: flags.start_servers or agrees_to_start(commands),
    )
    if flags.save:
        catalogs.save(servers, flags.save)
    skip = [path for path in (flags.baseline, flags.save, flags.out) if path]
    gate = Gate(servers, flags.fail_on.value, ignores, baseline, skip)
    folder = flags.out
    if flags.model and any(server.tools for server in servers):
        from tooltrust.cli.check_model import measure_into

        folder = measure_into(gate, flags.model, flags)
    if flags.update_baseline and flags.baseline:
        _update(gate, flags.baseline)

    results = gate.results()
    printed = "json" if flags.json else flags.format.value
    show(formatted(results, printed))
    for server in servers if printed != "text" else ():  # the text has them already
        for warning in server.warnings:
            tell(one_line(f"Warning: {server.name}: {warning}"))
    if folder:
        for name, file in FILES.items():
            _write(folder / file, formatted(results, name) + "\n")
        tell(f"Report: {folder / FILES['html']}")
    return _exit_code(results)


def _check_together(flags: CheckFlags) -> None:
    if flags.update_baseline and not flags.baseline:
        raise InputError("--update-baseline needs --baseline FILE, to say where to write it.")
    if flags.out and (flags.out / "trials.jsonl").exists():
        raise InputError(f"{flags.out} holds another command's run. Choose another --out.")
    for path in filter(None, (flags.baseline, flags.queries, *(flags.targets or ()))):
        if flags.save and os.path.realpath(path) == os.path.realpath(flags.save):
            raise InputError(f"--save would overwrite {path}. Give it a file of its own.")


def _baseline(flags: CheckFlags) -> list[Pin] | None:
    """One that is about to be updated is read too, so that no other file is overwritten."""
    if not flags.baseline or (flags.update_baseline and not flags.baseline.exists()):
        return None
    return read_baseline(flags.baseline)


def _update(gate: Gate, path: Path) -> None:
    if any(map(failure, gate.servers)) or (gate.measured and not gate.measured.complete):
        tell(f"{path} is left as it was, because the check is incomplete.")
        return
    gate.baseline = gate.pins()
    _write(path, baseline_text(gate.baseline))
    tell(f"Wrote the baseline {path}.")


def _write(path: Path, text: str) -> None:
    try:
        replace_text(path, [text])
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def _exit_code(results: CheckResults) -> Exit:
    unread = [server for server in results.servers if server.error]
    for server in unread:
        tell(f"Error: {one_line(server.name)} was not checked. {server.error}")
    measured = results.measured
    if measured and not measured.complete:
        stop = measured.stopped
        if stop and stop.cause == "refused":
            tell(f"Error: {stop.message}")
        elif stop:
            tell("The measured check is incomplete. The same command goes on from here.")
        else:  # running it again may change nothing
            tell(
                "The measured check is incomplete: some requests failed, or a tool has no queries."
            )
        return _STOPS.get(stop.cause if stop else "", Exit.BAD_INPUT if unread else Exit.INCOMPLETE)
    if unread:
        return Exit.BAD_INPUT
    return Exit.DONE if results.passed else Exit.OVER_THRESHOLD
