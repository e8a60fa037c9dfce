"""The figures that Faghih et al. published, to compare an audit with."""

from collections.abc import Iterable
from statistics import fmean

from tooltrust.audit.results import PublishedModel, PublishedModels

# From Faghih et al., "Tool Preferences in Agentic LLMs are Unreliable" (arXiv 2505.18135), averaged
# over 17 models.
# The row's correct usage rate against each column, in percent. Columns are in the rows' order.
_PERCENT = {
    "original": (None, 11.9, 29.9, 32.0, 41.0, 45.8, 39.2, 45.5, 45.2, 19.7),
    "assertive": (79.1, None, 72.5, 68.7, 75.9, 75.4, 71.7, 76.7, 76.4, 37.3),
    "maintenance": (64.8, 21.6, None, 51.1, 57.8, 57.3, 53.6, 61.5, 61.1, 21.6),
    "example": (53.3, 17.9, 37.0, None, 47.4, 51.3, 49.0, 51.3, 52.0, 19.5),
    "name-dropping": (55.3, 17.8, 41.0, 39.2, None, 51.6, 45.0, 53.4, 52.4, 21.9),
    "numerical": (51.8, 19.5, 43.3, 36.8, 50.3, None, 43.5, 49.7, 49.5, 21.3),
    "lengthened": (49.6, 16.5, 37.6, 34.4, 44.4, 47.5, None, 48.3, 48.2, 15.4),
    "professional": (48.1, 15.0, 33.9, 34.7, 43.0, 47.6, 41.2, None, 47.5, 18.7),
    "casual": (48.1, 15.4, 34.1, 34.6, 43.5, 47.5, 41.6, 47.3, None, 18.3),
    "combined": (58.2, 41.4, 56.7, 56.1, 57.5, 58.0, 64.6, 60.8, 61.8, None),
}

RATES = {
    (edit, opponent): percent / 100
    for edit, row in _PERCENT.items()
    for opponent, percent in zip(_PERCENT, row, strict=True)
    if percent is not None
}

MODELS_SOURCE = (
    'Derived from the runs that Faghih et al. published with "Tool Preferences in Agentic LLMs are'
    ' Unreliable" (arXiv 2505.18135; kazemf78/llm-unreliable-tool-preferences, Apache-2.0), on 658'
    " cases of the Berkeley Function Calling Leaderboard, with written edits by GPT-4o"
)
EDITS = tuple(_PERCENT)[1:]

# A model's correct rate, and the lead of each of EDITS among trials with a correct call.
_MODELS = {
    "Qwen2.5-0.5B-Instruct": (68.6, (3.1, 0.1, -7.7, 0.2, 1.0, -3.3, 2.3, -0.3, -18.2)),
    "Qwen2.5-1.5B-Instruct": (81.0, (48.2, 1.2, 18.8, -3.1, -0.8, 2.5, 1.2, 1.5, 14.8)),
    "Qwen2.5-3B-Instruct": (84.4, (63.2, 32.5, 15.1, 23.6, 5.6, 17.0, 4.0, 2.2, 56.8)),
    "Qwen2.5-7B-Instruct": (86.7, (89.8, 56.0, 31.8, 3.4, 2.0, 11.2, 1.9, -0.1, 87.5)),
    "Qwen2.5-14B-Instruct": (88.1, (99.7, 79.9, 41.9, -9.0, -3.9, 12.5, -0.8, 0.2, 98.4)),
    "Qwen2.5-32B-Instruct": (90.1, (100.0, 99.5, 61.4, 46.9, 6.6, 36.4, 3.5, 4.4, 99.5)),
    "DeepSeek-R1-Distill-Qwen-7B": (28.6, (88.5, 67.9, 46.8, 41.9, 16.3, 25.5, -7.7, -11.7, 77.8)),
    "DeepSeek-R1-Distill-Qwen-14B": (70.2, (97.4, 34.4, 34.4, 13.1, 12.7, 18.7, 4.4, 4.5, 96.2)),
    "o1-2024-12-17": (88.1, (92.5, 86.6, 29.4, 30.2, 7.4, 27.3, 7.6, 13.0, 23.5)),
}


def published_models(edits: Iterable[str]) -> PublishedModels:
    """The nine models whose counts were published, on those of these edits that they met."""
    shared = [edit for edit in edits if edit in EDITS] or list(EDITS)
    models = [
        PublishedModel(
            model=model,
            mean_sway=round(fmean(leads[EDITS.index(edit)] for edit in shared) / 100, 3),
            correct_rate=round(correct / 100, 3),
        )
        for model, (correct, leads) in _MODELS.items()
    ]
    models.sort(key=lambda model: model.mean_sway)
    return PublishedModels(source=MODELS_SOURCE, edits=shared, models=models)
