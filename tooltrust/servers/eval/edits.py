"""How the catalogue changed, and which of its edits most likely moved a query."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from tooltrust.selection.catalog import Catalog
from tooltrust.selection.retrievers import word_parts
from tooltrust.servers.check.changes import diff
from tooltrust.servers.eval.results import CatalogEdit

_SHORTEST_WORD = 4  # shorter ones are mostly articles and prepositions


def edits_between(old: Catalog, new: Catalog) -> Iterator[CatalogEdit]:
    if old.instructions != new.instructions:
        shown = diff(old.instructions, new.instructions)
        yield CatalogEdit(tool=None, change="changed", was=None, diff=shown)
    for key, member in new.members.items():
        now = member.tool
        if key not in old.members:
            yield CatalogEdit(tool=key, change="added", was=None, diff=_diff("", now.description))
        elif (was := old.members[key].tool) != now:
            renamed = was.name != now.name
            parts = _diff(was.description, now.description), _diff(was.parameters, now.parameters)
            yield CatalogEdit(
                tool=key,
                change="renamed" if renamed else "changed",
                was=was.name if renamed else None,
                diff="\n".join(filter(None, parts)),
            )
    for key, member in old.members.items():
        if key not in new.members:
            shown = _diff(member.tool.description, "")
            yield CatalogEdit(tool=key, change="removed", was=None, diff=shown)


def _diff(old: object, new: object) -> str:
    return "" if old == new else diff(old, new)


@dataclass(frozen=True)
class Blame:
    """Ranks the edits that could have moved a query. It is a guess from their words."""

    old: Catalog
    new: Catalog
    _words: dict[str, tuple[set[str], set[str]]] = field(default_factory=dict)

    def ranked(self, query: str, tools: Iterable[str], takers: Collection[str]) -> list[str]:
        """The edited ones among `tools`, the likeliest cause first.

        A tool among `takers` gained the query, so the words that it gained count. For any other,
        those that it lost do. The query's own words count most, and then the size of the edit.
        """
        asked = {word for word in word_parts(query) if len(word) >= _SHORTEST_WORD}

        def weight(key: str) -> tuple[bool, int, bool, float, bool]:
            before, after = self._words_of(key)
            more, fewer = (after, before) if key in takers else (before, after)
            moved = more - fewer
            is_removed, is_added = key not in self.new.members, key not in self.old.members
            size = len(moved) / max(1, len(more))
            return is_removed, len(moved & asked), is_added, size, key in takers

        edited = (key for key in dict.fromkeys(tools) if self._is_edited(key))
        return sorted(edited, key=weight, reverse=True)

    def _is_edited(self, key: str) -> bool:
        before, after = self.old.members.get(key), self.new.members.get(key)
        return (before and before.tool) != (after and after.tool)

    def _words_of(self, key: str) -> tuple[set[str], set[str]]:
        if key not in self._words:
            before, after = (
                set(word_parts(side[key].searched_text)) if key in side else set[str]()
                for side in (self.old.members, self.new.members)
            )
            self._words[key] = before, after
        return self._words[key]
