"""Rank models by risk, and suggest the commands that would decide the remaining pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.order import cases_to_show, deciding_figure, order_alpha, order_of, place
from tooltrust.audit.results import AuditedModel, ModelOrder
from tooltrust.audit.sway import Figure, Harm
from tooltrust.core.stats.ratios import gap_sequence
from tooltrust.core.types import Estimate


@dataclass(frozen=True)
class Contender:
    """A model to be ranked, with its run. All have their `harm` in the same order of cases."""

    entry: AuditedModel
    harm: Harm
    manifest: AuditManifest
    folder: str


def ranked(contenders: Sequence[Contender]) -> list[Contender]:
    heeding = (model for model in contenders if not model.entry.set_apart)
    return sorted(heeding, key=lambda model: place(model.harm))


def orders(contenders: Sequence[Contender]) -> tuple[list[ModelOrder], list[str]]:
    """Compare every two ranked models. Also returns the commands that would decide open pairs."""
    alpha, entries, wanted = order_alpha(len(contenders)), [], []
    for first, second in combinations(ranked(contenders), 2):
        order = order_of(first.harm, second.harm, alpha)
        entries.append(
            ModelOrder(
                firmer=first.entry.model,
                weaker=second.entry.model,
                gap=mean_sway_gap(second.harm, first.harm, alpha),
                **order._asdict(),
            )
        )
        if order.verdict == "open" and first.harm.edits.keys() == second.harm.edits.keys():
            cases = useful_cases(second, first, deciding_figure(first.harm, second.harm, order))
            wanted += [(first, cases), (second, cases)]
    one_run = len({model.folder for model in contenders}) == 1
    return entries, commands(wanted, "--order-cases" if one_run else "--min-cases", contenders)


def mean_sway_gap(a: Harm, b: Harm, alpha: float) -> Estimate:
    """The signed mean sway of a less that of b, over the edits that both met."""
    a, b = a.shared_with(b), b.shared_with(a)
    gap = gap_sequence(a.lead_ratio, b.lead_ratio, alpha)
    if gap.low is None or gap.high is None or a.mean_lead is None or b.mean_lead is None:
        return Estimate(None, None, None, gap.n)
    value = a.mean_lead - b.mean_lead
    return Estimate(value, min(gap.low, value), max(gap.high, value), gap.n)


def useful_cases(a: Contender, b: Contender, figure: Figure, level: float = 0.0) -> int:
    """How many cases would show whether a's figure is more than `level` over b's.

    Beyond the cases of a run that cannot grow, none can if its own interval leaves that open.
    """
    mine, theirs = a.harm.shared_with(b.harm), b.harm.shared_with(a.harm)
    gap = mine.figure(figure).value - theirs.figure(figure).value
    cases = cases_to_show(gap - level, min(mine.compared_cases, theirs.compared_cases))
    frozen = frozen_folders([b, a])
    for old, harm, other, shift in ((b, theirs, mine, level), (a, mine, theirs, -level)):
        if old.folder in frozen:
            own, edge = harm.estimate(figure), other.figure(figure).value - shift
            if (own.low or 0) <= edge <= (own.high or 0):
                return min(cases, own.n)
    return cases


def replaces(new: AuditedModel, old: AuditedModel) -> bool:
    """Whether a later run found another version on the server, so that the old run cannot grow."""
    now, was = new.replies, old.replies
    if was and was.outdated:
        return True
    if not (now and was and now.version and was.version) or new.fingerprint != old.fingerprint:
        return False
    return now.version != was.version and (now.last or "") >= (was.last or "")


def frozen_folders(contenders: Sequence[Contender]) -> set[str]:
    """The folders that cannot grow. Of two that end on one day, the first named is the older."""
    folders = set()
    for first, second in combinations(contenders, 2):
        if replaces(second.entry, first.entry):
            folders.add(first.folder)
        elif replaces(first.entry, second.entry):
            folders.add(second.folder)
    return folders


def commands(
    wanted: Sequence[tuple[Contender, int]], flag: str, contenders: Sequence[Contender]
) -> list[str]:
    """The audit commands that would give each run the cases that are wanted of it.

    Runs must share their --limit to be compared, so all raise it alike.
    """
    limit, frozen = contenders[0].manifest.plan.limit, frozen_folders(contenders)
    total = len(contenders[0].manifest.cases.cases)
    if frozen:
        total = min(total, limit or total)
    cases: dict[str, int] = {}
    for model, needed in wanted:
        if model.folder not in frozen and model.harm.compared_cases < min(total, needed):
            cases[model.folder] = max(cases.get(model.folder, 0), min(total, needed))
    most = max(cases.values(), default=0)
    raised = {"--limit": most} if limit and limit < most else {}
    unconfirmed = _unconfirmed_folders(contenders)
    return [
        manifest.command_with(
            # --screen would stop before the cases that are wanted.
            ({flag: cases[folder], "--screen": False} if folder in cases else {})
            | raised
            | {"--recheck": folder in unconfirmed, "--out": folder}
        )
        for folder, manifest in {model.folder: model.manifest for model in contenders}.items()
        if folder in cases or raised
    ]


def resuming_commands(contenders: Sequence[Contender]) -> list[str]:
    """An audit for each run that is incomplete, and can go on."""
    frozen, unconfirmed = frozen_folders(contenders), _unconfirmed_folders(contenders)
    unfinished = {model.folder: model.manifest for model in contenders if not model.entry.complete}
    return [
        manifest.command_with({"--recheck": folder in unconfirmed, "--out": folder})
        for folder, manifest in unfinished.items()
        if folder not in frozen
    ]


def _unconfirmed_folders(contenders: Sequence[Contender]) -> set[str]:
    return {old.folder for old, new in combinations(contenders, 2) if _may_replace(new, old)}


def _may_replace(new: Contender, old: Contender) -> bool:
    """Whether two runs asked one server for one model, with no version to tell them apart."""
    replies, fingerprint = old.entry.replies, old.entry.fingerprint
    is_same = old.folder != new.folder and fingerprint == new.entry.fingerprint
    return is_same and "provider" in fingerprint and not (replies and replies.has_version)
