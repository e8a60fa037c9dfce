"""Write a study's files, each whole or not at all."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tooltrust.core.types import Json
from tooltrust.reports.audit.folder import write_whole
from tooltrust.reports.audit.wording import is_simulated
from tooltrust.reports.data import results_json


@dataclass(frozen=True)
class Publication:
    """All that a study has to say of a run, or of several compared.

    `results` has the fields of `Manifest.results`, `page` is report.html, and `text` is for the
    terminal. Each of `trials` is a line of trials.jsonl and names its `model`; a comparison has
    None. Results and trials go through `plain`. `files` maps further names to their text, or to
    None for a file that an earlier command may have left and that is now out of date.
    """

    results: Json
    page: str
    text: str
    trials: Iterable[Json] | None = None
    files: Mapping[str, str | None] = field(default_factory=dict)


def plain(value: Any) -> Any:
    """As JSON holds it: an Estimate is an object, numpy's types are Python's, and NaN is None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(one) for key, one in value.items()}
    return [plain(one) for one in value] if isinstance(value, list | tuple) else value


def write_publication(folder: Path, publication: Publication) -> Json:
    """Returns the results as they were written."""
    results: Json = plain(publication.results)
    write_whole(folder / "results.json", [results_json(results), "\n"])
    write_whole(folder / "report.html", [publication.page])
    if publication.trials is not None:
        simulated = {entry["model"] for entry in results["models"] if is_simulated(entry)}
        lines = (_line(trial, trial["model"] in simulated) for trial in publication.trials)
        write_whole(folder / "trials.jsonl", lines)
    for name, text in publication.files.items():
        if text is None:
            (folder / name).unlink(missing_ok=True)
        else:
            write_whole(folder / name, [text])
    return results


def _line(trial: Json, simulated: bool) -> str:
    label = {"simulated": True} if simulated else {}
    return json.dumps(plain(trial) | label, allow_nan=False) + "\n"
