"""The results in short, for a terminal or a CI log."""

from collections.abc import Iterator

from tooltrust.reports.blocks import (
    Block,
    Notes,
    Paragraph,
    Section,
    Table,
    as_text,
)
from tooltrust.reports.caveats import caveats, dates
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import counted, spent
from tooltrust.reports.study import incomplete
from tooltrust.reports.utility import words
from tooltrust.when_to_call.utility.questions import TASKS
from tooltrust.when_to_call.utility.results import (
    Affordability,
    PolicyFigures,
    UtilityComparison,
    UtilityResults,
)


def terminal(results: UtilityResults | UtilityComparison) -> str:
    blocks = _run(results) if isinstance(results, UtilityResults) else _comparison(results)
    warning = Paragraph("" if results.complete else incomplete(results))
    return as_text([warning, Notes(caveats(results.models)), *blocks])


def _run(results: UtilityResults) -> Iterator[Block]:
    for entry in results.models:
        for task in entry.tasks:
            yield Paragraph(" ".join([words.headline(entry, task), *words.summary(task)]))
            if task.questions:
                yield Paragraph(" ".join(words.terms(task.estimators is not None)))
                yield _policies(task.policies)
            yield Notes([*words.verdicts(task)])
            if task.affordability and task.affordability.prices:
                yield _sweep(task.affordability)
            yield Notes([*words.warnings(task)])
            if task.task not in TASKS:
                yield Notes(task.notes)
        yield Notes([dates(entry)])
        yield Notes([f"Spent on {entry.label}: {spent(entry.spent)}."])
    if results.judge_spent:
        yield Notes([f"Spent on the judge: {spent(results.judge_spent)}."])
    if any(task.search.simulated for entry in results.models for task in entry.tasks):
        yield Paragraph(words.SIMULATED)


def _policies(policies: dict[str, PolicyFigures]) -> Table:
    rows = [
        [
            words.POLICIES[key],
            estimate(policy.score),
            f"{policy.calls:,}",
            estimate(policy.over_self, "points") if policy.over_self else "",
        ]
        for key, policy in policies.items()
    ]
    return Table([["policy", "score", "calls", "points over self-decision"], *rows], "<>>>")


def _sweep(sweep: Affordability) -> Section:
    shown = (*words.NOTICES, "random", "optimum")
    rows = [["price", "K", *(f"{kind} calls" for kind in words.NOTICES)]]
    rows[0] += [f"{name} gain" for name in shown[:-1]] + ["best gain"]
    for price in sweep.prices:
        callers = price.callers
        calls = (f"{callers[kind].uncapped_calls:,}" for kind in words.NOTICES)
        gains = (figure(callers[name].gain, "points") for name in shown)
        rows.append([f"{price.price:,}", f"{price.k:,}", *calls, *gains])
    title = (
        f"The model went through {counted(sweep.questions, 'question')} with a budget that pays"
        " for K calls at each price. An implicit notice told it the budget and its calls so far,"
        " and an explicit one also told it what was left. The table counts all the calls that it"
        " made. The gains are the points of score added by its first K calls, by K random calls"
        " and by the best K calls."
    )
    return Section("", [Paragraph(title), Table(rows, "<>>>>>>>")])


def _comparison(results: UtilityComparison) -> Iterator[Block]:
    keys = ("no_tool", "always", "self", "oracle")
    yield Paragraph(" ".join(words.terms(controllers=False)))
    for task in results.comparison:
        yield Paragraph(
            f"On {task.task}, the runs have {counted(task.questions, 'question')} in common."
        )
        rows = [
            [
                label,
                *(figure(side.policies[key].score) for key in keys),
                figure(side.policies["self"].call_rate),
            ]
            for label, side in zip(words.side_labels(results, task), task.sides, strict=True)
        ]
        yield Table(
            [["", "no tool", "always tool", "self-decision", "oracle", "searched"], *rows], "<>>>>>"
        )
        yield Notes([*words.side_verdicts(results, task)])
    yield Notes([*words.comparison_warnings(results)])
    yield Notes([*map(dates, results.models)])
