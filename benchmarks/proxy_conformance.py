"""The official MCP conformance suite against its reference server, directly and through the proxy.

python benchmarks/proxy_conformance.py DIR [--tooltrust COMMAND] [--only direct|proxy]

Needs Node 22 on PATH. The suite (npm) and the reference server (an example in the source
distribution of the Python SDK) are installed under DIR, unless they are there. Everything listens
on loopback. Exits with 1 if a scored scenario passes directly and fails through the proxy.
"""

import argparse
import json
import shlex
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path

import yaml

SUITE = "@modelcontextprotocol/conformance"
RELEASE = "0.2.0-alpha.12"
REVISIONS = ("2025-11-25", "2026-07-28")


def install(folder):
    """The folders of the suite and of the reference server."""
    suite, sdk = folder / "node_modules" / SUITE, f"mcp-{version('mcp')}"
    if not suite.exists():
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(
            ["npm", "install", "--prefix", folder, *quiet, f"{SUITE}@{RELEASE}"], check=True
        )
    if not (folder / sdk).exists():
        source = ["--no-deps", "--no-binary", "mcp", sdk.replace("-", "==")]
        subprocess.run([sys.executable, "-m", "pip", "download", "-d", folder, *source], check=True)
        with tarfile.open(folder / f"{sdk}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return suite, folder / sdk / "examples" / "servers" / "everything-server"


@contextmanager
def listening(argv, **options):
    """Run a command whose last argument is to be a free port, and give its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*argv, str(port)], **options) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            else:
                raise SystemExit(f"{argv} did not start.")
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.terminate()


def failures(suite, url, revision, out):
    """The failed checks of each scenario that ran."""
    argv = ["node", suite / "dist" / "index.js", "server", "--url", url, "-o", out]
    subprocess.run([*argv, "--requirements", revision], stdout=subprocess.DEVNULL, check=False)
    found = {}
    for path in out.glob("server-*/checks.json"):
        name = path.parent.name.removeprefix("server-").rsplit("-", 6)[0]  # less the time
        checks = json.loads(path.read_text())
        found[name] = [c for c in checks if c["status"] == "FAILURE"]
    return found


def run(suite, reference, revision, proxy):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        argv = [sys.executable, "-m", "mcp_everything_server", "--log-level", "CRITICAL", "--port"]
        hushed = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        url = stack.enter_context(listening(argv, cwd=reference, **hushed))
        if proxy:
            config = folder / "servers.json"
            config.write_text(json.dumps({"mcpServers": {"reference": {"url": url}}}))
            flags = ["proxy", config, "--history", folder / "history.sqlite", "--listen"]
            url = stack.enter_context(listening([*proxy, *flags]))
        return failures(suite, url, revision, folder / "results")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument(
        "--tooltrust", type=shlex.split, default=[sys.executable, "-m", "tooltrust"]
    )
    parser.add_argument("--only", choices=["direct", "proxy"])
    parser.add_argument("--revision", choices=REVISIONS)
    options = parser.parse_args()
    suite, reference = install(options.folder.resolve())
    ways = {"direct": None, "proxy": options.tooltrust}
    worse = False
    for revision in [options.revision] if options.revision else REVISIONS:
        scored = yaml.safe_load((suite / "requirements" / f"{revision}.yaml").read_text())["server"]
        passed = {}
        for way in [options.only] if options.only else ways:
            found = run(suite, reference, revision, ways[way])
            passed[way] = {name for name in scored if found.get(name) == []}
            print(f"{revision} {way}: {len(passed[way])} of {len(scored)}", flush=True)
            for name, checks in sorted(found.items()):
                said = "; ".join(f"{c['id']}: {c.get('errorMessage', '')[:150]}" for c in checks)
                if checks:
                    print(f"  {name}{' (not scored)' * (name not in scored)}: {said[:600]}")
        worse |= not options.only and not passed["direct"] <= passed["proxy"]
    raise SystemExit(worse)


if __name__ == "__main__":
    main()
