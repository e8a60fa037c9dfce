"""Make the environment that the GitHub action runs tooltrust in. Needs only Python and pip.

    install.py plan DIR      print the cache's `key` and the environment's `python`
    install.py install DIR   install the packages, unless the cache held them

The variable ARGS holds the flags for tooltrust. Unless they or the settings file name a model or
embeddings, only requirements.txt is installed. tooltrust itself runs from this checkout, so it is
never built, and one cached environment serves every commit with the same requirements.
"""

import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def setting(name: str) -> str:
    """A flag's value in ARGS, or else in the settings file."""
    flag = f"--{name}|-m" if name == "model" else f"--{name}"
    if found := re.search(
        rf"""(?:^|[\s'"])(?:{flag})[\s'"=]+([^\s'"]+)""", os.environ.get("ARGS", "")
    ):
        return found[1]
    command = "eval" if os.environ.get("QUERIES") or os.environ.get("BEFORE") else "check"
    for file in ("tooltrust.toml", "pyproject.toml"):
        try:
            settings: Any = tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
            return str(
                settings.get("tool", {}).get("tooltrust", settings).get(command, {}).get(name, "")
            )
        except (OSError, ValueError, AttributeError, TypeError):  # the command reports a bad file
            continue
    return ""


def requirements() -> list[str]:
    """The arguments for `pip install`."""
    embeds = setting("retriever") in ("embeddings", "hybrid")
    if (model := setting("model")) or embeds:
        text = (HERE.parent / "pyproject.toml").read_text(encoding="utf-8")
        project = tomllib.loads(text)["project"]
        extra = project["optional-dependencies"]["local"] if embeds or "local/" in model else []
        return [*project["dependencies"], *extra]
    lines = (HERE / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return ["--no-deps", *(line for line in lines if line and not line.startswith("#"))]


def main(step: str, place: str) -> None:
    folder, wanted = Path(place).absolute(), requirements()
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
    # An environment holds the paths of its Python and of itself.
    facts = repr([sys.executable, sys.version, sysconfig.get_platform(), str(folder), wanted])
    key = f"tooltrust-{hashlib.sha256(facts.encode()).hexdigest()[:32]}"
    if step == "plan":
        print(f"key={key}\npython={python.as_posix()}")
        return
    done = folder / key
    if not (done.exists() and python.exists()):
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        pip = [sys.executable, "-I", "-m", "pip", "--python", str(python), "install", "--quiet"]
        if code := subprocess.call([*pip, "--no-compile", "--disable-pip-version-check", *wanted]):
            sys.exit(code)
        done.touch()
    # In ASCII, since Python versions differ over a .pth file's encoding.
    line = f"import sys; sys.path.append({str(HERE.parent)!a})\n"
    Path(paths["purelib"], "tooltrust.pth").write_text(line, encoding="ascii")


if __name__ == "__main__":
    main(*sys.argv[1:])
