"""The lines of a study's trials.jsonl."""

import json
from collections.abc import Iterable, Iterator

from tooltrust.core.results import StudyEntry
from tooltrust.core.types import Json


def json_lines(trials: Iterable[Json], models: Iterable[StudyEntry]) -> Iterator[str]:
    """Each trial names its `model`. NumPy's numbers become Python's, and NaN becomes null."""
    simulated = {entry.model for entry in models if entry.simulated}
    for trial in trials:
        label = {"simulated": True} if trial["model"] in simulated else {}
        text = json.dumps(trial | label, default=lambda value: value.tolist())
        yield json.dumps(json.loads(text, parse_constant=lambda _: None)) + "\n"
