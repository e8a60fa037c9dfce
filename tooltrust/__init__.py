"""Measure how far a tool's description sways a model's choice of tool."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from tooltrust.core.errors import InputError, ModelError, QuotaError, StoreError, TooltrustError

if TYPE_CHECKING:
    from tooltrust.api import (
        Run,
        compare_runs,
        load_run,
        run_audit,
        run_check,
        run_eval,
        run_necessity,
        run_rivals,
        run_utility,
    )

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "ModelError",
    "QuotaError",
    "Run",
    "StoreError",
    "TooltrustError",
    "__version__",
    "assert_no_findings",
    "compare_runs",
    "load_gate",
    "load_run",
    "neutralise_tools",
    "run_audit",
    "run_check",
    "run_eval",
    "run_necessity",
    "run_rivals",
    "run_utility",
]

if not TYPE_CHECKING:  # or a type checker would accept every misspelt name

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'tooltrust' has no attribute {name!r}")
        return getattr(import_module("tooltrust.api"), name)

    def __dir__():
        return sorted({*globals(), *__all__})


def assert_no_findings(
    target: object = None,
    *,
    command: Sequence[str] = (),
    fail_on: str = "error",
    baseline: str | PathLike[str] | None = None,
    ignore: Mapping[str, str] | None = None,
    timeout: float = 30,
) -> dict[str, Any]:
    """Run the offline check, and raise AssertionError with its report unless it passes.

    `target` is a path, a URL, or the tools themselves as dicts or the MCP SDK's objects.
    `command` starts a stdio server. `ignore` maps RULE, RULE@TOOL or @TOOL to a reason.
    Returns what `tooltrust check --format json` prints.
    """
    __tracebackhide__ = True
    # By name, since every layer imports this package and none may come to depend on the top one.
    check = import_module("tooltrust.reports.check.assertion").assert_no_findings
    return dict(check(target, command, fail_on, baseline, ignore or {}, timeout))


def load_gate(
    path: str | PathLike[str],
    model: str,
    *,
    dtype: str = "auto",
    device: str = "auto",
    quantise: str | None = None,
) -> Any:
    """The probe.json of a `tooltrust necessity` run, on the local model that it was fitted on.

    `gate.decide(question, tools)` gives the `probability` that a tool is needed, `needs_tool` and
    the `prefill`. `gate.reply(decision)` gives the steered reply. Another model is refused.
    """
    return import_module("tooltrust.when_to_call.necessity.gate").load_gate(
        path, model, dtype, device, quantise
    )


def neutralise_tools(tools: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A copy of an OpenAI- or Anthropic-style tool list, less hidden text and blatant steering.

    Descriptions change, those of parameters too. Every other byte stays, and so does the shape.
    """
    return list(import_module("tooltrust.defences.tool_lists").neutralise_tools(tools))
