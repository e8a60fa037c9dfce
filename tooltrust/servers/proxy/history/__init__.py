"""How each tool's calls have gone, and the choice between equal tools on that evidence."""

from tooltrust.servers.proxy.history.database import History, default_path, open_history
from tooltrust.servers.proxy.history.policy import Evidence, choose, weigh
from tooltrust.servers.proxy.history.recorder import Recorder
from tooltrust.servers.proxy.history.records import OUTCOMES, Key, Outcome, UsageRecord

__all__ = [
    "OUTCOMES",
    "Evidence",
    "History",
    "Key",
    "Outcome",
    "Recorder",
    "UsageRecord",
    "choose",
    "default_path",
    "open_history",
    "weigh",
]
