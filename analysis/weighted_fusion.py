"""Weighted similarity network fusion (Xu et al. 2016), from matrices to subtypes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import psutil
from numpy.typing import ArrayLike

from .arrays import Floats, Integers
from .errors import AnalysisError
from .fusion import fuse
from .kernel import affinity, squared_distances
from .spectral import candidate_ks, check_k, eigengaps, spectral_labels
from .views import Matrix, aligned_ranks, aligned_views
from .weights import feature_weights, mad

DISTANCES = ("euclidean", "squared")


@dataclass(frozen=True)
class Clustering:
    """Subtypes, and what they were found from.

    Attributes
    ----------
    labels : (patients,), numbered by size from 1.
    similarity : (patients, patients).
    weights : for each view, the weights of its features, which sum to 1.
    """

    labels: Integers
    similarity: Floats
    weights: list[Floats]

    @property
    def k(self) -> int:
        """The number of subtypes."""
        return int(self.labels.max())


def wsnf(
    views: Sequence[Matrix],
    ranks: Sequence[ArrayLike],
    *,
    k: int | None = None,
    beta: float = 0.8,
    neighbours: int = 20,
    mu: float = 0.5,
    iterations: int = 20,
    distance: str = "euclidean",
) -> Clustering:
    """Find subtypes by weighted similarity network fusion.

    Parameters
    ----------
    views : patients x features arrays or DataFrames, on the log scale. DataFrames are aligned by
        their index, and the result follows the first one's order.
    ranks : for each view, its features' network ranks. A Series is matched to a DataFrame's
        columns by name, and a feature that it lacks gets its lowest rank.
    k : the number of subtypes; by default the one from 2 to 8 with the widest eigengap.
    beta : the share of a feature's weight that comes from its rank; the rest is from its MAD.
    neighbours, mu, iterations : the kernel's and the fusion's parameters.
    distance : "euclidean" is the paper's equation 8; "squared" is what CancerSubtypes computes.
    """
    arrays = aligned_views(views)
    check_fusion_memory(len(arrays[0]), len(arrays), psutil.virtual_memory().available)
    if k is not None:
        check_k(k, len(arrays[0]))
    weights = [
        feature_weights(rank, mad(values), beta=beta)
        for values, rank in zip(arrays, aligned_ranks(views, ranks), strict=True)
    ]
    similarity = fuse_distances(
        [squared_distances(*pair) for pair in zip(arrays, weights, strict=True)],
        neighbours=neighbours,
        mu=mu,
        iterations=iterations,
        distance=distance,
    )
    if k is None:
        ks = candidate_ks(len(similarity))
        k = ks[int(eigengaps(similarity, ks).argmax())]
    return Clustering(spectral_labels(similarity, k), similarity, weights)


def check_fusion_memory(patients: int, views: int, free: float) -> None:
    """Refuse a cohort whose patients x patients matrices need more than `free` bytes."""
    if (needed := 8 * patients**2 * (views + 1)) > free:
        raise AnalysisError(
            f"The similarities of {patients:,} patients need {needed / 1e9:,.1f} GB of memory; "
            f"{free / 1e9:,.1f} GB is free. Use a larger machine, or fewer patients."
        )


def fuse_distances(
    squared: Sequence[Floats],
    *,
    neighbours: int = 20,
    mu: float = 0.5,
    iterations: int = 20,
    distance: str = "euclidean",
) -> Floats:
    """The fused similarity from each view's squared distances, which are overwritten."""
    if distance not in DISTANCES:
        raise AnalysisError(f"distance must be {' or '.join(DISTANCES)}; got {distance!r}.")
    for number, matrix in enumerate(squared, 1):
        if not matrix.any():
            raise AnalysisError(f"View {number} is the same in every patient; leave it out.")
        if distance == "euclidean":
            np.sqrt(matrix, out=matrix)
        affinity(matrix, neighbours=neighbours, mu=mu, out=matrix)
    return fuse(squared, neighbours=neighbours, iterations=iterations, overwrite=True)
