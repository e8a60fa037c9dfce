"""What a study's run folder is a run of, and which changes to that it can take."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from tooltrust import __version__
from tooltrust.core.errors import InputError
from tooltrust.core.types import Json
from tooltrust.runner.changes import changed, model_conflicts, same
from tooltrust.runner.store import Store

DOCUMENT = "study"
FORMAT = 1
RESULTS_FORMAT = 1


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
    def load(cls, store: Store, study: str) -> "Manifest":
        """Raises InputError unless the store holds a run of this study."""
        if study_of(store) != study:
            raise InputError(
                f"{store.folder} holds no run of `tooltrust {study}`. Give a folder that it has"
                " written."
            )
        saved = store.document(DOCUMENT)
        if (version := saved.pop("format")) > FORMAT:
            raise InputError(
                f"The run in {store.folder} has format {version}, and this tooltrust reads up to"
                f" {FORMAT}. Upgrade tooltrust to open it."
            )
        return cls(**saved)

    @property
    def settings(self) -> Json:
        return self.fixed | self.free

    def check_fits(self, store: Store) -> None:
        """Raise InputError if this run would mix with, or hide, what the store holds."""
        if (found := study_of(store)) is None:
            return
        if found != self.study:
            raise _taken(store, found)
        old = Manifest.load(store, self.study)
        answered = [model for model in old.models if store.has_replies(model)]
        conflicts = [
            changed(old.fixed, self.fixed),
            *model_conflicts(old.models, self.models, answered),
        ]
        if store.has_replies() and any(conflicts):
            raise InputError(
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

    def results(self, store: Store, entries: Mapping[str, Json]) -> Json:
        """The fields that every results.json has, around each model's own figures.

        `entries` maps each model's name to its figures, among them a boolean `complete`.
        """
        models = [
            {"model": name, "fingerprint": fingerprint, "spent": asdict(store.spending(name))}
            | entries[name]
            for name, fingerprint in self.models.items()
        ]
        return {
            "format": RESULTS_FORMAT,
            "study": self.study,
            "tooltrust": __version__,
            "complete": all(entry["complete"] for entry in models),
            "command": self.command,
            "settings": self.settings,
            "models": models,
        }


def study_of(store: Store) -> str | None:
    """The command whose run the store holds, `audit` and `check` included."""
    if saved := store.document(DOCUMENT):
        return str(saved["study"])
    return next((name for name in ("audit", "check") if store.document(name) is not None), None)


def refuse_studies(store: Store) -> None:
    """For `audit` and `check`, which keep their own manifests."""
    if saved := store.document(DOCUMENT):
        raise _taken(store, saved["study"])


def _taken(store: Store, study: str) -> InputError:
    return InputError(
        f"{store.folder} holds a run of `tooltrust {study}`, whose results would be lost. Choose"
        " another folder with --out."
    )
