"""The results in short, for a terminal or a CI log."""

from collections.abc import Iterable, Iterator

from tooltrust.reports.caveats import caveat_lines, dates
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import counted, spent
from tooltrust.reports.plain import table, wrap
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
    head = [] if results.complete else wrap(incomplete(results))
    return "\n\n".join(
        "\n".join(block) for block in (head, caveat_lines(results.models), *blocks) if block
    )


def _sentences(sentences: Iterable[str]) -> list[str]:
    return [line for sentence in sentences for line in wrap(sentence, "  ")]


def _run(results: UtilityResults) -> Iterator[list[str]]:
    for entry in results.models:
        for task in entry.tasks:
            yield wrap(" ".join([words.headline(entry, task), *words.summary(task)]))
            if task.questions:
                yield wrap(" ".join(words.terms(task.estimators is not None)))
                yield _policies(task.policies)
            yield _sentences(words.verdicts(task))
            if task.affordability and task.affordability.prices:
                yield _sweep(task.affordability)
            yield _sentences(words.warnings(task))
            if task.task not in TASKS:
                yield _sentences(task.notes)
        yield wrap(dates(entry), "  ")
        yield wrap(f"Spent on {entry.label}: {spent(entry.spent)}.", "  ")
    if results.judge_spent:
        yield wrap(f"Spent on the judge: {spent(results.judge_spent)}.", "  ")
    if any(task.search.simulated for entry in results.models for task in entry.tasks):
        yield wrap(words.SIMULATED)


def _policies(policies: dict[str, PolicyFigures]) -> list[str]:
    rows = [
        [
            words.POLICIES[key],
            estimate(one.score),
            f"{one.calls:,}",
            estimate(one.over_self, "points") if one.over_self else "",
        ]
        for key, one in policies.items()
    ]
    return table([["policy", "score", "calls", "points over self-decision"], *rows], "<>>>")


def _sweep(sweep: Affordability) -> list[str]:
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
    return wrap(title) + table(rows, "<>>>>>>>")


def _comparison(results: UtilityComparison) -> Iterator[list[str]]:
    keys = ("no_tool", "always", "self", "oracle")
    yield wrap(" ".join(words.terms(controllers=False)))
    for task in results.comparison:
        yield wrap(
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
        yield table(
            [["", "no tool", "always tool", "self-decision", "oracle", "searched"], *rows], "<>>>>>"
        )
        yield _sentences(words.side_verdicts(results, task))
    yield _sentences(words.comparison_warnings(results))
    yield _sentences(map(dates, results.models))
