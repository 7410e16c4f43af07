"""What every benchmark needs: a clock, a child process's peak memory, a Neo4j, and its table."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from regfuse.graphstore import LocalServer

SHARED = Path(__file__).parents[2] / "shared" / "data"
NETWORK = SHARED / "current.toml"
LUAD, BEER = SHARED / "cohorts" / "luad", SHARED / "independent" / "lung_beer"
REGFUSE = Path(sys.executable).with_name("regfuse")
# A child inherits its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Row:
    """One measurement, with the peer's time for the same job in the same run."""

    task: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    megabytes: float | None = None


def print_rows(run: Callable[[Path], Iterator[Row]]) -> None:
    """Run a topic in a temporary folder, and print its rows as a Markdown table."""
    print("| Task | Seconds | MB | Peer | Peer's seconds | Times faster |")
    print("|---|--:|--:|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for row in run(Path(folder)):
            peer = ["", "", ""]
            if row.peer_seconds:
                ratio = row.peer_seconds / row.seconds
                peer = [row.peer, _seconds(row.peer_seconds), f"{ratio:.1f}"]
            memory = f"{row.megabytes:,.0f}" if row.megabytes else ""
            print(f"| {' | '.join([row.task, _seconds(row.seconds), memory, *peer])} |", flush=True)


def _seconds(seconds: float) -> str:
    return f"{seconds:.3g}" if seconds < 100 else f"{seconds:.0f}"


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
    words = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{task} failed: {done.stderr}")
    seconds, kilobytes = map(float, done.stdout.split())
    return Row(task, seconds, megabytes=kilobytes / 1024)


@contextmanager
def local_server(folder: Path, heap: str | None = None) -> Iterator[str]:
    """The address of a new local Neo4j, with its folder and password in the environment."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        bolt, http = a.getsockname()[1], b.getsockname()[1]
    server = LocalServer(folder / "neo4j")
    running = server.start(bolt_port=bolt, http_port=http, heap=heap)
    login = {"NEO4J_USERNAME": "neo4j", "NEO4J_PASSWORD": server.password_file.read_text()}
    try:
        with patch.dict(os.environ, login, REGFUSE_HOME=str(folder)):
            yield running.address
    finally:
        server.stop()


def peer_python(folder: Path, *requirements: str) -> Path:
    """A Python 3.12 in a new environment inside the folder, which holds these packages."""
    python = Path(tempfile.mkdtemp(dir=folder), "bin", "python")
    subprocess.run(
        ["uv", "venv", "-q", "--no-project", "-p", "3.12", python.parents[1]], check=True
    )
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", python]
    subprocess.run([*install, *requirements], check=True)
    return python
