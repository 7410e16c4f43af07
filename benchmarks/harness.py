"""What every benchmark needs: a clock, a child process's peak memory, and the row it yields."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared" / "data"
REGFUSE = Path(sys.executable).with_name("regfuse")


@dataclass(frozen=True)
class Row:
    """One measurement, with the peer's time for the same job in the same run."""

    task: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    megabytes: float | None = None


def best_of(job: Callable[[], object], repeats: int = 3) -> float:
    """The shortest wall time of several calls, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def process(task: str, *command: object) -> Row:
    """Time a whole process, start-up included, and take its peak memory."""
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            errors.seek(0)
            raise RuntimeError(f"{task} failed: {errors.read()}")
    return Row(task, seconds, megabytes=usage.ru_maxrss / 1024)


def peer_python(*requirements: str) -> list[str]:
    """The command for a Python 3.12 in an environment of its own that holds these packages."""
    extras = [word for name in requirements for word in ("--with", name)]
    return ["uv", "run", "--quiet", "--no-project", "--isolated", "-p", "3.12", *extras, "python"]
