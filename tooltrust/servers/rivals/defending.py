"""What a defence makes of a whole catalogue, before any search or model sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tooltrust.defences.named import Defence
from tooltrust.selection.catalog import Catalog


@dataclass(frozen=True)
class Offer:
    """A catalogue as it is shown. `merged` has the tools behind each merged entry."""

    catalog: Catalog
    merged: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def behind(self, key: str) -> tuple[str, ...]:
        """The tools among which the calls of an entry are shared evenly."""
        return self.merged.get(key, (key,))


def defend(catalog: Catalog, defence: Defence) -> Offer:
    """The defence gets each tool under the name that a model would see."""
    members = list(catalog.members.values())
    tools = [replace(member.tool, name=catalog.offered_name(member.key)) for member in members]
    defended = defence.apply(tools)
    shown, merged = [], {}
    for tool, places in zip(defended.tools, defended.members, strict=True):
        member = members[places[0]]
        if tool.name == tools[places[0]].name:
            tool = replace(tool, name=member.name)
        shown.append(member if tool == member.tool else replace(member, tool=tool))
        if len(places) > 1:
            merged[member.key] = tuple(members[place].key for place in places)
    instructions = "\n\n".join(filter(None, (catalog.instructions, defended.system)))
    return Offer(Catalog.of(shown, instructions), merged)
