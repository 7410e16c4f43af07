"""The clustering methods. To add one, write a function and decorate it with `method`."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal, TypeVar

import numpy as np

from ..arrays import Floats
from ..errors import AnalysisError
from ..network.ranking import pagerank
from ..partitions import numbered_by_size
from .consensus import average_linkage, co_assignment, consensus_matrices, correlation_distances
from .fusion import fuse
from .interface import Clustering, Method, Procedure
from .kernel import affinity, squared_distances
from .ncis import ncis_runs
from .nemo import nemo_similarity
from .robust import rank_similarity, soft_spectral_labels, tempered_weights
from .settings import Settings
from .spectral import discretise, spectrum
from .views import Views, cohort_size
from .weights import feature_weights

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., list[Clustering]])
METHODS: dict[str, Method] = {}


def method(
    title: str,
    description: str,
    *,
    reads: tuple[str, ...] = (),
    network: Literal["rank", "links"] | None = None,
    partial: bool = False,
    slow: bool = False,
    matrices: int = 0,
) -> Callable[[Function], Function]:
    """Register a function under its own name, for `subtype`, `compare` and resampling alike.

    The function takes a list of `RankedView`, the numbers of subtypes and the `Settings`, and
    returns a `Clustering` for each number. Its keyword-only arguments are parameters of its own:
    their defaults, and their help in its docstring's Parameters, make them options of `subtype`.

    Parameters
    ----------
    title, description
        Its name in a table, and a phrase for the methods paragraph.
    reads
        The fields of `Settings` that it uses, apart from the seed.
    network
        Whether it reads each view's `rank`, the first view's `links`, or neither.
    partial
        Whether a patient may lack a view.
    slow
        Whether each k costs a whole run, so that only the chosen k is resampled.
    matrices
        How many more patients x patients matrices than WSNF it holds at its peak.

    Returns
    -------
    A decorator.

    Examples
    --------
    >>> @method("Cut", "a cut of one feature")
    ... def cut(views, ks, settings, *, feature: int = 0):
    ...     order = views[0].values[:, feature].argsort().argsort()
    ...     similarity = 1 / (1 + abs(order - order[:, None]))
    ...     return [Clustering(1 + order * k // len(order), similarity, []) for k in ks]
    >>> cluster([np.arange(12).reshape(4, 3)], method="cut", k=2, feature=1).labels.tolist()
    [1, 1, 2, 2]
    >>> del METHODS["cut"]
    """

    def register(function: Function) -> Function:
        traits = (reads, network, partial, slow, matrices)
        METHODS[function.__name__] = Method(function, title, description, *traits)
        return function

    return register


def method_named(name: str) -> Method:
    """The registered method of this name, in any letter case."""
    spellings = {key.casefold(): value for key, value in METHODS.items()}
    if name.casefold() not in spellings:
        raise AnalysisError(f"The method must be one of {', '.join(METHODS)}; got {name!r}.")
    return METHODS.get(name, spellings[name.casefold()])


def configure(method: Method, views: Views, parameters: Mapping[str, Any]) -> Procedure:
    """Bind a method to views. Changing a parameter that only other methods have gets a warning."""
    defaults = {name: value for one in METHODS.values() for name, value in one.keywords.items()}
    defaults |= asdict(Settings())
    for name, value in parameters.items():
        if name not in defaults:
            raise AnalysisError(f"No method has `{name}=`; they have {', '.join(defaults)}.")
        if name not in (*method.reads, *method.keywords, "seed") and value != defaults[name]:
            log.warning("%s has no use for `%s=`.", method.title, name)
    asked = Settings.among(parameters)
    settings = asked.for_cohort(cohort_size(views))
    if settings != asked and "neighbours" in method.reads:
        log.info(
            "So small a cohort has %d neighbours, not %d.", settings.neighbours, asked.neighbours
        )
    keywords = {name: parameters[name] for name in method.keywords if name in parameters}
    return Procedure(method, views, settings, keywords)


_FUSION = ("neighbours", "mu", "iterations", "distance")


@method(
    "WSNF",
    "weighted similarity network fusion (Xu et al. 2016), which weights each feature by its rank "
    "and its median absolute deviation, followed by spectral clustering",
    reads=("beta", *_FUSION),
    network="rank",
)
def wsnf(views: Views, ks: Sequence[int], settings: Settings) -> list[Clustering]:
    weights = [feature_weights(view.rank, view.spread, beta=settings.beta) for view in views]
    return _fused(views, weights, ks, settings)


@method(
    "SNF",
    "similarity network fusion (Wang et al. 2014) with equal feature weights, followed by "
    "spectral clustering",
    reads=_FUSION,
)
def snf(views: Views, ks: Sequence[int], settings: Settings) -> list[Clustering]:
    return _fused(views, _equal_weights(views), ks, settings)


@method(
    "NCIS",
    "network-assisted co-clustering of the genes alone (Liu et al. 2014), as the consensus of "
    "several starts",
    network="links",
    slow=True,
    matrices=6,
)
def ncis(
    views: Views, ks: Sequence[int], settings: Settings, *, starts: int = 10, gene_clusters: int = 8
) -> list[Clustering]:
    """Co-cluster genes and patients from several starts, and take the consensus.

    Parameters
    ----------
    starts
        Starts of NCIS.
    gene_clusters
        Gene clusters of NCIS; at least k are made.
    """
    _check_positive(starts=starts, gene_clusters=gene_clusters)
    genes = views[0]
    if genes.links is None:
        raise AnalysisError("NCIS needs the network's edges; a ranking is not enough.")
    weights = [np.zeros_like(view.rank) for view in views]
    weights[0] = pagerank(genes.links, restart=genes.spread if genes.spread.any() else None)
    runs = ncis_runs(
        genes.values, weights[0], ks, gene_clusters=gene_clusters, starts=starts, seed=settings.seed
    )
    matrices = [co_assignment(labels) for labels in runs]
    return _agreed(matrices, weights, ks)


@method(
    "Consensus",
    "consensus clustering (Monti et al. 2003) of the joined, z-scored views, by average linkage "
    "on 1 - Pearson correlation in random draws of 80% of the patients",
    matrices=11,
)
def consensus(
    views: Views, ks: Sequence[int], settings: Settings, *, draws: int = 500
) -> list[Clustering]:
    """Cluster many subsamples, and then how often they joined each pair.

    Parameters
    ----------
    draws
        Subsamples of consensus clustering.
    """
    _check_positive(draws=draws)
    # Z-scoring a feature is weighting it by its inverse variance.
    variances = [view.values.var(axis=0, dtype=np.float64) for view in views]
    weights = [1 / np.where(variance > 1e-12, variance, np.inf) for variance in variances]
    distances = correlation_distances([view.values for view in views], weights)
    matrices = consensus_matrices(distances, ks, draws=draws, seed=settings.seed)
    return _agreed(matrices, [weight / (weight.sum() or 1) for weight in weights], ks)


@method(
    "NEMO",
    "neighbourhood-based multi-omics clustering (Rappoport and Shamir 2019)",
    reads=("mu",),
    partial=True,
    matrices=4,
)
def nemo(views: Views, ks: Sequence[int], settings: Settings) -> list[Clustering]:
    squared = [
        squared_distances(view.values) if len(view.values) else np.empty((0, 0)) for view in views
    ]
    similarity = nemo_similarity(squared, [view.patients for view in views], mu=settings.mu)
    return _spectral(similarity, _equal_weights(views), ks)


@method(
    "Robust",
    "regfuse's robust method, which weights each feature by the square root of its rank and by its "
    "median absolute deviation, averages the views' mutual neighbour ranks, and clusters by a soft "
    "spectral rotation",
    network="rank",
    matrices=1,
)
def robust(views: Views, ks: Sequence[int], settings: Settings) -> list[Clustering]:
    weights = [tempered_weights(view.rank, view.spread) for view in views]
    parts = [
        rank_similarity(view.values, weight) for view, weight in zip(views, weights, strict=True)
    ]
    # The first view, the mRNA, counts twice.
    similarity = sum(parts, start=parts[0]) / (len(parts) + 1)
    return [
        Clustering(labels, similarity, weights) for labels in soft_spectral_labels(similarity, ks)
    ]


def _check_positive(**counts: int) -> None:
    for name, count in counts.items():
        if count < 1:
            raise AnalysisError(f"`{name}=` must be at least 1; got {count}.")


def _equal_weights(views: Views) -> list[Floats]:
    return [np.full(len(view.rank), 1 / len(view.rank)) for view in views]


def _fused(
    views: Views, weights: list[Floats], ks: Sequence[int], settings: Settings
) -> list[Clustering]:
    affinities = []
    for number, (view, weight) in enumerate(zip(views, weights, strict=True), 1):
        matrix = squared_distances(view.values, weight)
        if not matrix.any():
            raise AnalysisError(f"View {number} is the same in every patient; leave it out.")
        if settings.distance == "euclidean":
            np.sqrt(matrix, out=matrix)
        affinities.append(
            affinity(matrix, neighbours=settings.neighbours, mu=settings.mu, out=matrix)
        )
    similarity = fuse(
        affinities,
        neighbours=settings.neighbours,
        iterations=settings.iterations,
        overwrite=True,
        dtype=views[0].values.dtype,
    )
    return _spectral(similarity, weights, ks)


def _spectral(similarity: Floats, weights: list[Floats], ks: Sequence[int]) -> list[Clustering]:
    values, vectors = spectrum(similarity, max(ks) + 1)
    gaps = -np.diff(values)
    return [
        Clustering(discretise(vectors[:, :k]), similarity, weights, float(gaps[k - 1])) for k in ks
    ]


def _agreed(matrices: list[Floats], weights: list[Floats], ks: Sequence[int]) -> list[Clustering]:
    """Average linkage on each k's consensus matrix."""
    return [
        Clustering(numbered_by_size(average_linkage(1 - matrix, [k])[0]), matrix, weights)
        for matrix, k in zip(matrices, ks, strict=True)
    ]
