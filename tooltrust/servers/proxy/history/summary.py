"""Summarise a history, with one entry for each tool."""

from collections import defaultdict
from datetime import UTC, datetime

from tooltrust.core.types import Json
from tooltrust.servers.proxy.history.database import History
from tooltrust.servers.proxy.history.policy import weigh
from tooltrust.servers.proxy.history.records import OUTCOMES, Key, UsageRecord


def summarise(history: History, now: float) -> list[Json]:
    """An entry for each tool. Only `recent_success` and `weight` include others' records."""
    tools: dict[Key, dict[str, UsageRecord]] = defaultdict(dict)
    for key, source, record in history.rows():
        tools[key][source] = record
    lines: list[Json] = []
    for key, others in tools.items():
        own = others.pop(history.source, UsageRecord())
        good, bad, calls = weigh(own, others.values(), now)
        lines.append(
            {
                "server": key.server,
                "tool": key.tool,
                "calls": calls,
                **{str(outcome): getattr(own, outcome) for outcome in OUTCOMES},
                "recent_success": good / (good + bad) if good + bad else None,
                "weight": good + bad,
                "latency_ms": None if own.latency is None else own.latency * 1000,
                "other_sources": len(others),
                "changed": own.changed and _date(own.changed),
            }
        )
    return lines


def _date(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
