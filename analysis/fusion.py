"""Similarity network fusion (Wang et al. 2014), with sparse diffusion."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from .arrays import Floats, Integers
from .errors import AnalysisError
from .threads import in_blocks, in_threads, thread_count

# Columns that are diffused together. With all their rows they stay in a core's cache.
_PANEL = 32


def fuse(
    affinities: Sequence[Floats],
    *,
    neighbours: int = 20,
    iterations: int = 20,
    overwrite: bool = False,
) -> Floats:
    """Fuse symmetric (n, n) affinity matrices into one.

    Each round sets ``P_v = normalise(S_v mean(P of the other views) S_v^T)``, where S_v keeps the
    `neighbours` largest entries of each row of the first P_v. A round costs n^2 x neighbours.
    A single view is only normalised. With `overwrite`, the inputs serve as working memory.
    """
    if iterations < 0:
        raise AnalysisError(f"iterations must not be negative; got {iterations}.")
    copy = None if overwrite else True
    states = [np.array(each, dtype=np.float64, order="C", copy=copy) for each in affinities]
    for state in states:
        _normalise(state)
    if len(states) == 1:
        return states[0]
    kernels = [strongest(state, neighbours) for state in states]
    scratch = np.empty_like(states[0])
    for _ in range(iterations):
        states = _sums_of_others(states, scratch)
        for state, kernel in zip(states, kernels, strict=True):
            _diffuse(state, *kernel, scratch)
            _normalise(state)
    for state in states[1:]:
        states[0] += state
    _normalise(states[0])
    return states[0]


def strongest(similarity: Floats, count: int) -> tuple[Integers, Floats]:
    """The columns of each row's `count` largest entries, and those entries scaled to sum 1."""
    rows, width = similarity.shape
    columns = np.empty((rows, count), dtype=np.int64)

    def job(block: slice) -> None:
        columns[block] = np.argpartition(similarity[block], width - count, axis=1)[:, -count:]

    in_blocks(job, rows, width=width)
    columns.sort(axis=1)
    entries = np.take_along_axis(similarity, columns, axis=1)
    return columns, entries / entries.sum(axis=1, keepdims=True)


def _sums_of_others(states: list[Floats], scratch: Floats) -> list[Floats]:
    """In place. The sum stands for the mean, as normalising removes a constant factor."""
    if len(states) == 2:
        return states[::-1]
    scratch.fill(0)
    for state in states:
        scratch += state
    return [np.subtract(scratch, state, out=state) for state in states]


def _normalise(matrix: Floats) -> None:
    """Scale each row's off-diagonal to sum 1/2, set the diagonal to 1/2, and symmetrise."""
    np.fill_diagonal(matrix, 0)
    sums = matrix.sum(axis=1)
    _scale(matrix, 0.25 / np.where(sums > 0, sums, 1))
    np.fill_diagonal(matrix, 0.5)


@njit(cache=True, nogil=True)
def _scale(matrix: Floats, factors: Floats) -> None:
    for i in range(len(factors)):
        for j in range(len(factors)):
            matrix[i, j] *= factors[i] + factors[j]


def _diffuse(state: Floats, columns: Integers, entries: Floats, scratch: Floats) -> None:
    """``state = S state S^T`` for a symmetric state, as two transposed products."""
    threads = thread_count(state.size)
    in_threads(lambda t: _product(columns, entries, state, scratch, t, threads), threads)
    in_threads(lambda t: _product(columns, entries, scratch, state, t, threads), threads)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _product(
    columns: Integers, entries: Floats, matrix: Floats, out: Floats, thread: int, threads: int
) -> None:
    n, count = columns.shape
    panel = np.zeros((n, _PANEL))
    row = np.empty(_PANEL)
    for start in range(thread * _PANEL, n, threads * _PANEL):
        width = min(_PANEL, n - start)
        panel[:, :width] = matrix[:, start : start + width]
        for i in range(n):
            row[:] = 0
            for k in range(count):
                for b in range(_PANEL):
                    row[b] += entries[i, k] * panel[columns[i, k], b]
            for b in range(width):
                out[start + b, i] = row[b]
