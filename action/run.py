"""Run `check`, or with queries `eval`, for the GitHub action. Inputs arrive as variables."""

import hashlib
import json
import os
import secrets
import shlex
import subprocess
import sys
from collections.abc import Mapping
from itertools import chain, count
from pathlib import Path

from tooltrust import cli
from tooltrust.core.errors import Exit, InputError
from tooltrust.runner.folder import read_results, written_by

DEFAULT_OUT = "tooltrust-report"


def split(line: str, windows: bool = os.name == "nt") -> list[str]:
    """Split a line into words. On Windows a backslash is part of a path, not an escape."""
    words = shlex.shlex(line if windows else line.replace("\\\n", ""), posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = "" if windows else "\\"
    try:
        return list(words)
    except ValueError as error:
        raise InputError(
            f"The input args or command cannot be split into words: {error}."
        ) from None


def arguments(given: Mapping[str, str]) -> list[str]:
    """The command line for the action's inputs, without --out."""
    command, flags = "check", {"--fail-on": "FAIL_ON", "--baseline": "BASELINE"}
    if given.get("QUERIES") or given.get("BEFORE"):
        command, flags = "eval", {"--queries": "QUERIES", "--before": "BEFORE"}
        given = {**given, "BEFORE": at_base(given.get("BEFORE") or given.get("BASELINE"), given)}
    words, server = [command, *split(given.get("ARGS", ""))], split(given.get("COMMAND", ""))
    if "--" in words:  # as on the command line. The other inputs must not become the server's
        at = words.index("--")
        if server and words[at + 1 :]:
            raise InputError("The input args has a command after --, and so has command. Keep one.")
        words, server = words[:at], server or words[at + 1 :]
    words += [f"{flag}={given[name]}" for flag, name in flags.items() if given.get(name)]
    targets = filter(None, map(str.strip, given.get("TARGETS", "").splitlines()))
    words += [f"./{target}" if target.startswith("-") else target for target in targets]
    return [*words, "--", *server]


def at_base(before: str | None, given: Mapping[str, str]) -> str:
    """A committed file as the base of the change has it, since the change may also update it."""
    base = base_of_change(given)
    if not (before and base and os.path.exists(before)):  # noqa: PTH110
        return before or ""
    is_outside = (
        not Path(before)
        .resolve()
        .is_relative_to(Path(given.get("GITHUB_WORKSPACE", ".")).resolve())
    )
    if is_outside or git("ls-files", "--", before) == "":  # an earlier step made it
        return before
    if not git("rev-parse", "--verify", "--quiet", f"{base}^{{tree}}"):
        branch = base.removeprefix("origin/")
        wanted = base if branch == base else f"+refs/heads/{branch}:refs/remotes/{base}"
        is_shallow = git("rev-parse", "--is-shallow-repository") == "true"
        if (
            git("fetch", "--no-tags", *(["--depth=1"] if is_shallow else []), "origin", wanted)
            is None
        ):
            raise InputError(
                f"Cannot fetch {base}, whose copy of {before} is needed. The job needs git, and"
                " actions/checkout with fetch-depth: 0."
            )
    path = f"./{Path(os.path.relpath(before)).as_posix()}"
    if git("cat-file", "-e", f"{base}:{path}") is not None:
        return f"git:{base}:{path}"
    # Each rename is its status, its old path and its new one, from the repository's root.
    renames = (git("diff", "-z", "--name-status", "-M20%", "--diff-filter=R", base) or "").split(
        "\0"
    )
    moved = dict(zip(renames[2::3], renames[1::3], strict=False))
    if old := moved.get(git("ls-files", "-z", "--full-name", "--", before).rstrip("\0")):
        return f"git:{base}:{old}"
    print("The base of this change has no copy of the earlier catalogue, so the change's is used.")
    return before


def base_of_change(given: Mapping[str, str]) -> str | None:
    """A pull request's base branch, or the commit before a push or a merge group."""
    if branch := given.get("GITHUB_BASE_REF"):
        return f"origin/{branch}"
    path = Path(given.get("GITHUB_EVENT_PATH", ""))
    event = json.loads(path.read_bytes()) if path.is_file() else {}
    commit = event.get("merge_group", {}).get("base_sha") or event.get("before") or ""
    return commit if commit.strip("0") else None  # a new branch has zeros


def git(*words: str) -> str | None:
    """What git prints, or None if it fails."""
    try:
        done = subprocess.run(["git", *words], capture_output=True)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\r\n")


def default_folder(words: list[str], job_temp: str | None) -> Path:
    """The first of tooltrust-report, tooltrust-report-2, ... that this step may use.

    It skips a link, another command's report, and a folder that an earlier step of this job used
    with other inputs. The runner empties `job_temp` for each job.
    """
    step = hashlib.sha256(ascii(words).encode()).hexdigest()
    for name in chain([DEFAULT_OUT], (f"{DEFAULT_OUT}-{number}" for number in count(2))):
        folder = Path(name)
        if folder.is_symlink() or written_by(folder) not in (None, words[0]):
            continue
        if not job_temp:
            break
        claim = Path(job_temp, f"{name}.step")
        if not claim.exists() or claim.read_text() == step:
            claim.write_text(step)
            break
    return folder


def identity(path: Path) -> tuple[int, int] | None:
    """A value that changes whenever the file is written again."""
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def run_tooltrust(words: list[str]) -> int:
    """Run the command line in this process, whose Python has found its library already."""
    # A server's Python must not load the action's libpython. See python.sh.
    if library_path := os.environ.pop("JOB_LD_LIBRARY_PATH", None):
        os.environ["LD_LIBRARY_PATH"] = library_path
    elif library_path is not None:
        del os.environ["LD_LIBRARY_PATH"]
    # The runner would obey a line of a description that looks like a workflow command.
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
    try:
        cli.main(words)
    except SystemExit as stop:
        return int(stop.code or 0)
    finally:
        sys.stderr.flush()
        print(f"::{token}::", flush=True)
    return Exit.DONE


def main() -> int:
    given = dict(os.environ)
    if given.get("FAIL_ON", "") not in ("", "error", "warning", "never"):
        print("Error: the input fail-on takes error, warning or never.")
        return Exit.BAD_INPUT
    try:
        words = arguments(given)
    except InputError as error:
        print(f"Error: {' '.join(str(error).split())}")
        return Exit.BAD_INPUT
    out = Path(given["OUT"].partition("\n")[0] or DEFAULT_OUT)
    if out == Path(DEFAULT_OUT):
        out = default_folder(words, given.get("RUNNER_TEMP"))
    summary, sarif = out / "summary.md", out / "results.sarif"
    earlier = identity(sarif)
    code = run_tooltrust([words[0], f"--out={out}", *words[1:]])
    if identity(sarif) in (None, earlier):  # this step wrote no report
        return code

    with Path(given["GITHUB_STEP_SUMMARY"]).open("ab") as file:
        file.write(summary.read_bytes() + b"\n")
    with Path(given["GITHUB_OUTPUT"]).open("ab") as file:
        file.write(f"sarif={sarif.as_posix()}\n".encode())
    # eval has no --fail-on. As in check, bad input and an unfinished run still fail the job.
    finished = (read_results(out) or {}).get("complete")
    is_verdict = code == Exit.OVER_THRESHOLD or (code == Exit.INCOMPLETE and finished)
    return Exit.DONE if is_verdict and given.get("FAIL_ON") == "never" else code


if __name__ == "__main__":
    sys.exit(main())
