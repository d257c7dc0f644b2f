"""The cores and memory that this process may use: the machine's, a container's or a SLURM job's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MIB = 2**20


def allowed_cores(root: Path = Path("/")) -> int:
    """Return the least of the limits on cores. `root` holds `proc` and `sys`."""
    has_affinity = hasattr(os, "sched_getaffinity")
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    limits.append(_from_slurm("CPUS_ON_NODE"))
    for group in _control_groups(root, "cpu"):
        quota = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(quota) == 2:  # Microseconds of work in a period of so many.
            limits.append(math.ceil(quota[0] / quota[1]))
    return min(filter(None, limits))


def allowed_memory_mb(root: Path = Path("/")) -> int:
    """Return the least of the limits on memory. `root` holds `proc` and `sys`."""
    limits = [
        os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        _from_slurm("MEM_PER_NODE") * _MIB,
        _from_slurm("MEM_PER_CPU") * _from_slurm("CPUS_ON_NODE") * _MIB,
    ]
    for group in _control_groups(root, "memory"):
        limits += _numbers(group, "memory.max", "memory.high", "memory.limit_in_bytes")
    return min(filter(None, limits)) // 10**6


def _from_slurm(name: str) -> int:
    """Return a number that describes the allocation, or 0, which to SLURM too is no limit."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """Yield the folders of this process's cgroup and of those above it, whose limits bind too.

    A container may see the host's name for its group, while its own limits are at the top.
    """
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                # Version 1 has a tree for each controller, and version 2 one without a name.
                top = root / "sys/fs/cgroup" / (controllers and controller)
                group = Path(name.lstrip("/"))
                yield from (top / each for each in (group, *group.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """Return the numbers in those of the files that exist. `max` and -1 stand for no limit."""
    words = []
    for file in files:
        with suppress(OSError):
            words += (group / file).read_text().split()
    return [int(word) for word in words if word.isdecimal()]
