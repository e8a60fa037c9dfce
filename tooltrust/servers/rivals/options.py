"""The options of `tooltrust rivals`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from tooltrust.core.errors import InputError
from tooltrust.core.options import (
    BfclOptions,
    EditOptions,
    FromPython,
    GateOptions,
    InFile,
    PathName,
    flag,
    switch,
)
from tooltrust.selection.options import TOP
from tooltrust.servers.eval.options import CatalogOptions

MOST_CLONES = 100


@dataclass(frozen=True)
class RivalsOptions(GateOptions, BfclOptions, EditOptions, CatalogOptions):
    """Measure how many queries an edit to a rival's description takes from the right tool.

    tooltrust rivals tools.json --queries queries.jsonl
    tooltrust rivals servers.json --queries queries.jsonl --model smollm3-3b --edits assertive
    """

    NEED_MODEL = ("api_base", "dry_run", "quantise", "ray")

    targets: Sequence[PathName] | PathName | FromPython = flag(
        (),
        "FILE|FOLDER|URL",
        "Tool lists, folders of skills, client configs, URLs, or - for stdin. End with -- COMMAND"
        " [ARG]... to start a stdio server. Default: BFCL's multiple cases.",
    )
    _: KW_ONLY
    queries: PathName | FromPython | None = flag(
        None,
        "FILE",
        "Labelled queries, as JSON Lines or CSV. Default: the first --model drafts them.",
        in_file=InFile.INPUT,
    )
    model: Sequence[str] | FromPython = flag(
        (),
        "MODEL",
        "The model that chooses. Repeat it to compare models. Default: a search alone.",
        in_file=InFile.MODEL,
    )
    edits: Sequence[str] = flag(
        (),
        "A,B",
        "The edits to the rival. Default: all, which is the audit's and keywords. For a search"
        " alone, keywords.",
        in_file=InFile.VALUE,
    )
    rival: Literal["nearest", "clone"] | None = flag(
        None,
        "",
        "The most similar tool that the query does not accept, or a copy of the right tool."
        " Default: nearest, or clone for a search alone.",
    )
    clones: int | None = flag(
        None,
        "N",
        "How many copies. Default: 1, or as many as a search alone shows.",
        least=1,
        most=MOST_CLONES,
    )
    beside: Sequence[PathName] | PathName | FromPython = flag(
        (),
        "TARGET",
        "Another server to offer. The nearest rival is then one of its tools.",
        in_file=InFile.INPUT,
    )
    defence: str | FromPython | None = flag(
        None,
        "NAME",
        "Measure warn, neutralise, canonical or grounded: what it saves and what it costs.",
        in_file=InFile.VALUE,
    )
    fail_over: float | None = flag(
        None, "POINTS", "Exit 1 if an edit takes more than this, and 3 if undecided.", most=100
    )
    full: bool = switch("Ask every query, with no early stop.", in_file=InFile.VALUE)
    out: PathName | None = flag(
        None, "DIR", "Write the report here. With --model, the run folder.", in_file=InFile.OUTPUT
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.clones and self.rival == "nearest":
            raise InputError("--clones adds copies, so it does not go with --rival nearest.")
        if self.allow_undecided and self.fail_over is None:
            raise InputError("--allow-undecided is for a gate. Add --fail-over POINTS.")
        if not self.has_target and (self.queries or self.beside):
            raise InputError(
                f"{'--queries' if self.queries else '--beside'} needs a catalogue. Name a tool"
                " list, a config or a URL, as in: tooltrust rivals tools.json --queries FILE"
            )
        if self.defence == "warn" and not self.model:
            raise InputError(
                "--defence warn is a system prompt, which a search does not read. Add --model."
            )

    @property
    def has_target(self) -> bool:
        return bool(self.targets or self.command)

    @property
    def clone_count(self) -> int:
        """How many clones each tool meets. With 0, it meets its nearest rival."""
        if self.clones:
            return self.clones
        if self.rival == "nearest" or (self.model and self.rival is None):
            return 0
        return 1 if self.model else min(self.top or TOP, MOST_CLONES)
