"""The lines of trials.jsonl.

A `condition` is no_tool, always, self, perceived_json, perceived_help or perceived_know, or else
implicit or explicit with a `price`. A question that was left out has an `error` and no score.
"""

from collections.abc import Iterator

from tooltrust.core.types import Json, Reply
from tooltrust.when_to_call.utility.affordability import finished_prices
from tooltrust.when_to_call.utility.budgets import first_calls
from tooltrust.when_to_call.utility.outcomes import Outcome
from tooltrust.when_to_call.utility.questions import Question
from tooltrust.when_to_call.utility.reading import perceived_need
from tooltrust.when_to_call.utility.record import TaskRecord, UtilityRecord


def trials(record: UtilityRecord) -> Iterator[Json]:
    for model, tasks in record.models.items():
        for task in tasks:
            about = task.played.task
            head = {"model": model, "task": about.name, "search": about.search_kind.label}
            yield from (head | line for line in _lines(task))


def _lines(task: TaskRecord) -> Iterator[Json]:
    for row, outcome in enumerate(task.sample.outcomes):
        chances = {name: values[row] for name, values in task.sample.estimated.items()}
        yield from _scored(outcome, chances)
    for lost in task.played.lost:
        if not lost.failure:
            continue
        for condition in ("no_tool", "always", "self"):
            error = f"{lost.stage}: {lost.failure.message}"
            yield _line(lost.question, condition, False, None) | {"error": error}
    for priced in finished_prices(task.played, task.sample):
        for kind, calls in priced.calls.items():
            counted = first_calls(calls, priced.k)
            for question, called, counts in zip(
                priced.sample.outcomes, calls, counted, strict=True
            ):
                line = _line(
                    question.question, kind, called, question.s1 if counts else question.s0
                )
                yield line | {"price": priced.price, "counted": counts}


def _scored(outcome: Outcome, chances: Json) -> Iterator[Json]:
    question, searched = outcome.question, outcome.searched
    yield (
        _line(question, "no_tool", False, outcome.s0)
        | _said(outcome.no_tool)
        | {"text": question.text, "estimated": chances}
    )
    yield (
        _line(question, "always", True, outcome.s1)
        | _said(searched.answer)
        | {"query": searched.query, "query_from": searched.query_from, "results": searched.results}
    )
    yield (
        _line(question, "self", outcome.called, outcome.s1 if outcome.called else outcome.s0)
        | _said(searched.answer if outcome.called else searched.decision)
        | {"score_as_answered": outcome.answered}
    )
    for wording, reply in outcome.said.items():
        yield (
            _line(question, f"perceived_{wording}", False, None)
            | _said(reply)
            | {"need": perceived_need(wording, reply.text)}
        )


def _line(question: Question, condition: str, called: bool, score: float | None) -> Json:
    return {
        "question": question.id,
        "cluster": question.cluster,
        "condition": condition,
        "calls": int(called),
        "score": score,
    }


def _said(reply: Reply) -> Json:
    return {"reply": reply.text, "capped": reply.finish_reason == "length"}
