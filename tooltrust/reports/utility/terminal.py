"""The results in short, for a terminal or a CI log."""

from collections.abc import Iterable, Iterator

from tooltrust.core.types import Json
from tooltrust.reports.audit import wording
from tooltrust.reports.estimates import estimate, figure
from tooltrust.reports.figures import counted
from tooltrust.reports.plain import table, wrap
from tooltrust.reports.utility import words

_INCOMPLETE = "This run is incomplete. The figures cover only what finished; run it again to go on."


def of_run(results: Json) -> str:
    return _joined(results, _run(results))


def of_comparison(results: Json) -> str:
    return _joined(results, _comparison(results))


def _joined(results: Json, blocks: Iterable[list[str]]) -> str:
    head = [] if results["complete"] else wrap(wording.incomplete_runs(results) or _INCOMPLETE)
    return "\n\n".join("\n".join(block) for block in (head, *blocks) if block)


def _sentences(sentences: Iterable[str]) -> list[str]:
    return [line for sentence in sentences for line in wrap(sentence, "  ")]


def _run(results: Json) -> Iterator[list[str]]:
    for entry in results["models"]:
        for task in entry["tasks"]:
            title = f"{wording.model_label(entry)} on {words.where(task)}."
            yield wrap(title) + wrap(words.finding(task))
            if task["questions"]:
                yield _policies(task["policies"])
            yield _sentences(words.verdicts(task))
            if task["affordability"] and task["affordability"]["prices"]:
                yield _sweep(task["affordability"])
            yield _sentences(words.warnings(task))
        yield wrap(f"Spent on {wording.model_label(entry)}: {wording.spent(entry['spent'])}.", "  ")
    if results["judge_spent"]:
        yield wrap(f"Spent on the judge: {wording.spent(results['judge_spent'])}.", "  ")
    if any(task["search"]["simulated"] for entry in results["models"] for task in entry["tasks"]):
        yield wrap(words.SIMULATED)


def _policies(policies: Json) -> list[str]:
    rows = [
        [
            words.POLICIES[key],
            estimate(one["score"]),
            f"{one['calls']:,}",
            estimate(one["over_self"], "points") if "over_self" in one else "",
        ]
        for key, one in policies.items()
    ]
    return table([["policy", "score", "calls", "points over self-decision"], *rows], "<>>>")


def _sweep(sweep: Json) -> list[str]:
    shown = (*words.NOTICES, "random", "optimum")
    rows = [["price", "K", *(f"{kind} calls" for kind in words.NOTICES), *shown]]
    for price in sweep["prices"]:
        callers = price["callers"]
        calls = (f"{callers[kind]['uncapped_calls']:,}" for kind in words.NOTICES)
        gains = (figure(callers[name]["gain"], "points") for name in shown)
        rows.append([f"{price['price']:,}", f"{price['k']:,}", *calls, *gains])
    title = (
        f"Under a budget, on {counted(sweep['questions'], 'question')}: uncapped calls, and the"
        " points that the first K gain."
    )
    return wrap(title) + table(rows, "<>>>>>>>")


def _comparison(results: Json) -> Iterator[list[str]]:
    keys = ("no_tool", "always", "self", "oracle")
    for task in results["comparison"]:
        yield wrap(f"{task['task']}, on {counted(task['questions'], 'question')} in common.")
        rows = [
            [
                label,
                *(figure(side["policies"][key]["score"]) for key in keys),
                figure(side["policies"]["self"]["call_rate"]),
            ]
            for label, side in zip(words.side_labels(results, task), task["sides"], strict=True)
        ]
        yield table([["", "no tool", "always", "self", "oracle", "searches on"], *rows], "<>>>>>")
        yield _sentences(words.side_verdicts(results, task))
    yield _sentences(words.comparison_warnings(results))
