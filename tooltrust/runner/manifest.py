"""What a study's run folder is a run of, and which changes to that it can take."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from tooltrust.core.errors import FolderTakenError, InputError, refuse_newer
from tooltrust.core.model import Model
from tooltrust.core.types import Json, digest
from tooltrust.runner.job import helper_name
from tooltrust.runner.store import Store

DOCUMENT = "study"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    """All that is needed, beside the store's replies and documents, to write the results again.

    `fixed` holds the settings that cannot change once the folder has a reply. A refusal shows
    them by name and value, so keep them short: a file's hash, not its contents. `free` holds
    those that the latest command decides, such as a limit. Both are plain JSON, and both appear
    in results.json. `models` maps a name to its fingerprint; models can be added.
    """

    study: str
    command: str
    fixed: Json
    free: Json
    models: Mapping[str, Json]

    @classmethod
    def of(
        cls, study: str, command: str, fixed: Json, free: Json, models: Iterable[Model]
    ) -> "Manifest":
        return cls(study, command, fixed, free, {one.name: one.fingerprint for one in models})

    @classmethod
    def load(cls, store: Store, study: str) -> "Manifest":
        """Raises InputError unless the store holds a run of this study."""
        if study_of(store) != study:
            raise InputError(
                f"{store.folder} holds no run of `tooltrust {study}`. Give a folder that it has"
                " written."
            )
        saved = store.document(DOCUMENT)
        refuse_newer(f"The run in {store.folder}", saved.pop("format"), FORMAT)
        return cls(**saved)

    @property
    def settings(self) -> Json:
        return self.fixed | self.free

    def folder_name(self) -> str:
        return f"{self.study}-{folder_name([*self.models], [self.fixed, self.models])}"

    def check_fits(self, store: Store) -> None:
        """Raise InputError if this run would mix with, or hide, what the store holds."""
        if store.document(DOCUMENT) is None:
            return
        old = Manifest.load(store, self.study)
        answered = [model for model in old.models if store.has_replies(model)]
        renewed = {
            role: self.fixed.get(role)
            for role, setting in old.fixed.items()
            if _is_function(setting) and not store.has_replies(helper_name(role))
        }
        conflicts = [
            changed(old.fixed | renewed, self.fixed),
            *model_conflicts(old.models, self.models, answered),
        ]
        if store.has_replies() and any(conflicts):
            raise FolderTakenError(
                f"{store.folder} holds a run with other settings:"
                f" {'; '.join(filter(None, conflicts))}. Use its settings to go on with it (models"
                " can be added), or choose another folder with --out."
            )

    def save(self, store: Store) -> None:
        """Call `check_fits` first."""
        old = store.document(DOCUMENT)
        if old and not same(old["fixed"], self.fixed) and not store.has_replies():
            store.forget_documents()  # made under other settings, and never shown to a model
        store.save({DOCUMENT: {"format": FORMAT} | asdict(self)})


def _is_function(setting: object) -> bool:
    """Whether it names a helper that is a function, whose replies are dropped once it changes."""
    return isinstance(setting, dict) and "function" in setting.get("fingerprint", ())


def study_of(store: Store) -> str | None:
    """The command whose run the store holds, `audit` and `check` included."""
    if saved := store.document(DOCUMENT):
        return str(saved["study"])
    return next((name for name in ("audit", "check") if store.document(name) is not None), None)


def folder_name(models: Sequence[str], fixed: object) -> str:
    """Named after all that a folder cannot change, so that the same command resumes in it."""
    first = re.sub(r"[^A-Za-z0-9.]+", "-", models[0].rstrip("/").rpartition("/")[2])
    name = first.strip("-.")[:40] if len(models) == 1 else f"{len(models)}-models"
    return f"{name}-{digest(fixed)[:6]}"


def changed(before: Json, now: Json) -> str:
    """The keys that differ, with both values; "" if none does."""
    keys = [key for key in {**before, **now} if not same(before.get(key), now.get(key))]
    return ", ".join(
        f"{key} {before.get(key)!s:.200} against {now.get(key)!s:.200}" for key in keys
    )


def same(one: object, other: object) -> bool:
    """Equal once stored, where a tuple is a list."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def model_conflicts(
    before: Mapping[str, Json], now: Mapping[str, Json], answered: Iterable[str]
) -> Iterator[str]:
    """A model that has `answered` may neither be dropped nor change its fingerprint."""
    for model in answered:
        if model not in now:
            yield f"it also has the model {model}"
        elif differences := changed(before[model], now[model]):
            yield f"{model} is not the same ({differences})"
