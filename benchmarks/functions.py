"""The functions of `regfuse.analysis` on simulated data, at the usual size and tenfold."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from regfuse import analysis

from .harness import Row, best_of
from .wsnf import GENES, MIRNAS, K, simulated_views

PATIENTS, EDGES = 500, 400_000


def run(folder: Path) -> Iterator[Row]:
    for job in _jobs(60, 1_000).values():  # compiles and imports
        job()
    for times in (1, 10):
        for name, job in _jobs(times * PATIENTS, times * EDGES).items():
            yield Row(f"{name}, x{times}", best_of(job, 3 if times == 1 else 1))


def _jobs(patients: int, edges: int) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    genes, mirnas = views = simulated_views(patients, (GENES, MIRNAS))
    ranks = [np.ones(GENES), np.ones(MIRNAS)]
    ends = (rng.integers(GENES // 10, size=edges), rng.integers(GENES, size=edges))
    network = sparse.csr_array((np.ones(edges, dtype=bool), ends), shape=(GENES, GENES))
    squared = [analysis.squared_distances(view) for view in views]
    affinities = [analysis.affinity(np.sqrt(distances)) for distances in squared]
    fused = analysis.fuse(affinities)
    labels = analysis.spectral_labels(fused, K)
    time, event = rng.exponential(1000, patients), rng.random(patients) < 0.4
    table, counts = pd.DataFrame(mirnas).add_prefix("miR-"), np.exp2(genes).round()
    gaps = np.where(rng.random(mirnas.shape) < 0.05, np.nan, mirnas)
    sets = pd.DataFrame({"set": ends[0], "molecule": ends[1].astype(str)}).head(edges // 4)
    everything = np.arange(GENES).astype(str)
    return {
        "pagerank": lambda: analysis.pagerank(network),
        "rewire": lambda: analysis.rewire(network, np.zeros(GENES, dtype=int)),
        "mad": lambda: analysis.mad(genes),
        "feature_weights": lambda: analysis.feature_weights(ranks[0], genes[0]),
        "squared_distances": lambda: analysis.squared_distances(genes),
        "affinity": lambda: analysis.affinity(squared[0]),
        "fuse": lambda: analysis.fuse(affinities),
        "spectral_labels": lambda: analysis.spectral_labels(fused, K),
        "eigengaps": lambda: analysis.eigengaps(fused, range(2, 9)),
        "silhouette": lambda: analysis.silhouette(fused, labels),
        "adjusted_rand": lambda: analysis.adjusted_rand(labels, event),
        "structure_test, 19 clouds": lambda: analysis.structure_test(squared, clouds=19),
        **{
            f"cluster, {name}": lambda name=name: analysis.cluster(views, ranks, method=name, k=K)
            for name in ("wsnf", "robust", "nemo", "consensus")
        },
        "logrank": lambda: analysis.logrank(time, event, labels),
        "permutation_logrank": lambda: analysis.permutation_logrank(
            time, event, labels, most=10_000
        ),
        "kaplan_meier": lambda: analysis.kaplan_meier(time, event),
        "cox": lambda: analysis.cox(time, event, table.iloc[:, :5]),
        "stepwise_cox": lambda: analysis.stepwise_cox(time, event, table.iloc[:, :13]),
        "proportional_hazards": lambda: analysis.proportional_hazards(
            time, event, table.iloc[:, :5]
        ),
        "restricted_mean": lambda: analysis.restricted_mean(time, event, 1000),
        "risk_score": lambda: analysis.risk_score(genes, time, event),
        "combat": lambda: analysis.combat(genes, np.arange(patients) % 3),
        "impute": lambda: analysis.impute(gaps.copy()),
        "voom": lambda: analysis.voom(counts, labels),
        "moderated_t": lambda: analysis.moderated_t(genes, labels, np.eye(K) - 1 / K),
        "benjamini_hochberg": lambda: analysis.benjamini_hochberg(rng.random(edges)),
        "enrich": lambda: analysis.enrich({"list": everything[:1500]}, sets, everything),
        "spc": lambda: analysis.spc(mirnas[:, :13]),
        "ctwc": lambda: analysis.ctwc(table),
        "functional_consistency": lambda: analysis.functional_consistency(
            table, [table.columns[:13]]
        ),
        "group_patients": lambda: analysis.group_patients(table.iloc[:, :13]),
    }
