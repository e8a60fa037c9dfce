"""The results of `tooltrust eval`, as results.json holds them.

A tool is called by its name, or by SERVER/NAME where several servers have that name. A renamed
tool has today's name on both sides. A count of queries is an average over the orders.
"""

from typing import Literal, TypeAlias

from tooltrust.core.results import ResultModel, Spending, StudyEntry, StudyResults
from tooltrust.core.types import Estimate
from tooltrust.servers.routing.lineup import Kind

ChangeVerdict: TypeAlias = Literal["better", "worse", "same", "undecided"]
Asks: TypeAlias = Literal["wanted", "forbidden", "none"]

ANY_OTHER = "(any other)"
"""What a query expects that only forbids tools."""


class EvalModel(StudyEntry):
    spent: Spending


class EvalTool(ResultModel):
    name: str
    server: str
    kind: Kind
    beside: bool
    """It belongs to a server of --beside."""
    file: str | None
    line: int | None
    tokens: int
    """About how many its definition takes in a prompt."""
    recall: Estimate
    """Of the queries that it is right for, the share answered rightly."""
    precision: Estimate
    """Of the queries that it was chosen for, the share that it is right for."""


class ConfusionCell(ResultModel):
    """Null stands for no call. A query with several right tools counts under one of them."""

    expected: str | None
    chosen: str | None
    right: bool
    queries: float
    examples: list[int]
    """Its places in the results' `queries`."""


class Neighbour(ResultModel):
    """A server of --beside. A share has no value where no query is for that side's tools."""

    server: str
    takes: Estimate
    """The share of the targets' queries that its tools took."""
    loses: Estimate
    """The share of its own queries that the targets took."""


class QueryResult(ResultModel):
    query: str
    line: int
    tool: list[str] | None
    """The right tools. Empty where none is wanted, and null where any allowed one will do."""
    forbidden: list[str]
    by: Literal["user", "model"]
    chosen: list[str | None]
    """In each order that was answered. Null is no call."""
    right: float | None
    """The share of those orders that were right."""


class Flip(ResultModel):
    """`before` and `after` are the choices in an order in which the query flipped."""

    query: str
    before: str | None
    after: str | None
    difference: float
    """Right after less right before, averaged over the orders."""
    tool: list[str] | None
    forbidden: list[str]
    edited: list[str]
    """Those of its tools, right or chosen, that are among the change's `edits`."""


class CatalogEdit(ResultModel):
    tool: str | None
    """Null for the servers' instructions."""
    change: Literal["added", "removed", "renamed", "changed"]
    was: str | None
    """The name of a renamed tool before."""
    diff: str


class Regression(ResultModel):
    """A settled fall on the queries that want one tool, that forbid it, or that want none."""

    tool: str | None
    asks: Asks
    queries: int
    before: float
    after: float
    p_value: float


class EvalChange(ResultModel):
    """After against before, on the queries and orders that both answered."""

    verdict: ChangeVerdict
    """`worse` if `overall` is, or if there is any of `regressions`. That exits 1."""
    overall: ChangeVerdict
    """`same` is within 10 points. `worse` and `better` are settled, whatever their size."""
    difference: float | None
    interval: tuple[float, float] | None
    """At 95%, for queries like these."""
    queries: int
    before: float | None
    after: float | None
    gained: int
    lost: int
    only_new: int
    """The queries left out because only an added tool is right for them."""
    detectable: float | None
    """The smallest fall in accuracy that would be settled. Null if none could be."""
    unguarded: list[str]
    """The tools with too few right queries for the loss of them all to be settled."""
    regressions: list[Regression]
    edits: list[CatalogEdit]
    flipped: list[Flip]


class EvalResults(StudyResults):
    """The results of `tooltrust eval`. Each estimate has a 95% interval over distinct queries."""

    study: Literal["eval"] = "eval"
    passed: bool
    unfinished: list[str]
    """Why the run is not complete."""
    models: list[EvalModel]
    """Empty where a retriever decides alone."""
    retriever: str | None
    embedding_model: str | None
    top: int | None
    orders: int
    seed: int
    servers: list[str]
    queries_file: str
    queries_by: Literal["user", "model", "both"]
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
    """The queries whose choice differs between the orders."""
    change: EvalChange | None
    """Null without --before."""
    beside: list[Neighbour]
    tools: list[EvalTool]
    confusion: list[ConfusionCell]
    queries: list[QueryResult]
    notes: list[str]
