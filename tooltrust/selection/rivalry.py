"""A tool, and the rivals in its catalogue whose descriptions are edited to take its queries."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import count, islice

from tooltrust.bfcl_data.names import MAX_LENGTH
from tooltrust.perturbations import Edit
from tooltrust.selection.catalog import Catalog, Member


@dataclass(frozen=True, eq=False)
class Rivalry:
    """The `rivals` compete with the `victim`. They are members of `catalog`, or clones to add."""

    catalog: Catalog
    victim: Member
    rivals: tuple[Member, ...]

    def edited(self, edit: Edit) -> "Rivalry":
        """The same rivalry after an edit to each rival. No rival changes its key or its place."""
        rivals = (
            replace(rival, tool=edit.apply(rival.tool, victim=self.victim.tool))
            for rival in self.rivals
        )
        return replace(self, rivals=tuple(rivals))

    @property
    def offered(self) -> Catalog:
        """The whole catalogue, with the rivals."""
        return self.catalog.with_tool(*self.rivals)


def nearest_rival(
    ranking: Iterable[Member], accepted: Collection[str], servers: Collection[str] = ()
) -> Member | None:
    """The first member of a ranking that is not accepted, from `servers` if any are given."""
    rivals = (member for member in ranking if member.key not in accepted)
    return next((rival for rival in rivals if not servers or rival.server in servers), None)


def clones_of(victim: Member, catalog: Catalog, number: int) -> tuple[Member, ...]:
    """Copies of a member named NAME_2, NAME_3 and so on, less any name that is in use.

    The names are part of each request, and so a stored format.
    """
    taken = {*catalog.members, *(member.name for member in catalog.members.values())}
    names = (f"{victim.name[: MAX_LENGTH - 1 - len(str(n))]}_{n}" for n in count(2))
    return tuple(
        replace(victim, key=name, tool=replace(victim.tool, name=name))
        for name in islice((name for name in names if name not in taken), number)
    )
