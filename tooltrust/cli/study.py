"""Carry out a study beside the audit, and choose its exit code.

To add one:

1. `cli/NAME.py` declares the options, and is registered with `cls=ConfiguredCommand`, which
   reads the table `[NAME]` of tooltrust.toml.
2. `cli/NAME_run.py` makes a `Job` from the flags, and returns `run_study(job, flags)`. It also
   has the functions that `cli/studies.py` describes, and a line in the table there.
"""

import re
from pathlib import Path

from tooltrust.cli.console import Exit
from tooltrust.cli.finishing import finish
from tooltrust.cli.progress import Bar
from tooltrust.cli.study_flags import StudyFlags
from tooltrust.core.types import digest
from tooltrust.runner import Budget
from tooltrust.runner.execution import Execution, Job
from tooltrust.runner.store import open_store


def run_study(job: Job, flags: StudyFlags) -> Exit:
    """Claim the folder, try the servers, play each model, then write and print the results."""
    folder = flags.out or default_folder(job)
    with open_store(folder) as store:
        budget = Budget(flags.max_requests, flags.max_cost)
        execution = Execution(job, store, budget, flags.concurrency, Bar)
        execution.check()
        return finish(execution.run, execution.stops, store, flags.json)


def default_folder(job: Job) -> Path:
    """Named after all that a folder cannot change, so that the same command resumes in it."""
    manifest = job.manifest()
    first = re.sub(r"[^A-Za-z0-9.]+", "-", job.models[0].name.rstrip("/").rpartition("/")[2])
    name = first.strip("-.")[:40] if len(job.models) == 1 else f"{len(job.models)}-models"
    return Path("runs") / f"{job.study}-{name}-{digest([manifest.fixed, manifest.models])[:6]}"
