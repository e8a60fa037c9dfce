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
        run_improve,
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
    "run_improve",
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

    `target` is a path, a URL, or the tools as dicts, functions or a framework's objects.
    `command` starts a stdio server. `ignore` maps RULE, RULE@TOOL or @TOOL to a reason.
    Returns what `tooltrust check --format json` prints.

    Example:
        tooltrust.assert_no_findings(command=["python", "server.py"], fail_on="warning")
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
    """Load the probe.json of a necessity run, which predicts whether a question needs a tool.

    `gate.decide(question, tools)` gives the `probability` that a tool is needed, `needs_tool` and
    the `prefill`. `gate.reply(decision)` gives the steered reply. `model` must be the local model
    that the probe was fitted on.

    Example:
        gate = tooltrust.load_gate("runs/necessity/probe.json", "smollm3-3b")
        print(gate.decide("What is 2 + 2?", tools).needs_tool)
    """
    return import_module("tooltrust.when_to_call.necessity.gate").load_gate(
        path, model, dtype, device, quantise
    )


def neutralise_tools(tools: Iterable[Any]) -> list[Any]:
    """Remove hidden text and blatant steering from the descriptions of tools and their parameters.

    A tool may be a provider's dict, a function, or a tool of MCP, FastMCP, LangChain, pydantic-ai
    or the OpenAI Agents SDK. It comes back in a form that its framework accepts, and the original
    is not changed.

    Example:
        agent = Agent("openai:gpt-4.1", tools=tooltrust.neutralise_tools(tools))
    """
    return list(import_module("tooltrust.defences.tool_lists").neutralise_tools(tools))
