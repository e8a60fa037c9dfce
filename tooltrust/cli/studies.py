"""Which module writes the results of which study, for its own command, `report` and `compare`.

Such a module is imported only when a folder of its study is met. It has:

- `publication(store: Store) -> Publication`, which reads the store alone. It must cope with a
  run that was stopped at any point, even before its first reply.
- Optionally `comparison(stores: Mapping[str, Store], command: str) -> Publication`. The stores
  are by folder name, and may be just one; it raises InputError if they cannot be compared.
"""

from importlib import import_module
from types import ModuleType

from tooltrust.core.errors import InputError
from tooltrust.runner.manifest import study_of
from tooltrust.runner.store import Store

MODULES: dict[str, str] = {
    "necessity": "tooltrust.cli.necessity_run",
    "utility": "tooltrust.cli.utility_run",
}


def module_of(store: Store) -> ModuleType | None:
    """None for an audit, which `cli/publishing.py` writes itself."""
    study = study_of(store)
    if study == "audit":
        return None
    if study == "check":
        raise InputError(
            f"{store.folder} holds a run of `tooltrust check`, which only that command reports."
            " Run it again with the same --out; it reuses the stored replies."
        )
    if study is None:
        raise InputError(f"{store.folder} holds no run: its command stopped before it began.")
    if study not in MODULES:
        raise InputError(
            f"{store.folder} holds a study that this tooltrust does not know, {study!r}. Upgrade"
            " tooltrust to open it."
        )
    return import_module(MODULES[study])
