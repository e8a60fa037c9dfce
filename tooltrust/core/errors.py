"""Exit codes, and the errors that a user can act on. Each message names the cause and the fix."""

from collections.abc import Iterable
from enum import IntEnum


class Exit(IntEnum):
    DONE = 0
    OVER_THRESHOLD = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERRUPTED = 130


class TooltrustError(Exception):
    """The base of our errors. The command line shows one as a message, with no traceback."""


class InputError(TooltrustError):
    """A flag, setting, file or folder that cannot be used."""


class FolderTakenError(InputError):
    """A folder that holds another run, and is left as it is."""


class ModelError(TooltrustError):
    """No request to this model can succeed: a bad key, an unknown name, a dead server."""


class ModelChangedError(ModelError):
    """The model behind a name is not the one that gave the stored replies."""

    def __init__(self, message: str, model: str = "") -> None:
        super().__init__(message)
        self.model = model


class QuotaError(ModelError):
    """The account has run out of quota or credit."""


class RateLimitError(QuotaError):
    """The model answers nothing but rate limits, as it does when its quota is spent."""


class ToolResultError(ModelError):
    """The model answers, but its server fails on a tool's result, so every call would be lost."""


class StoreError(TooltrustError):
    """The run's store cannot be written any more; what it holds is safe."""


class UnfinishedError(TooltrustError):
    """Checking a value against a schema took too long. It says nothing about the value."""


def refuse_newer(what: str, version: int, newest: int) -> None:
    """Raise InputError for stored data of a format that only a later release can read."""
    if version > newest:
        raise InputError(
            f"{what} has format {version}, and this tooltrust reads up to {newest}. Upgrade"
            " tooltrust to open it."
        )


def nearest(word: str, choices: Iterable[str]) -> str:
    """A " Did you mean ...?" to append to a message, or "" when nothing is near."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    matches = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[matches[0]]!r}?" if matches else ""


def first_few(names: Iterable[object], most: int = 5) -> str:
    """The first few names for a message, and how many more there are."""
    texts = list(map(str, names))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if texts[most:] else "")
