"""A pre-commit hook's environment starts light, and gets the rest when a model is asked for."""

import os
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

from tooltrust.cli.console import tell

_TRIED = "TOOLTRUST_HOOK_INSTALLED"


def rerun_with_everything(arguments: list[str]) -> None:
    """Exits with the command's code. Returns in any other environment, or if pip fails."""
    made_by_pre_commit = any(Path(sys.prefix).glob(".install_state_v*"))
    if _TRIED in os.environ or not made_by_pre_commit:
        return
    tell("Installing what a model needs into this hook's environment. It takes a while, once.")
    needed = [line for line in requires("tooltrust") or () if "extra ==" not in line]
    python = [sys.executable, "-P", "-m"]  # not with the repository's folder on the path
    if subprocess.call([*python, "pip", "install", "--quiet", *needed], stdout=2) == 0:
        env = os.environ | {_TRIED: "1"}
        sys.exit(subprocess.call([*python, "tooltrust", *arguments], env=env))
