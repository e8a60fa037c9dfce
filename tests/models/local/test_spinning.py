"""OpenMP reads its settings once a process, so each case has a process of its own."""

import os
import re
import subprocess
import sys

import pytest

from tests.support import tiny_models

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the setting is GNU OpenMP's")

OPEN_A_MODEL = """
from tooltrust.models import ModelOptions, open_model
open_model("local/./model", ModelOptions()).fingerprint
"""
# CPU time is counted, not wall time, so other processes do not change it.
MEASURE_SPINNING = """
import time, torch
torch.set_num_threads(2)
values = torch.ones(200_000)

def spinning():
    start = time.process_time() - time.thread_time()
    for _ in range(10):
        values.add_(1)
        time.sleep(0.03)
    return time.process_time() - time.thread_time() - start
"""


def run(code, **settings):
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "GOMP_"))}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=plain | settings, capture_output=True, text=True, check=True)


def test_the_engine_shortens_the_spin_before_it_imports_torch(tmp_path):
    tiny_models.save(tmp_path / "model")
    shown = run(OPEN_A_MODEL, OMP_DISPLAY_ENV="VERBOSE").stderr
    assert set(re.findall(r"GOMP_SPINCOUNT = '(\d+)'", shown)) == {"300"}


@pytest.mark.parametrize(
    ("setting", "count"), [({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "ACTIVE"}, "None")]
)
def test_the_users_own_setting_stands(setting, count):
    code = (
        "import os; from tooltrust.models.local.spinning import limit_spinning;"
        "limit_spinning(); print(os.environ.get('GOMP_SPINCOUNT'))"
    )
    assert run(code, **setting).stdout.strip() == count


def test_the_spin_is_shortened_in_a_program_that_has_imported_torch(tmp_path):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("two threads on one CPU never spin for long")
    tiny_models.save(tmp_path / "model")
    code = f"{MEASURE_SPINNING}\nprint(spinning())\n{OPEN_A_MODEL}\nprint(spinning())"
    before, after = map(float, run(code).stdout.split())
    assert after < before / 3
