"""Search over a folder of documents."""

import logging
import os
import re
import textwrap
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path

from tooltrust.core.errors import InputError
from tooltrust.core.files.text import read_text
from tooltrust.runner.store import FILE_NAME
from tooltrust.when_to_call.utility.search.fulltext import FullText
from tooltrust.when_to_call.utility.search.protocol import Search, one_line

log = logging.getLogger(__name__)

PASSAGE = 500  # characters
_TITLE = 80
_HTML = (".html", ".htm")
_SUFFIXES = (".txt", ".md", ".markdown", ".mdx", ".rst", ".adoc", *_HTML)
_INLINE = {"a", "b", "code", "em", "i", "small", "span", "strong", "sub", "sup", "u"}


def folder_search(folder: Path) -> Search:
    passages, skipped = [], []
    for path in _files(folder):
        name = path.relative_to(folder)
        if path.suffix.lower() in _SUFFIXES:
            title = one_line(name.with_suffix("").as_posix())[-_TITLE:]
            passages += [f"{title}: {passage}" for passage in _passages(_text(path))]
        else:
            skipped.append(name.as_posix())
    if not passages:
        raise InputError(f"{folder} holds no text to search. Add {', '.join(_SUFFIXES)} files.")
    if skipped:
        log.warning(
            "The search skips files that are not text documents (%d here, such as %a).",
            len(skipped),
            skipped[0],
        )
    return FullText(passages, {"kind": "folder", "label": "full-text search"})


def _files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        # A run's report holds the answers, and would change the documents of its own resume.
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and not Path(parent, name, FILE_NAME).exists()
        )
        paths = (Path(parent, name) for name in sorted(files) if name[0] != ".")
        yield from filter(Path.is_file, paths)


def _text(path: Path) -> str:
    text = read_text(path, "search")
    if path.suffix.lower() not in _HTML:
        return text
    page = _Page()
    page.feed(text)
    page.close()
    return "".join(page.parts)


def _passages(text: str) -> Iterator[str]:
    """Whole sentences, from one section, up to the length of a passage."""
    for section in re.split(r"\n(?=#{1,6} )", text):
        passage = ""
        for sentence in re.split(r"(?<=[.!?])\s+|\n\s*\n|(?<=。)", section):
            line = one_line(sentence)
            for part in textwrap.wrap(line, PASSAGE) if len(line) > PASSAGE else [line]:
                if passage and len(passage) + len(part) >= PASSAGE:
                    yield passage
                    passage = ""
                passage = f"{passage} {part}".strip()
        if passage:
            yield passage


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self.parts.append("" if tag in _INLINE else "\n\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.parts.append(data)
