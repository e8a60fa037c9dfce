"""The studies, each a command. `studies/NAME.py` wires a study's planner to its report.

A command imports only its own study, and `--help` only their options. That keeps both quick.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tooltrust.core.errors import InputError

if TYPE_CHECKING:
    from tooltrust.core.options import RunOptions
    from tooltrust.runner.study import Study

NAMES = ("audit", "check", "eval", "rivals", "improve", "necessity", "utility")


def options_of(name: str) -> type[RunOptions]:
    match name:
        case "audit":
            from tooltrust.audit.options import AuditOptions

            return AuditOptions
        case "check":
            from tooltrust.servers.check.options import CheckOptions

            return CheckOptions
        case "eval":
            from tooltrust.servers.eval.options import EvalOptions

            return EvalOptions
        case "rivals":
            from tooltrust.servers.rivals.options import RivalsOptions

            return RivalsOptions
        case "improve":
            from tooltrust.servers.improve.options import ImproveOptions

            return ImproveOptions
        case "necessity":
            from tooltrust.when_to_call.necessity.options import NecessityOptions

            return NecessityOptions
        case "utility":
            from tooltrust.when_to_call.utility.options import UtilityOptions

            return UtilityOptions
    raise KeyError(name)


def study_named(name: str) -> Study[Any, Any]:
    match name:
        case "audit":
            from tooltrust.studies import audit

            return audit.STUDY
        case "check":
            from tooltrust.studies import check

            return check.STUDY
        case "eval":
            from tooltrust.studies import eval

            return eval.STUDY
        case "rivals":
            from tooltrust.studies import rivals

            return rivals.STUDY
        case "improve":
            from tooltrust.studies import improve

            return improve.STUDY
        case "necessity":
            from tooltrust.studies import necessity

            return necessity.STUDY
        case "utility":
            from tooltrust.studies import utility

            return utility.STUDY
    raise InputError(
        f"That folder holds a study that this tooltrust does not know, {name!r}. Upgrade"
        " tooltrust to open it."
    )
