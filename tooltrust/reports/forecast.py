"""The table of a dry run."""

from collections.abc import Sequence

from tooltrust.reports.blocks import (
    Paragraph,
    Section,
    Table,
    as_text,
)
from tooltrust.reports.figures import count, dollars, duration
from tooltrust.runner.folder import Publication
from tooltrust.runner.forecast import Forecast, ModelForecast, Tally

_HEADS = ("requests", "input tokens", "output tokens", "cost", "time here")
_MORE_ROOM = (
    '"With more room" is for the expected requests if every reply runs out of tokens while the'
    " model reasons, and is asked again twice with a higher limit. The caps hold for those too."
)
_CACHE = (
    '"Expected" takes the tools from the provider\'s prompt cache after their first use. No other'
    " row counts on that."
)


def dry_run(forecast: Forecast, *assumptions: str, on_input: Sequence[str] = ()) -> Publication:
    """`on_input` has the notes on the user's files, which are best read before paying."""
    entries = [(entry.model, entry) for entry in forecast.models]
    helpers = {
        "rewriter": forecast.rewriter,
        "judge": forecast.judge,
        "writing queries": forecast.query_writer,
    }
    entries += [(f"{entry.model} ({role})", entry) for role, entry in helpers.items() if entry]
    if any(entry.without_cache for _, entry in entries):
        assumptions += (_CACHE,)
    if any(entry.with_more_room for _, entry in entries):
        assumptions += (_MORE_ROOM,)
    asked = "No model was asked. Replies already stored are left out, and so are retries."
    notes = Section("", [*map(Paragraph, (asked, *assumptions))])
    text = as_text([*(_table(name, entry) for name, entry in entries), notes])
    return Publication(forecast, text, notes=[f"Note: {note}" for note in on_input])


def _table(name: str, entry: ModelForecast) -> Table:
    rows = [[name, *_HEADS], ["expected", *_cells(entry.expected)]]
    if entry.without_cache:
        rows.append(["without the cache", *_cells(entry.without_cache)])
    if entry.at_most:
        rows.append(["at most", *_cells(entry.at_most)])
    else:
        rows.append(["at the cap", "", "", "", dollars(entry.cost_at_cap), ""])
    if entry.with_more_room:
        rows.append(["with more room", *_cells(entry.with_more_room)])
    width = len(_HEADS) + (entry.expected.seconds is not None)
    return Table([row[:width] for row in rows], "<>>>>>")


def _cells(tally: Tally) -> list[str]:
    sizes = map(count, (tally.requests, tally.prompt_tokens, tally.completion_tokens))
    return [*sizes, dollars(tally.cost), "" if tally.seconds is None else duration(tally.seconds)]
