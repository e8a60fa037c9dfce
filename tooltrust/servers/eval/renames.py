"""Renames that the descriptions do not show, found from where the queries went."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from tooltrust.core.types import Case
from tooltrust.core.words import similarity, words
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.chooser import Table
from tooltrust.selection.judge import Outcome
from tooltrust.servers.eval.change import BeforeAndAfter
from tooltrust.servers.eval.parameters import Labels


def with_relabelled_tools(both: BeforeAndAfter) -> BeforeAndAfter:
    """Pair an added tool with the removed one that answered most of its queries before.

    A change that renames a tool and relabels its queries would otherwise escape the gate. A
    removed tool that still has queries is never paired, since that could pass a real loss.
    """
    wanted = Counter(key for case in both.cases for key in case.wanted)
    # The earlier side's conversation ended at the unknown name, so its later steps are not known.
    in_steps = {key for case in both.cases if case.steps for key in case.wanted}
    keys: dict[str, str] = {}
    for (old, new), votes in _votes(both, whole_top=bool(both.top)).most_common():
        is_free = old not in keys and new not in keys.values()
        if is_free and not wanted[old] and new not in in_steps and 2 * votes >= wanted[new]:
            keys[old] = new
    if not keys:
        return both
    members = [replace(m, key=keys.get(key, key)) for key, m in both.old.members.items()]
    earlier = Catalog.of(members, both.old.instructions)
    before = _rekeyed(both.before, keys)
    if both.grades_arguments:
        cases = map(Labels(earlier, both.new).as_earlier, both.cases)
        relabelled = set(keys.values())
        before = [
            [_graded(t, case, earlier) if t.choice in relabelled else t for t in row]
            for case, row in zip(cases, before, strict=True)
        ]
    return replace(both, old=earlier, before=before)


def _graded(trial: Outcome, case: Case, catalog: Catalog) -> Outcome:
    """Grade the arguments of a call that seemed to be of a wrong tool when it was judged."""
    from tooltrust.selection.steps import with_arguments_graded  # jsonschema is slow to import

    return trial if case.steps else with_arguments_graded(replace(trial, case=case), catalog)


def likely_renames(both: BeforeAndAfter) -> Iterator[tuple[str, str]]:
    """Each removed and added tool that may be one tool, where either of them has queries."""
    removed, added = _removed_and_added(both)
    votes = _votes(both, whole_top=True)
    wanted = {key for case in both.cases for key in case.wanted}
    tools = {key: m.tool for side in (both.old, both.new) for key, m in side.members.items()}
    names = {key: words(tools[key].name) for key in (*removed, *added)}
    evidence = {
        (old, new): (votes[old, new], similarity(names[old], names[new]))
        for old in removed
        for new in added
        if old in wanted or new in wanted
    }
    is_only_pair = len(removed) == len(added) == 1
    taken: set[str] = set()
    for old, new in sorted(evidence, key=evidence.__getitem__, reverse=True):
        if taken.isdisjoint((old, new)) and (any(evidence[old, new]) or is_only_pair):
            taken |= {old, new}
            yield old, new


def _removed_and_added(both: BeforeAndAfter) -> tuple[list[str], list[str]]:
    old, new = both.old.members, both.new.members
    return [key for key in old if key not in new], [key for key in new if key not in old]


def _votes(both: BeforeAndAfter, whole_top: bool) -> Counter[tuple[str, str]]:
    """For a removed and an added tool, how many queries of either reach the other."""
    removed, added = map(set, _removed_and_added(both))

    def reached(row: list[Outcome], among: set[str]) -> set[str]:
        tops = (trial.called[:1] + (trial.shown if whole_top else ()) for trial in row)
        return {best for keys in tops if (best := next((k for k in keys if k in among), None))}

    votes: Counter[tuple[str, str]] = Counter()
    for case, before, after in zip(both.cases, both.before, both.after, strict=True):
        for key in case.right or ():
            if key in removed:
                votes.update((key, new) for new in sorted(reached(after, added)))
            elif key in added:
                votes.update((old, key) for old in sorted(reached(before, removed)))
    return votes


def _rekeyed(table: Table, keys: Mapping[str, str]) -> Table:
    def renamed(old: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(keys.get(key, key) for key in old)

    def rekeyed(trial: Outcome) -> Outcome:
        invalid = tuple(c._replace(key=keys.get(c.key, c.key)) for c in trial.invalid)
        called, shown = renamed(trial.called), renamed(trial.shown)
        return replace(trial, called=called, shown=shown, invalid=invalid)

    return [list(map(rekeyed, row)) for row in table]
