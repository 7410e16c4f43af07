"""Array work spread over the cores, for NumPy and numba code that frees the GIL."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import current_thread, main_thread
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")

# A thread pays for its start from about this many matrix cells.
_CELLS_PER_THREAD = 100_000
_CELLS_PER_BLOCK = 50_000

# run(work, *arguments) calls work(*arguments, thread, threads) in every thread, and waits for all.
ThreadRunner = Callable[..., None]


@contextmanager
def thread_runner(cells: int) -> Iterator[ThreadRunner]:
    """Threads for work on this many cells: up to one for each core, but one inside a worker."""
    most = cores() if current_thread() is main_thread() else 1
    threads = max(1, min(most, cells // _CELLS_PER_THREAD))
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:

        def run(work: Callable[..., object], *arguments: object) -> None:
            others = [pool.submit(work, *arguments, index, threads) for index in range(1, threads)]
            work(*arguments, 0, threads)
            for other in others:
                other.result()

        yield run


@contextmanager
def beside(work: Callable[[], T], *, at_once: bool = True) -> Iterator[Callable[[], T]]:
    """A function that gives the result of `work`, which runs on a spare core during the block.

    Without one, or without `at_once`, the work waits until its result is asked for.
    """
    if not at_once or cores() == 1:
        yield work
        return
    # BLAS's threads are the whole process's, and their number decides a product's last digits.
    with one_blas_thread(), ThreadPoolExecutor(1) as pool:
        yield pool.submit(work).result


def cores() -> int:
    """How many cores this process may use; NUMBA_NUM_THREADS sets fewer."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("NUMBA_NUM_THREADS") or usable or 1)


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS's own threads spin long after a product, and would take cores from the next step."""
    if current_thread() is not main_thread():
        return nullcontext()
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def in_blocks(work: Callable[[slice], object], rows: int, *, width: int) -> None:
    """Call `work` on each block of a rows x width array, in blocks that fit a core's cache."""
    step = max(16, _CELLS_PER_BLOCK // max(width, 1))

    def share(thread: int, threads: int) -> None:
        for start in range(thread * step, rows, threads * step):
            work(slice(start, min(start + step, rows)))

    with thread_runner(rows * width) as run:
        run(share)
