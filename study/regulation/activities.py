"""Each patient's activity of each regulator, as its targets tell it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from ...analysis.arrays import standardised
from ...analysis.omics.set_scores import MIN_MEMBERS
from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ...loaders.errors import InputError
from ..cohort import Cohort
from ..graph.loading import resolver
from ..molecules.features import MIN_GROUP, match_cohort, measuring_features, name_features
from ..records import Record
from .scoring import Family, families, scorable


@dataclass(frozen=True)
class Activities(Record):
    """`activity` has the `regulator` and then a column for each patient."""

    ABSENT: ClassVar[str] = "The study has no activities. Run `regfuse characterize` on it."

    activity: pd.DataFrame

    def by_patient(self) -> pd.DataFrame:
        """Patients x regulators, by name."""
        return self.activity.set_index("regulator").T.rename_axis("sample")


def activities(
    cohort: Cohort | pd.DataFrame, store: Store, *, edges: EdgeFilter = ALL_EDGES
) -> pd.DataFrame:
    """Estimate each patient's activity of each TF and miRNA from the expression of its targets.

    Parameters
    ----------
    cohort
        From `read_cohort`, or patients x genes on the log scale.
    store
        An open store.
    edges
        Which edges count.

    Returns
    -------
    table
        Patients x regulators. An activity is a z over genes, relative to the other patients, and
        owes nothing to the regulator's own expression.

    Examples
    --------
    >>> activities(cohort, store).shape[0]
    165
    """
    if isinstance(cohort, Cohort):
        values, ids, mirnas = cohort_genes(cohort, store)
    else:
        names = resolver(store)
        located = names.locate(cohort.columns).drop_duplicates("query")
        ids, mirnas = names.molecules["id"].to_numpy()[located["molecule"]], None
        values, ids = _informative(cohort.iloc[:, located["query"]], ids)
    if len(values) < MIN_GROUP or not np.isfinite(values.to_numpy(np.float64).sum()):
        raise InputError(f"Activities need {MIN_GROUP} patients or more, and no missing value.")
    if not (scored := scorable(families(store.reports(edges)), ids, mirnas)):
        raise InputError(
            f"No regulator in the store has {MIN_MEMBERS} targets among the columns. Give patients "
            "x genes, named by human symbols or ids."
        )
    return Activities(activity_table(scored, values)).by_patient()


def cohort_genes(cohort: Cohort, store: Store) -> tuple[pd.DataFrame, pd.Index, pd.Index | None]:
    """Patients x the genes that activities rest on, those genes' ids, and `expressed_mirnas`."""
    name = cohort.view_of("mRNA") or next(iter(cohort.expression_views))
    view, matches = cohort.views[name], match_cohort(cohort, resolver(store))
    ids = name_features(name, view, matches)["id"][view.filtered.columns].to_numpy()
    mirnas = expressed_mirnas(cohort, measuring_features(cohort, matches))
    return *_informative(view.filtered, ids), mirnas


def _informative(values: pd.DataFrame, ids: np.ndarray) -> tuple[pd.DataFrame, pd.Index]:
    """Without constant columns, and with only the first column of each id."""
    used = (np.ptp(values.to_numpy(np.float64), axis=0) != 0) & ~pd.Index(ids).duplicated()
    return values if used.all() else values.iloc[:, np.flatnonzero(used)], pd.Index(ids[used])


def expressed_mirnas(cohort: Cohort, measured: pd.DataFrame) -> pd.Index | None:
    """The ids of the miRNAs that passed the filter, or None if the cohort does not measure any.

    Without this, members of a seed family that the tissue lacks would score like those it has.
    """
    if (view := cohort.view_of("miRNA")) is None:
        return None
    features = measured["feature"][measured["view"] == view]
    return features.index[cohort.views[view].keep[features].to_numpy(bool)]


def activity_table(scored: list[Family], values: pd.DataFrame) -> pd.DataFrame:
    """The table of `Activities`, from patients x the genes that these families are within."""
    levels = standardised(values.to_numpy()).T
    activity = np.vstack([family.regulons.signed.z(levels) for family in scored])
    names = np.concatenate([family.molecules["name"] for family in scored])
    table = pd.DataFrame(activity.astype(np.float64).round(3), columns=list(values.index))
    table.insert(0, "regulator", names)
    return table
