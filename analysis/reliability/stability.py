"""How much of a clustering survives when the method is rerun on part of the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ..arrays import Floats, Integers
from ..clustering.interface import Procedure
from ..partitions import adjusted_rand, contingency
from ..tasks import Mapper, task_seeds

FOLDS = 5
DRAWS = 20


@dataclass(frozen=True)
class Persistence:
    """The agreement of runs on subsamples with the run on all patients.

    Attributes
    ----------
    agreement : for each draw, the adjusted Rand index. Its mean is the clustering's stability.
    subtypes : for each subtype, its mean Jaccard index with the most similar cluster of a draw
        (Hennig 2007).
    confidence : for each patient, the share of its draws in which it kept its subtype.
    """

    agreement: Floats
    subtypes: Floats
    confidence: Floats


def subsamples(size: int, draws: int, seed: int) -> list[Integers]:
    """Random 80% subsamples, ascending. Every five in a row leave each patient out once."""
    drawn = []
    for stream in task_seeds(seed, "subsamples", -(-draws // FOLDS)):
        folds = np.random.default_rng(stream).permutation(size) % FOLDS
        drawn += [np.flatnonzero(folds != fold) for fold in range(FOLDS)]
    return drawn[:draws]


def resample(
    procedure: Procedure, ks: Sequence[int], *, draws: int = DRAWS, mapper: Mapper = map
) -> Integers:
    """Labels (ks, draws, patients) from rerunning the method, with 0 for a patient left out.

    A run starts from its patients' values alone: MADs, weights and neighbours are found anew.
    """
    drawn = subsamples(procedure.size, draws, procedure.settings.seed)
    labels = np.zeros((len(ks), draws, procedure.size), dtype=np.int64)
    for draw, rerun in enumerate(mapper(partial(_rerun, procedure, ks), list(enumerate(drawn)))):
        labels[:, draw, drawn[draw]] = rerun
    return labels


def _rerun(procedure: Procedure, ks: Sequence[int], task: tuple[int, Integers]) -> list[Integers]:
    draw, patients = task
    settings = replace(procedure.settings, seed=procedure.settings.seed + 1 + draw)
    return [
        result.labels for result in replace(procedure, settings=settings).among(patients).run(ks)
    ]


def persistence(labels: Integers, reruns: Integers) -> Persistence:
    """Compare the full cohort's labels, from 1, with one k's labels from `resample`.

    A patient keeps its subtype if it lands in the cluster paired with that subtype; subtypes and
    clusters are paired one to one, so that the most patients do.
    """
    jaccard = np.full((len(reruns), labels.max()), np.nan)
    kept = np.zeros(len(labels))
    for draw, rerun in enumerate(reruns):
        drawn = rerun > 0
        table = contingency(labels[drawn], rerun[drawn])
        subtypes, clusters = np.unique(labels[drawn]), np.unique(rerun[drawn])
        union = table.sum(axis=1)[:, None] + table.sum(axis=0) - table
        jaccard[draw, subtypes - 1] = (table / union).max(axis=1)
        # A zero would be no edge. scipy.optimize does without edges, but is slow to import.
        rows, columns = min_weight_full_bipartite_matching(csr_array(table + 1), maximize=True)
        paired = np.full(labels.max() + 1, -1)
        paired[subtypes[rows]] = clusters[columns]
        kept += paired[labels] == rerun
    confidence = kept / np.count_nonzero(reruns, axis=0)
    return Persistence(agreement(labels, reruns), np.nanmean(jaccard, axis=0), confidence)


def agreement(labels: Integers, reruns: Integers) -> Floats:
    """Each rerun's adjusted Rand index with the full cohort's labels, on the patients it drew."""
    return np.array([adjusted_rand(labels[rerun > 0], rerun[rerun > 0]) for rerun in reruns])
