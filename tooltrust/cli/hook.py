"""Install a model's dependencies into a pre-commit hook's environment on first need."""

import os
import re
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

from tooltrust.cli.console import tell

_INSTALLED = "TOOLTRUST_HOOK_INSTALLED"


def install_and_rerun(missing: str, arguments: list[str]) -> None:
    """Install our dependencies, with the `local` extra if `missing` is in it, and run again.

    Exits with the command's code. Returns outside a hook's environment, or if pip fails.
    """
    if not any(Path(sys.prefix).glob(".install_state_v*")):  # pre-commit's mark
        return
    lines = requires("tooltrust") or ()
    local = [line.partition(";")[0] for line in lines if re.search("extra == .local.$", line)]
    level = "local" if any(line.startswith(missing) for line in local) else "base"
    if os.environ.get(_INSTALLED) in (level, "local"):
        return
    needed = [line for line in lines if "extra ==" not in line]
    if level == "local":
        needed += local
    tell("Installing what a model needs into this hook's environment. It takes a while, once.")
    python = [sys.executable, "-P", "-m"]  # not with the repository's folder on the path
    if subprocess.call([*python, "pip", "install", "--quiet", *needed], stdout=2) == 0:
        env = os.environ | {_INSTALLED: level}
        sys.exit(subprocess.call([*python, "tooltrust", *arguments], env=env))
