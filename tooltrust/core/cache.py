"""The folder in which downloads are cached."""

import os
from pathlib import Path


def cache_dir() -> Path:
    if chosen := os.environ.get("TOOLTRUST_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tooltrust"
