"""The options of `tooltrust eval`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, cast

from tooltrust.core.errors import InputError
from tooltrust.core.options import (
    FromPython,
    GateOptions,
    InFile,
    Pairs,
    PathName,
    ServerOptions,
    flag,
    switch,
)
from tooltrust.selection.options import ChooserOptions


@dataclass(frozen=True)
class CatalogOptions(ServerOptions, ChooserOptions):
    """The servers whose tools are chosen among, which `sides.py` loads."""

    targets: Sequence[PathName] | PathName | FromPython = flag(
        (),
        "FILE|FOLDER|URL",
        "Tool lists, folders of skills, client configs, URLs, or - for stdin. End with -- COMMAND"
        " [ARG]... to start a stdio server.",
    )
    _: KW_ONLY
    beside: Sequence[PathName] | PathName | FromPython = flag(
        (), "TARGET", "A server that users install next to this one.", in_file=InFile.INPUT
    )
    timeout: float | None = flag(
        None, "SECONDS", "How long to wait. Default: 30 for a server, 120 for a model.", least=0.1
    )

    def named(self, option: Literal["targets", "before", "beside"]) -> Sequence[str]:
        return cast("Sequence[str]", getattr(self, option))  # as `checked` leaves them


@dataclass(frozen=True, kw_only=True)
class EvalOptions(GateOptions, CatalogOptions):
    """Measure how often queries get the right calls, and fail if a change made that worse.

    tooltrust eval tools.json --queries queries.jsonl --before git:origin/main
    tooltrust eval --model granite-4.0-350m -- python my_server.py
    """

    NEED_MODEL = ("api_base", "dry_run", "quantise", "ray")

    queries: PathName | FromPython | None = flag(
        None,
        "FILE",
        "Labelled queries, as JSON Lines or CSV. Default: --model drafts them.",
        in_file=InFile.INPUT,
    )
    before: Sequence[PathName] | PathName | FromPython = flag(
        (),
        "TARGET|BASELINE|git:REF[:PATH]",
        "The earlier catalogue: a file, the targets at a ref, or a file at a ref. A regression"
        " exits 1.",
        in_file=InFile.INPUT,
    )
    renamed: Pairs = flag(
        (), "OLD=NEW", "A renamed tool that is taken for a new one.", in_file=InFile.VALUE
    )
    model: Sequence[str] | FromPython = flag(
        (), "MODEL", "A model that chooses. Default: a retriever alone.", in_file=InFile.MODEL
    )
    choice_only: bool = switch(
        "Grade only which tools are called. A local model then stops at the tool's name.",
        in_file=InFile.VALUE,
    )
    fail_under: float | None = flag(None, "PERCENT", "Exit 1 if the accuracy is lower.", most=100)
    format: Literal["text", "json", "sarif", "junit", "markdown", "html"] = flag(
        "text", "", "What to print."
    )
    out: PathName | None = flag(
        None, "DIR", "Write every format here. With --model, the run folder.", in_file=InFile.OUTPUT
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fail_under is not None and 0 < self.fail_under < 1:
            raise InputError(
                f"--fail-under takes a percentage, so {self.fail_under:g} would pass nearly"
                f" anything. Write {100 * self.fail_under:g}."
            )
