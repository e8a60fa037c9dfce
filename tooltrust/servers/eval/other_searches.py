"""Warnings where a real client's keyword search would not agree with ours."""

from collections.abc import Iterator, Sequence

from tooltrust.servers.eval.advice import some_names
from tooltrust.servers.eval.queries import Query
from tooltrust.servers.eval.retrievers import BM25, has_camel_case
from tooltrust.servers.eval.trials import Chooser
from tooltrust.servers.routing.lineup import Lineup

_WHOLE_WORDS = BM25("whole", server_name=False)
_STEMS = BM25(stems=True)


def differences(
    queries: Sequence[Query], old: Lineup | None, new: Lineup, top: int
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

    def shown(search: BM25, lineup: Lineup, asked: Sequence[Query]) -> list[Query]:
        rows = Chooser(search, top).search(lineup, [query.text for query in asked]) if asked else []
        return [q for q, row in zip(asked, rows, strict=True) if all(map(q.is_shown, row))]

    def missed(search: BM25, lineup: Lineup, asked: Sequence[Query]) -> list[Query]:
        found = set(shown(search, lineup, asked))
        return [query for query in asked if query not in found]

    suspects = [query for query in queries if any(map(is_suspect, query.right or ()))]
    unsplit = missed(_WHOLE_WORDS, new, shown(BM25(), new, suspects))
    if old is not None:
        is_new = {query for query in unsplit if old.members.keys().isdisjoint(query.right or ())}
        unsplit = [*is_new, *shown(_WHOLE_WORDS, old, unsplit)]
    # Leave out those that only lack the server's name, which no edit of the tool would fix.
    if unsplit := shown(BM25(server_name=False), new, unsplit):
        yield (
            "A search that does not split camelCase, such as that of FastMCP up to 4.1, would"
            f" {'lose' if old else 'miss'} {_counted(unsplit)}. Use snake_case names, or write"
            " those words out in the description."
        )
    lost = missed(BM25(), new, shown(BM25(), old, suspects)) if old else []
    if stemmed := shown(_STEMS, new, lost):
        yield (
            "A search that ignores word endings, such as that of Codex, would not lose"
            f" {_counted(stemmed)}. FastMCP's needs the exact word, as this one does."
        )


def _counted(queries: Sequence[Query]) -> str:
    tools = sorted({key for query in queries for key in query.right or ()})
    return f"{len(queries):,} of the queries for {some_names(tools)}"
