"""Limits on cores and memory, in made-up copies of /proc and /sys as each kind of host has them."""

import os

import pytest

from farmpipe.runner.allowance import allowed_cores, allowed_memory_mb

MACHINE = (64, 512_000)
NO_LIMIT = "9223372036854771712"
VERSION_1 = "4:memory:/docker/ab12\n3:cpu,cpuacct:/docker/ab12\n1:name=systemd:/x\n0::/"
HOSTS = {
    "no cgroups": (None, {}, MACHINE),
    "v2 without limits": ("0::/a", {"a/memory.max": "max", "a/cpu.max": "max 100000"}, MACHINE),
    "v2 container": ("0::/", {"memory.max": "2000000000", "cpu.max": "150000 100000"}, (2, 2000)),
    "v2 limit on a group above": (
        "0::/job_7/step_0/task_0",
        {"job_7/memory.max": "8000000000", "job_7/step_0/task_0/memory.max": "max"},
        (64, 8000),
    ),
    "v2 throttled": ("0::/", {"memory.high": "3000000000", "cpu.max": "20000 100000"}, (1, 3000)),
    "v1 container under the host's name": (
        VERSION_1,
        {
            "memory/memory.limit_in_bytes": "4000000000",
            "cpu/cpu.cfs_quota_us": "300000",
            "cpu/cpu.cfs_period_us": "100000",
        },
        (3, 4000),
    ),
    "v1 without limits": (
        VERSION_1,
        {
            "memory/docker/ab12/memory.limit_in_bytes": NO_LIMIT,
            "memory/docker/other/memory.limit_in_bytes": "1000000",
            "cpu/docker/ab12/cpu.cfs_quota_us": "-1",
            "cpu/docker/ab12/cpu.cfs_period_us": "100000",
        },
        MACHINE,
    ),
}


@pytest.fixture(autouse=True)
def machine(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 125_000_000, "SC_PAGE_SIZE": 4096}.get)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)


@pytest.mark.parametrize("host", HOSTS)
def test_the_tightest_control_group_decides(tmp_path, host):
    groups, limits, expected = HOSTS[host]
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert (allowed_cores(tmp_path), allowed_memory_mb(tmp_path)) == expected


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"CPUS_ON_NODE": "4", "MEM_PER_NODE": "1000"}, (4, 1048)),
        ({"CPUS_ON_NODE": "4", "MEM_PER_CPU": "1000"}, (4, 4194)),
        ({"CPUS_ON_NODE": "128", "MEM_PER_NODE": "0"}, MACHINE),
    ],
)
def test_an_allocation_binds_where_no_control_group_does(
    tmp_path, monkeypatch, variables, expected
):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert (allowed_cores(tmp_path), allowed_memory_mb(tmp_path)) == expected
