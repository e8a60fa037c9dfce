"""An evaluation's verdict, the reasons for it, and what to do next."""

from collections.abc import Iterator

from tooltrust.core.errors import first_few
from tooltrust.reports.blocks import Verdict
from tooltrust.reports.eval import wording as say
from tooltrust.reports.figures import counted, points, span
from tooltrust.reports.plain import Tone, clipped
from tooltrust.servers.eval.results import EvalResults, ModelDifference, QueryResult
from tooltrust.servers.eval.several import each_model

MOST_REASONS = 25
_FAILURES = {
    "regression": "worse than before",
    "required": "a required query is wrong",
    "fail_under": "the accuracy is under the limit",
}


def verdict(results: EvalResults) -> Verdict:
    if len(parts := each_model(results)) == 1:
        return Verdict(
            _tone(results), headline(results), next(reasons(results), say.scope(results))
        )
    tones = {_tone(part) for part in parts}
    worst_first: tuple[Tone, ...] = ("bad", "unsure", "good", "neutral")
    tone = min(tones, key=worst_first.index)
    detail = " ".join(map(difference, results.differences or ()))
    if tone == "neutral":
        scores = [part.accuracy.value or 0 for part in parts]
        spread = " to ".join(dict.fromkeys(map(say.exact, (min(scores), max(scores)))))
        what = counted(len(parts), "result" if results.runs else "model")
        return Verdict(tone, f"Accuracy {spread} over {what}", detail)
    if tone == "good":
        return Verdict(tone, f"Passed with all {len(parts)} models")
    worst = [part for part in parts if _tone(part) == tone]
    names = first_few(part.models[0].title for part in worst)
    word = "Failed" if tone == "bad" else "Undecided" if results.complete else "Incomplete"
    passed = sum(part.passed for part in parts)
    return Verdict(tone, f"{word} with {names}", f"{passed} of {len(parts)} passed.")


def headline(results: EvalResults) -> str:
    """The verdict on one model, or on a search."""
    change = results.change
    if results.failures:
        return f"Failed: {', and '.join(_FAILURES[reason] for reason in results.failures)}"
    if not results.complete:
        return "Incomplete"
    if results.undecided:
        return "Undecided, which --allow-undecided lets pass" if results.passed else "Undecided"
    if not results.passed:
        return "Failed: worse than before"
    if change:
        if change.uncovered:
            return f"Passed, with {counted(len(change.uncovered), 'changed parameter')} untested"
        is_open = change.verdict == "undecided"
        return f"Passed: {'no regression shown' if is_open else change.verdict}"
    accuracy = say.exact(results.accuracy.value)
    return f"Passed: accuracy {accuracy}" if _has_limits(results) else f"Accuracy {accuracy}"


def reasons(results: EvalResults, most: int = MOST_REASONS) -> Iterator[str]:
    """What the verdict on one model rests on, with at `most` so many of each kind."""
    if "required" in (results.failures or ()):
        wrong = say.wrong_required(results)
        yield from map(required, wrong[:most])
        if wrong[most:]:
            yield f"In all, {len(wrong):,} required queries are wrong."
    if results.fail_under is not None:
        yield limit(results)
    if change := results.change:
        yield say.movement(change)
        regressions = say.main_regressions(change)
        yield from map(say.regression, regressions[:most])
        if regressions[most:]:
            yield f"In all, {len(regressions):,} tools or parameters regressed."


def limit(results: EvalResults) -> str:
    return (
        f"The accuracy is {say.exact(results.accuracy.value)}, and --fail-under asks for"
        f" {results.fail_under:g}%."
    )


def required(query: QueryResult) -> str:
    return f'Required, on line {query.line}: "{clipped(query.query, 120)}" {say.went_wrong(query)}.'


def difference(model: ModelDifference) -> str:
    change = model.difference
    if not change.interval:
        return f"{model.model} shares no answered query with the first, so they are not compared."
    low, high = change.interval
    return (
        f"{model.model} against the first: {points(change.value)} points ({span(change.interval)})"
        f" on {say.queries(change.n)}, {'not significant' if low <= 0 <= high else 'significant'}."
    )


def advice(results: EvalResults) -> list[str]:
    """What to do. An undecided or unfinished run says that in its warnings."""
    parts = each_model(results)
    stopped = [part for part in parts if not part.passed]
    return list(dict.fromkeys(step for part in stopped or parts[:1] for step in _advice(part)))


def _advice(results: EvalResults) -> Iterator[str]:
    change = results.change
    if change and change.verdict == "worse" and results.complete:
        broken = (group for group in change.regressions if group.reason in ("removed", "narrowed"))
        if names := list(map(say.subject, broken)):
            yield f"Restore {first_few(names)}. If the change was meant, relabel its queries."
        else:
            edited = next((cause.subject for cause in say.causes(change) if cause.subject), "")
            what = f"the edit to {edited}" if edited else "the change"
            yield f"Undo {what}, or restore what the lost queries needed."
    elif results.failures:
        yield from _weakest(results)
        yield "If a label is what is wrong, correct it in the file of queries."
    elif not results.passed:
        yield "Do what the warning says, and run this again."
    elif change and change.uncovered:
        yield "Label the changed parameters in some queries, and run this again with a --model."
    elif change:
        yield "Nothing: these queries show no regression."
    else:
        yield from _weakest(results)
        if not results.runs:
            yield "To fail a change that makes this worse, add --before git:origin/main."


def _weakest(results: EvalResults) -> Iterator[str]:
    cell = next(iter(say.mistakes(results)), None)
    mistake = next(iter(results.argument_mistakes or ()), None)
    if mistake and mistake.queries > (cell.queries if cell else 0):
        yield f"Describe {say.subject(mistake)} more clearly: it is wrong in the most queries."
    elif cell and cell.expected in {tool.name for tool in results.tools}:
        yield f"Start with the description of {cell.expected}, which has the commonest mistake."
    elif cell and cell.chosen in {tool.name for tool in results.tools}:
        yield f"Narrow the description of {cell.chosen}, which takes queries that are not for it."


def _has_limits(results: EvalResults) -> bool:
    has_required = any(query.required for query in results.queries)
    return not results.runs and (results.fail_under is not None or has_required)


def _tone(results: EvalResults) -> Tone:
    if results.failures:
        return "bad"
    if results.undecided or not results.complete:
        return "unsure"
    if not results.passed:
        return "bad"
    return "good" if results.change or _has_limits(results) else "neutral"
