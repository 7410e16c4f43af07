"""Do the patients form groups at all, or one cloud that any method would cut into pieces?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from ..arrays import Floats, Matrix, row_names, square
from ..clustering.spectral import candidate_ks, principal_components
from ..printing import Printable
from ..tasks import Mapper, task_seeds
from ..threads import one_blas_thread

CLOUDS = 99
LEVEL = 0.01
_COMPONENTS = 10


@dataclass(frozen=True)
class StructureTest(Printable):
    """The cohort against single Gaussian clouds with its own covariance.

    Attributes
    ----------
    outliers : how many patients were left out of the test.
    """

    p: float
    outliers: int

    @property
    def found(self) -> bool:
        """Whether a single cloud is ruled out."""
        return self.p <= LEVEL


def structure_test(
    squared: Sequence[Matrix], *, clouds: int = CLOUDS, seed: int = 0, mapper: Mapper = map
) -> StructureTest:
    """A rotation test of one Gaussian cloud, from each view's squared distances.

    If patients are drawn from one Gaussian, then whatever its covariance within and between the
    views, their principal components point in uniformly random directions. A null cloud keeps the
    components' lengths and draws their directions anew. The statistics are the relaxed
    normalised cuts of the nearest-neighbour graph into each k, and the best split of the first
    component. The highest of them, standardised, is compared with each cloud's own highest, so
    that trying several costs nothing in validity.

    Parameters
    ----------
    squared
        For each view, the patients' `squared_distances`.
    clouds
        How many clouds to simulate.
    seed
        Seed of the clouds.
    mapper
        A `map` that may share the clouds among workers.

    Returns
    -------
    `p`, whether structure was `found` at the 1% level, and how many `outliers` were left out.

    Examples
    --------
    >>> structure_test([squared_distances(cohort.views["mrna"].filtered)], clouds=19).p
    0.05
    """
    matrices = [square(matrix, row_names(*squared)) for matrix in squared]
    joint = np.sum([matrix / matrix.mean() for matrix in matrices if matrix.any()], axis=0)
    scores = _without_outliers(joint)
    null = partial(_cloud_statistics, np.linalg.norm(scores, axis=0), len(scores))
    with one_blas_thread():
        rows = np.array([_statistics(scores), *mapper(null, task_seeds(seed, "clouds", clouds))])
    # Standardising by all rows alike keeps the cohort exchangeable with the clouds.
    best = ((rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-12)).max(axis=1)
    return StructureTest(float(np.mean(best >= best[0])), len(joint) - len(scores))


def _without_outliers(squared: Floats) -> Floats:
    """Component scores. A patient who makes a component nearly alone is no subtype, and goes."""
    least = 0.9 * len(squared)
    while True:
        scores = principal_components(squared, _COMPONENTS)
        variances = np.sum(scores**2, axis=0)
        limit = max(0.1, 20 / len(scores)) * variances + 1e-9 * variances[0]
        usual = (scores**2 <= limit).all(axis=1)
        if usual.all() or usual.sum() < least:
            return scores
        squared = squared[np.ix_(usual, usual)]


def _cloud_statistics(lengths: Floats, size: int, seed: np.random.SeedSequence) -> Floats:
    draws = np.random.default_rng(seed).standard_normal((size, len(lengths)))
    return _statistics(np.linalg.qr(draws - draws.mean(axis=0))[0] * lengths)


def _statistics(points: Floats) -> Floats:
    # The constant keeps the logarithm finite where the groups are islands.
    return -np.log(np.r_[_cuts(points), _split(points[:, 0])] + 1e-5)


def _split(centred: Floats) -> float:
    """The least share of variance left within two groups. In a small cohort it sees the most."""
    size = len(centred)
    left = np.arange(1, size)
    between = np.cumsum(np.sort(centred))[:-1] ** 2 * size / (left * (size - left))
    return 1 - between.max() / (centred @ centred)


def _cuts(points: Floats) -> Floats:
    """For each candidate k, the sum of the graph Laplacian's k smallest eigenvalues."""
    size, most = len(points), candidate_ks(len(points))[-1]
    count = min(20, max(7, size // 4), size - 1)
    # A row's squared distances, halved and less a constant, in one product.
    halves = np.sum(points**2, axis=1) / 2
    remoteness = np.c_[points, np.ones(size)] @ np.c_[-points, halves].T
    nearest = np.argpartition(remoteness, count, axis=1)[:, :count]
    rows = np.arange(size + 1) * count
    graph = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), rows), shape=(size, size))
    graph = graph + graph.T
    scale = 1 / np.sqrt(graph.sum(axis=1))
    graph.data *= np.repeat(scale, np.diff(graph.indptr)) * scale[graph.indices]
    # Lanczos iteration misses the repeated eigenvalues of a graph that falls into islands.
    if size <= 200 or connected_components(graph, connection="strong")[0] > 1:
        values = np.linalg.eigvalsh(graph.toarray())
    else:
        start = np.random.default_rng(0).standard_normal(size)
        values, _ = eigsh(graph, most, which="LA", v0=start, tol=1e-4)  # pyright: ignore[reportArgumentType]
    return np.cumsum(1 - np.sort(values)[::-1][:most], dtype=np.float64)[1:]
