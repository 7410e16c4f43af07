"""From a cohort to a cross-validated risk score and its groups."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...analysis.arrays import standardised
from ...analysis.clinical.increment import Increment, added_value
from ...analysis.clinical.log_rank import PermutationTest, logrank
from ...analysis.clinical.risk import FOLDS, PERMUTATIONS, RiskScore, risk_score
from ...analysis.clustering.kernel import check_pairwise_memory
from ...analysis.errors import AnalysisError
from ...analysis.tasks import Mapper
from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ..clinical.columns import Adjustment, clinical_column
from ..clinical.survival import LogRankTest
from ..cohort import Cohort
from ..grouping import Grouping
from ..groups.characterization import characterize
from ..groups.outcomes import assess_outcomes
from ..parallel import ALL_CORES, Workers
from ..results import Study
from ..storage.folder import Provenance
from .records import Prognosis

log = logging.getLogger(__name__)

_LEVELS = {
    2: ("Low", "High"),
    3: ("Low", "Middle", "High"),
    4: ("Lowest", "Low", "High", "Highest"),
}
_COLOURS = {
    **{"Lowest": "#332288", "Low": "#0072B2", "Middle": "#E69F00"},
    **{"High": "#D55E00", "Highest": "#882255"},
}
# What a clinic knows anyway: columns that have one of these words, and few missing values.
_USUAL_COVARIATES, _KNOWN = ("age", "sex|gender", "stage", "grade"), 0.8


def prognosis(
    cohort: Cohort,
    store: Store | None = None,
    *,
    size: int | None = None,
    k: int = 3,
    covariates: Sequence[str] | None = None,
    batch: str | None = None,
    folds: int = FOLDS,
    permutations: int = PERMUTATIONS,
    edges: EdgeFilter = ALL_EDGES,
    seed: int = 0,
    workers: Workers = ALL_CORES,
) -> Study:
    """Fit a penalised Cox score to all views, judge it out of fold, and divide the patients by it.

    Parameters
    ----------
    cohort
        From `read_cohort`, with survival.
    store
        The graph, for the pathways and regulators of the risk groups.
    size
        Reduce the score to a signature of this many features.
    k
        How many risk groups of equal size: 2, 3 or 4.
    covariates
        A clinical column that the score should add to; by default age, sex, stage and grade.
    batch
        A clinical column of batches to check the groups against.
    folds
        Folds of the cross-validation.
    permutations
        Repeats of the whole procedure with permuted survival, for the p-values.
    edges
        Which edges count.
    seed
        Seed of every random step.
    workers
        From `open_workers`; by default every core.

    Returns
    -------
    A study of the risk groups. Its summary has the `concordance`, and its "subtypes" the `risk`.

    Examples
    --------
    >>> result = prognosis(cohort, size=10, permutations=19)
    >>> result.grouping.named(), result.summary["concordance"] > 0.6
    (['Low risk', 'Middle risk', 'High risk'], True)
    """
    survival = cohort.clinical[["time", "event"]].dropna()
    if survival.empty:
        raise InputError("A risk score needs survival: give `clinical=` with a time and an event.")
    if k not in _LEVELS:
        raise InputError(f"`k=` must be 2, 3 or 4 risk groups; got {k}.")
    if permutations < 19:
        raise InputError(f"`permutations=` must be at least 19, for p = 0.05; got {permutations}.")
    check_pairwise_memory(len(survival), 3)
    adjustment = _usual(cohort) if covariates is None else Adjustment.of(cohort, covariates)
    batch = batch and clinical_column(cohort, batch)

    mapper = workers.mapper("Permuting survival")
    score, record = _fit(cohort, adjustment, size, folds, permutations, seed, mapper)
    names = dict(enumerate(_LEVELS[k], 1))
    grouping = Grouping(
        pd.Series(risk_groups(record.risk.to_numpy(), k, score.risk.to_numpy()), cohort.patients),
        noun="risk group",
        origin="a risk score",
        names={number: f"{level} risk" for number, level in names.items()},
        colours={number: _COLOURS[level] for number, level in names.items()},
        continuum=True,
    )
    study = Study.of(
        cohort, grouping, record, _logrank_test(score, survival, k), Provenance(seed=seed)
    )
    study = assess_outcomes(study, covariates=adjustment, batch=batch, seed=seed, workers=workers)
    return characterize(study, store, edges=edges, seed=seed)


def _fit(
    cohort: Cohort,
    adjustment: Adjustment,
    size: int | None,
    folds: int,
    permutations: int,
    seed: int,
    mapper: Mapper,
) -> tuple[RiskScore, Prognosis]:
    values, survival = _joined(cohort), cohort.clinical[["time", "event"]].dropna()
    known = values if len(survival) == len(values) else values.loc[survival.index]
    time, event = survival["time"], survival["event"]
    score = risk_score(
        known,
        time,
        event,
        size=size,
        folds=folds,
        permutations=permutations,
        seed=seed,
        mapper=mapper,
    )
    return score, Prognosis(
        risk=_of_everyone(score, values, known),
        coefficients=_coefficients(score, known),
        concordance=score.concordance,
        p=score.p,
        chance=pd.DataFrame({"concordance": score.chance}),
        endpoint=cohort.endpoint.name if cohort.endpoint else "survival",
        patients=len(survival),
        events=int(event.sum()),
        features=values.shape[1],
        size=size,
        folds=folds,
        degrees=score.degrees,
        seed=seed,
        covariates=adjustment.covariates,
        increment=_increment(score, survival, adjustment.predictors(cohort)),
    )


def risk_groups(risks: np.ndarray, k: int, among: np.ndarray | None = None) -> np.ndarray:
    """Groups 1 to k by rising risk, of equal size `among` those given or else among all."""
    cuts = np.quantile(risks if among is None else among, np.arange(1, k) / k)
    return np.searchsorted(cuts, risks) + 1


def _joined(cohort: Cohort) -> pd.DataFrame:
    """Patients x the filtered features of all views, in one array; a missing view is average."""
    views = {name: view.filtered for name, view in cohort.clustered_views.items()}
    columns = pd.concat({name: table.head(0) for name, table in views.items()}, axis=1).columns
    whole = [
        table.reindex(cohort.patients).fillna(table.mean())
        if len(table) < len(cohort.patients) or table.isna().any(axis=None)
        else table
        for table in views.values()
    ]
    names = columns.set_names(["view", "feature"])
    return pd.DataFrame(np.hstack(whole), cohort.patients, names, copy=False)


def _usual(cohort: Cohort) -> Adjustment:
    known = cohort.clinical.dropna(subset=["time", "event"])
    usable = [
        str(name)
        for name, values in known.items()
        if values.notna().mean() >= _KNOWN
        and values.nunique() > 1
        and (pd.api.types.is_numeric_dtype(values) or values.nunique() <= 15)
    ]
    covariates = []
    for word in _USUAL_COVARIATES:
        pattern = re.compile(rf"(?<![a-z])({word})(?![a-z])", re.IGNORECASE)
        covariates += sorted(filter(pattern.search, usable), key=len)[:1]
    if covariates:
        log.info("Comparing the score with %s; `covariates=` names others.", ", ".join(covariates))
    return Adjustment.of(cohort, covariates, merge=[n for n in covariates if "stage" in n.lower()])


def _of_everyone(score: RiskScore, values: pd.DataFrame, known: pd.DataFrame) -> pd.Series:
    """Patients without survival had no part in the model of all patients, which scores them."""
    risk = score.risk.reindex(values.index)
    if (unseen := risk.isna()).any():
        scores = standardised(values.loc[unseen].to_numpy(), known.to_numpy())
        risk[unseen] = scores @ score.coefficients.to_numpy()
    return risk


def _coefficients(score: RiskScore, known: pd.DataFrame) -> pd.DataFrame:
    values = known.to_numpy()
    table = score.coefficients.to_frame("coefficient")
    table = table.assign(mean=values.mean(axis=0), sd=values.std(axis=0)).reset_index()
    table = table.loc[table["coefficient"] != 0]
    return table.sort_values("coefficient", key=abs, ascending=False, ignore_index=True)


def _logrank_test(score: RiskScore, survival: pd.DataFrame, k: int) -> LogRankTest:
    """The folds share their training patients, so permuting the groups alone would flatter."""
    time, event = survival["time"], survival["event"]
    test, *permuted = (
        logrank(time, event, risk_groups(risks, k))
        for risks in (score.risk.to_numpy(), *score.permuted_risks)
    )
    # Out of fold, a score can also be clearly the wrong way round, which is no prognosis.
    extreme = sum(other.statistic >= test.statistic for other in permuted)
    extreme = extreme if score.concordance > 0.5 else len(permuted)
    record = LogRankTest.of(test, PermutationTest.of(extreme, len(permuted)), event)
    return replace(record, regrouped=True)


def _increment(
    score: RiskScore, survival: pd.DataFrame, covariates: pd.DataFrame
) -> Increment | None:
    if covariates.columns.empty:
        return None
    try:
        return added_value(score, survival.join(covariates))
    except AnalysisError as error:
        log.warning("The score cannot be compared with the covariates. %s", error)
        return None
