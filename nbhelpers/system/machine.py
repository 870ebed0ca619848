"""Fitting in with the machine: which cores and memory are ours, and how memory is reused."""

import ctypes
import gc
import math
import os
import platform
import sys
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def usable_cores() -> int:
    """A container such as Binder's sees all of its host's cores, but may use only a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    files = [_CGROUP / "cpu.max", *(_CGROUP / f"cpu/cpu.cfs_{n}_us" for n in ("quota", "period"))]
    limit = [word for file in files if file.is_file() for word in file.read_bytes().split()]
    quota = int(limit[0]) / int(limit[1]) if limit and limit[0].isdigit() else math.inf
    return math.ceil(min(cores or 1, quota))


def usable_memory() -> int:
    """In bytes. Here too, a container's limit is not what its host reports."""
    import psutil

    files = [_CGROUP / "memory.max", _CGROUP / "memory/memory.limit_in_bytes"]
    limits = [file.read_bytes().strip() for file in files if file.is_file()]
    return min([psutil.virtual_memory().total, *(int(each) for each in limits if each.isdigit())])


def limit_threads() -> None:
    """Dozens of threads on one core's quota spend their time waiting for each other."""
    if (cores := usable_cores()) < (os.cpu_count() or 1) // 2:
        for name in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "TF_NUM_INTRAOP_THREADS"):
            os.environ.setdefault(name, str(cores))


def keep_freed_memory() -> None:
    """Linux hands large freed tensors back to the system, which zeroes them again every step."""
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        for size in (32 << 20, 80 << 20):  # an older glibc refuses the second
            libc.mallopt(_M_MMAP_THRESHOLD, size)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def release_memory() -> None:
    """Give back what earlier runs have left, before another large model is loaded."""
    gc.collect()
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
