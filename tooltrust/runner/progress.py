"""A run's progress on stderr: a bar on a terminal, and whole lines in a log."""

import sys
from typing import Any

from tooltrust.runner.sources import Progress

SECONDS_BETWEEN_FRAMES = 0.1
SECONDS_BETWEEN_LOG_LINES = 15


class ProgressBar(Progress):
    """Its total grows round by round, since a run may stop early."""

    _bar: Any = None
    _tokens = 0.0

    def expect(self, requests: int) -> None:
        from tqdm import tqdm

        if self._bar is not None:
            self._bar.total += requests
            return
        terminal = sys.stderr.isatty()
        stream: Any = sys.stderr if terminal else _Lines()
        self._bar = tqdm(
            desc=self.label if self.label.isprintable() else ascii(self.label),
            total=requests,
            unit="request",
            file=stream,
            smoothing=0,
            miniters=0,
            mininterval=SECONDS_BETWEEN_FRAMES if terminal else SECONDS_BETWEEN_LOG_LINES,
        )

    def advance(self) -> None:
        if self._bar is not None:
            self._bar.update()

    def computed(self, tokens: float) -> None:
        self._tokens += tokens
        if self._bar is not None:
            self._bar.set_postfix_str(f"{self._tokens:,.0f} tokens", refresh=False)
            self._bar.update(0)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


class _Lines:
    """Writes each state of the bar as a line, because a CI log shows a line only once it ends."""

    def write(self, text: str) -> None:
        if line := text.strip():
            print(line, file=sys.stderr, flush=True)
