"""Which literal a listed text comes from. Any doubt raises CannotPlace."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tooltrust.servers.catalogs import Server
from tooltrust.servers.check.sources import shown_path
from tooltrust.servers.check.sources.search import Location, Sources
from tooltrust.servers.check.sources.tree import is_installed
from tooltrust.servers.improve.patch.changes import CannotPlace, TextChange
from tooltrust.servers.improve.patch.listing import Listing, Use
from tooltrust.servers.improve.patch.literals import DOCSTRING, Span
from tooltrust.servers.improve.patch.owners import NO_TOOL, Owner, Owners
from tooltrust.servers.improve.patch.slots import Slot
from tooltrust.servers.improve.patch.source import SourceFile

_COPIES = {"build": "build output", "export": "a copy", "test": "a test", "doc": "documentation"}


class Site(NamedTuple):
    file: SourceFile
    slot: Slot

    def __str__(self) -> str:
        return f"{shown_path(self.file.path)}:{self.file.line(self.slot.literal)}"


def _is_vacant(slot: Slot) -> bool:
    return slot.literal.addition is not None if slot.is_new else slot.literal.value in ("", "null")


class Placer:
    """Finds the sites of changes. It is told of all, since two may share a site."""

    def __init__(
        self, servers: Sequence[Server], changes: Sequence[TextChange], skip: Sequence[Path]
    ) -> None:
        self.listing = Listing(servers)
        self._servers = {server.name: server for server in servers}
        self._owners = {server.name: Owners(server) for server in servers}
        self._sources = Sources(servers, skip)
        self._new_texts = {self.listing.use_of(change): change.after for change in changes}
        self._files: dict[Path, SourceFile | CannotPlace] = {}

    def place(self, change: TextChange) -> tuple[Site, str]:
        """The site, and the text that goes there."""
        use = self.listing.use_of(change)
        if not change.before.strip():
            return self._new_site(change), change.after
        if self.listing.texts.get(use) != change.before:
            raise CannotPlace("The server lists another text than the one that a model is shown.")
        if self._servers[use.server].skills:
            return self._in_skill(change)
        location = self._sources.find(use.server, use.tool, use.field)
        files = dict.fromkeys(map(self._open, self._source_paths(change, location)))
        sites = [Site(file, slot) for file in files for slot in file.slots_with(change.before)]
        site = self._choose(use, sites, location)
        if other := self._sharer(use, site, sites):
            raise CannotPlace(f"The text at {site} may be shared with {other}.")
        return site, change.after

    def _open(self, path: Path) -> SourceFile:
        real, here = path.resolve(), Path.cwd().resolve()
        if is_installed(real.relative_to(here) if real.is_relative_to(here) else real):
            raise CannotPlace(f"It comes from a dependency ({shown_path(path)}).")
        if real not in self._files:
            try:
                self._files[real] = SourceFile(real)
            except CannotPlace as refusal:
                self._files[real] = refusal
        if isinstance(file := self._files[real], CannotPlace):
            raise CannotPlace(f"It is in {shown_path(path)}, but {file}.")
        return file

    def _in_skill(self, change: TextChange) -> tuple[Site, str]:
        server = self._servers[change.server]
        number = [tool["name"] for tool in server.tools].index(change.tool)
        path = Path(server.skills[number].file)
        file = self._open(path)
        fields = {lit.key: lit.value.strip() for lit in file.literals if len(lit.scopes) < 2}
        ending = f" - {fields['when_to_use']}" if fields.get("when_to_use") else ""
        if not change.after.endswith(ending):
            raise CannotPlace(f"It joins the description and when_to_use of {shown_path(path)}.")
        for slot in file.slots_with(change.before.removesuffix(ending)):
            if slot.literal.key == "description" and len(slot.literal.scopes) < 2:
                return Site(file, slot), change.after.removesuffix(ending)
        raise CannotPlace(f"It is not the description in the front matter of {shown_path(path)}.")

    def _new_site(self, change: TextChange) -> Site:
        """In a list, a missing description goes after the tool's name or the parameter's type."""
        definition = self._sources.definition(change.server, change.tool)
        if definition and not self._sources.is_live(change.server):
            file, owners = self._open(definition[0]), self._owners[change.server]
            neighbour = "type" if change.parameter else "name"
            slots = [
                Slot(literal, Span(0, len(literal.value)), is_new=literal.key == neighbour)
                for literal in file.literals
                if literal.key in ("description", neighbour)
            ]
            own = [slot for slot in slots if owners.of(slot) == (change.tool, change.parameter)]
            # An array's items have a type too, further in.
            depth = min((len(slot.literal.scopes) for slot in own), default=0)
            own = [slot for slot in own if len(slot.literal.scopes) == depth]
            own = [slot for slot in own if not slot.is_new] or own
            if len(own) == 1 and _is_vacant(own[0]):
                return Site(file, own[0])
        raise CannotPlace("It has no description yet, so there is no text to replace.")

    def _source_paths(self, change: TextChange, location: Location) -> list[Path]:
        """The files with the text that the server is known to be made from."""
        places = [*filter(None, [location.certain]), *location.others]
        if not places:
            raise CannotPlace(
                "It is in no file of this folder. It may be built at run time, or come from a"
                " dependency."
            )
        if not self._sources.is_live(change.server):
            return [place.file for place in places]
        home = self._sources.find(change.server, change.tool, "description").certain
        known = {place.file for place in (location.certain, home) if place}
        known |= self._sources.files_of(change.server, change.tool)
        if paths := [place.file for place in places if place.file in known]:
            return paths
        where = f"{shown_path(places[0].file)}:{places[0].line}"
        if kind := _COPIES.get(places[0].origin):
            raise CannotPlace(f"It was found in {kind} ({where}), but not in the server's source.")
        raise CannotPlace(f"A text like it is at {where}, which may not be this server's source.")

    def _choose(self, use: Use, sites: list[Site], location: Location) -> Site:
        """The one site in the tool's definition, or else the one that is in no tool's."""
        owners, wanted = self._owners[use.server], Owner(use.tool, use.parameter)
        claims = owners.of_each(site.slot for site in sites)
        own = [site for site in sites if claims[site.slot] == wanted]
        # A description outranks a docstring, and either outranks a string in the tool's code.
        for key in ("descri", DOCSTRING):
            own = [site for site in own if key in site.slot.literal.key.lower()] or own
        own = [s for s in own if any(use.server in n for n in s.slot.literal.scopes)] or own
        loose = [s for s in sites if not claims[s.slot] and owners.may_be_for(s.slot, wanted)]
        if len(chosen := own or loose) == 1:
            return chosen[0]
        if chosen:
            listing = ", ".join(map(str, chosen[:3]))
            raise CannotPlace(f"It is written in {len(chosen)} places ({listing}).")
        if sites:
            raise CannotPlace(
                f"The text at {sites[0]} is shared, or is written for something else."
            )
        place = location.certain or location.others[0]
        raise CannotPlace(
            f"It is not one fixed string at {shown_path(place.file)}:{place.line}, but is put"
            " together at run time."
        )

    def _sharer(self, use: Use, site: Site, sites: list[Site]) -> Use | None:
        """Another field that has the site's text, no literal of its own, and another change."""
        wanted, files = self.listing.texts[use], {other.file for other in sites}
        slots = [other.slot for other in sites]
        claims = {name: owners.of_each(slots) for name, owners in self._owners.items()}
        key = site.slot.literal.key
        is_quoted = key == DOCSTRING and f".{DOCSTRING}" in site.file.content
        is_in_table = key != DOCSTRING and "descri" not in key and not claims[use.server][site.slot]
        is_reusable = site.slot.literal.is_constant or is_quoted or is_in_table or key == use.tool
        for other, text in self.listing.texts.items():
            if text == wanted:
                owner = Owner(other.tool, other.parameter) if other.is_changeable else NO_TOOL
                may_be_for = self._owners[other.server].may_be_for
                is_apart = self._new_texts.get(other) == self._new_texts[use] or any(
                    claim == owner if claim or is_quoted else may_be_for(slot, owner)
                    for slot, claim in claims[other.server].items()
                    if slot != site.slot
                )
            elif is_reusable and wanted.strip() in text:
                is_apart = any(file.slots_with(text) for file in files)
            else:
                continue
            if not is_apart and (
                other.server == use.server or self._may_come_from(other, site.file)
            ):
                return other
        return None

    def _may_come_from(self, use: Use, file: SourceFile) -> bool:
        location = self._sources.find(use.server, use.tool, use.field)
        places = [location.certain] if location.certain else location.others
        return any(place.file.resolve() == file.path for place in places)
