"""Several models' results in one, from one run or from a comparison of runs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tooltrust import __version__
from tooltrust.core.errors import InputError
from tooltrust.core.results import Spending
from tooltrust.core.stats import paired
from tooltrust.servers.eval.results import (
    EvalModel,
    EvalResults,
    ModelDetails,
    ModelDifference,
    QueryResult,
)

_IN_ENTRY = ("accuracy", "change", "invalid_calls", "complete", "passed", "failures", "undecided")


def combined(parts: Sequence[EvalResults]) -> EvalResults:
    """One result from those of each model alone. Its top-level figures are the first model's."""
    first = parts[0]
    if not first.models:
        return first
    several = len(parts) > 1
    return first.model_copy(
        update={
            "models": [_entry(part, has_details=part is not first) for part in parts],
            "complete": all(part.complete for part in parts),
            "passed": all(part.passed for part in parts),
            "unfinished": [
                f"{part.models[0].title}: {reason}" if several else reason
                for part in parts
                for reason in part.unfinished
            ],
            "differences": [_difference(first, part) for part in parts[1:]] if several else None,
        }
    )


def each_model(results: EvalResults) -> list[EvalResults]:
    """The reverse of `combined`: the results as each model would have them alone."""
    if len(results.models) < 2:
        return [results]
    parts = []
    for entry in results.models:
        prefix = f"{entry.title}: "
        own = (why.removeprefix(prefix) for why in results.unfinished if why.startswith(prefix))
        update = {"models": [entry], "unfinished": list(own), "differences": None}
        update |= _fields(entry, _IN_ENTRY) | dict(entry.details or {})
        parts.append(results.model_copy(update=update))
    return parts


def compare(runs: Mapping[str, EvalResults], command: str) -> EvalResults:
    """The runs' models side by side. Each run's own gates are left out."""
    if again := next((run for run, results in runs.items() if results.runs), None):
        raise InputError(f"{again} is a comparison. Give the folders of the runs themselves.")
    parts = [_as_column(run, part) for run, results in runs.items() for part in each_model(results)]
    if len(parts) < 2:
        raise InputError("There is only one result to compare. Give a second run of eval.")
    update = {"runs": list(runs), "command": command, "tooltrust": __version__}
    return combined(parts).model_copy(update=update)


def _as_column(run: str, part: EvalResults) -> EvalResults:
    """A search that chose alone gets an entry, as a model has."""
    search = EvalModel(model=part.retriever or "", fingerprint={"search": True}, spent=Spending())
    entry = (part.models or [search])[0].model_copy(update={"run": run})
    gates: dict[str, Any] = {"change": None, "failures": [], "undecided": None, "fail_under": None}
    return part.model_copy(update={"models": [entry], "passed": part.complete, **gates})


def _entry(part: EvalResults, has_details: bool) -> EvalModel:
    details = ModelDetails(**_fields(part, [*ModelDetails.model_fields])) if has_details else None
    return part.models[0].model_copy(update=_fields(part, _IN_ENTRY) | {"details": details})


def _fields(source: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(source, name) for name in names}


def _difference(first: EvalResults, other: EvalResults) -> ModelDifference:
    theirs = dict(_scores(first.queries))
    changes = [score - theirs[key] for key, score in _scores(other.queries) if key in theirs]
    return ModelDifference(
        model=other.models[0].title,
        difference=paired.difference(changes),
        gained=sum(change > 0 for change in changes),
        lost=sum(change < 0 for change in changes),
    )


def _scores(queries: Sequence[QueryResult]) -> Iterator[tuple[object, float]]:
    """Each answered query's score, under a key that is equal only where its labels are too."""
    for query in queries:
        if query.right is not None:
            right = None if query.tool is None else frozenset(query.tool)
            yield (query.query, right, frozenset(query.forbidden), query.digest), query.right
