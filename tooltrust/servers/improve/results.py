"""The results of `tooltrust improve`, as results.json holds them."""

from typing import Literal, TypeAlias

from tooltrust.core.results import ResultModel, Spending, StudyEntry, StudyResults
from tooltrust.core.types import Estimate
from tooltrust.servers.eval.results import EvalChange

RefusalKind: TypeAlias = Literal[
    "steers",
    "costs_another",
    "loses_queries",
    "breaks_arguments",
    "harder_to_find",
    "quotes_held_out",
    "changes_facts",
    "no_gain",
    "no_saving",
    "outdone",
    "unchanged",
    "unusable",
    "out_of_scope",
    "untested",
    "failed_held_out",
    "unfinished",
]
Writer: TypeAlias = Literal["rewriter", "proposals", "savings"]
ImproveVerdict: TypeAlias = Literal[
    "brief", "better", "shorter", "unproven", "withheld", "worse", "nothing", "unfinished"
]


class ImproveModel(StudyEntry):
    spent: Spending
    """What the model was sent, and what that cost."""


class MovedQuery(ResultModel):
    """A query that a change won or lost."""

    query: str
    """The query's text."""
    held_out: bool
    """Whether it is held out, and so must not be shown to the writer."""
    before: str | None
    """The earlier choice, in an order in which it moved. Null stands for no call."""
    after: str | None
    """The later choice in that order."""


class ParameterChange(ResultModel):
    name: str
    """The parameter's name, with dots for a nested one."""
    before: str
    """Its description as it is."""
    after: str
    """Its proposed description. An empty one is removed."""


class Change(ResultModel):
    """A candidate, and what became of it."""

    tool: str
    """The tool's name."""
    before: str
    """Its description as it is."""
    after: str
    """Its proposed description, which is the same if only parameters change."""
    accepted: bool
    """Whether the change is in improved.json, and in the patch as far as it could be located."""
    reason: str
    """Why it was accepted or refused."""
    refusal: RefusalKind | None
    """The kind of reason, or null if it was accepted. `untested` marks an untested saving."""
    parameters: list[ParameterChange]
    """The parameters whose descriptions it changes."""
    tokens_saved: int
    """An estimate of the tokens that it saves. It is negative for a longer text."""
    to_check: list[str]
    """What a person still has to check, since no query can."""
    won: list[MovedQuery]
    """The queries that involve this tool and became right, when it was last measured."""
    lost: list[MovedQuery]
    """Those that became wrong."""


class Tokens(ResultModel):
    """Estimates of what the targets' tools take in a prompt."""

    before: int
    """Their whole definitions, as they are."""
    after: int
    """The same with the accepted changes."""
    descriptions_before: int
    """The part of `before` that is the tools' own descriptions."""
    descriptions_after: int
    """The same part of `after`."""
    untested: int
    """The further tokens that the untested savings would take off."""


class Parts(ResultModel):
    """How the queries were split, and how often the held-out part has been used in this folder."""

    training: int
    """How many distinct queries the writer may see."""
    held_out: int
    """How many are held out."""
    seed: int
    """The seed that made the folder's first split."""
    uses: int
    """How many runs have tested on the held-out part, this one included."""
    sets_tested: int
    """How many different sets of changes they tested. A gain must be significant for that many."""


class Overlap(ResultModel):
    """Two tools that are confused, and whose training queries are too alike for wording to help."""

    tools: tuple[str, str]
    """Their names."""
    queries: int
    """How many training queries they have."""
    confused: float
    """How many of those reach the other tool, with the accepted changes."""


class PatchEntry(ResultModel):
    """Where an accepted text stands in the source."""

    tool: str
    """The tool's name."""
    parameter: str | None
    """The parameter, or null for the tool's description."""
    file: str | None
    """The file that the patch edits, or null if the text could not be located safely."""
    line: int | None
    """The line in that file."""
    reason: str | None
    """Why the patch leaves it out, so that it must be edited by hand."""


class ImproveResults(StudyResults):
    """The results of `tooltrust improve`. They name held-out queries, so keep them from the writer.

    A tool is called by its name, or by SERVER/NAME where several servers have that name.
    """

    study: Literal["improve"] = "improve"
    """The study that wrote the file."""
    verdict: ImproveVerdict
    """`better` is a significant gain, `shorter` a saving with no loss shown, and `unproven` no gain
    shown. No change is accepted under the others: `worse` is a regression on held-out queries,
    `withheld` a smaller loss or a model's noise, and `nothing` means that none passed training.
    """
    shrink: bool
    """Whether the aim was fewer tokens."""
    writer: Writer | None
    """Where the candidates came from, or null if only the brief was written."""
    unfinished: list[str]
    """The reasons why the run is not complete."""
    models: list[ImproveModel]
    """The model that chose. It is empty where a retriever decides alone."""
    rewriter: ImproveModel | None
    """The model that wrote the rewrites, if one did."""
    retriever: str | None
    """The retriever that chose, or that showed the model its tools."""
    orders: int
    """In how many orders each query was asked."""
    servers: list[str]
    """The names of the servers under test, without those of `--beside`."""
    folder: str
    """The folder that holds the brief and the patch."""
    split: Parts
    """The training and held-out parts."""
    training_before: Estimate
    """The accuracy on the training part, with the original texts."""
    training_after: Estimate | None
    """The same with the chosen set, which flatters it. Null if none was chosen."""
    changes: list[Change]
    """Every candidate, with the accepted ones first."""
    held_out: EvalChange | None
    """The one test of the chosen set, by the first choice. It is null if there was none."""
    held_out_search: EvalChange | None
    """The same test by a search alone, as `tooltrust eval` would gate it. It can only refuse."""
    tokens: Tokens
    """The size of the catalogue."""
    overlaps: list[Overlap]
    """The pairs of tools that need another design, not another wording."""
    patch: list[PatchEntry]
    """An entry for each accepted text."""
    patch_root: str
    """The folder in which `git apply` takes the patch, from the one in which the command ran."""
    written: bool
    """Whether `--write` applied the patch."""
    unconfirmed: list[str]
    """How the tools that were listed after `--write` differ from the expected ones."""
    warnings: list[str]
    """What weakens the result."""
    notes: list[str]
    """Remarks on the inputs and the run."""
