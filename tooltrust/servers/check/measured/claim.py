"""Which run folder a measured check may use."""

from dataclasses import dataclass

from tooltrust.core.errors import InputError
from tooltrust.core.model import Model
from tooltrust.runner.manifest import folder_name, same
from tooltrust.runner.store import Store

DOCUMENT = "check"


@dataclass(frozen=True)
class ModelClaim:
    """A folder that belongs to models alone, so that a changed tool costs only its own requests."""

    model: Model

    def folder_name(self) -> str:
        return f"check-{folder_name([self.model.name], [self.model.name, self.model.fingerprint])}"

    def check_fits(self, store: Store) -> None:
        """Replies are filed by the model's name, so that name must not change its meaning."""
        name, known = self.model.name, store.document(DOCUMENT) or {}
        if store.has_replies(name) and not same(known.get(name), self.model.fingerprint):
            raise InputError(
                f"{store.folder} holds replies of another {name} (its weights, precision, server"
                " or settings differ). Add --fresh, or choose another folder with --out."
            )

    def save(self, store: Store) -> None:
        known = store.document(DOCUMENT) or {}
        store.save({DOCUMENT: known | {self.model.name: self.model.fingerprint}})
