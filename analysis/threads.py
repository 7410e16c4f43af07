"""Blocks of array work spread over the cores, for NumPy and numba code that frees the GIL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread, main_thread

import numba

# Below this many matrix cells, starting threads costs more than it saves.
_WORTH_THREADS = 100_000


def thread_count(cells: int) -> int:
    """Threads for a job of this size: NUMBA_NUM_THREADS, or one inside another's worker thread."""
    if cells < _WORTH_THREADS or current_thread() is not main_thread():
        return 1
    return vars(numba.config)["NUMBA_NUM_THREADS"]


def in_blocks(job: Callable[[slice], object], rows: int, *, width: int) -> None:
    """Call `job` on each block of a rows x width array, in blocks that fit a core's cache."""
    step = max(16, 50_000 // max(width, 1))
    blocks = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    threads = min(thread_count(rows * width), len(blocks))

    def share(thread: int) -> None:
        for block in blocks[thread::threads]:
            job(block)

    in_threads(share, threads)


def in_threads(job: Callable[[int], object], threads: int) -> None:
    """Call job(0) to job(threads - 1) at the same time."""
    with ThreadPoolExecutor(max(threads - 1, 1)) as pool:
        others = [pool.submit(job, thread) for thread in range(1, threads)]
        job(0)
        for other in others:
            other.result()
