"""Make the environment that the GitHub action runs tooltrust in. Needs only Python and pip.

    install.py plan DIR      print the cache's `key`, and the environment's `path` and `python`
    install.py install DIR   install the packages, unless the cache held them

The variable ARGS holds the flags for tooltrust. Unless they or the settings file name a model or
embeddings, only requirements.txt is installed. Each set of packages has its own environment in DIR,
so the steps of one job can differ. tooltrust itself runs from this checkout, so it is never built,
and one cached environment serves every commit with the same requirements.
"""

import hashlib
import os
import re
import runpy
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def setting(name: str) -> list[str]:
    """A flag's values in ARGS, or else in the settings file."""
    typed = rf"""(?:^|[\s'"])--{name}[\s'"=]+([^\s'"]+)"""
    if values := re.findall(typed, os.environ.get("ARGS", "")):
        return values
    command = "eval" if os.environ.get("QUERIES") or os.environ.get("BEFORE") else "check"
    for file in ("tooltrust.toml", "pyproject.toml"):
        try:
            settings: Any = tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
            table = settings.get("tool", {}).get("tooltrust", settings).get(command, {})
            value = table.get(name, table.get(name.replace("-", "_"), []))
        except (OSError, ValueError, AttributeError, TypeError):  # the command reports a bad file
            continue
        if isinstance(value, dict):
            return [f"{model}={address}" for model, address in value.items()]
        return list(map(str, value)) if isinstance(value, list) else [str(value)]
    return []


def runs_here(model: str) -> bool:
    """Whether the model runs in the embedded engine, as a short name with no server does."""
    short_names = runpy.run_path(str(HERE.parent / "tooltrust/models/names.py"))["OPEN_WEIGHTS"]
    served = os.environ.get("OLLAMA_HOST", "").strip() or any(
        address.startswith(f"{model}=") or not re.match(r"(?:(?!://)[^?])*=", address)
        for address in setting("api-base")
    )
    return model.startswith("local/") or (model.lower() in short_names and not served)


def requirements() -> list[str]:
    """The arguments for `pip install`."""
    models = setting("model")
    embeds = bool({"embeddings", "hybrid"} & set(setting("retriever")))
    if models or embeds:
        text = (HERE.parent / "pyproject.toml").read_text(encoding="utf-8")
        project = tomllib.loads(text)["project"]
        needed = {"local": any(map(runs_here, models)), "embeddings": embeds}
        extras = [project["optional-dependencies"][name] for name in needed if needed[name]]
        return [*project["dependencies"], *(package for extra in extras for package in extra)]
    lines = (HERE / "requirements.txt").read_text(encoding="utf-8").splitlines()
    return ["--no-deps", *(line for line in lines if line and not line.startswith("#"))]


def main(step: str, place: str) -> None:
    root, wanted = Path(place).absolute(), requirements()
    # An environment holds the paths of its Python and of itself.
    facts = repr([sys.executable, sys.version, sysconfig.get_platform(), str(root), wanted])
    digest = hashlib.sha256(facts.encode()).hexdigest()[:16]
    key, folder = f"tooltrust-{digest}", root / digest
    paths = sysconfig.get_paths("venv", {"base": str(folder), "platbase": str(folder)})
    python = Path(paths["scripts"], "python.exe" if os.name == "nt" else "python")
    if step == "plan":
        print(f"key={key}\npath={folder.as_posix()}\npython={python.as_posix()}")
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
