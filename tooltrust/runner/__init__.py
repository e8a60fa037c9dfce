"""Get replies: look in the store, send the misses, retry, and keep to a budget."""

from tooltrust.runner.budget import Budget
from tooltrust.runner.episodes import Episode, play
from tooltrust.runner.sources import Progress, Replay, Result, Runner, Source

__all__ = ["Budget", "Episode", "Progress", "Replay", "Result", "Runner", "Source", "play"]
