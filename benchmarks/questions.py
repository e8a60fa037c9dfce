"""Show that reading `--questions` takes time in proportion to the file.

    python benchmarks/questions.py

Prints processor time a question at each size, as a ratio to the smallest.
"""

import tempfile
import time
from pathlib import Path

from tooltrust.when_to_call.utility.questions import load

SIZES = (500, 2_000, 8_000)
ROWS = {
    "all answers differ": lambda n: f"Who keeps lighthouse {n}?,Keeper {n},{n}",
    "yes or no": lambda n: f"Is lighthouse {n} lit?,{'yes' if n % 2 else 'no'},{n}",
    "one answer, chained clusters": lambda n: (
        f"Is {'the ' * (n % 2)}lighthouse {n // 2} lit?,yes,{(n + 1) // 2}"
    ),
}


def seconds_each(path: Path, kind: str, size: int) -> float:
    rows = map(ROWS[kind], range(size))
    path.write_text("\n".join(["question,answer,cluster", *rows]), encoding="utf-8")
    start = time.process_time()
    assert len(load(path).questions) == size
    return (time.process_time() - start) / size


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for kind in ROWS:
            times = [seconds_each(Path(folder, "questions.csv"), kind, size) for size in SIZES]
            ratios = (f"{n:,}: {t / times[0]:.2f}" for n, t in zip(SIZES, times, strict=True))
            print(f"{kind} ({times[0] * 1000:.2f} ms a question)", *ratios, sep="   ")


if __name__ == "__main__":
    main()
