"""`--before git:REF -- COMMAND`: the earlier side is the ref's own code, or it is refused."""

import json
import os
import shutil
import sys
from pathlib import Path

import pip
import pytest

from tests.support.evaluating import SHOP, evaluate
from tests.support.repositories import (
    NODE_SERVER,
    PYTHON_SERVER,
    commit,
    git,
    make_vague,
    run,
    write,
)
from tooltrust.core.errors import InputError

PYTHON = sys.executable
FROM_SPEC = f"""{PYTHON_SERVER}
import os
serve(json.load(open(os.environ.get("SPEC") or sys.argv[-1].rpartition("=")[2])))
"""
FROM_PACKAGE = f"{PYTHON_SERVER}\nfrom shop_tools import TOOLS\nserve(TOOLS)\n"
PACKAGE = f"{PYTHON_SERVER}\nTOOLS = {SHOP!r}\ndef main():\n    serve(TOOLS)\n"
PROJECT = """
[project]
name = "shop-tools"
version = "1"
[project.scripts]
shop = "shop_tools:main"
"""
needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


@pytest.fixture(autouse=True)
def in_repository(isolated, monkeypatch):
    Path("my repo").mkdir()
    monkeypatch.chdir("my repo")
    monkeypatch.setenv("PWD", str(Path.cwd()))
    write({".gitignore": "node_modules\n.venv\n.env\nbuild\n*.egg-info\n__pycache__\n"})


def compare(*command):
    return evaluate(None, [], before="git:main", command=list(map(str, command)))


def assert_track_fails(*command):
    ran = compare(*command)
    assert (ran.exit_code, [edit.tool for edit in ran.results.change.edits]) == (1, ["track"])


def assert_refused(reason, *command):
    with pytest.raises(InputError, match=rf"(?s){reason}.*--before git:main:FILE"):
        compare(*command)


def pip_install(*words):
    """Install into a new `.venv`, with the pip and setuptools of the tests."""
    run(PYTHON, "-m", "venv", "--without-pip", ".venv")
    flags = ("-q", "--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed")
    variables = os.environ | {"PYTHONPATH": str(Path(pip.__file__).parents[1])}
    run(".venv/bin/python", "-m", "pip", "install", *flags, *words, env=variables)


def npm_install(*flags):
    run("npm", "install", "--offline", "--no-audit", "--no-fund", "--no-package-lock", *flags)


@pytest.mark.parametrize("way", ["relative", "absolute", "flag", "link", "shell", "variable", "up"])
def test_a_path_in_the_command_or_a_variable_leads_to_the_ref(way, monkeypatch):
    write({"server.py": FROM_SPEC, "spec.json": SHOP})
    commit()
    make_vague("spec.json")
    here = Path.cwd()
    Path("../link").symlink_to(here)
    command = {
        "absolute": [PYTHON, here / "server.py", here / "spec.json"],
        "flag": [PYTHON, "server.py", f"--spec={here}/spec.json"],
        "link": [PYTHON, "server.py", f"--spec={here.parent}/link/spec.json"],
        "up": [PYTHON, "server.py", "../my repo/spec.json"],
        "shell": ["sh", "-c", f'cd "{here}" && exec "{PYTHON}" server.py "$PWD/spec.json"'],
    }.get(way, [PYTHON, "server.py", "spec.json"])
    if way == "variable":
        monkeypatch.setenv("SPEC", str(here / "spec.json"))
    state = git("status", "--short", "-uno")
    assert_track_fails(*command)
    assert git("status", "--short", "-uno") == state


def test_pythonpath_leads_to_the_ref(monkeypatch):
    write({"server.py": FROM_PACKAGE, "libs/shop_tools.py": PACKAGE})
    commit()
    make_vague("libs/shop_tools.py")
    monkeypatch.setenv("PYTHONPATH", f"/nowhere{os.pathsep}{Path.cwd() / 'libs'}")
    assert_track_fails(PYTHON, "server.py")


@pytest.mark.parametrize(
    ("source", "flags"),
    [("packages/x/src", ["-e"]), ("packages/x", ["-e"]), ("packages/x/src", [])],
    ids=["editable by path", "editable by finder", "copied"],
)
def test_an_installed_package_of_the_project_is_the_refs(source, flags):
    module = f"{source}/shop_tools/__init__.py"
    write({"server.py": FROM_PACKAGE, "packages/x/pyproject.toml": PROJECT, module: PACKAGE})
    commit()
    make_vague(module)
    pip_install(*flags, "./packages/x")
    assert_track_fails(".venv/bin/python", "server.py")
    assert_track_fails(".venv/bin/shop")
    assert_refused("cannot be checked", ".venv/bin/python", "-I", "server.py")
    write({"packages/x/pyproject.toml": PROJECT.replace(":main", ":other")})
    assert_refused("entry point shop", ".venv/bin/shop")


@pytest.mark.parametrize("start", [". .venv/bin/activate && exec python", "exec .venv/bin/python"])
def test_a_script_may_name_the_environment_by_a_relative_path(start):
    module = "src/shop_tools/__init__.py"
    write({"server.py": FROM_PACKAGE, "pyproject.toml": PROJECT, module: PACKAGE})
    write({"start.sh": f"{start} server.py"})
    commit()
    make_vague(module)
    pip_install("-e", ".")
    assert_track_fails("sh", "start.sh")
    assert Path(".venv/pyvenv.cfg").exists()


@needs_npm
def test_dependencies_need_no_package_json():
    write({"app/server.js": f'require("runner")({json.dumps(SHOP)});'})
    commit()
    make_vague("app/server.js")
    write({"app/node_modules/runner/index.js": f"{NODE_SERVER}module.exports = serve;"})
    assert_track_fails("node", "app/server.js")


def test_uv_runs_the_ref_and_leaves_the_environment_alone(monkeypatch):
    uv = [pytest.importorskip("uv").find_uv_bin(), "run", "--python", PYTHON, "shop"]
    backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    write({"pyproject.toml": PROJECT + backend, "src/shop_tools/__init__.py": PACKAGE})
    commit()
    make_vague("src/shop_tools/__init__.py")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(Path("../cache").resolve()))
    assert_track_fails(*uv)
    assert_track_fails(*uv[:2], "--no-sync", "shop")
    monkeypatch.setenv("UV_PROJECT_ENVIRONMENT", str(Path(".venv").resolve()))
    assert_track_fails(*uv)
    where = run(".venv/bin/python", "-c", "import shop_tools; print(shop_tools.__file__)")
    assert Path(where.strip()).is_relative_to(Path.cwd())


@needs_npm
@pytest.mark.parametrize("kind", ["esm", "cjs", "copied"])
def test_an_npm_workspace_package_is_the_refs(kind):
    is_esm = kind == "esm"
    start = (
        'import tools from "@shop/tools";' if is_esm else 'const tools = require("@shop/tools");'
    )
    root = {"name": "shop", "scripts": {"start": "node server.js"}, "workspaces": ["packages/*"]}
    if kind == "copied":
        root |= {"workspaces": [], "dependencies": {"@shop/tools": "file:packages/tools"}}
    write(
        {
            "package.json": root | {"type": "module" if is_esm else "commonjs"},
            "server.js": f"{start}{NODE_SERVER}serve(tools);",
            "packages/tools/package.json": {"name": "@shop/tools", "version": "1.0.0"},
            "packages/tools/index.js": f"module.exports = {json.dumps(SHOP)};",
        }
    )
    commit()
    make_vague("packages/tools/index.js")
    npm_install(*(["--install-links"] if kind == "copied" else []))
    assert_track_fails("node", "server.js")
    if is_esm:
        assert_track_fails("npm", "start", "--silent")


@needs_npm
def test_a_third_party_package_is_used_unless_it_loads_todays_code():
    write(
        {
            "package.json": {"name": "shop", "workspaces": ["packages/*"]},
            "packages/tools/package.json": {"name": "tools", "version": "1.0.0"},
            "packages/tools/index.js": f"module.exports = {json.dumps(SHOP)};",
            "server.js": 'require("runner")(require("tools"));',
            "by_name.mjs": 'import load from "runner/load.mjs"; load("tools");',
        }
    )
    commit()
    make_vague("packages/tools/index.js")
    npm_install()
    write(
        {
            "node_modules/runner/index.js": f"{NODE_SERVER}module.exports = serve;",
            "node_modules/runner/load.mjs": f"{NODE_SERVER}export default async (name) =>"
            " serve((await import(name)).default);",
        }
    )
    assert_track_fails("node", "server.js")
    assert_refused("reads packages/tools/index.js from the working tree", "node", "by_name.mjs")


@pytest.mark.parametrize(
    "runtime", ["python", pytest.param("node", marks=needs_npm), "shell", "child"]
)
def test_a_server_that_reads_the_working_tree_is_refused(runtime):
    spec = json.dumps(str(Path("spec.json").absolute()))
    write(
        {
            "spec.json": SHOP,
            "server.py": f"{PYTHON_SERVER}\nserve(json.load(open({spec})))",
            "server.js": f"{NODE_SERVER}serve(JSON.parse(require('fs').readFileSync({spec})));",
            "from_spec.py": FROM_SPEC,
            "cat.py": f"{PYTHON_SERVER}\nimport subprocess\n"
            f"serve(json.loads(subprocess.check_output(['cat', {spec}])))",
            "start.sh": f'cp {spec} copy.json; exec "{PYTHON}" from_spec.py copy.json',
        }
    )
    commit()
    make_vague("spec.json")
    commands = {"python": [PYTHON, "server.py"], "node": ["node", "server.js"]}
    commands["child"] = [PYTHON, "cat.py"]
    assert_refused("working tree", *commands.get(runtime, ["sh", "start.sh"]))


def test_a_child_process_that_cannot_be_watched_is_refused():
    launcher = "import subprocess, sys\nsubprocess.run([sys.executable, *sys.argv[1:]], env={})"
    write({"launcher.py": launcher, "server.py": FROM_SPEC, "spec.json": SHOP})
    commit()
    assert_refused("cannot be checked", PYTHON, "launcher.py", "server.py", "spec.json")


def test_a_program_that_the_ref_lacks_is_refused():
    write({"spec.json": SHOP})
    commit()
    write({"built.py": FROM_SPEC, "built": f"#!{PYTHON}{FROM_SPEC}", "../outside.py": FROM_SPEC})
    Path("built").chmod(0o755)
    for command in ([PYTHON, "built.py"], [PYTHON, Path("built.py").absolute()], ["./built"]):
        assert_refused("today's code again", *command, "spec.json")
    shutil.copy("spec.json", "..")
    assert_refused("No Python or Node process", PYTHON, "../outside.py", "../spec.json")
    make_vague("spec.json")
    assert_track_fails(PYTHON, "../outside.py", "spec.json")


def test_tools_that_come_from_ignored_files_do_not_count_as_added():
    rest = {name: text for name, text in SHOP.items() if name != "track"}
    loads = (
        f"import glob\nextra = [json.load(open(f)) for f in glob.glob('build/*')]\ntools = {rest}"
    )
    write({"server.py": f"{PYTHON_SERVER}\n{loads}\nserve(tools | dict(*extra))"})
    commit()
    write({"build/track.json": {"track": "Vague."}})
    assert_refused(r"files that git ignores \(build\)", PYTHON, "server.py")


def test_a_server_may_use_its_settings_its_folder_and_a_new_file():
    described = f"{SHOP!r} | {{'where': os.getcwd() + open('.env').read()}}"
    write({"server.py": f"{PYTHON_SERVER}\nimport os\nserve({described})"})
    commit()
    write({".env": "NAME=shop", "build/log": "", "new.py": ""})
    assert compare(PYTHON, "server.py").results.change.edits == []
    make_vague("server.py")
    assert_track_fails(PYTHON, "server.py")


def test_code_in_a_submodule_is_the_refs_from_any_folder(monkeypatch):
    write({"../library/shop_tools.py": PACKAGE, "app/server.py": FROM_PACKAGE})
    commit("../library"), commit()
    git("submodule", "add", "-q", Path("../library").resolve(), "library")
    commit()
    make_vague("library/shop_tools.py")
    monkeypatch.setenv("PYTHONPATH", "../library")
    monkeypatch.chdir("app")
    assert_track_fails(PYTHON, "server.py")
