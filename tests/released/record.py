"""Record what a release does: `python -m tests.released.record CHECKOUT [SCENARIO]...`.

CHECKOUT is a clone at the release's commit, installed in its own `.venv`. With no SCENARIO, all
of `pins/RELEASE` is replaced. A deliberate change is never recorded: it goes into `corrections.py`.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

from tests.released.differences import PAGES
from tests.released.flags import read_commands, read_flags
from tests.released.inputs import write_inputs
from tests.released.scenarios import PINS, RELEASES, SCENARIOS, prepare, recorded
from tests.released.served_models import answered_prompts, recorded_answer, serve_models
from tests.support.providers import KEY

CALLS = (
    "{% for call in m.tool_calls or [] %}"
    "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
)


def release_of(checkout):
    """The commit, or an exit if the checkout is anything but a release."""
    describe = ["git", "-C", checkout, "describe", "--always", "--dirty", "--exclude=*"]
    commit = subprocess.check_output([*describe, "--abbrev=7"], text=True).strip()
    if commit not in RELEASES:
        sys.exit(f"{checkout} is at {commit}, which is none of {', '.join(RELEASES)}.")
    return commit


def run(executable, words, folder):
    environment = os.environ | {"OPENAI_API_KEY": KEY, "HF_HUB_OFFLINE": "1", "PYTHONPATH": ""}
    ran = subprocess.run(
        [executable, *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    if ran.returncode not in (0, 1, 3) or "Traceback" in ran.stderr:
        sys.exit(f"{' '.join(words)} exited with {ran.returncode}:\n{ran.stdout}{ran.stderr}")
    return ran


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder) for path in paths}


def pack(pin, folder, files):
    with tarfile.open(PINS / f"{pin}.tar.xz", "w:xz") as archive:
        for file in sorted(files):
            content = (folder / file).read_bytes()
            if str(folder).encode() in content:
                sys.exit(f"{file} of {pin} holds a path of this machine.")
            member = tarfile.TarInfo(file.as_posix())
            member.size = len(content)
            archive.addfile(member, BytesIO(content))


def record_run(executable, pin, server, runs):
    scenario = SCENARIOS[pin]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        prepare(pin, folder)
        if "local/tiny" in scenario.command:
            from tests.support import tiny_models

            template = tiny_models.TEMPLATE.replace("{{ m.content }}", "{{ m.content }}" + CALLS)
            tiny_models.save(folder / "tiny", template=template)
        before = files_in(folder)
        server.requests.clear()
        ran = run(executable, scenario.words(server.server_port, runs), folder)
        written = files_in(folder) - before
        written = {file for file in written if scenario.with_pages or file.suffix not in PAGES}
        pack(pin, folder, written)
    out = next((file.parent for file in written if file.name == "results.json"), Path())
    return {
        "port": server.server_port,
        "exit_code": ran.returncode,
        "folder": out.as_posix(),
        "files": sorted(file.name for file in written if file.parent == out),
        "prompts": " ".join(sorted(set(answered_prompts(server)))),
    }


def record_flags(executable, folder, command=""):
    """The flags of a command and of all those below it."""
    help_text = run(executable, [*command.split(), "-h"], folder).stdout
    flags = {command: read_flags(help_text)}
    for name in read_commands(help_text):
        flags |= record_flags(executable, folder, f"{command} {name}".strip())
    return flags


def save(release, name, content):
    (PINS / release / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n")


def main(checkout, names):
    release, programs = release_of(checkout), checkout / ".venv" / "bin"
    (PINS / release).mkdir(exist_ok=True)
    runs = recorded(release, "runs") if names else {}
    with serve_models(recorded_answer) as server, tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_inputs(folder)
        pack(f"{release}/inputs", folder, files_in(folder))
        for name in names or RELEASES[release]:
            runs[name] = record_run(programs / "tooltrust", f"{release}/{name}", server, runs)
            print(name, runs[name]["exit_code"], runs[name]["folder"], flush=True)
            save(release, "runs", runs)
        if not names:
            save(release, "flags", record_flags(programs / "tooltrust", folder))
        if not names and release != "3bc7455":  # which had no functions that run a study
            script = ["-P", str(Path(__file__).with_name("program.py")), server.url]
            save(release, "program", json.loads(run(programs / "python", script, folder).stdout))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
