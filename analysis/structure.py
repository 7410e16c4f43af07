"""Do the patients form groups at all, or one cloud that any method would cut into pieces?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from .arrays import Floats
from .components import principal_components
from .kernel import squared_distances
from .spectral import candidate_ks
from .tasks import Mapper, task_seeds

CLOUDS = 99
LEVEL = 0.01
_COMPONENTS = 10


@dataclass(frozen=True)
class StructureTest:
    """The cohort against single Gaussian clouds with its own covariance.

    Attributes
    ----------
    excess : for each k, by how many standard deviations the cohort is easier to cut into k
        groups than the clouds are.
    outliers : how many patients were left out of the test.
    """

    p: float
    ks: range
    excess: Floats
    outliers: int

    @property
    def found(self) -> bool:
        """Whether a single cloud is ruled out."""
        return self.p <= LEVEL


def structure_test(
    squared: Sequence[Floats], *, clouds: int = CLOUDS, seed: int = 0, mapper: Mapper = map
) -> StructureTest:
    """A rotation test of one Gaussian cloud, from each view's squared distances.

    If patients are drawn from one Gaussian, then whatever its covariance within and between the
    views, their principal components point in uniformly random directions. A null cloud keeps the
    components' lengths and draws their directions anew. The statistic is the relaxed normalised
    cut of the nearest-neighbour graph; its best standardised value over k is compared with each
    cloud's own best, so that trying several k costs nothing in validity.
    """
    joint = np.sum([each / each.mean() for each in squared if each.any()], axis=0)
    scores = _without_outliers(joint)
    ks = candidate_ks(len(scores))
    null = partial(_cloud_separation, np.linalg.norm(scores, axis=0), len(scores), ks[-1])
    separations = np.array(
        [_separation(scores, ks[-1]), *mapper(null, task_seeds(seed, "clouds", clouds))]
    )
    # Standardising by all rows alike keeps the cohort exchangeable with the clouds.
    best = _standardised(separations, separations).max(axis=1)
    excess = _standardised(separations[0], separations[1:])
    return StructureTest(float(np.mean(best >= best[0])), ks, excess, len(joint) - len(scores))


def _standardised(values: Floats, reference: Floats) -> Floats:
    return (values - reference.mean(axis=0)) / np.maximum(reference.std(axis=0), 1e-12)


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


def _cloud_separation(
    lengths: Floats, size: int, most: int, seed: np.random.SeedSequence
) -> Floats:
    draws = np.random.default_rng(seed).standard_normal((size, len(lengths)))
    return _separation(np.linalg.qr(draws - draws.mean(axis=0))[0] * lengths, most)


def _separation(points: Floats, most: int) -> Floats:
    """For k = 2 to `most`, -log of the sum of the graph Laplacian's k smallest eigenvalues."""
    size = len(points)
    count = min(20, max(7, size // 4), size - 1)
    nearest = np.argpartition(squared_distances(points), count, axis=1)[:, :count]
    rows = np.arange(size + 1) * count
    graph = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), rows), shape=(size, size))
    graph = graph + graph.T
    scale = sparse.diags_array(1 / np.sqrt(graph.sum(axis=1)))
    graph = scale @ graph @ scale
    # Lanczos iteration misses the repeated eigenvalues of a graph that falls into islands.
    if size <= 200 or connected_components(graph, directed=False)[0] > 1:
        values = np.linalg.eigvalsh(graph.toarray())
    else:
        start = np.random.default_rng(0).standard_normal(size)
        values = eigsh(graph, most, which="LA", v0=start, tol=1e-4, return_eigenvectors=False)
    return -np.log(np.cumsum(1 - np.sort(values)[::-1][:most])[1:] + 1e-5)
