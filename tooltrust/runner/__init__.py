"""Get replies: look in the store, send the misses, retry, and keep to a budget."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tooltrust.runner.budget import Budget
    from tooltrust.runner.episodes import Episode, play
    from tooltrust.runner.sources import Progress, Replay, Result, Runner, Source

__all__ = ["Budget", "Episode", "Progress", "Replay", "Result", "Runner", "Source", "play"]
_MODULES = {"Budget": "budget", "Episode": "episodes", "play": "episodes"}

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import these on first use: a run with no model needs none of them."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'sources')}"), name)
