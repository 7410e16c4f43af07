"""From a study and an independent cohort to a study of that cohort, with the same groups."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.arrays import Floats, even_sample, standardised
from ...analysis.reliability.classifier import (
    MOST_FITTED,
    Classifier,
    Standardised,
    fit_classifier,
    recall,
)
from ...analysis.reliability.replication import PERMUTATIONS, Resemblance, resemblance
from ...graphstore.model import EdgeFilter
from ...graphstore.store import Store
from ...loaders.cohorts.audit import some
from ...loaders.errors import InputError
from ..clinical.columns import clinical_column
from ..cohort import Cohort, View
from ..demo.simulation import Simulation
from ..graph.loading import resolver
from ..grouping import Grouping
from ..groups.characterization import characterize
from ..groups.differential import Characterization
from ..groups.outcomes import assess_outcomes
from ..molecules.features import MIN_GROUP
from ..molecules.network import study_edges
from ..outcomes.records import Prognosis
from ..parallel import ALL_CORES, Workers
from ..results import Study
from ..signatures.records import Signature
from ..storage.folder import Provenance
from ..subtypes.subtyping import Subtyping
from .agreement import agreement
from .matching import shared_features, shared_patients
from .records import CONCORDANT, FEWEST_FEATURES, LEVEL, Replication

log = logging.getLogger(__name__)

# Each feature is standardised within the cohort, which a handful of patients cannot support.
_FEWEST_PATIENTS, _FEW_PATIENTS = 10, 30
# Over this many features, a patient's mean says how the sample was measured and not what it is.
_CENTRED_FROM = 100
# This many features tell any two patients apart.
_MOST_COMPARED = 2_000
_MARKERS = 50


def validate(
    study: Study,
    cohort: Cohort,
    store: Store | None = None,
    *,
    covariates: Sequence[str] = (),
    batch: str | None = None,
    edges: EdgeFilter | None = None,
    seed: int = 0,
    workers: Workers = ALL_CORES,
) -> Study:
    """Assign an independent cohort to a study's groups, and test whether each replicates.

    Parameters
    ----------
    study
        Of subtypes, of your own groups, of a signature or of a risk score.
    cohort
        From `read_cohort`: any platform, scale and panel, and any of the study's views. It should
        hold a like mix of patients. Those who are in the study too are left out.
    store
        The graph, which matches old and other names of genes, and gives the regulators.
    covariates
        A clinical column of the new cohort to adjust the hazard ratios for.
    batch
        A clinical column of batches to check the groups against.
    edges
        Which edges count; by default, those that the study last used.
    seed
        Seed of every random step.
    workers
        From `open_workers`; by default every core.

    Returns
    -------
    A study of the new cohort, whose groups have the study's numbers, names and colours. Its table
    "replication" has the verdict on each.

    Examples
    --------
    >>> files = {"mrna": "demo/inputs/independent_mrna.tsv"}
    >>> result = validate(study, read_cohort(files, "demo/inputs/independent_clinical.tsv"))
    >>> result.tables["replication"]["replicated"].tolist()
    [True, True, True]
    """
    for name in [*covariates, *filter(None, [batch])]:
        clinical_column(cohort, name)
    if study.k < 2:
        raise InputError("The study has no groups to validate.")
    result = _assigned(study, cohort, store, seed)
    result = assess_outcomes(result, covariates=covariates, batch=batch, seed=seed, workers=workers)
    result = characterize(
        result,
        store,
        versus=_versus(study, result.grouping),
        edges=edges or study_edges(study),
        seed=seed,
    )
    return result.with_records(agreement(study, result), Provenance(seed=seed))


def _assigned(study: Study, cohort: Cohort, store: Store | None, seed: int) -> Study:
    """The cohort's own patients in the study's groups, with the `Replication`."""
    features = _features(study)
    shared = _shared(study, features, cohort, store)
    twins = _twins(study, cohort, shared)
    cohort = _without(cohort, twins)
    study_values = _standardised(study, study.cohort, shared, "study_feature")
    values = _standardised(study, cohort, shared, "feature")

    basis = features.loc[pd.MultiIndex.from_frame(shared[["view", "study_feature"]])].to_numpy()
    classifier, accuracy = _classifier(study, study_values, basis)
    scores = values @ classifier.weights
    labels = pd.Series(classifier.assign(scores) + 1, cohort.patients)
    origin = f"{study.grouping.origin or 'a study'} in another cohort"
    # A last group without patients here is kept by naming it.
    names = ({} if labels.max() == study.k else {study.k: ""}) | study.grouping.names
    grouping = replace(study.grouping, labels=labels, silhouette=None, names=names, origin=origin)
    expected = classifier.profiles(study_values.T, study.labels - 1)
    likeness = resemblance(classifier, expected, values, pd.factorize(shared["view"])[0], seed=seed)
    is_cut = classifier.offsets is None
    replication = Replication(
        _groups(study, grouping.sizes, expected, likeness).assign(accuracy=accuracy),
        shared.assign(used=basis != 0),
        _profiles(shared, expected, likeness),
        study.cohort.inputs,
        study_features=int(np.count_nonzero(features)),
        left_out=len(twins),
        permutations=PERMUTATIONS,
        confidence=None if is_cut else pd.Series(classifier.confidence(scores), cohort.patients),
        score=pd.Series(scores[:, 0].astype(float), cohort.patients) if is_cut else None,
    )
    return Study.of(cohort, grouping, replication, study.get(Simulation))


def _versus(study: Study, grouping: Grouping) -> int | None:
    """The group with which the study compared the others, if this cohort has it too."""
    versus = described.versus if (described := study.get(Characterization)) else None
    return versus if versus and grouping.sizes[versus - 1] >= MIN_GROUP else None


def _has_fixed_score(study: Study) -> bool:
    return study.grouping.continuum and any(map(study.get, (Prognosis, Signature)))


def _features(study: Study) -> pd.Series:
    """By view and feature, what the groups rest on; 0 for a feature that only describes them.

    That is a score's coefficient, or else the feature's share of the distance between patients.
    """
    views = study.cohort.expression_views
    if study.get(Replication):
        raise InputError("This study validates another. Give the original study.")
    features = pd.concat(
        {name: view.keep[view.keep] / view.keep.sum() for name, view in views.items()}
    )
    if prognosis := study.get(Prognosis):
        basis = prognosis.coefficients.set_index(["view", "feature"])["coefficient"]
    elif signature := study.get(Signature):
        members = pd.Series(signature.weights or 1.0, signature.members) / len(signature.members)
        basis = pd.concat(
            {name: members.filter(view.values.columns) for name, view in views.items()}
        )
    elif subtyping := study.get(Subtyping):
        variances = pd.concat({name: _variances(view) for name, view in views.items()})
        basis = subtyping.weights.set_index(["view", "feature"])["weight"].reindex(features.index)
        basis = basis * variances
        basis = (basis / basis.groupby(level=0).transform("sum")).fillna(0)
    else:
        return features
    return basis.reindex(features.index.union(basis.index), fill_value=0).loc[list(views)]


def _variances(view: View) -> pd.Series:
    rows = even_sample(len(view.values), MOST_FITTED)
    return pd.Series(view.values.to_numpy()[rows].var(axis=0), view.keep.index)[view.keep]


def _shared(study: Study, features: pd.Series, cohort: Cohort, store: Store | None) -> pd.DataFrame:
    """`shared_features`, if they are enough to tell the groups."""
    needed = features[features != 0]
    views = needed.index.unique(0)
    if views.empty:
        raise InputError("The study's groups rest on no expression, which alone can be validated.")
    if not (view := next((name for name in views if name in cohort.views), None)):
        raise InputError(
            f"The study's groups rest on {' and '.join(views)}, which the cohort lacks."
        )
    by_view = {name: features.loc[name].index for name in features.index.unique(0)}
    shared = shared_features(study, by_view, cohort, resolver(store) if store else None)
    count = needed.index.isin(pd.MultiIndex.from_frame(shared[["view", "study_feature"]])).sum()
    least = min(FEWEST_FEATURES, -(-len(needed) // 2))
    if not _has_fixed_score(study):  # Without a score, the profiles are all there is to judge.
        least = max(least, FEWEST_FEATURES - (len(shared) - count))
    if count < least:
        raise InputError(
            f"The cohort has {count} of the {len(needed):,} features that the study's groups rest "
            f"on, and needs {least}. The study has such as "
            f"{some(needed.loc[view].index)} and the cohort {some(cohort.views[view].keep.index)}. "
            "Other kinds of name need `store=`, and probes need `probes=`."
        )
    return shared


def _standardised(study: Study, cohort: Cohort, shared: pd.DataFrame, names: str) -> Standardised:
    """Patients x the shared features. A patient who lacks a view is average in it."""
    parts = []
    for name, features in shared.groupby("view", sort=False)[names]:
        table = cohort.views[str(name)].values
        columns = table.columns.get_indexer(pd.Index(features))
        blocks = np.array_split(columns, 1 + len(columns) // 1000)
        scores = np.hstack([standardised(table.to_numpy()[:, block]) for block in blocks])
        if len(features) >= _CENTRED_FROM and not _has_fixed_score(study):
            scores -= scores.mean(axis=1, keepdims=True)
        scores -= scores.mean(axis=0)
        parts.append(
            pd.DataFrame(scores, table.index).reindex(cohort.patients, fill_value=0, copy=False)
        )
    return np.hstack(parts)


def _twins(study: Study, cohort: Cohort, shared: pd.DataFrame) -> pd.Series:
    compared = shared.iloc[even_sample(len(shared), _MOST_COMPARED)]
    study_values = _standardised(study, study.cohort, compared, "study_feature")
    values = _standardised(study, cohort, compared, "feature")
    return shared_patients(study.cohort, cohort, study_values, values)


def _without(cohort: Cohort, twins: pd.Series) -> Cohort:
    """The cohort's own patients, if they are enough."""
    patients = cohort.patients.drop(twins.index)
    if len(patients) < _FEWEST_PATIENTS:
        both = f", as {len(twins):,} are in the study too" * bool(len(twins))
        raise InputError(
            f"A validation needs {_FEWEST_PATIENTS} patients, and has {len(patients)}{both}. "
            "`regfuse predict` assigns single patients from the study's own platform."
        )
    if len(patients) < _FEW_PATIENTS:
        log.warning("With only %d patients, a real group may well not replicate.", len(patients))
    if twins.empty:
        return cohort
    log.warning(
        "%d patients are in the study too, and are left out: %s", len(twins), some(twins.index)
    )
    return cohort.without(dict("it is in the study too: as " + twins), input="validation")


def _classifier(study: Study, values: Standardised, basis: Floats) -> tuple[Classifier, Floats]:
    """The rule on the shared features, and how many of each of the study's groups it gets right."""
    groups = study.labels - 1
    if not _has_fixed_score(study):
        return fit_classifier(values, groups, study.k, abs(basis))
    shares = np.array(study.grouping.sizes) / len(groups)
    classifier = Classifier(basis[:, None].astype(np.float32), shares)
    return classifier, recall(groups, classifier.assign(values @ classifier.weights), study.k)


def _groups(
    study: Study, sizes: list[int], expected: np.ndarray, likeness: Resemblance
) -> pd.DataFrame:
    markers = np.argsort(-abs(expected), axis=0)[: min(_MARKERS, len(expected) // 2) or 1]
    alike = np.take_along_axis(expected * likeness.profiles, markers, axis=0) > 0
    # Each group is a test of its own, unless all share one profile.
    verdict = (likeness.concordance >= CONCORDANT) & (likeness.p <= LEVEL / expected.shape[1])
    columns = {
        "concordance": likeness.concordance,
        "p": likeness.p,
        "replicated": verdict & (len(expected) >= FEWEST_FEATURES),
        "chance": likeness.chance,
        "markers": alike.mean(axis=0),
    }
    table = pd.DataFrame({"subtype": study.grouping.numbers, "patients": sizes})
    table = table.assign(**{name: np.resize(column, study.k) for name, column in columns.items()})
    table["replicated"] &= table["patients"] >= MIN_GROUP
    table.loc[table["patients"] == 0, ["concordance", "p", "chance", "markers"]] = np.nan
    return table.assign(study_patients=study.grouping.sizes)


def _profiles(shared: pd.DataFrame, expected: np.ndarray, likeness: Resemblance) -> pd.DataFrame:
    pairs = enumerate(zip(expected.T, likeness.profiles.T, strict=True), 1)
    tables = [
        shared[["view", "name"]].assign(subtype=number, study=ours, cohort=theirs)
        for number, (ours, theirs) in pairs
    ]
    table = pd.concat(tables, ignore_index=True).astype({"study": float, "cohort": float})
    return table[["subtype", "view", "name", "study", "cohort"]].round(3)
