"""How far to trust subtypes: the choice of k, resampling, and tests of structure and network."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd

from ...analysis.arrays import Floats, Integers
from ...analysis.clinical.log_rank import logrank
from ...analysis.clustering.interface import Clustering, Procedure
from ...analysis.clustering.kernel import squared_distances
from ...analysis.partitions import adjusted_rand
from ...analysis.reliability.network_benefit import Null, against_null, rewired, run_once, shuffled
from ...analysis.reliability.stability import persistence
from ...analysis.reliability.structure import CLOUDS, LEVEL, structure_test
from ...analysis.tasks import task_seeds
from ..grouping import Grouping
from ..molecules.features import MIN_GROUP
from ..molecules.ranking import RankedFeatures
from ..parallel import Workers
from ..records import Record, Stored
from ..results import Study
from .procedure import LEAST_PATIENTS, rerun_labels, rerun_mapper, score_ks

log = logging.getLogger(__name__)

# The two tests rerun many times over; a random thousand patients answer their questions.
MOST_TESTED = 1_000
# The customary readings of a mean Jaccard index.
STABLE, DOUBTFUL = 0.75, 0.6


@dataclass(frozen=True)
class ChoiceOfK(Record):
    """``k eigengap silhouette``, and `stability` where every k was resampled."""

    ABSENT: ClassVar[str] = "This needs a study from `regfuse subtype` without `quick=True`."

    criteria: Annotated[pd.DataFrame, Stored("choice_of_k")]


@dataclass(frozen=True)
class Stability(Record):
    """How the subtypes fare when the method is rerun on 80% of the patients.

    Attributes
    ----------
    agreement
        The mean adjusted Rand index of a rerun with the study.
    subtypes
        ``subtype patients stability mean_confidence``; stability is a mean Jaccard index.
    confidence, subtype_stability
        By patient: the share of reruns that kept its subtype, and that subtype's stability.
    """

    ABSENT: ClassVar[str] = "The study has no resampled subtypes."

    agreement: Annotated[float, Stored("stability")]
    resamples: int
    subtypes: Annotated[pd.DataFrame, Stored("stability")]
    confidence: pd.Series
    subtype_stability: Annotated[pd.Series, Stored("stability")]

    @property
    def readings(self) -> list[str]:
        """Each subtype's stability in a word."""
        words = np.array(["dissolves", "uncertain", "stable"])
        words = words[np.digitize(self.subtypes["stability"], [DOUBTFUL, STABLE])]
        return np.where(self.subtypes["patients"] < MIN_GROUP, "too small to tell", words).tolist()

    @property
    def dissolving(self) -> list[int]:
        """The subtypes that reruns do not find again."""
        return self.subtypes["subtype"][self.subtypes["stability"] < DOUBTFUL].tolist()

    def caution(self, grouping: Grouping) -> str:
        """What to say of the confidence of subtypes that dissolve; nothing if none does."""
        if not (names := grouping.named(self.dissolving)):
            return ""
        return (
            f"{', '.join(names)} dissolve{'' if names[1:] else 's'} under resampling. A high "
            "confidence there says only that the patients stay together, in a group that merges "
            "with others or splits."
        )


@dataclass(frozen=True)
class Structure(Record):
    """The test of the patients, less the `outliers`, against single Gaussian `clouds`."""

    SECTION: ClassVar[str] = "structure"

    distinct: Annotated[bool, Stored("structure.found")]
    p: float
    clouds: int
    sentence: str
    patients: int
    outliers: int


@dataclass(frozen=True)
class NetworkTest(Record):
    """The test against random networks; `runs` is ``network silhouette agreement logrank_p``."""

    ABSENT: ClassVar[str] = "The study has no test of the network."
    SECTION: ClassVar[str] = "network_test"

    helps: bool
    shuffled_p: float
    rewired_p: float | None
    networks: int
    patients: int
    sentence: str
    runs: Annotated[pd.DataFrame, Stored("network_test")]


def check_subtypes(
    study: Study,
    procedure: Procedure,
    candidates: Mapping[int, Clustering],
    k: int,
    ranked: RankedFeatures | None,
    resamples: int | None,
    rewirings: int,
    workers: Workers,
) -> list[Record | None]:
    """Every check of the study's subtypes, which are among the procedure's `candidates`."""
    structure = check_structure(procedure, candidates[k].weights, workers)
    procedure = procedure.for_reruns()
    reruns = rerun_labels(
        procedure, [k] if procedure.method.slow else list(candidates), resamples, workers
    )
    return [
        structure,
        ChoiceOfK(score_ks(candidates, reruns)),
        measure_stability(study.grouping, reruns[k]) if reruns else None,
        check_network(study, procedure, ranked, rewirings, workers)
        if ranked and rewirings
        else None,
    ]


def announce_checks(study: Study) -> None:
    """Say what the checks found."""
    if structure := study.get(Structure):
        log.log(logging.INFO if structure.distinct else logging.WARNING, "%s", structure.sentence)
    if (stability := study.get(Stability)) and (caution := stability.caution(study.grouping)):
        log.warning("%s", caution)
    if network := study.get(NetworkTest):
        log.info("%s", network.sentence)


def measure_stability(grouping: Grouping, reruns: Integers) -> Stability:
    """Compare the subtypes with one k's reruns."""
    labels, patients = grouping.labels.to_numpy(), grouping.labels.index
    lasting = persistence(labels, reruns)
    confidence = pd.Series(lasting.confidence, patients)
    subtypes = pd.DataFrame(
        {
            "subtype": grouping.numbers,
            "patients": grouping.sizes,
            "stability": lasting.subtypes,
            "mean_confidence": confidence.groupby(labels).mean().reindex(grouping.numbers).array,
        }
    )
    by_patient = pd.Series(lasting.subtypes[labels - 1], patients)
    overall = float(lasting.agreement.mean())
    return Stability(overall, len(reruns), subtypes, confidence, by_patient)


def check_structure(
    procedure: Procedure, weights: list[Floats], workers: Workers
) -> Structure | None:
    """Whether the patients, as the method weights them, are more than one Gaussian cloud."""
    views, seed = procedure.views, procedure.settings.seed
    views_of_patient = np.bincount(np.concatenate([view.patients for view in views]))
    patients = _at_most(np.flatnonzero(views_of_patient == len(views)), seed)
    if len(patients) < LEAST_PATIENTS:
        log.warning("Testing for structure needs %d patients with every view.", LEAST_PATIENTS)
        return None
    squared = [
        squared_distances(view.values[np.isin(view.patients, patients)], weight)
        for view, weight in zip(views, weights, strict=True)
    ]
    test = structure_test(squared, seed=seed, mapper=workers.mapper("Testing for structure"))
    if test.found:
        sentence = (
            "The patients are more clustered than one Gaussian cloud with the same correlations "
            f"(p = {test.p:.2g}, the lowest that {CLOUDS} simulated clouds can give)."
        )
    else:
        evidence = "no evidence" if test.p > 0.1 else "only weak evidence"
        sentence = (
            f"There is {evidence} of distinct subtypes: the patients are not clearly more "
            f"clustered than one Gaussian cloud with the same correlations (p = {test.p:.2g}; the "
            f"test asks for {LEVEL}), so these groups may be arbitrary cuts through a continuum."
        )
    tested = len(patients) - test.outliers
    return Structure(test.found, test.p, CLOUDS, sentence, tested, test.outliers)


def check_network(
    study: Study, procedure: Procedure, ranked: RankedFeatures, networks: int, workers: Workers
) -> NetworkTest:
    """Run the method again with shuffled and with rewired networks."""
    patients = _at_most(np.arange(procedure.size), procedure.settings.seed)
    if len(patients) < procedure.size:
        procedure = procedure.among(patients)
    nulls: dict[str, Null] = {"shuffled": shuffled}
    if ranked.adjacency is not None:
        nulls["rewired"] = partial(rewired, ranked.adjacency, ranked.nodes)
    real, tests = run_once(procedure, study.k), {}
    for name, null in nulls.items():
        mapper = rerun_mapper(procedure, workers, f"Trying {name} networks")
        tests[name] = against_null(real, null, procedure, study.k, networks=networks, mapper=mapper)
    survival = study.cohort.clinical.iloc[patients][["time", "event"]]
    runs = [("real", real), *((name, run) for name, test in tests.items() for run in test.runs)]
    table = pd.DataFrame(
        {
            "network": name,
            "silhouette": run.silhouette,
            "agreement": adjusted_rand(real.labels, run.labels),
            "logrank_p": _logrank_p(survival.assign(subtype=run.labels).dropna()),
        }
        for name, run in runs
    )
    p, rewired_p = tests["shuffled"].p, tests["rewired"].p if "rewired" in tests else None
    sentence = _network_sentence(p, rewired_p)
    return NetworkTest(p <= 0.05, p, rewired_p, networks, len(patients), sentence, table)


def _network_sentence(p: float, rewired_p: float | None) -> str:
    verdict, degree = ("helps", "") if p <= 0.05 else ("does not measurably help", "not clearly ")
    wiring = (
        "" if rewired_p is None else f"; against rewiring that keeps the hubs, p = {rewired_p:.2g}"
    )
    return (
        f"The network {verdict} here: the subtypes are {degree}better separated than when random "
        f"molecules are made its hubs (p = {p:.2g}{wiring})."
    )


def _logrank_p(followed: pd.DataFrame) -> float:
    return logrank(*followed.to_numpy().T).p if followed["event"].any() else np.nan


def _at_most(patients: Integers, seed: int) -> Integers:
    generator = np.random.default_rng(task_seeds(seed, "tested", 1)[0])
    return np.sort(generator.permutation(patients)[:MOST_TESTED])
