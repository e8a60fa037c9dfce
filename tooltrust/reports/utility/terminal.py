"""A utility run or comparison in the terminal: the verdict, one table and what to do."""

from collections.abc import Iterator

from tooltrust.reports.blocks import Block, Notes, Table, as_text, next_steps
from tooltrust.reports.caveats import qualifications
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import total_spent
from tooltrust.reports.study import incomplete
from tooltrust.reports.utility import verdict, words
from tooltrust.reports.utility.verdict import AnyUtility, Run
from tooltrust.when_to_call.utility.questions import TASKS
from tooltrust.when_to_call.utility.results import UtilityResults


def terminal(results: AnyUtility) -> str:
    return as_text(_blocks(results))


def _blocks(results: AnyUtility) -> Iterator[Block]:
    yield verdict.verdict(results)
    simulated = words.SIMULATED if verdict.is_search_simulated(results) else ""
    warnings = [incomplete(results), *words.all_warnings(results)]
    yield Notes([*warnings, *qualifications(results.models), simulated])
    if scored := [run for run in verdict.runs(results) if run.conclusion != verdict.NO_SCORES]:
        yield _policies(scored[0]) if len(scored) == 1 else _scores(scored)
    if isinstance(results, UtilityResults):
        own = [task for task in results.models[0].tasks if task.task not in TASKS]
        spendings = [*(entry.spent for entry in results.models), results.judge_spent]
        notes = [note for task in own for note in task.notes]
        yield Notes([*notes, total_spent([*filter(None, spendings)])])
    else:
        yield Notes([*words.winners(results)])
    yield next_steps(verdict.next_steps(results))


def _policies(run: Run) -> Table:
    rows = [
        [
            words.POLICIES[key],
            estimate(policy.score),
            f"{policy.calls:,}",
            estimate(policy.over_self, "points") if policy.over_self else "",
        ]
        for key, policy in run.figures.policies.items()
    ]
    return Table([["policy", "score", "calls", "points over self-decision"], *rows], "<>>>")


def _scores(runs: list[Run]) -> Table:
    keys = ("no_tool", "always", "self", "oracle")
    rows = [
        [
            name,
            *(figure(run.figures.policies[key].score) for key in keys),
            figure(run.figures.policies["self"].call_rate),
        ]
        for name, run in verdict.named(runs)
    ]
    heads = ["score", "no tool", "always tool", "self-decision", "oracle", "searched"]
    return Table([heads, *rows], "<>>>>>")
