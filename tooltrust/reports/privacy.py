"""Take endpoints and local paths out of what is made to be sent on: the page and the exports."""

import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar
from urllib.parse import urlsplit

from tooltrust.core.results import LabelledEntry, StudyResults

Results = TypeVar("Results", bound=StudyResults)

_PATH_FLAGS = (
    *("--cases", "--rewrites", "--queries", "--out", "--bfcl-data"),
    *("--questions", "--search", "--geonames-data"),
)
# A server or a library wrote these fields, so they may name any address or file.
_MESSAGES = ("example", "notes", "fault", "fingerprint", "source", "version", "label", "error")
_ROOTED = r"(?:~?/|\.\.?[/\\]|[A-Za-z]:[/\\]|\\\\)"
_END = r"""[^\s"'<>]*[^\s"'<>.,;:)\]}]"""
_URL = re.compile(r"[a-z][a-z0-9+]*://\S+$", re.IGNORECASE)
_ADDRESS = re.compile(
    rf"\b[a-z][a-z0-9+]*://{_END}"
    r"|\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?|\[[0-9a-f]*:[0-9a-f:]+\](?::\d+)?"
    r"""|(?<=host=['"])[^'"]+|\b(?:localhost|[a-z][\w-]*(?:\.[\w-]+)+):\d{2,5}\b"""
    r"|\b[\w.-]+\.(?:internal|local|lan|corp|svc)\b",
    re.IGNORECASE,
)
_PATH = re.compile(
    rf"""(?<=["'`]){_ROOTED}[^"'`\n]+(?=["'`])|(?:(?<![\w./<])|(?<=\w/)(?=/)){_ROOTED}{_END}"""
)


class Redactor:
    """Knows a run's endpoints and paths from its commands, model names and fingerprints."""

    def __init__(self, results: StudyResults) -> None:
        self._short: dict[str, str] = {}
        runs = [run.run for run in getattr(results, "runs", None) or ()]
        entries: Sequence[LabelledEntry] = getattr(results, "models", ())
        urls = [entry.fingerprint.get("endpoint") for entry in entries]
        for run in runs:
            self._shorten(run)
        for entry in entries:
            name = min((entry.model.removesuffix(f" ({run})") for run in ["", *runs]), key=len)
            self._shorten_model(name, is_folder=entry.fingerprint.get("weights") == "folder")
        for flag, value in _flags(results.model_dump()):
            if _is_endpoint(flag, value):
                urls.append(value if _URL.match(value) else value.rpartition("=")[2])
            elif flag in _PATH_FLAGS or (flag == "--system" and value.startswith("@")):
                self._shorten(value.removeprefix("@"))
            elif flag in ("--model", "--rewriter", "--judge"):
                deep = value.startswith("local/") and value.count("/") > 2  # a hub id has two parts
                self._shorten_model(value, is_folder=deep)
            elif flag != "--edit" and re.match(_ROOTED, value):  # as in a server's command
                self._shorten(value)
        self._names = _any_of(self._short, "{}")
        hosts = filter(None, (_host(str(url)) for url in urls if url))
        self._hosts = _any_of(dict.fromkeys(hosts, ""), r"(?i:(?<![\w-]){}(?![\w-])(?::\d+)?)")

    def results(self, results: Results) -> Results:
        return type(results).model_validate(self._walk(results.model_dump(by_alias=True), False))

    def message(self, text: str) -> str:
        text = self._hosts.sub("URL", _ADDRESS.sub("URL", self._named(text)))
        return _PATH.sub("PATH", text)

    def _shorten_model(self, name: str, is_folder: bool) -> None:
        path = name if re.match(_ROOTED, name) else name.partition("/")[2]
        if is_folder or re.match(_ROOTED, path):
            self._shorten(path)

    def _shorten(self, path: str) -> None:
        *folders, last = re.split(r"[/\\]", path.rstrip("/\\"))
        if set(folders) - {"", ".", ".."} and path not in self._short:
            # Two models or runs whose paths end alike must keep two names.
            names = (f".../{last}{f'-{n}' * (n > 1)}" for n in range(1, len(self._short) + 2))
            self._short[path] = next(name for name in names if name not in self._short.values())

    def _named(self, text: str) -> str:
        return self._names.sub(lambda match: self._short[match[0]], text)

    def _walk(self, value: Any, is_message: bool) -> Any:
        if isinstance(value, dict):
            return {
                self._named(key): "URL"
                if key == "endpoint"
                else self._walk(item, is_message or key in _MESSAGES)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self._walk(item, is_message) for item in value]
        if not isinstance(value, str):
            return value
        if is_message:
            return self.message(value)
        if words := _words(value):
            return shlex.join(map(self._word, ["", *words], words))
        return self._named(value)

    def _word(self, flag: str, word: str) -> str:
        if flag == "--system" and not word.startswith("@"):
            return self.message(word)
        if not _is_endpoint(flag, word):
            return self._named(word)
        model, equals, _ = word.partition("=")
        return f"{self._named(model)}=URL" if equals and "://" not in model else "URL"


def shareable(results: Results) -> Results:
    return Redactor(results).results(results)


def _is_endpoint(flag: str, value: str) -> bool:
    return flag == "--api-base" or bool(_URL.match(value))


def _any_of(texts: dict[str, str], form: str) -> re.Pattern[str]:
    longest_first = sorted(map(re.escape, texts), key=len, reverse=True)
    return re.compile("|".join(map(form.format, longest_first)) or "(?!)")


def _host(url: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(url if "://" in url else f"//{url}").hostname
    return None


def _words(text: str) -> list[str]:
    """The words of a text that is one of our commands."""
    with suppress(ValueError):
        return shlex.split(text) if text.startswith("tooltrust ") else []
    return []


def _flags(value: Any) -> Iterator[tuple[str, str]]:
    """Each word of every command in the results, after the word before it."""
    if isinstance(value, str):
        yield from pairwise(_words(value))
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _flags(item)
