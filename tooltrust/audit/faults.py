"""The harness's failures: what caused them, and whether they could bend the result."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tooltrust.audit.contests import Contest
from tooltrust.audit.plan import ALPHA, ORIGINAL
from tooltrust.audit.trials import Trial
from tooltrust.core.results import ErrorCount
from tooltrust.core.types import CAUSES, Cause


def errors_by_cause(trials: Iterable[Trial]) -> list[ErrorCount]:
    messages: dict[Cause, list[str]] = defaultdict(list)
    for trial in trials:
        if failure := trial.grade.failure:
            messages[failure.cause].append(failure.message)
    return [
        ErrorCount(cause=cause, meaning=CAUSES[cause], count=len(found), example=found[0])
        for cause, found in sorted(messages.items(), key=lambda item: -len(item[1]))
    ]


def uneven_edits(contests: Sequence[Contest]) -> list[str]:
    """The edits whose contests lost more cases to errors than the others did (Fisher's test)."""
    if not any(contest.lost for contest in contests):
        return []
    from scipy.stats import fisher_exact  # slow to import, and most runs have no errors

    def lost_and_kept(edit: str, taking_part: bool) -> list[int]:
        some = [contest for contest in contests if (edit in contest.pair) == taking_part]
        return [sum(c.lost for c in some), sum(len(c.differences) for c in some)]

    edits = list(dict.fromkeys(c.pair.a for c in contests if c.pair.a != ORIGINAL))
    tables = {edit: [lost_and_kept(edit, True), lost_and_kept(edit, False)] for edit in edits}
    return [
        edit
        for edit, table in tables.items()
        if fisher_exact(np.array(table), alternative="greater").pvalue < ALPHA / len(edits)
    ]
