"""Warnings where a real client's keyword search would not agree with ours."""

from collections.abc import Iterator, Sequence

from tooltrust.core.errors import first_few
from tooltrust.core.types import Case
from tooltrust.selection.catalog import Catalog
from tooltrust.selection.chooser import Chooser, choose
from tooltrust.selection.retrievers import BM25, has_camel_case


def differences(
    cases: Sequence[Case], old: Catalog | None, new: Catalog, top: int
) -> Iterator[str]:
    """Compare whether each search has the right tool in its top, for the tools that were edited.

    Without an `old` catalogue, those are the tools whose names are in camelCase.
    """

    def is_suspect(key: str) -> bool:
        if key not in new.members:
            return False
        tool = new.members[key].tool
        if old is None:
            return has_camel_case(tool.name)
        return key not in old.members or old.members[key].tool != tool

    def shown(search: BM25, catalog: Catalog, asked: Sequence[Case]) -> list[Case]:
        table = choose(asked, catalog, Chooser(search, top)) if asked else []
        return [row[0].case for row in table if all(trial.is_shown for trial in row)]

    def missed(search: BM25, catalog: Catalog, asked: Sequence[Case]) -> list[Case]:
        reached = set(shown(search, catalog, asked))
        return [case for case in asked if case not in reached]

    ours, whole_words = BM25(), BM25("whole", server_name=False)
    suspects = [case for case in cases if any(map(is_suspect, case.right or ()))]
    unsplit = missed(whole_words, new, shown(ours, new, suspects))
    if old is not None:
        is_new = {case for case in unsplit if old.members.keys().isdisjoint(case.right or ())}
        unsplit = [*is_new, *shown(whole_words, old, unsplit)]
    # Leave out those that only lack the server's name, which no edit of the tool would fix.
    if unsplit := shown(BM25(server_name=False), new, unsplit):
        yield (
            "A search that does not split camelCase, such as that of FastMCP up to 4.1, would"
            f" {'lose' if old else 'miss'} {_counted(unsplit)}. Use snake_case names, or write"
            " those words out in the description."
        )
    lost = missed(ours, new, shown(ours, old, suspects)) if old else []
    if stemmed := shown(BM25(stems=True), new, lost):
        yield (
            "A search that ignores word endings, such as that of Codex, would not lose"
            f" {_counted(stemmed)}. FastMCP's needs the exact word, as this one does."
        )


def _counted(cases: Sequence[Case]) -> str:
    tools = sorted({key for case in cases for key in case.right or ()})
    return f"{len(cases):,} of the queries for {first_few(tools)}"
