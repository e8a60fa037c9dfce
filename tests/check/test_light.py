"""What the action and the hooks install. .ci/light-check installs it and runs from it."""

import runpy
import subprocess
import sys
import tomllib
from contextlib import nullcontext
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support import mcp_faulty, mcp_http, providers
from tests.support.checking import BOASTING, tool, write_queries, write_tools
from tooltrust.cli.hook import rerun_with_everything

ROOT = Path(__file__).parents[2]
INSTALL = runpy.run_path(str(ROOT / "action" / "install.py"))
EVERYTHING = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


@pytest.fixture
def pins(monkeypatch):
    monkeypatch.delenv("ARGS", raising=False)
    lines = map(Requirement, INSTALL["requirements"]()[1:])
    return {canonicalize_name(one.name): str(one.specifier).removeprefix("==") for one in lines}


def test_the_pins_fit_the_project_and_the_hooks_repeat_them(pins):
    for needed in map(Requirement, EVERYTHING):
        if version := pins.get(canonicalize_name(needed.name)):
            assert version in needed.specifier, needed
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        assert hook["additional_dependencies"] == INSTALL["requirements"]()


def test_the_offline_check_imports_nothing_else(pins):
    others = {
        module
        for module, owners in packages_distributions().items()
        if module != "tooltrust" and not pins.keys() & set(map(canonicalize_name, owners))
    } - sys.stdlib_module_names
    assert others >= {"numpy", "pandas", "sklearn", "scipy", "litellm"}
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({others!r} - sys.modules.keys()))\n"
        "from tooltrust.cli import main; main()"
    )
    write_tools("tools.yaml", tool(description=BOASTING, schema={"type": "object", "required": 3}))
    Path("agent.md").write_text("---\ndescription: Reviews code.\n---\n")
    with mcp_http.serve() as remote:
        flags = ["--out", "out", "--baseline", "b.json", "--update-baseline", "--save", "s.json"]
        words = ["check", "tools.yaml", "agent.md", remote.url, *flags, "--", *mcp_faulty.command()]
        ran = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "assertive-cue" in Path("out/report.html").read_text()
    write_tools("odd.json", tool(), tool("a.b", schema={"type": "dict"}))
    flags = ["--queries", write_queries("q.jsonl", 2), "--before", "b.json", "--out", "eval"]
    words = ["eval", "odd.json", "agent.md", *flags]
    ran = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize(
    ("args", "file", "text", "everything"),
    [
        ("--timeout 5 --model-header x", "pyproject.toml", "[tool.tooltrust]\nmodel='m'", False),
        ("--model=m", "other.toml", "", True),
        ("--tool a -m m", "other.toml", "", True),
        ("", "tooltrust.toml", "[check]\nmodel='m'", True),
        ("", "pyproject.toml", "[tool.tooltrust.check]\nmodel='m'", True),
        ("", "pyproject.toml", "[broken", False),
    ],
)
def test_everything_is_installed_only_for_a_model(monkeypatch, args, file, text, everything):
    monkeypatch.setenv("ARGS", args)
    Path(file).write_text(text)
    assert (INSTALL["requirements"]() == EVERYTHING) == everything


@pytest.mark.parametrize("args", ["--retriever hybrid", "--model=local/m"])
def test_torch_is_installed_for_what_runs_here(monkeypatch, args):
    monkeypatch.setenv("ARGS", args)
    assert any(one.startswith("torch") for one in INSTALL["requirements"]())


def test_a_windows_path_keeps_its_backslashes():
    split = runpy.run_path(str(ROOT / "action" / "run.py"))["split"]
    assert split(r'bin\python "my src\s.py" a#b', True) == [r"bin\python", r"my src\s.py", "a#b"]
    assert split(r"python my\ s.py", False) == ["python", "my s.py"]


@pytest.mark.parametrize("words", [["audit"], ["check", "tools.json"]])
def test_a_missing_package_is_named_with_the_way_to_install_it(words):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'litellm', 'filelock', 'httpx']))\n"
        "from tooltrust.cli import main; main()"
    )
    write_tools("tools.json", tool())
    with providers.serve("openai") as model:
        words = [*words, "--model", model.model, "--api-base", model.url]
        ran = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert (ran.returncode, "Traceback" in ran.stderr) == (2, False), ran.stderr
    assert "pip install ." in ran.stderr


@pytest.mark.parametrize(("mark", "installs"), [(".install_state_v2", True), ("other", False)])
def test_only_a_hook_installs_the_rest_once_and_runs_again(monkeypatch, mark, installs):
    calls = []
    Path(mark).touch()
    monkeypatch.setattr(sys, "prefix", str(Path.cwd()))
    monkeypatch.setattr(subprocess, "call", lambda argv, **more: calls.append((argv, more)) or 0)
    with pytest.raises(SystemExit) if installs else nullcontext():
        rerun_with_everything(["check", "--model", "m"])
    if installs:
        (pip, _), (again, more) = calls
        assert "litellm" in " ".join(pip)
        assert "torch" not in " ".join(pip)
        assert again[-4:] == ["tooltrust", "check", "--model", "m"]
        monkeypatch.setattr("os.environ", more["env"])
        rerun_with_everything([])
    assert len(calls) == 2 * installs
