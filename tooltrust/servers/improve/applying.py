"""Turn the accepted changes into a patch, and with `--write`, apply it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from tooltrust.core.errors import InputError
from tooltrust.core.options import path_of
from tooltrust.servers.eval.sides import load_own
from tooltrust.servers.improve.candidates import Candidate, Rewording
from tooltrust.servers.improve.job import ImproveJob
from tooltrust.servers.improve.patch import Patch, TextChange, Unplaced, make_patch, write_patch
from tooltrust.servers.improve.results import PatchEntry
from tooltrust.servers.improve.screening import Screen


@dataclass
class Applied:
    patch: str = ""
    entries: list[PatchEntry] = field(default_factory=list)
    root: str = "."
    written: bool = False
    unconfirmed: list[str] = field(default_factory=list)


def apply(job: ImproveJob, accepted: Sequence[Candidate], screen: Screen) -> Applied:
    if not accepted:
        return Applied()
    options = job.options
    keys = {change: candidate.key for candidate in accepted for change in _changes(candidate)}
    patch = _patch(job, accepted, screen)
    places = [(placed.change, placed.file, placed.line, None) for placed in patch.placed]
    left_out = [(unplaced.change, None, None, unplaced.reason) for unplaced in patch.unplaced]
    entries = [
        PatchEntry(tool=keys[change], parameter=change.parameter, file=file, line=line, reason=why)
        for change, file, line, why in (*places, *left_out)
    ]
    applied = Applied(patch.text, entries, os.path.relpath(patch.root))
    if options.write and patch.placed:
        try:
            applied.unconfirmed = write_patch(patch, lambda: load_own(options))
            applied.written = True
        except InputError as error:  # the results are still worth having
            applied.unconfirmed = [str(error)]
    return applied


def _patch(job: ImproveJob, accepted: Sequence[Candidate], screen: Screen) -> Patch:
    """The patch, without the tools that would lose a fact if only their located texts changed."""
    changes = [change for candidate in accepted for change in _changes(candidate)]
    inputs = filter(None, (path_of(job.options.queries), path_of(job.options.proposals)))
    patch = make_patch(job.own, changes, skip=[job.folder, *inputs])
    reasons = {unplaced.change: unplaced.reason for unplaced in patch.unplaced}
    for candidate in accepted:
        own = _changes(candidate)
        located = tuple(text for change, text in own.items() if change not in reasons)
        if 0 < len(located) < len(own) and screen.changes_facts(replace(candidate, texts=located)):
            rest = _patch(job, [other for other in accepted if other is not candidate], screen)
            why = "It must change together with another text of this tool, or a fact is lost."
            left_out = (Unplaced(change, reasons.get(change, why)) for change in own)
            return replace(rest, unplaced=(*rest.unplaced, *left_out))
    return patch


def _changes(candidate: Candidate) -> dict[TextChange, Rewording]:
    member = candidate.member
    return {TextChange(member.server, member.name, *text): text for text in candidate.texts}
