"""Array work spread over the cores, for NumPy and numba code that frees the GIL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import current_thread, main_thread

from numba.core import config
from threadpoolctl import ThreadpoolController

# A thread pays for its start from about this many matrix cells.
_CELLS_PER_THREAD = 100_000
_CELLS_PER_BLOCK = 50_000

# run(job, *arguments) calls job(*arguments, thread, threads) in every thread, and waits for all.
Team = Callable[..., None]


@contextmanager
def team(cells: int) -> Iterator[Team]:
    """Threads for a job of this size: up to NUMBA_NUM_THREADS, but one inside another's worker."""
    most = vars(config)["NUMBA_NUM_THREADS"] if current_thread() is main_thread() else 1
    threads = max(1, min(most, cells // _CELLS_PER_THREAD))
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:

        def run(job: Callable[..., object], *arguments: object) -> None:
            others = [pool.submit(job, *arguments, each, threads) for each in range(1, threads)]
            job(*arguments, 0, threads)
            for other in others:
                other.result()

        yield run


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS's own threads spin long after a product, and would take cores from the next step."""
    if current_thread() is not main_thread():
        return nullcontext()
    return _libraries().limit(limits=1, user_api="blas")


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def in_blocks(job: Callable[[slice], object], rows: int, *, width: int) -> None:
    """Call `job` on each block of a rows x width array, in blocks that fit a core's cache."""
    step = max(16, _CELLS_PER_BLOCK // max(width, 1))

    def share(thread: int, threads: int) -> None:
        for start in range(thread * step, rows, threads * step):
            job(slice(start, min(start + step, rows)))

    with team(rows * width) as run:
        run(share)
