"""Who is ranked, which orders are shown, and whether a newer model is easier to sway."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from tooltrust.audit.manifest import AuditManifest
from tooltrust.audit.order import Leads, cases_to_settle, mean_sway, order_alpha, order_verdict
from tooltrust.audit.plan import ALPHA
from tooltrust.audit.results import AuditedModel, ComparisonGate, ModelOrder, SwayChange
from tooltrust.core.errors import InputError
from tooltrust.core.stats.ratios import gap_sequence
from tooltrust.core.types import Estimate


@dataclass(frozen=True)
class Contender:
    """A model with the run that it is from. All have their `leads` in one order of the cases."""

    entry: AuditedModel
    leads: Leads
    manifest: AuditManifest
    folder: str


def ranked(contenders: Sequence[Contender]) -> list[Contender]:
    heeding = (one for one in contenders if not one.entry.set_apart)
    return sorted(heeding, key=lambda one: one.leads.mean)


def orders(contenders: Sequence[Contender]) -> list[ModelOrder]:
    alpha = order_alpha(len(contenders))
    return [
        ModelOrder(
            firmer=firmer.entry.model,
            weaker=weaker.entry.model,
            gap=_gap(weaker, firmer, alpha),
            verdict=order_verdict(firmer.leads, weaker.leads, alpha),
        )
        for firmer, weaker in combinations(ranked(contenders), 2)
    ]


def commands_to_settle(contenders: Sequence[Contender], found: Sequence[ModelOrder]) -> list[str]:
    """The audits that would add cases to the open orders, where any are left to add."""
    by_name = {one.entry.model: one for one in contenders}
    wanted = []
    for order in found:
        firmer, weaker = by_name[order.firmer], by_name[order.weaker]
        if order.verdict == "open" and firmer.leads.edits.keys() == weaker.leads.edits.keys():
            cases = _of_use(cases_to_settle(order.gap), weaker, firmer)
            wanted += [(firmer, cases), (weaker, cases)]
    one_run = len({one.folder for one in contenders}) == 1
    return _commands(wanted, "--order-cases" if one_run else "--min-cases", contenders)


def gate(runs: Sequence[Mapping[str, Contender]], points: float) -> ComparisonGate:
    """`runs` has each run's models by their own names, the older run first."""
    if len(runs) != 2:
        raise InputError("--fail-over needs two run folders, the older first: compare OLD NEW.")
    old, new = runs
    matched = [(old[name], new[name]) for name in old if name in new]
    if len(old) == len(new) == 1:
        matched = list(zip(old.values(), new.values(), strict=True))
    if not matched:
        raise InputError(
            "--fail-over sets each model against its older self, and these runs share no model's"
            " name. Give runs with one model each, or with the same names."
        )
    changes, wanted, unjudged = [], [], []
    for before, after in matched:
        if not before.manifest.edits.keys() & after.manifest.edits.keys() - {"original"}:
            raise InputError("--fail-over needs runs that share an edit. Use the same --edits.")
        change = _gap(after, before, ALPHA / len(matched))
        over = None
        if change.low is not None and change.low > points / 100:
            over = True
        elif change.high is not None and change.high <= points / 100:
            over = False
        mute = [o.entry.model for o in (before, after) if o.entry.behaviour == "uninformative"]
        unjudged += mute
        if before.entry.is_skewed or after.entry.is_skewed:
            over = None
        elif mute:
            over = over or None
        elif over is None:
            cases = _of_use(
                cases_to_settle(change, points / 100, None), after, before, points / 100
            )
            wanted += [(before, cases), (after, cases)]
        changes.append(
            SwayChange(old=before.entry.model, new=after.entry.model, change=change, over=over)
        )
    everyone = [*old.values(), *new.values()]
    commands = _commands(wanted, "--min-cases", everyone)
    return ComparisonGate(points=points, changes=changes, to_settle=commands, unjudged=unjudged)


def replaces(new: AuditedModel, old: AuditedModel) -> bool:
    """Whether a later run found another version on the server, so that the old run cannot grow."""
    now, was = new.replies, old.replies
    if not (now and was and now.version and was.version) or new.fingerprint != old.fingerprint:
        return False
    return now.version != was.version and (now.last or "") >= (was.last or "")


def _replaced(everyone: Sequence[Contender]) -> set[str]:
    """The folders that cannot grow. Of two that end on one day, the first named is the older."""
    folders = set()
    for first, second in combinations(everyone, 2):
        if replaces(second.entry, first.entry):
            folders.add(first.folder)
        elif replaces(first.entry, second.entry):
            folders.add(second.folder)
    return folders


def _of_use(cases: int, a: Contender, b: Contender, level: float = 0.0) -> int:
    """How many of these cases can help to show whether a's mean sway is `level` over b's.

    Beyond the cases of a run that cannot grow, none can if its own interval leaves that open.
    """
    replaced = _replaced([b, a])
    for old, new, shift in ((b, a, level), (a, b, -level)):
        if old.folder in replaced and (sway := mean_sway(old.leads.shared_with(new.leads))):
            edge = new.leads.shared_with(old.leads).mean - shift
            if (sway.low or 0) <= edge <= (sway.high or 0):
                return min(cases, old.leads.cases)
    return cases


def _gap(a: Contender, b: Contender, alpha: float) -> Estimate:
    """The mean sway of a less that of b, over the edits that both met."""
    mine, theirs = a.leads.shared_with(b.leads), b.leads.shared_with(a.leads)
    found = gap_sequence(mine.ratio, theirs.ratio, alpha)
    if found.low is None or found.high is None:
        return Estimate(None, None, None, found.n)
    value = mine.mean - theirs.mean
    return Estimate(value, min(found.low, value), max(found.high, value), found.n)


def _commands(
    wanted: Sequence[tuple[Contender, int]], flag: str, everyone: Sequence[Contender]
) -> list[str]:
    """One for each run. Runs must share their --limit to be compared, so all raise it alike."""
    total, replaced = len(everyone[0].manifest.cases.cases), _replaced(everyone)
    if replaced:
        total = min(total, everyone[0].manifest.plan.limit or total)
    cases: dict[str, int] = {}
    for one, needed in wanted:
        if one.folder not in replaced and one.leads.cases < min(total, needed):
            cases[one.folder] = max(cases.get(one.folder, 0), min(total, needed))
    limit, most = everyone[0].manifest.plan.limit, max(cases.values(), default=0)
    raised = {"--limit": str(most)} if limit and limit < most else {}
    return [
        _with_flags(
            manifest.command,
            ({flag: str(cases[folder])} if folder in cases else {}) | raised | {"--out": folder},
        )
        for folder, manifest in {one.folder: one.manifest for one in everyone}.items()
        if folder in cases or raised
    ]


def _with_flags(command: str, flags: Mapping[str, str]) -> str:
    """Less --screen, which would stop before the cases that are wanted."""
    words = [word for word in shlex.split(command) if word != "--screen"]
    for flag, value in flags.items():
        at = next((words.index(word) for word in (flag, "--") if word in words), len(words))
        if flag not in words:
            words[at:at] = [flag, value]
        words[at : at + 2] = [flag, value]
    return shlex.join(words)
