"""Record what a release does: `python -m tests.released.record PATH/TO/tooltrust [SCENARIO]...`.

It replaces `pins/`, which holds release 3bc7455. Never record with the tree under test: a
deliberate correction goes into `corrections.py`.
"""

import json
import os
import subprocess
import sys
import tarfile
import tempfile
from io import BytesIO
from pathlib import Path

from tests.released import scenarios
from tests.released.flags import COMMANDS, read_flags
from tests.released.scenarios import PINS, SCENARIOS
from tests.support.providers import KEY

UNPINNED = ("report.html", "store.lock")
PREFLIGHT = "What is the weather in Paris right now?"
CALLS = (
    "{% for call in m.tool_calls or [] %}"
    "<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
)


def run(executable, words, folder):
    environment = os.environ | {"OPENAI_API_KEY": KEY, "HF_HUB_OFFLINE": "1"}
    ran = subprocess.run(
        [executable, *words], cwd=folder, env=environment, capture_output=True, text=True
    )
    if ran.returncode not in (0, 1, 3) or "Traceback" in ran.stderr:
        sys.exit(f"{' '.join(words)} exited with {ran.returncode}:\n{ran.stdout}{ran.stderr}")
    return ran


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name not in UNPINNED)
    return {path.relative_to(folder).as_posix() for path in found}


def pack(name, folder, files):
    with tarfile.open(PINS / f"{name}.tar.xz", "w:xz") as archive:
        for file in sorted(files):
            content = (folder / file).read_bytes()
            if str(folder).encode() in content:
                sys.exit(f"{file} of {name} holds a path of this machine.")
            member = tarfile.TarInfo(file)
            member.size = len(content)
            archive.addfile(member, BytesIO(content))


def record(executable, name, server, pinned):
    scenario = SCENARIOS[name]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for earlier in ("inputs", *scenario.after):
            scenarios.unpack(earlier, folder)
        if "local/tiny" in scenario.command:
            from tests.support import tiny_models

            template = tiny_models.TEMPLATE.replace("{{ m.content }}", "{{ m.content }}" + CALLS)
            tiny_models.save(folder / "tiny", template=template)
        before = files_in(folder)
        server.requests.clear()
        ran = run(executable, scenario.words(server.server_port, pinned), folder)
        written = files_in(folder) - before
        pack(name, folder, written)
    (out,) = {Path(file).parent.as_posix() for file in written}
    trials = (seen for seen in server.requests if not seen.query.startswith(PREFLIGHT))
    return {
        "port": server.server_port,
        "exit_code": ran.returncode,
        "folder": out,
        "files": sorted(Path(file).name for file in written),
        "prompts": " ".join(sorted(set(map(scenarios.prompt_id, trials)))),
    }


def save(name, content):
    (PINS / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n")


def main(executable, names):
    PINS.mkdir(exist_ok=True)
    pinned = json.loads((PINS / "runs.json").read_text()) if names else {}
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        scenarios.write_inputs(folder)
        pack("inputs", folder, files_in(folder))
        if not names:
            helps = {name: run(executable, [*name.split(), "-h"], folder) for name in COMMANDS}
            save("flags", {name: read_flags(ran.stdout) for name, ran in helps.items()})
    with scenarios.serve_models(scenarios.recorded_answer) as server:
        for name in names or SCENARIOS:
            pinned[name] = record(executable, name, server, pinned)
            print(name, pinned[name]["exit_code"], pinned[name]["folder"], flush=True)
            save("runs", pinned)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
