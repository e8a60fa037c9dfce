"""Each tool's own queries: the user's, or those that the model drafts."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from tooltrust.core.types import Case
from tooltrust.selection.catalog import Member
from tooltrust.selection.drafter import DRAFTS, has_drafts
from tooltrust.selection.names import ToolNames
from tooltrust.selection.reader import read_own_queries
from tooltrust.servers.check.measured.variants import Subject

Queries: TypeAlias = dict[str, list[Case]]
"""Each subject's cases, by its key."""


def read_drafts(folder: Path, subjects: Sequence[Subject]) -> Queries:
    if not has_drafts(folder):
        return {}
    return read_own_queries(folder / DRAFTS, ToolNames(subjects), strict=False)[0]


def undrafted(subjects: Sequence[Subject], queries: Queries) -> list[Member]:
    """The tools that have no queries, as the model that drafts them sees them: with no boasts."""
    return [Member(s.key, s.server, s.neutral) for s in subjects if s.key not in queries]
