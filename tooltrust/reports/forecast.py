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
# The row without the cache is left out where the cache changes the cost by less than this share.
_LEAST_CACHE_EFFECT = 0.02
_LONG_REASONING = (
    '"Long reasoning" does count retries: each expected reply runs out of tokens while the model'
    " reasons, and is asked twice more with a higher limit. --max-cost caps these too."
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
    if any(_cache_matters(entry) for _, entry in entries):
        assumptions += (_CACHE,)
    if any(entry.with_more_room for _, entry in entries):
        assumptions += (_LONG_REASONING,)
    asked = "No model was asked. Replies already stored are left out, and so are retries."
    notes = Section("", [*map(Paragraph, (asked, *assumptions))])
    text = as_text([*(_table(name, entry) for name, entry in entries), notes])
    return Publication(forecast, text, notes=[f"Note: {note}" for note in on_input])


def _table(name: str, entry: ModelForecast) -> Table:
    rows = [[name, *_HEADS], ["expected", *_cells(entry.expected)]]
    if entry.without_cache and _cache_matters(entry):
        rows.append(["without the cache", *_cells(entry.without_cache)])
    if entry.at_most:
        rows.append(["at most", *_cells(entry.at_most)])
    else:
        rows.append(["at the cap", "", "", "", dollars(entry.cost_at_cap), ""])
    if entry.with_more_room:
        rows.append(["long reasoning", *_cells(entry.with_more_room)])
    width = len(_HEADS) + (entry.expected.seconds is not None)
    return Table([row[:width] for row in rows], "<>>>>>")


def _cache_matters(entry: ModelForecast) -> bool:
    cached, full = entry.expected.cost, entry.without_cache.cost if entry.without_cache else None
    if cached is None or full is None or dollars(cached) == dollars(full):
        return False
    return abs(full - cached) >= _LEAST_CACHE_EFFECT * full


def _cells(tally: Tally) -> list[str]:
    sizes = map(count, (tally.requests, tally.prompt_tokens, tally.completion_tokens))
    return [*sizes, dollars(tally.cost), "" if tally.seconds is None else duration(tally.seconds)]
