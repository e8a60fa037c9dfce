"""The result of comparing a rewrite with the original."""

from dataclasses import dataclass
from typing import NamedTuple


class Difference(NamedTuple):
    """A fact that differs. One that is not `is_certain` is left for a person to judge."""

    message: str
    is_certain: bool = True


@dataclass(frozen=True)
class FactReview:
    """What a rewrite does to a tool's facts, in sentences for a report.

    Attributes:
        problems: The facts that it drops, changes or invents. Any of them refuses the rewrite.
        to_check: What a person still has to check, because no rule can tell whether it is true.
    """

    problems: tuple[str, ...] = ()
    to_check: tuple[str, ...] = ()
