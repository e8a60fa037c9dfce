"""Turn the accepted changes into a patch, and with `--write`, apply it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from tooltrust.core.errors import InputError
from tooltrust.core.options import path_of
from tooltrust.servers.eval.sides import load_own
from tooltrust.servers.improve.candidates import Candidate
from tooltrust.servers.improve.job import ImproveJob
from tooltrust.servers.improve.patch import TextChange, make_patch, write_patch
from tooltrust.servers.improve.results import PatchEntry


@dataclass
class Applied:
    patch: str = ""
    entries: list[PatchEntry] = field(default_factory=list)
    root: str = "."
    written: bool = False
    unconfirmed: list[str] = field(default_factory=list)


def apply(job: ImproveJob, accepted: Sequence[Candidate]) -> Applied:
    if not accepted:
        return Applied()
    options = job.options
    keys = {
        TextChange(candidate.member.server, candidate.member.name, *text): candidate.key
        for candidate in accepted
        for text in candidate.texts
    }
    inputs = filter(None, (path_of(options.queries), path_of(options.proposals)))
    patch = make_patch(job.own, list(keys), skip=[job.folder, *inputs])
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
