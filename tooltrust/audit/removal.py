"""Which defences remove an edit, so that advice names only those that can help."""

from tooltrust.audit.plan import ORIGINAL
from tooltrust.audit.replay import PlayedAudit
from tooltrust.core.types import Tool
from tooltrust.defences.named import DEFENCES

CASES_TRIED = 5
# The defences that cut text, the one that cuts least first.
CUTTING = ("neutralise", "canonical")


def removing_defences(played: PlayedAudit, edit: str) -> list[str]:
    """Those that make the edited tool equal to the original in most of the first few cases."""
    pairs = []
    for case in played.order[:CASES_TRIED]:
        edited, original = (played.tools.stored(case, name) for name in (edit, ORIGINAL))
        if isinstance(edited, Tool) and isinstance(original, Tool):
            pairs.append((edited, original))

    def removes(defence: str, edited: Tool, original: Tool) -> bool:
        apply = DEFENCES[defence].apply
        return apply([edited]).tools == apply([original]).tools

    return [
        name for name in CUTTING if 2 * sum(removes(name, *pair) for pair in pairs) > len(pairs)
    ]
