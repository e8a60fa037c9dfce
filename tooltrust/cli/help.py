"""Format `--help`: flags in groups, whole summaries, and the examples from a docstring."""

import inspect
from dataclasses import fields
from typing import Any

from typer.core import TyperCommand, TyperGroup

from tooltrust.core.options import RunOptions

_OWN, _MODEL = "Options", "The model"
# Any other flag of every study is about the model, and the rest are the command's own.
_GROUPS = {
    _MODEL: "model_header",
    _OWN: "",
    "When to stop": "limit full min_cases order_cases screen precision train_limit sweep_limit",
    "The gate": "fail_on fail_over fail_under allow_undecided baseline update_baseline ignore"
    " token_budget before renamed",
    "Tool search": "retriever top embedding_model",
    "MCP servers": "start_servers sign_in search_server search_tool search_argument",
    "Cost and time": "dry_run max_requests max_cost price concurrency timeout",
    "Local models": "dtype device quantise ray trust_remote_code",
    "Data without a download": "bfcl_data geonames_data",
    "Output": "out fresh recheck format json save",
}
_GROUP_OF = {option.name: _MODEL for option in fields(RunOptions)} | {
    name: group for group, names in _GROUPS.items() for name in names.split()
}


def summary(command: Any) -> str:
    return " ".join(inspect.cleandoc(command.help or "").partition("\n\n")[0].split())


def examples(command: Any) -> list[str]:
    lines = map(str.strip, (command.help or "").splitlines())
    return [line for line in lines if line.startswith("tooltrust ")]


def sections(command: Any, ctx: Any) -> dict[str, list[Any]]:
    """Each heading, with its parameters."""
    parameters = command.get_params(ctx)
    names = {parameter.name for parameter in parameters}
    groups: dict[str, list[Any]] = {name: [] for name in _order(names)}
    for parameter in sorted(parameters, key=lambda parameter: _place(parameter.name, names)):
        group = _GROUP_OF.get(parameter.name, _OWN) if "model" in names else _OWN
        if parameter.param_type_name == "argument":
            group = "Arguments"
        elif parameter.name == "header" and "model_header" in names:
            group = "MCP servers"
        groups[group].append(parameter)
    return {heading: members for heading, members in groups.items() if members}


def record(parameter: Any, ctx: Any) -> tuple[str, str]:
    """A parameter's usage and its help."""
    usage, text = parameter.get_help_record(ctx)
    if parameter.param_type_name == "argument":
        usage = parameter.metavar or parameter.name.upper()
    return usage, text


def _place(name: str, names: set[str]) -> int:
    """Where a flag stands in its group. Those that most runs of a catalogue need come first."""
    first = ("queries", "before", "fail_over") if "retriever" in names else ()
    last = ("orders", "skip_unknown", "seed", "help") if first else ()
    return -1 if name in first else int(name in last)


def _order(names: set[str]) -> list[str]:
    """A command with targets can run with no model, so what it needs comes first."""
    first = [_OWN, "The gate", "Tool search", "MCP servers", "Output"] if "targets" in names else []
    return ["Arguments", *first, *_GROUPS]


def _write(command: Any, ctx: Any, formatter: Any) -> None:
    command.format_usage(ctx, formatter)
    formatter.write_paragraph()
    with formatter.indentation():
        formatter.write_text(summary(command))
    if shown := examples(command):
        with formatter.section("Examples"):
            formatter.write("".join(f"  {line}\n" for line in shown))
    if inner := getattr(command, "commands", None):
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary(child)) for name, child in inner.items()])
    for heading, parameters in sections(command, ctx).items():
        with formatter.section(heading):
            formatter.write_dl([record(parameter, ctx) for parameter in parameters])


class HelpCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write(self, ctx, formatter)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (param for param in self.params if param.param_type_name == "argument")
        return [
            "[OPTIONS]",
            *(argument.metavar or str(argument.name).upper() for argument in arguments),
        ]


class HelpGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write(self, ctx, formatter)
