"""Read default flags from tooltrust.toml or pyproject.toml. Flags that are typed win."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, ClassVar

from typer import BadParameter

from tooltrust.cli.help import HelpCommand
from tooltrust.core.errors import InputError, nearest
from tooltrust.core.options import InFile


class ConfiguredCommand(HelpCommand):
    in_file: ClassVar[Mapping[str, InFile]] = {}
    """What a settings file may do with each flag, by name. It cannot set any other."""
    need_model: ClassVar[Collection[str]] = ()
    """Settings that are passed over in a run with no model."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if {"-h", "--help"} & set(args) or ctx.resilient_parsing:  # or a shell completing
            return super().parse_args(ctx, args)
        options = {
            flag.removeprefix("--"): option
            for option in self.params
            for flag in option.opts
            if flag.startswith("--")
        }
        commands = set(ctx.parent.command.commands)
        file, settings = _read()
        ctx.default_map = _defaults(file, settings, str(self.name), options, commands, self.in_file)
        typed = {argument.partition("=")[0] for argument in args}
        try:
            rest = super().parse_args(ctx, args)
        except BadParameter as error:
            option = error.param
            if option and option.name in ctx.default_map and typed.isdisjoint(option.opts):
                setting = option.opts[0].removeprefix("--")
                raise InputError(f"{file}: {setting} is not valid. {error.message}") from None
            raise
        if not ctx.params.get("model"):
            for name in self.need_model:
                if name in from_file(ctx):
                    del ctx.params[name]
        if ctx.default_map:
            from tooltrust.cli.limits import Limits

            Limits(file, self.in_file, ctx.params, from_file(ctx)).check()
        return rest


def configured(base: type[ConfiguredCommand], **in_file: InFile) -> type[ConfiguredCommand]:
    """A command class for which a settings file may set the named flags."""
    return type(base.__name__, (base,), {"in_file": in_file})


def from_file(ctx: Any) -> frozenset[str]:
    """The names of the parameters whose values came from the settings file."""
    sources = {name: getattr(ctx.get_parameter_source(name), "name", "") for name in ctx.params}
    return frozenset(name for name, source in sources.items() if source == "DEFAULT_MAP")


def known_edits(command: str) -> dict[str, str]:
    """The user's own edits in the settings file: the audit's, and then the command's."""
    file, settings = _read()
    edits: dict[str, str] = {}
    for table in (settings, settings.get("audit", {}), settings.get(command, {})):
        defined = table.get("edit", {}) if isinstance(table, dict) else {}
        if not isinstance(defined, dict):
            raise InputError(f'{file}: write edits as a table: [edit], then NAME = "TEXT".')
        edits |= defined
    return edits


def _defaults(
    file: str,
    settings: Mapping[str, Any],
    command: str,
    options: Mapping[str, Any],
    commands: set[str],
    allowed: Collection[str],
) -> dict[str, Any]:
    own = settings.get(command, {})
    # `edits` names both a command and a setting of the audit.
    own = own if isinstance(own, dict) else {}
    if command == "audit":
        loose = {k: v for k, v in settings.items() if not (k in commands and isinstance(v, dict))}
        own = loose | own
    defaults = {}
    for written, value in own.items():
        key = written.replace("_", "-")
        if key in options and options[key].name not in allowed:
            raise InputError(
                f"{file}: {written} cannot be set in a file. Pass --{key} instead. Flags that run"
                " code, send variables or write files cannot be set in a settings file."
            )
        if key not in options:
            raise InputError(
                f"{file}: `tooltrust {command}` has no setting {written!r}.{nearest(key, options)}"
            )
        if "\\x00" in ascii(value):
            raise InputError(f"{file}: {written} holds a null character. Remove it.")
        if key != "edit":
            defaults[options[key].name] = _as_flag(value, options[key], f"{file}: {written}")
    return defaults


def _as_flag(value: Any, option: Any, where: str) -> Any:
    """The value as it would be typed, so that it is checked like a flag."""
    if isinstance(value, dict) and option.multiple:
        return [f"{key}={_as_text(item)}" for key, item in value.items()]
    if option.multiple:
        return [_as_text(item) for item in (value if isinstance(value, list) else [value])]
    if isinstance(value, list | dict):
        raise InputError(f"{where} takes one value, not a list or a table.")
    return _as_text(value)


def _as_text(value: Any) -> str:
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def _read() -> tuple[str, dict[str, Any]]:
    from tooltrust.core.files.formats import read_object

    for name in ("tooltrust.toml", "pyproject.toml"):
        if not Path(name).is_file():
            continue
        document = read_object(Path(name), "settings", "toml")
        tool = document.get("tool")
        settings = tool.get("tooltrust") if isinstance(tool, dict) else None
        if isinstance(settings, dict):
            return name, settings
        return name, document if name == "tooltrust.toml" else {}
    return "", {}
