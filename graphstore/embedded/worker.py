"""Ladybug in a process of its own.

The engine's time limit does not stop every statement, and some allocate outside its memory limit.
A process can always be ended, returns all its memory, and takes nobody with it if it crashes.
"""

import os
import pickle
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from ..engine import READ_ONLY, timed_out
from ..errors import StoreError, first_line
from . import session

_WATCH_SECONDS = 0.1
_OUT_OF_MEMORY = (
    "The engine ran out of memory. Narrow the query; if the memory is limited (ulimit -v, a "
    "job's or a container's limit), allow more."
)


class Worker:
    """A `Session` in another process. `library` is a folder with another release of Ladybug."""

    def __init__(
        self,
        file: Path,
        *,
        write: bool = False,
        cwd: Path | None = None,
        library: Path | None = None,
    ) -> None:
        paths = [str(Path(path).absolute()) for path in (library, *sys.path) if path]
        self._process = subprocess.Popen(
            [sys.executable, "-S", "-P", session.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=cwd,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"},
        )
        try:
            self.call("open", str(file), write, library is not None)
        except StoreError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_alive(self) -> bool:
        """Whether it still answers; a limit or a crash ends it."""
        return self._process.poll() is None

    def run(self, statement: str) -> list[list[Any]]:
        """The rows of one of regfuse's own statements."""
        return self.call("run", statement)

    def call(self, method: str, *arguments: Any, timeout: float | None = None) -> Any:
        """Call a method of the session. With a `timeout`, its memory is limited too."""
        request, replies = pickle.dumps((method, arguments)), []
        exchange = threading.Thread(target=self._exchange, args=(request, replies), daemon=True)
        exchange.start()
        try:
            if timeout is not None:
                self._watch(exchange, timeout)
            exchange.join()
            if not replies:
                raise StoreError(
                    f"The engine stopped with status {self._process.wait()}: it ran out of "
                    "memory, or crashed on this query. Nothing has changed."
                )
        except BaseException:
            self.close()
            raise
        succeeded, value = replies[0]
        if not succeeded:
            raise explained(value)
        return value

    def close(self) -> None:
        """End the process at once. To keep what it wrote, first call the session's `close`."""
        self._process.kill()
        with suppress(OSError):
            self._process.__exit__(None, None, None)

    def _exchange(self, request: bytes, replies: list[tuple[bool, Any]]) -> None:
        assert self._process.stdin and self._process.stdout
        with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
            self._process.stdin.write(request)
            self._process.stdin.flush()
            replies.append(pickle.load(self._process.stdout))

    def _watch(self, exchange: threading.Thread, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        while True:
            exchange.join(min(_WATCH_SECONDS, timeout))
            if not exchange.is_alive():
                return
            if time.monotonic() >= deadline:
                raise timed_out(timeout)
            if self._memory() > session.MAX_MEMORY:
                raise StoreError(
                    f"The query was stopped at {session.MAX_MEMORY / 2**30:g} GB of memory. "
                    "Narrow it."
                )

    def _memory(self) -> int:
        import psutil

        with suppress(psutil.Error):
            # On Windows, the python of a virtual environment starts the real one as its child.
            process = psutil.Process(self._process.pid)
            family = [process, *process.children()] if sys.platform == "win32" else [process]
            return sum(member.memory_info().rss for member in family)
        return 0


def explained(failure: object) -> StoreError:
    """The engine's complaint in one line, and in plain words where its own mislead."""
    message = first_line(failure)
    if re.search("Connection exception.*read.only", message):
        return StoreError(READ_ONLY)
    if re.search("bad_alloc|MemoryError|buffer pool is full|Mmap for size", message):
        return StoreError(_OUT_OF_MEMORY)
    if re.search("Cannot write to file|No space left|quota exceeded", message):
        return StoreError("The disk is full, and nothing has changed. Make room, and try again.")
    return StoreError(message)
