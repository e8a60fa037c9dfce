import os

import pytest
import torch

from tooltrust.core.errors import ModelError
from tooltrust.models.local import hardware

CPU = torch.device("cpu")


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    """Write the files of a control group `a/b`, on a machine with 64 cores."""
    monkeypatch.setattr(hardware, "CGROUP", tmp_path)
    monkeypatch.setattr(hardware, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(hardware.psutil, "cpu_count", lambda logical: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(48), raising=False)

    def write(files):
        for name, text in {"membership": "0::/a/b\n", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("files", "threads"),
    [
        ({}, 48),
        ({"cpu.max": "max 100000"}, 48),
        ({"cpu.max": "250000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 48),
    ],
)
def test_threads_follow_the_quota(cgroup, files, threads):
    cgroup(files)
    assert hardware.cpu_quota() == threads


def test_free_memory_respects_a_containers_limit(cgroup):
    cgroup({"a/memory.max": "max"})
    assert hardware.free_memory(CPU) > 0
    cgroup({"a/memory.max": "1000"})
    assert hardware.free_memory(CPU) == 0


@pytest.mark.parametrize(("native", "dtype"), [(True, "bfloat16"), (False, "float32")])
def test_bfloat16_only_where_the_cpu_has_it(monkeypatch, native, dtype):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: False)
    assert hardware.choose_dtype("auto", CPU) == dtype


def test_torchs_own_allocation_failure_is_recognised():
    with pytest.raises(RuntimeError) as failure:
        torch.empty(1 << 58)
    assert hardware.is_out_of_memory(failure.value)
    assert not hardware.is_out_of_memory(RuntimeError("shapes cannot be multiplied"))


@pytest.fixture
def gpu(monkeypatch):
    """Pretend that torch, built for compute capability 7.5 to 12, counts one GPU."""

    def install(driver_works, capability):
        monkeypatch.setattr(torch.version, "cuda", "13.0")
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_works)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "compute_120"])
        if driver_works:
            monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)

    return install


@pytest.mark.parametrize(
    ("driver_works", "cause"), [(False, "driver is probably too old"), (True, "GPU is too old")]
)
def test_a_gpu_that_torch_cannot_use_gives_the_cpu_and_a_note(gpu, caplog, driver_works, cause):
    gpu(driver_works, (6, 1))
    assert hardware.choose_device("auto") == CPU
    assert cause in caplog.text
    for wanted in ("cuda", "cuda:0"):
        with pytest.raises(ModelError, match=f"{cause}.*--device cpu"):
            hardware.choose_device(wanted)


@pytest.mark.parametrize("capability", [(7, 5), (9, 0), (13, 0)])
def test_a_working_gpu_is_used(gpu, caplog, capability):
    gpu(True, capability)
    assert hardware.choose_device("auto") == torch.device("cuda")
    assert not caplog.messages
