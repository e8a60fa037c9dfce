"""The results of `tooltrust eval`, as results.json holds them."""

from typing import Literal, TypeAlias

from tooltrust.core.results import ResultModel, Spending, StudyEntry, StudyResults, omitted
from tooltrust.core.types import Estimate, Kind

ChangeVerdict: TypeAlias = Literal["better", "worse", "same", "undecided"]
Asks: TypeAlias = Literal["wanted", "forbidden", "none", "argument", "valid"]
RegressionReason: TypeAlias = Literal["significant", "lost_all", "called", "removed", "narrowed"]
FailureReason: TypeAlias = Literal["regression", "required", "fail_under"]

ANY_OTHER = "(any other)"
"""What a query expects that only forbids tools."""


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
    """Whether that choice is right, whatever its arguments."""
    queries: float
    """How many queries went that way, averaged over the orders."""
    examples: list[int]
    """Examples, as places in the results' `queries`."""


class ArgumentMistake(ResultModel):
    """The calls of one tool that went wrong in one parameter."""

    tool: str
    """The tool that was called."""
    parameter: str | None
    """The top-level parameter, or null where the fault is in the call as a whole."""
    queries: float
    """How many queries had such a call, averaged over the orders."""
    fault: str
    """What was wrong in the first of them."""
    examples: list[int]
    """Those queries, as places in `queries`."""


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
    required: bool | None = omitted()
    """True if the query must be right. It is left out otherwise, as are the fields below."""
    steps: list[list[str]] | None = omitted()
    """The right tools of each step after the first. `chosen` is then from the last step reached."""
    step: int | None = omitted()
    """The step that went wrong, counted from 1."""
    fault: str | None = omitted()
    """What was wrong with a labelled argument."""
    invalid: str | None = omitted()
    """How a call broke its tool's schema."""
    digest: str | None = omitted()
    """A hash of its history, steps and graded labels, by which `compare` pairs queries."""


class Flip(ResultModel):
    """A query that was gained or lost, or that now gets a forbidden or an invalid call."""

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
    step: int | None = omitted()
    """For a query with steps, the one that differs, counted from 1. The choices are that step's."""
    fault: str | None = omitted()
    """What is wrong with the call's arguments, or for a gained query what was."""
    parameter: str | None = omitted()
    """The parameter at fault."""


class CatalogEdit(ResultModel):
    tool: str | None
    """The tool's name, or null for the servers' instructions."""
    change: Literal["added", "removed", "renamed", "changed"]
    """What became of it."""
    was: str | None
    """The earlier name of a renamed tool."""
    diff: str
    """What changed in its description and parameters."""


class ParameterEdit(ResultModel):
    """A top-level parameter that changed, of a tool that both sides have."""

    tool: str
    """The tool's name."""
    parameter: str
    """The parameter's name, or `*` for a change outside any one parameter."""
    change: Literal["added", "removed", "changed"]
    """What became of it."""
    diff: str
    """What changed in its description and schema."""
    queries: int
    """How many queries cover it: they label it, and were right on at least one side."""


class Regression(ResultModel):
    """A group of queries that fails the gate."""

    tool: str | None
    """The tool, or null for the queries that want none and for the calls of all tools."""
    asks: Asks
    """The group: the tool is `wanted` or `forbidden`, `none` is wanted, its `argument` for
    `parameter` is labelled, or its calls should be `valid` under the schema.
    """
    queries: int
    """How many queries the group has."""
    before: float
    """The accuracy on them before. For a forbidden tool, the share that did not call it, and
    for `valid`, the share whose calls fit the schema.
    """
    after: float
    """The same share after."""
    p_value: float
    """The p-value of the exact paired test."""
    reason: RegressionReason | None = None
    """Why it fails: the test is `significant`, the group `lost_all` its queries, a forbidden tool
    is now `called`, the tool or parameter was `removed`, or the parameter's schema was `narrowed`
    and refuses a labelled value. Null, in results of 0.1.0, means `significant`.
    """
    parameter: str | None = omitted()
    """The parameter, where the group is `argument`."""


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


class TokenChange(ResultModel):
    """The estimated tokens of a tool whose size changed."""

    tool: str | None
    """The tool's name, or null for the servers' instructions."""
    before: int
    """Its tokens before, which are 0 for an added tool."""
    after: int
    """Its tokens after, which are 0 for a removed tool."""
    description: int
    """The part of the change that is in its name and description."""
    parameters: int
    """The part of the change that is in the schema of its parameters."""


class TokenChanges(ResultModel):
    """The estimated tokens of the catalogue, which a client sends with every request."""

    before: int
    """The tokens of all the tools and the servers' instructions before."""
    after: int
    """The same after."""
    tools: list[TokenChange]
    """Each tool whose description or schema changed in size, the largest change first."""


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
    valid_calls: Movement | None = None
    """The change in the share of queries whose calls fit their schemas, where calls are checked."""
    parameters: list[ParameterEdit] | None = None
    """The parameters that changed."""
    uncovered: list[str] | None = None
    """Those of them that no query covers, as TOOL.PARAMETER."""
    tokens: TokenChanges | None = None
    """How the size of the catalogue changed."""


class ModelDetails(ResultModel):
    """A later model's own values for the top-level fields of these names."""

    retriever: str | None
    """The retriever's name."""
    top: int | None
    """How many tools the search kept."""
    floor: float | None
    """The accuracy of the best fixed answer."""
    right_tool: Estimate
    """The share of right tools, where one is wanted."""
    found: Estimate | None
    """The share with a right tool in the retriever's top."""
    right_arguments: Estimate | None
    """The share of right arguments, where they are labelled and the tool was right."""
    unwanted_calls: Estimate
    """The share of calls where none is wanted."""
    forbidden_calls: Estimate
    """The share of forbidden calls."""
    order_dependent: int
    """How many choices differ between the orders."""
    beside: list[Neighbour]
    """Who takes whose queries."""
    tools: list[EvalTool]
    """Each tool's recall and precision."""
    confusion: list[ConfusionCell]
    """The confusion matrix."""
    argument_mistakes: list[ArgumentMistake] | None
    """The wrong and invalid arguments."""
    queries: list[QueryResult]
    """An entry for each query."""
    notes: list[str]
    """Remarks on the inputs and the run."""
    warnings: list[str] | None
    """What limits the result."""


class EvalModel(StudyEntry):
    """A model's own results. Those of 0.1.0 have nothing after `spent`."""

    spent: Spending
    """What the model was sent, and what that cost."""
    run: str | None = omitted()
    """In a comparison, the folder that it comes from."""
    accuracy: Estimate | None = None
    """The share of queries that it answered rightly."""
    change: EvalChange | None = None
    """Its comparison with the earlier catalogue, or null without `--before`."""
    invalid_calls: Estimate | None = None
    """The share of its queries with a call in which a call broke the schema."""
    complete: bool | None = None
    """Whether its part of the run is complete."""
    passed: bool | None = None
    """Whether it alone would exit 0."""
    failures: list[FailureReason] | None = None
    """The gates that it fails."""
    undecided: str | None = None
    """Why its gate is undecided, if it is."""
    details: ModelDetails | None = omitted()
    """Its other figures. The first model's are the top-level fields."""

    @property
    def title(self) -> str:
        """Its name in a report."""
        return f"{self.label} in {self.run}" if self.run else self.label


class ModelDifference(ResultModel):
    """A model against the first, on the queries that both answered under the same labels."""

    model: str
    """The model, with its folder in a comparison."""
    difference: Estimate
    """Its accuracy less the first model's. The interval excludes 0 only if that is significant."""
    gained: int
    """How many queries it gets right in more orders."""
    lost: int
    """How many it gets right in fewer."""


class EvalResults(StudyResults):
    """The results of `tooltrust eval`. Each estimate has a 95% interval over distinct queries.

    A tool is called by its name, or by SERVER/NAME where several servers have that name. A renamed
    tool has its later name on both sides. With several models, `passed`, `complete` and
    `unfinished` cover them all, and the other figures are the first model's.
    """

    study: Literal["eval"] = "eval"
    """The study that wrote the file."""
    passed: bool
    """Whether the command exits 0."""
    unfinished: list[str]
    """The reasons why the run is not complete."""
    models: list[EvalModel]
    """An entry for each model. It is empty where a retriever decides alone."""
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
    """The share of queries with every step's tool and labelled arguments right, averaged over the
    orders.
    """
    floor: float | None
    """The accuracy of the best fixed answer: never a call, or always one tool."""
    right_tool: Estimate
    """The share of the queries that want a tool and got it, whatever the arguments."""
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
    right_arguments: Estimate | None = None
    """Of the queries with labelled arguments that got the right tool, the share that are right."""
    invalid_calls: Estimate | None = None
    """Of the queries that got a call, the share in which one could not be read or broke its tool's
    schema. It is null for a search alone and with `--choice-only`.
    """
    argument_mistakes: list[ArgumentMistake] | None = None
    """The wrong and invalid arguments by tool and parameter, the commonest first."""
    fail_under: float | None = None
    """The least accuracy that passes, in percent."""
    failures: list[FailureReason] | None = None
    """The gates that fail: a `regression`, a wrong `required` query, or `fail_under`."""
    differences: list[ModelDifference] | None = omitted()
    """Each later model against the first."""
    runs: list[str] | None = omitted()
    """In a comparison, the folders that it compares."""
