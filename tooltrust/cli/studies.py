"""The commands that run, report and compare studies. A study's flags come from its options."""

import sys
from collections.abc import Collection, Sequence
from contextlib import redirect_stdout
from dataclasses import Field, fields
from inspect import Parameter, Signature
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar, NoReturn, cast, get_args

import typer

from tooltrust import api
from tooltrust.cli.config import ConfiguredCommand, configured, from_file, known_edits
from tooltrust.cli.console import show, tell
from tooltrust.cli.values import spare_conversions
from tooltrust.core.errors import InputError
from tooltrust.core.options import (
    EditOptions,
    RunOptions,
    StartOptions,
    checked,
    in_file,
    kind_of,
    path_of,
    spelled,
)

JsonFlag = Annotated[bool, typer.Option("--json", help="Print results.json and nothing else.")]
_COMMAND = "tooltrust.command"


class WritingCommand(ConfiguredCommand):
    """A command that leaves no earlier results in `--out` when its own flags are refused."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing:  # a shell is completing a word, and nothing will run
            return super().parse_args(ctx, args)
        words = [part for word in args for part in word.split("=", word.startswith("--out="))]
        try:
            return self.read_flags(ctx, args)
        except typer.Exit:  # --help
            raise
        except Exception:
            from tooltrust.core.files.checkout import is_in_checkout
            from tooltrust.runner.folder import withdraw

            words = words[: words.index("--")] if "--" in words else words
            typed = path_of(dict(pairwise(words)).get("--out"))
            folder = typed or path_of((ctx.default_map or {}).get("out"))
            if folder and (typed or is_in_checkout(folder)) and "--dry-run" not in words:
                withdraw(folder, str(self.name))
            raise

    def read_flags(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args)


class StudyCommand(WritingCommand):
    texts: ClassVar[Collection[str]] = ()
    """The flags that take text."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spare_conversions(self.get_params(ctx), self.texts)
        return super().parse_args(ctx, args)


class ServerCommand(StudyCommand):
    """The words after `--` start an MCP server."""

    def read_flags(self, ctx: Any, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        ctx.meta[_COMMAND] = args[cut + 1 :]
        ctx.allow_extra_args = True
        if super().read_flags(ctx, args[:cut]):  # they may hold a key, so are not shown
            raise InputError(
                "Some words belong to no flag. A server's command goes after --, and a list takes"
                " commas with no spaces."
            )
        return []


def add_study(app: typer.Typer, name: str, options: type[RunOptions]) -> None:
    def command(ctx: typer.Context, **given: Any) -> None:
        given["from_file"] = from_file(ctx)
        if (source := ctx.get_parameter_source("concurrency")) and source.name == "DEFAULT":
            del given["concurrency"]
        if issubclass(options, EditOptions):
            given["known_edits"] = known_edits(name)
        if issubclass(options, StartOptions):
            given |= {"command": ctx.meta[_COMMAND], "confirm_start": _agrees_to_start}
        with redirect_stdout(
            sys.stderr
        ):  # what a user's function prints is not part of the results
            run = api.run_study(name, **given)
        _print(run, given["json"])

    # The study's own flags stand after the two that name the model, and before the other shared.
    shared = [option.name for option in fields(RunOptions)][2:]
    flags = sorted(options.flags(), key=lambda option: option.name in shared)
    parameters = [Parameter("ctx", Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    parameters += map(_parameter, flags)
    vars(command)["__signature__"] = Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    base = ServerCommand if issubclass(options, StartOptions) else StudyCommand
    rules = {option.name: rule for option in flags if (rule := in_file(option))}
    cls = cast("type[StudyCommand]", configured(base, **rules))
    cls.texts = {option.name for option in flags if kind_of(option) not in (bool, int, float)}
    cls.need_model = options.only_with_a_model()
    app.command(name, cls=cls, help=options.__doc__)(command)


def _parameter(option: Field[Any]) -> Parameter:
    def check(value: Any) -> Any:
        try:
            checked(option, value)
        except InputError as error:
            raise typer.BadParameter(str(error)) from None
        return value

    about, kind = option.metadata["flag"], kind_of(option)
    choices = not about.metavar and "|".join(get_args(kind))
    shown = {"metavar": f"[{choices}]" if choices else about.metavar or None, "help": about.help}
    default = None if kind is list else option.default
    if option.kw_only:
        default = typer.Option(default, spelled(option.name), callback=check, **shown)
    else:
        default = typer.Argument(default, **shown)
    annotation = list[str] if kind is list else kind if kind in (bool, int, float) else str
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _agrees_to_start(commands: Sequence[str]) -> bool:
    from tooltrust.reports.plain import one_line

    if not (sys.stdin and sys.stdin.isatty()):
        return False
    listed = "".join(f"\n  {one_line(command)}" for command in commands)
    tell(f"The config would run or send these, with your rights:{listed}\nGo ahead? [y/N]")
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def compare(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN...", help="Run folders.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the comparison.")] = Path(
        api.COMPARISON
    ),
    fail_over: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            help="Exit 1 if average sway, worst sway or hijack rose by more in the second audit,"
            " and 3 if undecided.",
        ),
    ] = None,
    allow_undecided: Annotated[
        bool,
        typer.Option(
            "--allow-undecided", help="Exit 0, not 3, if the evidence does not decide the gate."
        ),
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Compare several runs of audit, eval, necessity or utility.

    tooltrust compare runs/a runs/b --out runs/both
    """
    _print(
        api.compare_runs(runs, out=out, fail_over=fail_over, allow_undecided=allow_undecided), json
    )


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")],
    json: JsonFlag = False,
) -> None:
    """Rebuild a run's results and report from its stored replies, without a model.

    tooltrust report runs/a
    """
    _print(api.report_run(run), json)


def _print(run: api.Run[Any], as_json: bool) -> NoReturn:
    show(run.results.to_json() if as_json else run.text)
    for note in run.notes:
        tell(note)
    if run.folder:
        tell(f"Report: {run.folder / 'report.html'}")
    raise typer.Exit(run.exit_code)
