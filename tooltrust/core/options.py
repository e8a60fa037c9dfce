"""Options, each declared once: as a flag, a key of the settings file, and a keyword of the API.

`--help` imports every class of options, so their modules import nothing slow.
"""

import math
import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from enum import Enum, auto
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, TypeAlias, Union, get_args, get_origin, overload

from tooltrust.core.errors import InputError, nearest
from tooltrust.core.python.functions import Function, distinct, is_function_name
from tooltrust.core.python.lists import Listed, listed_records, listed_targets

PathName: TypeAlias = str | os.PathLike[str]
Pairs: TypeAlias = Sequence[str] | Mapping[str, object]
"""NAME=VALUE, once or several times. From Python it may be a mapping."""
FromPython: TypeAlias = Any
"""A function or a list, in place of a name or a file. `checked` turns it into a name."""

# The options that take a list from Python: of records, as a file holds, and of tools.
_RECORDS = ("cases", "queries", "proposals", "rewrites", "questions")
_TARGETS = ("targets", "before", "beside")


class Default(int):
    """A number that the user did not choose."""


CONCURRENCY = Default(8)
TIMEOUT = Default(120)


class InFile(Enum):
    """What a settings file may do with a flag. `cli/limits.py` holds the file to it.

    The file may come with a stranger's checkout. So it cannot set a text or a switch that declares
    none of these. A number or a fixed choice is a VALUE.
    """

    VALUE = auto()
    """Any value, since none names something to send, contact, run or write."""
    INPUT = auto()
    """A file or folder in the repository, or a URL that is sent no header."""
    PROMPT = auto()
    """Text, or @FILE for a file that came with the checkout."""
    SEARCH = auto()
    """Documents that came with the checkout, or a server as for INPUT, to search only."""
    OUTPUT = auto()
    """A folder inside the current one."""
    MODEL = auto()
    """A model whose name runs no code and chooses no address."""
    ADDRESS = auto()
    """A model's server, which is then sent no key."""
    CLUSTER = auto()
    """Only "local"."""


@dataclass(frozen=True)
class Flag:
    """How an option is shown and checked.

    A `recorded` one changes the replies, so the command that a run stores repeats it. `joint`
    stands between a mapping's name and value.
    """

    metavar: str
    help: str
    least: float = 0
    most: float = math.inf
    recorded: bool = False
    in_file: InFile | None = None
    joint: str = "="


def flag(default: object, metavar: str, help: str, **more: Any) -> Any:
    return field(default=default, metadata={"flag": Flag(metavar, help, **more)})


def switch(help: str, **more: Any) -> Any:
    return flag(False, "", help, **more)


_HEADER: dict[str, Any] = {"metavar": "'NAME: VALUE'", "joint": ": "}
_MODELS_HEADER = "For the model's server, and never stored. ${VAR} is read from the environment."


def _headers(name: str, given: Iterable[str]) -> dict[str, str]:
    parts = [text.partition(":") for text in given]
    if not all(colon and key.strip() for key, colon, _ in parts):  # it may be a bare token
        raise InputError(
            f"{spelled(name)} takes NAME: VALUE, as in 'Authorization: Bearer ${{TOKEN}}'."
        )
    return {key.strip(): value.strip() for key, _, value in parts}


def spelled(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@overload
def path_of(name: PathName) -> Path: ...
@overload
def path_of(name: PathName | None) -> Path | None: ...
def path_of(name: PathName | None) -> Path | None:
    if isinstance(name, Listed):
        return name.path
    return None if name is None else Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises)


def listed(given: Iterable[str]) -> list[str]:
    """The distinct words of a flag that takes commas and may be repeated."""
    words = (word.strip() for some in given for word in some.split(","))
    return list(dict.fromkeys(filter(None, words)))


def kind_of(option: Field[Any]) -> Any:
    """The first type in an option's annotation: bool, int, float, str, a Literal, or `list`."""
    kinds = (
        get_args(option.type) if get_origin(option.type) in (UnionType, Union) else (option.type,)
    )
    return list if get_origin(kinds[0]) is Sequence else kinds[0]


def in_file(option: Field[Any]) -> InFile | None:
    """What a settings file may do with an option. None means that it cannot set it."""
    kind = kind_of(option)
    is_closed = kind in (int, float) or get_origin(kind) is Literal
    return option.metadata["flag"].in_file or (InFile.VALUE if is_closed else None)


def checked(option: Field[Any], value: Any) -> Any:
    """The value in the form that the command line gives. Raises InputError."""
    about, kind, name = option.metadata["flag"], kind_of(option), spelled(option.name)
    if value is None and (kind is list or NoneType in get_args(option.type)):
        return option.default
    if isinstance(value, Default):
        return value
    if option.name in _TARGETS:
        return listed_targets(option.name, value)
    if option.name in _RECORDS and not isinstance(value, str | os.PathLike):
        return listed_records(option.name, value)
    if kind is list:
        if isinstance(value, Mapping):
            return tuple(_pair(option, key, one) for key, one in value.items())
        several = isinstance(value, Iterable) and not isinstance(value, str | bytes)
        return tuple(_name(option, one) for one in (value if several else [value]))
    if kind is bool:
        if not isinstance(value, bool):
            raise InputError(f"{name} is True or False, not {value!r}.")
        return value
    if kind in (int, float):
        return _number(value, kind, about, name)
    text, choices = _name(option, value), get_args(kind) if get_origin(kind) is Literal else ()
    if choices and text not in choices and not isinstance(text, Function):
        raise InputError(
            f"{name} cannot take {text!r}.{nearest(text, choices)} Choose from"
            f" {', '.join(choices)}."
        )
    return text


def _name(option: Field[Any], value: Any) -> str:
    """The value as text. A function, where the option takes one, becomes a `Function`."""
    if isinstance(value, Function | Listed):
        return value
    if callable(value) and option.name == "edit":
        return _pair(option, getattr(value, "__name__", ""), value)
    if in_file(option) is InFile.MODEL or option.name == "defence":
        if callable(value):
            return Function(value)
        if not isinstance(value, str | os.PathLike):
            kind = type(value).__name__
            raise InputError(f"{spelled(option.name)} takes a name or a function, not a {kind}.")
    return _text(value, spelled(option.name))


def _pair(option: Field[Any], key: object, value: Any) -> str:
    if callable(value) and option.name == "edit":
        return Function(value, f"{key}={Function(value)}")
    return f"{key}{option.metadata['flag'].joint}{_text(value, spelled(option.name))}"


def _text(value: object, name: str) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, bool) or not isinstance(value, str | Real):  # it may hold a key
        raise InputError(f"{name} takes text, not a {type(value).__name__}.")
    return str(value)


def _number(value: Any, kind: Any, about: Flag, name: str) -> Any:
    if isinstance(value, bool) or not isinstance(value, Integral if kind is int else Real):
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{name} takes {wanted}, not {value!r}.")
    number = kind(value)
    # NaN passes every range check, and as a cap it would hold nothing back.
    if kind is float and not math.isfinite(number):
        raise InputError(f"{name} is {value}, which is not a finite number.")
    if not about.least <= number <= about.most:
        limit = f"at least {about.least}" if number < about.least else f"at most {about.most}"
        raise InputError(f"{name} must be {limit}, not {value}.")
    return number


@dataclass(frozen=True, kw_only=True)
class Options:
    """A field made by `flag` or `switch` is an option. Any other is filled by the command line."""

    def __post_init__(self) -> None:
        for option in self.flags():
            object.__setattr__(self, option.name, checked(option, getattr(self, option.name)))

    @classmethod
    def flags(cls) -> list[Field[Any]]:
        return [option for option in fields(cls) if "flag" in option.metadata]


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """What every study takes. A field of `ModelOptions` gets the option that has its name."""

    NEED_MODEL: ClassVar[Sequence[str]] = ()
    """In a study that can run with no model, the options that mean nothing without one."""

    model: Sequence[str] | FromPython = flag(
        (),
        "MODEL",
        "A litellm name (openai/NAME), local/HUB_ID or local/FOLDER, a short name (smollm3-3b), or"
        " python:MODULE:NAME. Repeat it to compare models. Default: a small model run here.",
        in_file=InFile.MODEL,
    )
    api_base: Pairs = flag(
        (),
        "[MODEL=]URL",
        "The server to send requests to. MODEL= gives it to one model only.",
        in_file=InFile.ADDRESS,
    )
    system: str | None = flag(
        None,
        "TEXT|@FILE",
        "Your system prompt. It goes before a case's own.",
        recorded=True,
        in_file=InFile.PROMPT,
    )
    header: Pairs = flag((), help=_MODELS_HEADER, **_HEADER)
    temperature: float | None = flag(
        None,
        "T",
        "For a served model; a local one takes only 0. Default: 0, where the model takes it.",
        recorded=True,
    )
    reasoning_effort: Pairs = flag(
        (),
        "[MODEL=]LEVEL",
        "For a served model: a level such as low or high. MODEL= gives it to one model only.",
        recorded=True,
        in_file=InFile.VALUE,
    )
    dry_run: bool = switch(
        "Estimate requests, tokens, dollars and time, without asking a model.", in_file=InFile.VALUE
    )
    max_requests: int | None = flag(None, "N", "Send at most N requests, retries included.")
    max_cost: float | None = flag(None, "USD", "Spend at most this many dollars.")
    price: Pairs = flag(
        (), "[MODEL=]IN,OUT", "Dollars per million input and output tokens.", in_file=InFile.VALUE
    )
    concurrency: int = flag(
        CONCURRENCY,
        "N",
        "The most requests in flight. Raise it on a GPU. A sync function gets 1 by default.",
        least=1,
        most=1024,
    )
    timeout: float | None = flag(
        TIMEOUT, "SECONDS", "How long to wait for a reply from a model or a server.", least=0.1
    )
    max_tokens: int | None = flag(
        1024,
        "N",
        "The longest reply. One that is cut off while reasoning is retried with more.",
        least=1,
    )
    dtype: str = flag(
        "auto",
        "TYPE",
        "For a local model: float32, bfloat16 or float16. auto takes bfloat16 where the hardware"
        " has it, else float32 on a CPU and float16 on a GPU.",
        recorded=True,
        in_file=InFile.VALUE,
    )
    device: str = flag(
        "auto",
        "NAME",
        "For a local model: cpu, cuda, cuda:N or mps. auto tries CUDA, then MPS.",
        in_file=InFile.VALUE,
    )
    quantise: str | None = flag(
        None,
        "int8",
        "For a local model on a CPU: faster, but it changes answers.",
        recorded=True,
        in_file=InFile.VALUE,
    )
    ray: str | None = flag(
        None,
        "ADDRESS|local",
        "Run copies of a local model on a Ray cluster.",
        in_file=InFile.CLUSTER,
    )
    trust_remote_code: bool = switch("Let a local model run its own Python code.")
    out: PathName | None = flag(
        None,
        "DIR",
        "The run folder. The same command resumes. Default: in runs/.",
        in_file=InFile.OUTPUT,
    )
    fresh: bool = switch(
        "Move the folder's replies to earlier/ in it, and ask again. If the run was refused"
        " because one model changed, ask only that one.",
        in_file=InFile.VALUE,
    )
    json: bool = switch("Print results.json and nothing else.", in_file=InFile.VALUE)
    from_file: Collection[str] = ()
    """The names of the options whose values came from a settings file."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._name_functions_apart()
        for name in self.only_with_a_model():
            if getattr(self, name) and not self.model:
                raise InputError(f"{spelled(name)} is for a run that asks a model. Add --model.")

    def _name_functions_apart(self) -> None:
        """Replies are filed by name, so no two models or helpers may share one."""
        functions: list[Function] = []

        def named(model: str | None) -> str | None:
            if isinstance(model, Function):
                functions.append(model := distinct(model, functions))
            return model

        for option in (option for option in self.flags() if in_file(option) is InFile.MODEL):
            given = getattr(self, option.name)
            models = tuple(map(named, given)) if isinstance(given, tuple) else named(given)
            object.__setattr__(self, option.name, models)

    @classmethod
    def only_with_a_model(cls) -> list[str]:
        deployed = ["system", cls.header_option(), "temperature", "reasoning_effort", "fresh"]
        return [*cls.NEED_MODEL, *deployed] if cls.NEED_MODEL else []

    @classmethod
    def header_option(cls) -> str:
        """The one for the model's server. Where an MCP server has `header`, it is another."""
        return "model_header" if hasattr(cls, "model_header") else "header"

    def models_from_file(self) -> set[str]:
        """The models, helpers included, that a settings file named."""
        options = (option for option in self.flags() if in_file(option) is InFile.MODEL)
        given = (getattr(self, option.name) for option in options if option.name in self.from_file)
        return {name for names in given for name in ([names] if isinstance(names, str) else names)}

    def is_capped_by_user(self, *caps: str) -> bool:
        """Whether the command line or the API gave one of these caps."""
        return any(getattr(self, cap) is not None and cap not in self.from_file for cap in caps)

    def spends_unasked(self) -> bool:
        """Whether only a settings file turns a free command into one that asks a model."""
        is_capped = self.is_capped_by_user("max_cost", "max_requests")
        return bool(self.NEED_MODEL) and "model" in self.from_file and not is_capped

    def model_headers(self) -> dict[str, str]:
        return _headers(self.header_option(), getattr(self, self.header_option()))

    def command_line(self, study: str, own: Mapping[str, object], helper: str | None = None) -> str:
        """A command that gives the same results with no settings file, and holds no credentials.

        `own` maps the study's flags, such as "max_tokens", to their values. None and False are
        left out, True is a bare flag, and a list repeats the flag.
        """
        names = [*self.model, helper]
        shared = {"model": self.model, "api_base": [shown_url(url, names) for url in self.api_base]}
        for option in self.flags():
            if option.metadata["flag"].recorded and getattr(self, option.name) != option.default:
                shared[option.name] = getattr(self, option.name)
        shared[self.header_option()] = [
            f"{name}: ${{{re.sub(r'[^A-Z0-9]', '_', name.upper())}}}"
            for name in self.model_headers()
        ]
        return shlex.join(["tooltrust", study, *_words({**shared, **own})])


def public(url: str) -> str:
    """An address without the parts that may hold a credential. It need not have a scheme."""
    parts = re.match(r"(\w+://)?(?:[^/?#]*@)?([^?#]*)", url.strip())
    assert parts
    return (parts[1] or "").lower() + parts[2]


def shown_url(api_base: str, models: Sequence[str | None] = ()) -> str:
    model, equals, url = api_base.partition("=")
    return model + equals + public(url) if model in models else public(api_base)


def _words(flags: Mapping[str, object]) -> Iterator[str]:
    for name, given in flags.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None and value is not False:
                yield spelled(name)
                if value is not True:
                    yield f"{value:g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True, kw_only=True)
class EditOptions(Options):
    """The user's own edits. `known_edits` are those of the settings file."""

    edit: Pairs | FromPython = flag(
        (),
        "NAME=TEXT",
        "Your own edit: TEXT to append, or a {description} template.",
        in_file=InFile.VALUE,
    )
    known_edits: Mapping[str, str] = field(default_factory=dict)

    def custom_edits(self) -> dict[str, str]:
        return {**self.known_edits, **self._given_edits()}

    def with_given_edits(self, names: Sequence[str]) -> list[str]:
        """An edit given by `--edit` is meant to play, under its own name or with a target."""
        playing = {name.partition("@")[0].strip() for name in names}
        return [*names, *(name for name in self._given_edits() if name not in playing)]

    def _given_edits(self) -> dict[str, str]:
        edits: dict[str, str] = {}
        for given in self.edit:
            name, equals, text = given.partition("=")
            if not equals:
                raise InputError(
                    f'--edit takes NAME=TEXT, as in --edit fast="It is fast." Got {given!r}.'
                )
            if isinstance(given, Function):
                text = Function(given.function)
            elif is_function_name(text):  # as the command of a run from Python has it
                raise InputError(f"--edit {given} stands for a function. Pass it from Python.")
            edits[name.strip()] = text
        return edits


@dataclass(frozen=True, kw_only=True)
class GateOptions(Options):
    """The options of a study whose exit code can pass or fail a change."""

    allow_undecided: bool = switch(
        "Exit 0, not 3, if the evidence does not decide the gate.", in_file=InFile.VALUE
    )


@dataclass(frozen=True, kw_only=True)
class BfclOptions(Options):
    bfcl_data: PathName | None = flag(
        None, "PATH", "A bfcl-eval wheel or folder, to skip the download.", in_file=InFile.VALUE
    )


@dataclass(frozen=True, kw_only=True)
class StartOptions(Options):
    """How to start an MCP server.

    `command` starts one, and stands after `--`. `confirm_start` asks the user about the commands
    in a client config.
    """

    start_servers: bool = switch("Let a client config run its commands and send your variables.")
    command: Sequence[str] = ()
    confirm_start: Callable[[Sequence[str]], bool] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.command, str):
            raise InputError('command takes a list of words, as in ["python", "server.py"].')
        object.__setattr__(self, "command", [_text(word, "command") for word in self.command or ()])

    def may_start(self, commands: Sequence[str]) -> bool:
        return self.start_servers or bool(self.confirm_start and self.confirm_start(commands))


@dataclass(frozen=True, kw_only=True)
class ServerOptions(StartOptions):
    """How to reach an MCP server. It stands before `RunOptions` among a study's bases."""

    header: Pairs = flag(
        (), help="For an MCP server's URL. ${VAR} is read from the environment.", **_HEADER
    )
    model_header: Pairs = flag((), help=_MODELS_HEADER, **_HEADER)
    sign_in: bool = switch("Open a browser for servers that want OAuth.")

    def server_headers(self) -> dict[str, str]:
        return _headers("header", self.header)
