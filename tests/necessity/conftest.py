import pytest

from tests.support.scripted import Scripted
from tooltrust.cli.study_flags import StudyFlags

SMALL = ("--environments", "history", "--baselines", "default", "--prefill", "hard")


@pytest.fixture
def necessity(tooltrust, monkeypatch):
    """Runs a small study of these models into `run`. Later flags override or add to earlier."""

    def run(*flags, models=None, small=SMALL):
        chosen = models or [Scripted()]
        monkeypatch.setattr(StudyFlags, "open_models", lambda self: (chosen, None))
        return tooltrust("necessity", *small, "--least-class", 2, "--out", "run", *flags)

    return run
