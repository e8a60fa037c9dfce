"""The table of a dry run."""

import pytest

from tooltrust.reports.forecast import dry_run
from tooltrust.runner.forecast import Forecast, ModelForecast, Tally


def tally(cost):
    return Tally(requests=9, prompt_tokens=900, completion_tokens=90, cost=cost, seconds=None)


@pytest.mark.parametrize(
    ("cached", "full", "is_shown"),
    [(10.4, 10.4, False), (18.48, 18.49, False), (None, None, False), (2, 9, True), (5, 4, True)],
)
def test_the_cache_is_mentioned_only_where_it_changes_the_cost(cached, full, is_shown):
    entry = ModelForecast(
        model="m", expected=tally(cached), cost_at_cap=None, without_cache=tally(full)
    )
    assert dry_run(Forecast(models=[entry])).text.count("cache") == (2 if is_shown else 0)
