"""What every study says of its sample before any figure, in the terminal and on the page."""

from collections.abc import Iterable, Iterator

from tooltrust.core.results import LabelledEntry
from tooltrust.reports.figures import count, counted
from tooltrust.reports.plain import wrap

MOST_NAMED = 3
LONGEST_EXAMPLE = 300
_ADVICE = {
    "out_of_tokens": " To give replies more room, raise --max-tokens and choose a new --out."
}


def caveats(entries: Iterable[LabelledEntry]) -> list[str]:
    """A paragraph for each model that lost anything."""
    return [" ".join(_lost(entry)) for entry in entries if entry.losses and entry.losses.lost]


def caveat_lines(entries: Iterable[LabelledEntry]) -> list[str]:
    return [line for paragraph in caveats(entries) for line in wrap(paragraph, "  ")]


def _lost(entry: LabelledEntry) -> Iterator[str]:
    losses = entry.losses
    assert losses
    yield f"{entry.label} lost {count(losses.lost)} of {counted(losses.asked, losses.unit)}."
    for one in losses.causes:
        example = f" ({one.example[:LONGEST_EXAMPLE]})" * (one.example != one.meaning)
        yield f"In {count(one.count)}, {one.meaning}{example}.{_ADVICE.get(one.cause, '')}"
    if names := losses.could_change:
        more = f" and {len(names) - MOST_NAMED:,} more" * (len(names) > MOST_NAMED)
        yield (
            f"That could change the result for {', '.join(names[:MOST_NAMED])}{more}, so the run"
            " is incomplete and no finding is drawn from it."
        )
    else:
        yield "They are left out of the figures, and never scored against the model."
