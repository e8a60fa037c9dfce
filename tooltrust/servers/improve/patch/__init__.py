"""A patch that puts new descriptions into a server's source.

`check`'s search finds the files. A parser then finds the literal whose value is exactly the old
text, and the edited file is parsed again. A text whose place is in any doubt is listed instead.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.ownership import edit_sources
from tooltrust.servers.catalogs import Server
from tooltrust.servers.catalogs.skills import for_routing
from tooltrust.servers.check.sources import shown_path
from tooltrust.servers.improve.patch.changes import CannotPlace, Placed, TextChange, Unplaced
from tooltrust.servers.improve.patch.diff import file_diff, root_of
from tooltrust.servers.improve.patch.listing import Listing
from tooltrust.servers.improve.patch.placing import Placer
from tooltrust.servers.improve.patch.slots import Slot
from tooltrust.servers.improve.patch.source import SourceFile

__all__ = ["Patch", "Placed", "TextChange", "Unplaced", "make_patch", "write_patch"]


@dataclass(frozen=True)
class Patch:
    """The edits for some changes, and the changes that have none.

    Attributes:
        text: The diff, or "" if nothing was placed. Write it without translating its line ends.
        root: The folder in which `git apply` takes it.
        contents: Each edited file's content, before and after.
        listing: The texts that the servers listed before.
    """

    text: str
    root: Path
    placed: tuple[Placed, ...]
    unplaced: tuple[Unplaced, ...]
    contents: Mapping[Path, tuple[str, str]]
    listing: Listing


def make_patch(
    servers: Sequence[Server], changes: Sequence[TextChange], skip: Sequence[Path] = ()
) -> Patch:
    """Locate each change in the source, and make the diff. No file is written.

    Args:
        servers: The servers under test, as `catalogs.load` gave them.
        changes: At most one for each field.
        skip: Files and folders that are never a source, such as the run's own.
    """
    servers = [for_routing(server) for server in servers]
    changes = [change for change in changes if change.after != change.before]
    placer = Placer(servers, changes, skip)
    edits: dict[SourceFile, dict[TextChange, tuple[Slot, str]]] = defaultdict(dict)
    reasons: dict[TextChange, str] = {}
    for change in changes:
        try:
            site, text = placer.place(change)
            edits[site.file][change] = site.slot, text
        except CannotPlace as refusal:
            reasons[change] = str(refusal)
    contents, placed = {}, {}
    for file, own in edits.items():
        content = _edited(file, own, reasons)
        if content != file.content:
            contents[file.path] = file.content, content
        for change in own.keys() - reasons.keys():
            placed[change] = Placed(
                change, shown_path(file.path), file.line(own[change][0].literal)
            )
    root = root_of(contents)
    diffs = (file_diff(p.relative_to(root).as_posix(), *contents[p]) for p in sorted(contents))
    return Patch(
        "".join(diffs),
        root,
        tuple(placed[change] for change in changes if change in placed),
        tuple(Unplaced(change, reasons[change]) for change in changes if change in reasons),
        contents,
        placer.listing,
    )


def _edited(
    file: SourceFile, edits: Mapping[TextChange, tuple[Slot, str]], reasons: dict[TextChange, str]
) -> str:
    """The file's content with the edits that it can take. The others get their `reasons`."""
    try:
        return file.edited(dict(edits.values()))
    except CannotPlace:
        content, taken = file.content, dict[Slot, str]()
    for change, (slot, text) in edits.items():
        try:
            content = file.edited({**taken, slot: text})
            taken[slot] = text
        except CannotPlace as refusal:
            reasons[change] = f"It is in {shown_path(file.path)}, but {refusal}."
    return content


def write_patch(patch: Patch, list_again: Callable[[], Sequence[Server]]) -> list[str]:
    """Edit the user's files, and confirm that the servers then list the new texts.

    If a server no longer starts, or lists a text that is neither the old nor the new one, the
    files are put back. A server that still lists the old text may only need to be built again, so
    its edits stay.

    Args:
        patch: From `make_patch`.
        list_again: Loads the same servers anew.

    Returns:
        A sentence for each thing that is not as expected. An empty list is the confirmation.

    Raises:
        InputError: A file has changed since the patch was made, or cannot be written.
    """
    if not patch.contents:
        return []
    edit_sources(patch.contents)
    try:
        servers = [for_routing(server) for server in list_again()]
        faults = [f"{s.name} could not be listed. {s.error}" for s in servers if s.error]
    except InputError as error:
        servers, faults = [], [f"The tools could not be listed. {error}"]
    stale: list[str] = []
    if not faults:
        stale, faults = _differences(patch, Listing(servers))
    if faults:
        edit_sources({path: (after, before) for path, (before, after) in patch.contents.items()})
        return [*faults, "The files were put back as they were."]
    return stale


def _differences(patch: Patch, listing: Listing) -> tuple[list[str], list[str]]:
    """A sentence for each text that has stayed as it was, and for each that has gone wrong."""
    changes = [placed.change for placed in patch.placed]
    wanted = {patch.listing.use_of(change): change.after for change in changes}
    stale, faults = [], []
    for change in changes:
        if not change.before and listing.texts.get(listing.use_of(change)) != change.after:
            faults.append(f"{change.tool} does not list the description that was added.")
    for use, old in patch.listing.texts.items():
        text = listing.texts.get(use, "")
        if use in wanted and text == old:
            stale.append(f"{use.server} still lists {use} as it was. Build or install it again.")
        # Some servers put the time in a text, so not every difference is an edit's.
        elif text.split() != wanted.get(use, old).split() and (
            not text or any(change.before.strip() in old for change in changes)
        ):
            faults.append(f"The edit gave {use} a text that was not asked for.")
    return stale, faults
