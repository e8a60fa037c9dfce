"""See a run to its end, publish what there is, and choose the exit code."""

import logging
from collections.abc import Callable, Mapping

from tooltrust.cli.console import Exit, tell
from tooltrust.cli.publishing import exit_code, publish
from tooltrust.core.errors import QuotaError
from tooltrust.runner.store import Store
from tooltrust.runner.turns import Stop

log = logging.getLogger(__name__)


def finish(work: Callable[[], None], stops: Mapping[str, Stop], store: Store, json: bool) -> Exit:
    """`work` fills `stops` as it goes."""
    try:
        work()
    except KeyboardInterrupt:
        tell(f"Interrupted. The replies so far are in {store.folder}; the same command resumes.")
        publish(store, json)
        return Exit.INTERRUPTED
    results = publish(store, json)
    for model, stop in stops.items():
        log.warning("%s was stopped early: %s", model, stop.reason)
    # Spent quota is a budget that ran out; any other error of a model is for the user to mend.
    errors = [stop.error for stop in stops.values() if stop.error]
    refused = any(not isinstance(error, QuotaError) for error in errors)
    return Exit.BAD_INPUT if refused else exit_code(results)
