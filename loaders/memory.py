"""Refuse a matrix that is too large before the machine runs out of memory."""

import sys
from contextlib import suppress
from pathlib import Path

from .errors import InputError

# Reading holds a matrix twice, and the analysis its filtered part and a working copy too.
_BYTES_A_CELL = 3 * 8
_ALWAYS_FITS = 2_000_000


def check_memory(source: object, cells: float, *, held: float = 0) -> None:
    """Refuse a matrix of this many cells if it cannot be analysed; `held` are already in memory."""
    if cells <= _ALWAYS_FITS:
        return
    needed, free = _BYTES_A_CELL * cells, free_memory() + 8 * held
    if needed > free:
        raise InputError(
            f"{source} holds about {cells / 1e6:,.0f} million values or more, which need "
            f"{needed / 1e9:,.1f} GB of memory; {free / 1e9:,.1f} GB is free. "
            "Use a larger machine, or fewer features."
        )


def free_memory() -> float:
    """The bytes that this process may still take, within a container's or a job's limits."""
    import psutil

    free, used = [psutil.virtual_memory().available], psutil.Process().memory_info()
    if sys.platform == "linux":
        import resource

        if (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
            free.append(limit - used.vms)
        with suppress(OSError, ValueError):
            group = Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip()
            free.append(int(Path("/sys/fs/cgroup", group, "memory.max").read_text()) - used.rss)
    return min(free)
