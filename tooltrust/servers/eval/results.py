"""The results of `tooltrust eval`, as results.json holds them."""

from typing import Literal, TypeAlias

from tooltrust.core.results import ResultModel, Spending, StudyEntry, StudyResults
from tooltrust.core.types import Estimate, Kind

ChangeVerdict: TypeAlias = Literal["better", "worse", "same", "undecided"]
Asks: TypeAlias = Literal["wanted", "forbidden", "none"]
RegressionReason: TypeAlias = Literal["significant", "lost_all", "called", "removed"]

ANY_OTHER = "(any other)"
"""What a query expects that only forbids tools."""


class EvalModel(StudyEntry):
    spent: Spending
    """What the model was sent, and what that cost."""


class EvalTool(ResultModel):
    name: str
    """The tool's name."""
    server: str
    """The name of its server."""
    kind: Kind
    """Whether it is a tool, a skill or a sub-agent."""
    beside: bool
    """Whether it belongs to a server of `--beside`."""
    file: str | None
    """The file that defines it, if one was found."""
    line: int | None
    """Its line in that file."""
    tokens: int
    """An estimate of the tokens that its definition takes in a prompt."""
    recall: Estimate
    """Of the queries that it is right for, the share answered rightly."""
    precision: Estimate
    """Of the queries that it was chosen for, the share that it is right for."""


class ConfusionCell(ResultModel):
    """One cell of the confusion matrix. A query with several right tools counts under one."""

    expected: str | None
    """The right tool, or null for no call. It is `(any other)` for a query that only forbids."""
    chosen: str | None
    """The chosen tool, or null for no call. It is `(no such tool)` for a name not on offer."""
    right: bool
    """Whether that choice is right."""
    queries: float
    """How many queries went that way, averaged over the orders."""
    examples: list[int]
    """Examples, as places in the results' `queries`."""


class Neighbour(ResultModel):
    """A server of `--beside`. A share has no value where no query is for that side's tools."""

    server: str
    """The server's name."""
    takes: Estimate
    """The share of the targets' queries that its tools took."""
    loses: Estimate
    """The share of its own queries that the targets took."""


class QueryResult(ResultModel):
    query: str
    """The query's text."""
    line: int
    """Its line in the file of queries."""
    tool: list[str] | None
    """The right tools. It is empty where none is wanted, and null where any allowed one will do."""
    forbidden: list[str]
    """The tools that it must not reach."""
    by: Literal["user", "model"]
    """Who wrote it."""
    chosen: list[str | None]
    """The choice in each order that was answered. Null stands for no call."""
    right: float | None
    """The share of those orders that were right."""


class Flip(ResultModel):
    """A query that was gained or lost, or that now reaches a forbidden tool."""

    query: str
    """The query's text."""
    before: str | None
    """The earlier choice, in an order in which the query flipped. Null stands for no call. Where a
    search's top counts and holds the right tool, it is that tool.
    """
    after: str | None
    """The later choice in that order."""
    difference: float
    """Its share of right orders after, less that before."""
    tool: list[str] | None
    """Its right tools."""
    forbidden: list[str]
    """The tools that it must not reach."""
    edited: list[str]
    """Its tools, right or chosen, that are among the `edits`, with the likeliest cause first."""


class CatalogEdit(ResultModel):
    tool: str | None
    """The tool's name, or null for the servers' instructions."""
    change: Literal["added", "removed", "renamed", "changed"]
    """What became of it."""
    was: str | None
    """The earlier name of a renamed tool."""
    diff: str
    """What changed in its description and parameters."""


class Regression(ResultModel):
    """A failure on the queries that want one tool, that forbid it, or that want none."""

    tool: str | None
    """The tool, or null for the queries that want none."""
    asks: Asks
    """Which of those three groups of queries it is."""
    queries: int
    """How many queries the group has."""
    before: float
    """The accuracy on them before. For a forbidden tool, the share that did not call it."""
    after: float
    """The same share after."""
    p_value: float
    """The p-value of the exact paired test."""
    reason: RegressionReason | None = None
    """Why it fails: the test is `significant`, the group `lost_all` its queries, a forbidden tool
    is now `called`, or the tool was `removed`. Null, in results of 0.1.0, means `significant`.
    """


class Movement(ResultModel):
    """How the share of right queries moved."""

    before: float | None
    """The share before."""
    after: float | None
    """The share after."""
    gained: int
    """How many queries are right in more orders than before."""
    lost: int
    """How many are right in fewer."""


class EvalChange(ResultModel):
    """After against before, on the queries and orders that both answered."""

    verdict: ChangeVerdict
    """It is `worse`, which exits 1, if there are any `regressions`. Otherwise it is `overall`."""
    overall: ChangeVerdict
    """The verdict on all the queries. `same` is within 10 points, while `worse` and `better` are
    significant, whatever their size.
    """
    difference: float | None
    """The accuracy after, less that before."""
    interval: tuple[float, float] | None
    """Its 95% interval, for queries like these."""
    queries: int
    """How many queries were compared."""
    before: float | None
    """The accuracy on them before."""
    after: float | None
    """The accuracy on them after."""
    gained: int
    """How many are answered rightly in more orders than before."""
    lost: int
    """How many are answered rightly in fewer."""
    only_new: int
    """The queries left out because only an added tool is right for them."""
    detectable: float | None
    """The smallest overall loss of accuracy that would be significant, or null if none could be."""
    unguarded: list[str]
    """The tools with too few right queries for the loss of them all to fail the gate."""
    regressions: list[Regression]
    """The groups of queries that fail the gate."""
    edits: list[CatalogEdit]
    """How the catalogue changed."""
    flipped: list[Flip]
    """The queries that were lost, and then those that were gained."""
    top: int | None = None
    """If not null, a search was judged alone, and a query counts as right in all these fields when
    its tool is among this many results. Otherwise the first choice counts.
    """
    first_place: Movement | None = None
    """The change in the search's first result, where `top` is not null."""


class EvalResults(StudyResults):
    """The results of `tooltrust eval`. Each estimate has a 95% interval over distinct queries.

    A tool is called by its name, or by SERVER/NAME where several servers have that name. A renamed
    tool has its later name on both sides.
    """

    study: Literal["eval"] = "eval"
    """The study that wrote the file."""
    passed: bool
    """Whether the command exits 0."""
    unfinished: list[str]
    """The reasons why the run is not complete."""
    models: list[EvalModel]
    """The model that chose. It is empty where a retriever decides alone."""
    retriever: str | None
    """The retriever's name, or null if there was no search."""
    embedding_model: str | None
    """The model that made the embeddings, if any were used."""
    top: int | None
    """How many tools a search kept, or null if there was no search."""
    orders: int
    """In how many orders each query was asked."""
    seed: int
    """The seed that decided those orders."""
    servers: list[str]
    """The names of the servers under test, without those of `--beside`."""
    queries_file: str
    """The file that holds the queries."""
    queries_by: Literal["user", "model", "both"]
    """Who wrote them."""
    accuracy: Estimate
    """The share of queries answered rightly, averaged over the orders."""
    floor: float | None
    """The accuracy of the best fixed answer: never a call, or always one tool."""
    right_tool: Estimate
    """The accuracy on the queries that want a tool."""
    found: Estimate | None
    """The share of those with a right tool in the retriever's top."""
    unwanted_calls: Estimate
    """The share of the queries that want no tool and got a call."""
    forbidden_calls: Estimate
    """The share of the queries that forbid tools and reached one."""
    order_dependent: int
    """How many queries have a choice that differs between the orders."""
    change: EvalChange | None
    """The comparison with the earlier catalogue, or null without `--before`."""
    beside: list[Neighbour]
    """Who takes whose queries, for each server of `--beside`."""
    tools: list[EvalTool]
    """An entry for each tool on offer."""
    confusion: list[ConfusionCell]
    """The confusion matrix of right tools against chosen ones."""
    queries: list[QueryResult]
    """An entry for each distinct query."""
    notes: list[str]
    """Remarks on the inputs and the run."""
    undecided: str | None = None
    """Why the gate could neither pass nor fail the change, and what would decide. The command then
    exits 3, unless it has `--allow-undecided`.
    """
    warnings: list[str] | None = None
    """Where the keyword search of a real client would give another result, and whether the model
    chose by position alone.
    """
