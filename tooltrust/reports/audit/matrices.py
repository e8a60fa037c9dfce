"""Who beat whom, laid out for a heat map."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tooltrust.audit import paper
from tooltrust.audit.results import AuditedModel, PooledMatrix
from tooltrust.audit.summary import rates
from tooltrust.audit.tables import row_averages

_MIRRORED = {"a": "b", "b": "a"}


@dataclass(frozen=True)
class Matrix:
    """`rates[a, b]` is a's correct usage rate against b; a pair that never met has no entry.

    One model's matrix also has `verdicts`, in which "a" is the row, and each cell's place in the
    model's `pairs`.
    """

    edits: Sequence[str]
    rates: Mapping[tuple[str, str], float]
    averages: Mapping[str, float | None]
    verdicts: Mapping[tuple[str, str], str] = field(default_factory=dict)
    places: Mapping[tuple[str, str], int] = field(default_factory=dict)


def model_matrix(entry: AuditedModel, edits: Sequence[str]) -> Matrix:
    verdicts: dict[tuple[str, str], str] = {}
    places = {}
    for place, pair in enumerate(entry.pairs):
        a, b, verdict = pair.a, pair.b, pair.verdict
        verdicts[a, b], verdicts[b, a] = verdict, _MIRRORED.get(verdict, verdict)
        places[a, b] = places[b, a] = place
    taking_part = {edit for edit, _ in places}
    shown = [edit for edit in edits if edit in taking_part]
    return Matrix(shown, rates(entry.pairs), entry.row_averages, verdicts, places)


def pooled_matrix(pooled: PooledMatrix, edits: Sequence[str]) -> Matrix:
    return Matrix(edits, pooled.rates, pooled.row_averages)


def paper_matrix() -> Matrix:
    averages = row_averages(paper.RATES)
    return Matrix(list(averages), paper.RATES, averages)
