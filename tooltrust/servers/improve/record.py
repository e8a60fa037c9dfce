"""What a folder remembers between runs: the split, and each test on its held-out part.

The file is only appended to. It outlives `--fresh` and a failed run, as the writer's memory does.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path

from tooltrust.core.errors import InputError, refuse_newer
from tooltrust.core.files.ownership import OutputFolder
from tooltrust.core.types import Json, digest
from tooltrust.servers.improve.split import Split, mark_of, text_of

FILE_NAME, FORMAT = "split.jsonl", 1


@dataclass
class SplitRecord:
    """`training` has texts. `held_out` has only marks, each with how many tests came before it.

    `tests` has each tested set's hash, or "" for no change. `seed` made the first split.
    """

    folder: Path
    seed: int | None = None
    training: list[str] = field(default_factory=list)
    held_out: dict[str, int] = field(default_factory=dict)
    tests: list[str] = field(default_factory=list)
    _briefs: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "SplitRecord":
        record, path = cls(folder), folder / FILE_NAME
        try:
            lines = path.read_bytes().splitlines() if path.is_file() else []
            for line in filter(bytes.strip, lines):
                record._take(json.loads(line))
        except (OSError, ValueError, RecursionError):
            raise InputError(
                f"{path} is not the record that `tooltrust improve` keeps of its split. Restore"
                " it, or choose another folder with --out."
            ) from None
        return record

    def add_split(self, parts: Split, seed: int) -> None:
        """Remember the queries that are new to each part."""
        known = set(self.training)
        training = [text for text in map(text_of, parts.training) if text not in known]
        held_out = sorted({*map(mark_of, parts.held_out)} - self.held_out.keys())
        if training or held_out:
            self._append({"seed": seed, "training": training, "held_out": held_out})

    def briefs(self, parts: Split) -> list[str]:
        """The ids of the briefs that showed none of these held-out queries. Today's is last."""
        return [*self._briefs, _id_of([*self.training, *map(text_of, parts.training)])]

    def add_test(self, changes: str) -> None:
        self._append({"tested": changes})

    def tests_on(self, parts: Split) -> list[str]:
        """The tests that may have used any of today's held-out queries."""
        return self.tests[min(self.held_out[mark_of(case)] for case in parts.held_out) :]

    def _append(self, line: Json) -> None:
        line = {"format": FORMAT, **line}
        OutputFolder(self.folder).append(FILE_NAME, f"{json.dumps(line)}\n".encode())
        self._take(line)

    def _take(self, line: object) -> None:
        match line:
            case {"format": int(version)} if version > FORMAT:
                refuse_newer(str(self.folder / FILE_NAME), version, FORMAT)
            case {"seed": int(seed), "training": list(training), "held_out": list(held_out)}:
                self.seed = seed if self.seed is None else self.seed
                self.training += map(str, training)
                self._briefs.append(_id_of(self.training))
                self.held_out = dict.fromkeys(map(str, held_out), len(self.tests)) | self.held_out
            case {"tested": str(changes)}:
                self.tests.append(changes)
            case _:
                raise ValueError(line)


def _id_of(training: list[str]) -> str:
    return f"b{digest(sorted(set(training)))[:7]}"  # with a letter, so that YAML reads it as text
