"""Write the example report and the README's matrix again, from the stored replies of a real model.

Run it after a change to the reports: python examples/rebuild_report.py
"""

import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
STORE = ROOT / "tests/fixtures/example-run.sqlite.xz"
NAMES = ("report.html", "matrix.svg")


def rebuilt() -> dict[Path, str]:
    """The text that each example file should have."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "store.sqlite").write_bytes(lzma.decompress(STORE.read_bytes()))
        command = [sys.executable, "-m", "tooltrust", "report", folder]
        subprocess.run(command, check=True, capture_output=True)
        return {ROOT / "examples" / name: Path(folder, name).read_text("utf-8") for name in NAMES}


if __name__ == "__main__":
    for path, text in rebuilt().items():
        path.write_text(text, encoding="utf-8", newline="\n")
