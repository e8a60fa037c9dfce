"""Print results to stdout, and progress and warnings to stderr."""

import logging
import os
import sys
from typing import TextIO


def show(text: str) -> None:
    _write(text, sys.stdout)


def tell(text: str) -> None:
    _write(text, sys.stderr)


def show_notices() -> None:
    """Send the package's log to stderr, and no other library's."""
    log = logging.getLogger("tooltrust")
    log.setLevel(logging.INFO)
    log.handlers = [_Notices()]
    log.propagate = False


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


def _takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def _write(text: str, stream: TextIO) -> None:
    from tooltrust.reports.plain import coloured, inert, tones_of, visible

    encoding, tones = stream.encoding or "utf-8", tones_of(text)
    text = inert(visible(text.removesuffix("\n")))
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    if tones and _takes_colour(stream):
        text = coloured(text, tones)
    if bars := sys.modules.get("tqdm"):
        bars.tqdm.write(text, file=stream)  # moves a progress bar out of the way
    else:
        print(text, file=stream)
