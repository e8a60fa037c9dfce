"""The patch on copies of real servers, which then list the new texts."""

import shutil
import subprocess
from pathlib import Path

from tests.support import mcp_real
from tooltrust.servers.catalogs import load
from tooltrust.servers.improve.patch import TextChange, make_patch, write_patch
from tooltrust.servers.improve.patch.listing import Listing

NEW = "Is \"new\", with `marks`, ${dollars}, \\n, ''' and\na second line."


def listed(*command):
    [server] = load([], command, may_start=lambda _: False)
    assert server.error is None
    return [server]


def changes_to_all(servers):
    uses = [(use, text) for use, text in Listing(servers).texts.items() if use.is_changeable]
    return [
        TextChange(use.server, use.tool, use.parameter, text, f"{number}. {NEW}")
        for number, (use, text) in enumerate(uses)
    ]


def assert_lists(patch, servers):
    listing = Listing(servers)
    new = {patch.listing.use_of(p.change): p.change.after for p in patch.placed}
    assert listing.texts == patch.listing.texts | new


def copy_python(package):
    [installed] = mcp_real.folder().glob(f"py/lib/*/site-packages/{package}")
    shutil.copytree(installed, package, ignore=shutil.ignore_patterns("__pycache__"))
    return str(mcp_real.folder() / "py" / "bin" / "python"), "-m", package


def test_git_applies_the_patch_to_a_python_server():
    command = copy_python("mcp_server_time")
    servers = listed(*command)
    patch = make_patch(servers, changes_to_all(servers))
    subprocess.run(["git", "apply", "-"], input=patch.text.encode(), check=True)
    assert_lists(patch, listed(*command))
    # These three hold the host's time zone, in f-strings.
    unplaced = [unplaced.change.parameter for unplaced in patch.unplaced]
    assert unplaced == ["timezone", "source_timezone", "target_timezone"]


def test_a_python_server_is_written_and_confirmed():
    """Its prompt has the name of its tool, and the text of a parameter."""
    command = copy_python("mcp_server_fetch")
    servers = listed(*command)
    patch = make_patch(servers, changes_to_all(servers))
    assert (len(patch.placed), patch.unplaced) == (5, ())
    assert write_patch(patch, lambda: listed(*command)) == []
    assert_lists(patch, listed(*command))


def test_git_applies_the_patch_to_a_typescript_server():
    """The package ships only its compiled code, so that stands in `src` and is built again."""
    modules = mcp_real.folder() / "node" / "node_modules"
    package = modules / "@modelcontextprotocol" / "server-filesystem"
    Path("src").mkdir()
    for script in package.glob("dist/*.js"):
        shutil.copy(script, f"src/{script.stem}.ts")
    shutil.copy(package / "package.json", ".")
    Path("node_modules").symlink_to(modules)

    def built():
        options = [
            "--noCheck",
            "--noResolve",
            "--lib",
            "es5",
            "--target",
            "es2022",
            "--outDir",
            "dist",
        ]
        compiler = modules / "typescript" / "bin" / "tsc"
        subprocess.run(["node", compiler, *options, *Path("src").iterdir()], check=True)
        return listed("node", "dist/index.js", ".")

    servers = built()
    patch = make_patch(servers, changes_to_all(servers))
    subprocess.run(["git", "apply", "-"], input=patch.text.encode(), check=True)
    assert_lists(patch, built())
    assert {placed.file for placed in patch.placed} == {"src/index.ts"}
    assert sum(placed.change.parameter is None for placed in patch.placed) == 14
