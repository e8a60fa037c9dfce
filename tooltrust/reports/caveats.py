"""What every study says of its sample beside its figures, in the terminal and on the page."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tooltrust.core.errors import first_few
from tooltrust.reports.figures import count, counted

if TYPE_CHECKING:
    from tooltrust.core.results import LabelledEntry

MOST_NAMED = 3
LONGEST_EXAMPLE = 300
_DEPLOYED = {
    "system": "the system prompt (--system)",
    "headers": "the headers (--header)",
    "temperature": "the temperature (--temperature)",
    "reasoning_effort": "the reasoning effort (--reasoning-effort)",
}
_ADVICE = {"out_of_tokens": " To give replies more room, raise --max-tokens and add --fresh."}


def caveats(entries: Iterable[LabelledEntry]) -> list[str]:
    """Warnings about the sample: lost trials, a model that has changed, and unlike settings."""
    entries = list(entries)
    lost = [" ".join(_lost(entry)) for entry in entries if entry.losses and entry.losses.lost]
    outdated = [
        f"The model that is now served as {entry.label} answers differently."
        for entry in entries
        if entry.replies and entry.replies.outdated
    ]
    return lost + outdated + asked_unlike(entries)


def qualifications(entries: Sequence[LabelledEntry]) -> list[str]:
    """All that a terminal prints under a verdict about the models: the caveats, and simulation."""
    return [*caveats(entries), simulated(entries)]


def simulated(entries: Iterable[LabelledEntry]) -> str:
    """A sentence that names the simulated models; "" if there are none."""
    names = [entry.model for entry in entries if entry.simulated]
    if len(names) > 1:
        return (
            f"The models {first_few(names, MOST_NAMED)} are simulated. Their figures say nothing"
            " about any real model."
        )
    if names:
        return f"The model {names[0]} is simulated. Its figures say nothing about any real model."
    return ""


def asked_unlike(entries: Sequence[LabelledEntry]) -> list[str]:
    unlike = [
        words
        for name, words in _DEPLOYED.items()
        if len({str(entry.fingerprint.get(name) or "") for entry in entries}) > 1
    ]
    said = (
        f"These models were not asked alike: they differ in {', '.join(unlike)}. Any gap between"
        " them, and any pooled figure, may come from that."
    )
    return [said] if unlike else []


def all_dates(entries: Sequence[LabelledEntry]) -> list[str]:
    """Each model's `dates`, or one note for all where it would be the same."""
    shared = {dates(entry, "each model") for entry in entries}
    return list(shared) if entries[1:] and len(shared) == 1 else [*map(dates, entries)]


def dates(entry: LabelledEntry, label: str = "") -> str:
    """When a model's replies came, and from which version; "" if it has none."""
    if not (replies := entry.replies):
        return ""
    label = label or entry.label
    said = []
    if replies.first and replies.last:
        days = " to ".join(dict.fromkeys([replies.first, replies.last]))
        said.append(f"The replies of {label} date from {days} (UTC).")
        if replies.echoed:
            said.append(
                "Its server only echoes the name that was asked for, which confirms no version."
            )
        elif replies.version:
            said.append(f"Its server named the version {replies.version}.")
        elif "provider" in entry.fingerprint:
            said.append("Its server names no version, so a change of model would go unseen.")
    if replies.undated:
        said.append(
            f"For {count(replies.undated)} of the replies of {label}, no date or version was"
            " recorded. --fresh asks again."
        )
    return " ".join(said)


def _lost(entry: LabelledEntry) -> Iterator[str]:
    losses = entry.losses
    assert losses
    yield f"{entry.label} lost {count(losses.lost)} of {counted(losses.asked, losses.unit)}."
    for error in losses.causes:
        example = "" if error.example == error.meaning else f" ({error.example[:LONGEST_EXAMPLE]})"
        yield f"In {count(error.count)}, {error.meaning}{example}.{_ADVICE.get(error.cause, '')}"
    if names := losses.could_change:
        yield (
            f"That could change the result for {first_few(names, MOST_NAMED)}, so the run"
            " is incomplete and no conclusion is drawn from it."
        )
    else:
        yield "They are left out of the figures, and never scored against the model."
