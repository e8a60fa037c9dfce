"""Say how a run's settings or models differ from those that its folder has seen."""

import json
from collections.abc import Iterable, Iterator, Mapping

from tooltrust.core.types import Json


def changed(before: Json, now: Json) -> str:
    """The keys that differ, with both values; "" if none does."""
    keys = [key for key in {**before, **now} if not same(before.get(key), now.get(key))]
    return ", ".join(f"{key} {before.get(key)} against {now.get(key)}" for key in keys)


def same(one: object, other: object) -> bool:
    """Equal once stored, where a tuple is a list."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def model_conflicts(
    before: Mapping[str, Json], now: Mapping[str, Json], answered: Iterable[str]
) -> Iterator[str]:
    """A model that has `answered` may neither be dropped nor change its fingerprint."""
    for model in answered:
        if model not in now:
            yield f"it also has the model {model}"
        elif differences := changed(before[model], now[model]):
            yield f"{model} is not the same ({differences})"
