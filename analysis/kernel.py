"""Distances between patients, and the kernel that turns them into affinities."""

import numpy as np

from .arrays import Floats
from .errors import AnalysisError
from .threads import in_blocks

_FEATURES_AT_ONCE = 2048
_EPSILON = np.finfo(np.float64).eps


def check_pairwise_memory(patients: int, matrices: int, free: float) -> None:
    """Refuse a cohort if this many patients x patients matrices need more than `free` bytes."""
    if (needed := 8 * patients**2 * matrices) > free:
        raise AnalysisError(
            f"The similarities of {patients:,} patients need {needed / 1e9:,.1f} GB of memory; "
            f"{free / 1e9:,.1f} GB is free. Use a larger machine, or fewer patients."
        )


def squared_distances(values: Floats, weights: Floats | None = None) -> Floats:
    """``sum_f w_f (x_if - x_jf)^2`` for all pairs of rows of a patients x features array."""
    patients, features = values.shape
    scale = np.ones(features) if weights is None else np.sqrt(weights)
    result, product = np.zeros((patients, patients)), np.empty((patients, patients))
    buffer = np.empty_like(values[:, :_FEATURES_AT_ONCE], dtype=np.float64)
    for start in range(0, features, _FEATURES_AT_ONCE):
        block = slice(start, start + _FEATURES_AT_ONCE)
        part = buffer[:, : len(scale[block])]
        # Centring keeps the digits that |x|^2 + |y|^2 - 2 x.y would otherwise cancel.
        np.subtract(values[:, block], values[:, block].mean(axis=0), out=part)
        part *= scale[block]
        result += np.matmul(part, part.T, out=product)
    norms = result.diagonal().copy()

    def finish(rows: slice) -> None:
        np.maximum(norms[rows, None] + norms - 2 * result[rows], 0, out=result[rows])

    in_blocks(finish, patients, width=patients)
    return result


def local_scale(distances: Floats, neighbours: int) -> Floats:
    """Each patient's mean distance to its nearest others, from an (n, n) distance matrix."""
    n = len(distances)
    if not 1 <= neighbours < n:
        raise AnalysisError(
            f"{n} patients allow 1 to {n - 1} neighbours; got {neighbours}. Lower --neighbours."
        )
    scale = np.empty(n)

    def job(rows: slice) -> None:
        # The nearest of all is the patient itself, at distance 0.
        nearest = np.partition(distances[rows], neighbours, axis=1)[:, : neighbours + 1]
        scale[rows] = nearest.sum(axis=1) / neighbours

    in_blocks(job, n, width=n)
    return scale


def density(distances: Floats, row_scale: Floats, column_scale: Floats, *, mu: float) -> Floats:
    """The normal density of d_ij with standard deviation ``mu (m_i + m_j + d_ij) / 3``."""
    if not mu > 0:
        raise AnalysisError(f"mu must be positive; got {mu}.")
    deviation = row_scale[:, None] + column_scale
    deviation += distances
    precision = np.divide(3 / mu, np.maximum(deviation, _EPSILON, out=deviation), out=deviation)
    result = distances * precision
    result *= result
    result *= -0.5
    np.exp(result, out=result)
    result *= precision
    result *= 1 / np.sqrt(2 * np.pi)
    return result


def affinity(
    distances: Floats, *, neighbours: int = 20, mu: float = 0.5, out: Floats | None = None
) -> Floats:
    """The scaled exponential kernel of Wang et al. (2014) on an (n, n) distance matrix.

    `out` may be `distances` itself.
    """
    scale = local_scale(distances, neighbours)
    result = np.empty(distances.shape) if out is None else out

    def job(rows: slice) -> None:
        result[rows] = density(distances[rows], scale[rows], scale, mu=mu)

    in_blocks(job, len(scale), width=len(scale))
    return result
