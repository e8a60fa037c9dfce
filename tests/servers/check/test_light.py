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
from tooltrust.cli.hook import install_and_rerun

ROOT = Path(__file__).parents[3]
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
        ("", "tooltrust.toml", "[check]\nmodel='m'", True),
        ("", "pyproject.toml", "[tool.tooltrust.check]\nmodel='m'", True),
        ("", "pyproject.toml", "[broken", False),
    ],
)
def test_everything_is_installed_only_for_a_model(monkeypatch, args, file, text, everything):
    monkeypatch.setenv("ARGS", args)
    Path(file).write_text(text)
    assert (INSTALL["requirements"]() == EVERYTHING) == everything


@pytest.mark.parametrize(
    ("args", "settings", "torch"),
    [
        ("--retriever hybrid", "", True),
        ("--model=local/m", "", True),
        ("--model openai/m --model 'SmolLM3-3B'", "", True),
        ("--model smollm3-3b --model openai/m --api-base openai/m=http://localhost", "", True),
        ("", "model = ['openai/m', 'smollm3-3b']", True),
        ("", "model = 'smollm3-3b'\napi_base = 'http://localhost/v1?a=b'", False),
        ("--model openai/m", "model = 'smollm3-3b'", False),
    ],
)
def test_torch_is_installed_for_what_runs_here(monkeypatch, args, settings, torch):
    monkeypatch.setenv("ARGS", args)
    Path("tooltrust.toml").write_text(f"[check]\n{settings}")
    assert any(name.startswith("torch") for name in INSTALL["requirements"]()) == torch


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
        install_and_rerun("litellm", ["check", "--model", "m"])
    if installs:
        (pip, _), (again, more) = calls
        assert "litellm" in " ".join(pip)
        assert "torch" not in " ".join(pip)
        assert again[-4:] == ["tooltrust", "check", "--model", "m"]
        monkeypatch.setattr("os.environ", more["env"])
        install_and_rerun("litellm", [])
    assert len(calls) == 2 * installs


def test_a_hook_installs_torch_for_a_short_name(monkeypatch, tooltrust):
    calls = []
    Path(".install_state_v2").touch()
    monkeypatch.setattr(sys, "prefix", str(Path.cwd()))
    monkeypatch.setenv("TOOLTRUST_HOOK_INSTALLED", "base")
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(subprocess, "call", lambda argv, **_: calls.append(argv) or 0)
    assert tooltrust("check", write_tools("t.json", tool()), "--model", "smollm3-3b").code == 0
    assert any(word.startswith("torch") for word in calls[0])


SLOW = (
    *("pydantic", "jsonschema", "jinja2", "numpy", "mcp", "yaml", "tqdm", "rich", "sqlite3"),
    *("litellm", "torch", "pandas", "scipy", "httpx"),
    *("tooltrust.models", "tooltrust.audit", "tooltrust.when_to_call", "tooltrust.servers.eval"),
    *("tooltrust.runner.execution", "tooltrust.servers.check.measured", "tooltrust.cli.commands"),
    *("tooltrust.servers.catalogs.configs", "tooltrust.servers.catalogs.skills"),
)


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_a_check_of_a_file_imports_only_what_it_uses(form):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "from tooltrust.cli import main; main()"
    )
    words = ["check", write_tools("tools.json", tool(description=BOASTING)), "--format", form]
    ran = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    modules = set(ran.stderr.split())
    assert (ran.returncode, "tooltrust.servers.check.gate" in modules) == (1, True)
    assert modules.isdisjoint(SLOW), modules & set(SLOW)
