"""Run `check`, or with queries `eval`, for the GitHub action. Inputs arrive as variables."""

import os
import secrets
import shlex
import subprocess
import sys
from pathlib import Path


def split(line: str, windows: bool = os.name == "nt") -> list[str]:
    """On Windows a backslash is part of a path, not an escape."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = "" if windows else "\\"
    return list(words)


def main() -> int:
    given = os.environ
    out = Path(given["OUT"].partition("\n")[0])
    words = [f"--out={out}", *split(given.get("ARGS", ""))]
    command, flags = "check", {"--fail-on": "FAIL_ON", "--baseline": "BASELINE"}
    if given.get("QUERIES") or given.get("BEFORE"):
        before = "BEFORE" if given.get("BEFORE") else "BASELINE"
        command, flags = "eval", {"--queries": "QUERIES", "--before": before}
    for flag, name in flags.items():
        words += [f"{flag}={given[name]}"] if given.get(name) else []
    targets = filter(None, map(str.strip, given.get("TARGETS", "").splitlines()))
    words += [f"./{target}" if target.startswith("-") else target for target in targets]
    words += ["--", *split(given.get("COMMAND", ""))]
    summary, sarif = out / "summary.md", out / "results.sarif"
    for earlier in (summary, sarif):
        earlier.unlink(missing_ok=True)

    # The runner would obey a line of a description that looks like a workflow command.
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    check = [sys.executable, "-I", "-X", "utf8", "-m", "tooltrust", command, *words]
    code = subprocess.call(check, stderr=subprocess.STDOUT)
    print(f"::{token}::", flush=True)

    if sarif.is_file() and summary.is_file():
        with Path(given["GITHUB_STEP_SUMMARY"]).open("ab") as file:
            file.write(summary.read_bytes())
        with Path(given["GITHUB_OUTPUT"]).open("ab") as file:
            file.write(f"sarif={sarif.as_posix()}\n".encode())
    return code


if __name__ == "__main__":
    sys.exit(main())
