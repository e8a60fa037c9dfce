"""Keep a search's results in the run's store."""

from tooltrust.core.errors import refuse_newer
from tooltrust.core.types import Failure, Json, digest
from tooltrust.runner.store import Store
from tooltrust.when_to_call.utility.search.protocol import Search, cleaned

FORMAT = 1
NOT_SEARCHED = Failure("unavailable", "Not searched yet.")


class StoredSearch:
    """A search with stored results. It sends a query at most once a command, until it has a result.

    Given only a search's identity, it replays: a query with no result is a Failure.
    Use it from the thread that opened the store.
    """

    def __init__(self, store: Store, search: Search | Json) -> None:
        self._store = store
        self._live = None if isinstance(search, dict) else search
        self.identity: Json = search if isinstance(search, dict) else search.identity
        self._prefix = f"search/{digest(sorted(self.identity.items()))}/"
        self._failed: set[str] = set()

    def start(self) -> None:
        if self._live:
            self._live.start()

    def search(self, query: str) -> str | Failure:
        query = cleaned(query)
        name = self._prefix + digest(query)
        kept: Json = self._store.document(name) or {"format": FORMAT}
        refuse_newer(f"A search result in {self._store.folder}", kept["format"], FORMAT)
        if "text" not in kept and self._live and name not in self._failed:
            result = self._live.search(query)
            kept = {"format": FORMAT, "query": query}
            if isinstance(result, Failure):
                kept |= result.to_json()
                self._failed.add(name)
            else:
                kept["text"] = result
            self._store.save({name: kept})
        if "text" in kept:
            return str(kept["text"])
        return Failure(kept["cause"], kept["message"]) if "cause" in kept else NOT_SEARCHED

    def close(self) -> None:
        if self._live:
            self._live.close()
