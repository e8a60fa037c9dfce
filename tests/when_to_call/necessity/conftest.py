import pytest

from tests.support.scripted import Scripted
from tooltrust.when_to_call.necessity import job

SMALL = ("--environments", "history", "--baselines", "default", "--prefill", "hard")


@pytest.fixture
def necessity(tooltrust, monkeypatch):
    """Runs a small study of these models into `run`. Later flags override or add to earlier."""

    def run(*flags, models=None, small=SMALL):
        chosen = models or [Scripted()]
        monkeypatch.setattr(job, "open_models", lambda _: (chosen, None))
        return tooltrust("necessity", *small, "--least-class", 2, "--out", "run", *flags)

    return run
