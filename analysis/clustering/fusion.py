"""Similarity network fusion (Wang et al. 2014), with sparse diffusion."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import DTypeLike

from ..arrays import Floats, Integers, Matrix, Named, named, row_names, square
from ..errors import AnalysisError
from ..threads import ThreadRunner, in_blocks, thread_runner
from .settings import Settings, check_setting

# Columns that are diffused together. With all their rows they stay in a core's cache.
_PANEL = 64
# Neighbours that are summed in one pass over a row.
_UNROLLED = 5
_CACHE_LINE = 64  # bytes


def fuse(
    affinities: Sequence[Matrix],
    *,
    neighbours: int = Settings.neighbours,
    iterations: int = Settings.iterations,
    overwrite: bool = False,
    dtype: DTypeLike = np.float64,
) -> Named:
    """Fuse the views' affinities into one similarity.

    Each round sets ``P_v = normalise(S_v mean(P of the other views) S_v^T)``, where S_v keeps the
    `neighbours` largest entries of each row of the first P_v. A round costs n^2 x neighbours.
    A single view is only normalised.

    Parameters
    ----------
    affinities
        For each view, a symmetric patients x patients matrix. DataFrames are matched by name.
    neighbours, iterations
        As in `Settings`.
    overwrite
        Use the inputs as working memory.
    dtype
        The precision of the rounds. `np.float32` is faster, and right to six digits.

    Returns
    -------
    Patients x patients: a DataFrame, given any.

    Examples
    --------
    >>> views = [view.filtered for view in cohort.clustered_views.values()]
    >>> fused = fuse([affinity(squared_distances(view) ** 0.5) for view in views])
    >>> float(fused.iloc[0, 0])
    0.5
    """
    names, shapes = row_names(*affinities), {np.shape(matrix) for matrix in affinities}
    n = len(affinities[0]) if shapes else 0
    if shapes != {(n, n)}:
        raise AnalysisError(f"Affinities must be square and of one size; got {sorted(shapes)}.")
    if not 1 <= neighbours <= n:
        raise AnalysisError(f"{n} patients allow 1 to {n} neighbours; got {neighbours}.")
    check_setting("iterations", iterations)
    copy = None if overwrite else True
    states = [np.array(square(matrix, names), order="C", copy=copy) for matrix in affinities]
    with thread_runner(states[0].size) as run:
        for state in states:
            _normalise(state, run)
        if len(states) == 1:
            return named(states[0], names)
        kernels = [_padded(*strongest(state, neighbours), dtype) for state in states]
        # Only now: an affinity may be too small for single precision until it is normalised.
        result, states = states[0], [state.astype(dtype, copy=False) for state in states]
        scratch = np.empty_like(states[0])
        for _ in range(iterations):
            states = _sums_of_others(states, scratch)
            for state, kernel in zip(states, kernels, strict=True):
                # For a symmetric P, S P S^T is (S (S P)^T)^T.
                run(_transposed_product, *kernel, state, scratch, False)
                run(_transposed_product, *kernel, scratch, state, True)
                _normalise(state, run)
        for state in states[1:]:
            states[0] += state
        _normalise(states[0], run)
    result[:] = states[0]
    return named(result, names)


def strongest(similarity: Floats, count: int) -> tuple[Integers, Floats]:
    """The columns of each row's `count` largest entries, and those entries scaled to sum 1."""
    rows, width = similarity.shape
    columns = np.empty((rows, count), dtype=np.int64)

    def select(block: slice) -> None:
        columns[block] = np.argpartition(similarity[block], width - count, axis=1)[:, -count:]

    in_blocks(select, rows, width=width)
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


def _normalise(matrix: Floats, run: ThreadRunner) -> None:
    """Scale each row's off-diagonal to sum 1/2, set the diagonal to 1/2, and symmetrise."""
    factors = np.empty(len(matrix), matrix.dtype)
    run(_row_factors, matrix, factors)
    run(_scale, matrix, factors)


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _row_factors(matrix: Floats, factors: Floats, thread: int, threads: int) -> None:
    n = len(matrix)
    for i in range(n * thread // threads, n * (thread + 1) // threads):
        row, total = matrix[i], 0.0
        row[i] = 0
        for j in range(n):
            total += row[j]
        factors[i] = 0.25 / total if total > 0 else 0


@njit(cache=True, nogil=True)
def _scale(matrix: Floats, factors: Floats, thread: int, threads: int) -> None:
    n = len(matrix)
    for i in range(n * thread // threads, n * (thread + 1) // threads):
        row, factor = matrix[i], factors[i]
        for j in range(n):
            row[j] *= factor + factors[j]
        row[i] = 0.5


def _padded(columns: Integers, entries: Floats, dtype: DTypeLike) -> tuple[np.ndarray, np.ndarray]:
    """With zeros up to a multiple of _UNROLLED. Unsigned indices spare numba a check of sign."""
    extra = ((0, 0), (0, -columns.shape[1] % _UNROLLED))
    return np.pad(columns, extra).astype(np.uint32), np.pad(entries, extra).astype(dtype)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _transposed_product(
    columns: np.ndarray,
    entries: Floats,
    matrix: Floats,
    out: Floats,
    symmetric: bool,
    thread: int,
    threads: int,
) -> None:
    """``out = (S matrix)^T``, a tile at a time. Of a symmetric result only half is computed.

    Slices and signed indices would make numba's loops half as fast.
    """
    n, index = len(matrix), np.uint64
    panel, tile = _aligned(n, matrix), _aligned(_PANEL, matrix)
    for start in range(thread * _PANEL, n, threads * _PANEL):
        left, width = index(start), index(min(_PANEL, n - start))
        for i in range(index(n)):
            for j in range(width):
                panel[i, j] = matrix[i, left + j]
        for first in range(start if symmetric else 0, n, _PANEL):
            top, height = index(first), index(min(_PANEL, n - first))
            for i in range(height):
                _combine(panel, columns, entries, top + i, tile, i)
                if symmetric:
                    for j in range(width):
                        out[top + i, left + j] = tile[i, j]
            for j in range(width):
                for i in range(height):
                    out[left + j, top + i] = tile[i, j]
        if symmetric:  # to the last bit, in the tile on the diagonal too
            for j in range(left, left + width):
                for i in range(left, j):
                    out[i, j] = out[j, i]


@njit(inline="always")
def _aligned(rows: int, like: Floats) -> Floats:
    """Zeros, rows x _PANEL, that start on a cache line: a load across two lines is slow."""
    cells = np.zeros((rows + 1) * _PANEL, like.dtype)
    skipped = (_CACHE_LINE - np.int64(cells.ctypes.data) % _CACHE_LINE) // cells.itemsize
    return cells[skipped : skipped + rows * _PANEL].reshape(rows, _PANEL)


@njit(inline="always")
def _combine(
    panel: Floats, columns: np.ndarray, entries: Floats, row: np.uint64, tile: Floats, i: int
) -> None:
    """``tile[i] = entries[row] @ panel[columns[row]]``."""
    for j in range(_PANEL):
        tile[i, j] = 0
    for k in range(0, columns.shape[1], _UNROLLED):
        a, b, c = columns[row, k], columns[row, k + 1], columns[row, k + 2]
        d, e = columns[row, k + 3], columns[row, k + 4]
        wa, wb, wc = entries[row, k], entries[row, k + 1], entries[row, k + 2]
        wd, we = entries[row, k + 3], entries[row, k + 4]
        for j in range(_PANEL):
            first = wa * panel[a, j] + wb * panel[b, j] + wc * panel[c, j]
            tile[i, j] += first + wd * panel[d, j] + we * panel[e, j]
