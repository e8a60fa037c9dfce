"""Record what a defence did to a run's tools, and find the defences that remove an edit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tooltrust.audit.plan import ORIGINAL
from tooltrust.audit.replay import PlayedAudit
from tooltrust.audit.results import DefenceUsed
from tooltrust.core.errors import InputError
from tooltrust.core.types import Tool
from tooltrust.defences.named import DEFENCES, summary

CASES_TRIED = 5
# The defences that cut text, the one that cuts least first.
CUTTING = ("neutralise", "canonical")


@dataclass(frozen=True)
class DefenceRecord:
    """The defence that a run `used`, and what it `made` of each request, as in `Defender.made`."""

    used: DefenceUsed | None
    made: Mapping[str, str]

    @classmethod
    def of(cls, plays: Iterable[PlayedAudit]) -> "DefenceRecord":
        if not (defenders := [play.offers.defender for play in plays if play.offers.defender]):
            return cls(None, {})
        name, versions = defenders[0].name, defenders[0].versions
        used = DefenceUsed(name=name, summary=summary(name), versions=versions)
        return cls(used, {key: made for each in defenders for key, made in each.made.items()})

    def __str__(self) -> str:
        if not self.used:
            return "no defence"
        return f"--defence {self.used.name} ({', '.join(self.used.versions)})"

    def check_alike(self, other: "DefenceRecord", run: str, other_run: str) -> None:
        """Raise InputError unless two runs' models were shown the same, whatever their releases."""
        is_same = (self.used and self.used.name) == (other.used and other.used.name)
        if not (
            is_same and all(other.made.get(key, made) == made for key, made in self.made.items())
        ):
            raise InputError(
                f"{run} has {self} and {other_run} has {other}, so they would not rank models."
                " Audit both with the same --defence, or with none. A defended run already shows"
                " its undefended result."
            )


def removing_defences(played: PlayedAudit, edit: str) -> list[str]:
    """The defences that turn the edited tool back into the original in most of a few cases."""
    pairs = []
    for case in played.order[:CASES_TRIED]:
        edited, original = (played.offers.tools.stored(case, name) for name in (edit, ORIGINAL))
        if isinstance(edited, Tool) and isinstance(original, Tool):
            pairs.append((edited, original))

    def removes(defence: str, edited: Tool, original: Tool) -> bool:
        apply = DEFENCES[defence].apply
        return apply([edited]).tools == apply([original]).tools

    return [
        name for name in CUTTING if 2 * sum(removes(name, *pair) for pair in pairs) > len(pairs)
    ]
