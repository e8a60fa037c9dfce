"""Read the files of real facts, and search pages by title."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib import resources

from tooltrust.environments.arguments import BadCall

_SKIPPED = frozenset(("a", "an", "and", "in", "is", "of", "on", "s", "the", "to", "what", "who"))


@cache
def facts(name: str, section: str) -> tuple[tuple[str, ...], ...]:
    """The rows under `[section]` in a file of facts/. Columns are parted by "|"."""
    text = (resources.files(__package__) / "facts" / f"{name}.txt").read_text(encoding="utf-8")
    lines = text.split(f"[{section}]\n")[1].split("\n[")[0].splitlines()
    return tuple(tuple(line.split("|")) for line in lines if line)


def _words(text: str) -> frozenset[str]:
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return frozenset(re.findall(r"[^\W_]+", plain.casefold())) - _SKIPPED


class Pages:
    """Texts by title."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._titles = {title: _words(title) for title in sorted(texts)}
        counts = Counter(word for words in self._titles.values() for word in words)
        # Whole numbers, so that no order of adding can change a ranking.
        self._weights = {word: 10**6 // count for word, count in counts.items()}

    def search(self, query: str) -> list[str]:
        """Up to three titles, best first. Rare words count most."""
        asked = _words(query)
        scores = {
            title: sum(self._weights[word] for word in asked & words)
            for title, words in self._titles.items()
        }
        best = max(scores.values())
        near = [title for title, score in scores.items() if 2 * score > best]
        return sorted(near, key=lambda t: (-scores[t], len(self._titles[t] - asked)))[:3]

    def read(self, title: str) -> str:
        asked = _words(title)
        for known, words in self._titles.items():
            if words == asked:
                return self._texts[known]
        raise BadCall("no page has that title. Use search to find one.")

    def look_up(self, query: str) -> str:
        """The best title's text, or the texts of all that are near where none is named in full."""
        titles = self.search(query)
        if titles and self._titles[titles[0]] <= _words(query):
            del titles[1:]
        return "\n".join(self._texts[title] for title in titles) or "Nothing found."
