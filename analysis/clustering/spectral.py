"""Spectral clustering whose labels do not depend on the order of the patients."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh

from ..arrays import Floats, Integers, Matrix, Named, even_sample, named, row_names, square
from ..errors import AnalysisError
from ..partitions import numbered_by_size
from ..threads import one_blas_thread

MOST_SUBTYPES = 8
_STARTS = 16
_MOST_ROTATIONS = 100
# Up to this many patients a dense solver is faster than Lanczos iteration.
_DENSE = 200


def spectrum(similarity: Floats, count: int) -> tuple[Floats, Floats]:
    """The leading eigenvalues (count,) and eigenvectors (n, count) of ``D^-1/2 W D^-1/2``."""
    n = len(similarity)
    scale = 1 / np.sqrt(similarity.sum(axis=1))
    if n <= max(_DENSE, 10 * count):
        with one_blas_thread():
            values, vectors = np.linalg.eigh(similarity * scale * scale[:, None])
    else:
        operator = LinearOperator((n, n), lambda v: scale * (similarity @ (scale * v)), dtype=float)  # pyright: ignore[reportCallIssue]
        start = np.random.default_rng(0).standard_normal(n)
        with one_blas_thread():
            values, vectors = eigsh(operator, count, which="LA", v0=start, ncv=max(30, 3 * count))
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def principal_components(squared: Floats, count: int) -> Floats:
    """The scores (n, count) on the leading components, by classical scaling of squared distances.

    There are at most n - 2 of them.
    """
    size = len(squared)
    count = min(count, size - 2)
    means = squared.mean(axis=0)
    products = (means[:, None] + means - means.mean() - squared) / 2
    if size <= 10 * count:
        values, vectors = np.linalg.eigh(products)
    else:
        start = np.random.default_rng(0).standard_normal(size)
        values, vectors = eigsh(products, count, which="LA", v0=start)
    return (vectors * np.sqrt(np.maximum(values, 0)))[:, : -count - 1 : -1]


def candidate_ks(patients: int) -> range:
    """The numbers of subtypes to choose among: 2 to 8, with five patients for each."""
    return range(2, max(2, min(MOST_SUBTYPES, patients // 5)) + 1)


def eigengaps(similarity: Matrix, ks: Sequence[int]) -> Floats:
    """The drop from the k-th leading eigenvalue to the next, which is wide if there are k groups.

    Parameters
    ----------
    similarity
        Patients x patients.
    ks
        The numbers of groups to judge.

    Returns
    -------
    One gap for each k.

    Examples
    --------
    >>> eigengaps(np.kron(np.eye(3), np.ones((4, 4))), [2, 3, 4]).round(6).tolist()
    [0.0, 1.0, 0.0]
    """
    check_k(max(ks), len(similarity))
    values, _ = spectrum(square(similarity), max(ks) + 1)
    return np.array([values[k - 1] - values[k] for k in ks])


def check_k(k: int, patients: int) -> None:
    """Refuse a number of subtypes that this many patients cannot have."""
    if not 2 <= k < patients:
        raise AnalysisError(f"k must be from 2 to {patients - 1} for {patients} patients; got {k}.")


def spectral_labels(similarity: Matrix, k: int) -> Named:
    """Cluster the patients by the leading eigenvectors of their similarity.

    Parameters
    ----------
    similarity
        Patients x patients.
    k
        How many groups.

    Returns
    -------
    Each patient's group, numbered by size from 1: a Series, given a DataFrame.

    Examples
    --------
    >>> adjusted_rand(spectral_labels(study.similarity, study.k), study.labels)
    1.0
    """
    check_k(k, len(similarity))
    return named(discretise(spectrum(square(similarity), k)[1]), row_names(similarity))


def discretise(vectors: Floats) -> Integers:
    """Labels from k leading eigenvectors (n, k): the best of several runs of `rotate`.

    The runs start from patients at even quantiles of their row's length, which neither the order
    of the patients nor the signs of the eigenvectors can change.
    """
    n, k = vectors.shape
    lengths = np.linalg.norm(vectors, axis=1)
    starts = np.argsort(lengths)[even_sample(n, _STARTS)]
    labels, objectives = rotate(vectors, starts)
    groups = [np.count_nonzero(np.bincount(run, minlength=k)) for run in labels]
    best = np.lexsort((-objectives.round(9), -np.array(groups)))[0]
    return numbered_by_size(labels[best], ties=lengths)


def rotate(vectors: Floats, starts: Integers) -> tuple[Integers, Floats]:
    """Yu and Shi's (2003) rotation of eigenvectors (n, k) onto the axes, once for each start.

    Returns the labels (starts, n), from 0, and each run's objective: the sum of the singular
    values of ``Z^T U``, with Z the labels one-hot and U the eigenvectors with rows of length 1.
    """
    n, k = vectors.shape
    points = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)
    # Each further axis starts at the patient most nearly orthogonal to the axes so far.
    axes = np.empty((len(starts), k, k))
    axes[:, 0] = points[starts]
    overlap = np.zeros((len(starts), n))
    for axis in range(1, k):
        overlap += np.abs(axes[:, axis - 1] @ points.T)
        axes[:, axis] = points[overlap.argmin(axis=1)]

    labels = np.full((len(starts), n), -1)
    objectives = np.zeros(len(starts))
    moving = np.arange(len(starts))
    countdown = np.arange(k, 0, -1, dtype=np.min_scalar_type(k))[:, None]
    for _ in range(_MOST_ROTATIONS):
        scores = axes @ points.T
        # `argmax` over the few axes would take five times as long.
        nearest = k - ((scores == scores.max(axis=1, keepdims=True)) * countdown).max(axis=1)
        changed = (nearest != labels[moving]).any(axis=1)
        moving, nearest = moving[changed], nearest[changed]
        if not len(moving):
            break
        left, singular, right = np.linalg.svd((nearest[:, None] == k - countdown) @ points)
        labels[moving], objectives[moving], axes = nearest, singular.sum(axis=1), left @ right
    return labels, objectives
