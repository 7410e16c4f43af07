"""From an enriched alteration, through the graph, to the regulators that move with it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ...analysis.arrays import Floats, Integers, standardised
from ...analysis.assays.assay import FDR
from ...analysis.assays.events import EventAssay
from ...analysis.omics.enrichment import benjamini_hochberg
from ...analysis.omics.regression import Slopes, partial_slopes
from ...graphstore.model import EdgeFilter
from ...graphstore.reports import Reports
from ...graphstore.store import Store
from ..graph.loading import resolver
from ..molecules.features import match_cohort
from ..records import Record
from ..regulation.activities import cohort_genes
from ..regulation.scoring import Family, families, scorable
from ..results import Study
from .enrichment import EVENT, Alterations, burden_of, carriers_of
from .paths import PathFinder, path_to

_ALTERATIONS_PER_VIEW, _LINKS_PER_ALTERATION = 30, 5
_ALTERATION = ["subtype", "assay", "feature", "name", "event", "location"]
_LINK = ["regulator", "id", "direction", "t", "p", "fdr", "steps", "reach"]


@dataclass(frozen=True)
class Links(Record):
    """Regulators whose activity differs with an alteration, among patients of the same group.

    Attributes
    ----------
    alteration_links
        `path` leads from the altered gene to the regulator in `steps`, and on to the target that
        speaks most for it. `sources` and `pmids` hold each edge's, between ";". `reach` is the
        share of all regulators that lie as near, and `rank` follows p times `reach`. Regulators
        more than two steps away come last, without `steps`; their paths start at themselves.
    """

    alteration_links: pd.DataFrame


class _Regulons:
    """Every regulator's weights on the genes, and the patients' z-scores of those genes."""

    def __init__(self, scored: list[Family], values: pd.DataFrame) -> None:
        self.regulators = np.concatenate([family.regulators for family in scored])
        self.genes, self.patients = scored[0].genes, values.index
        self.weights = sparse.csr_array(sparse.vstack([one.regulons.effect for one in scored]))
        self.levels = standardised(values.to_numpy()).T
        self.levels -= self.levels.mean(axis=0)
        self._activity, self._by_gene = self.weights @ self.levels, self.weights.tocsc()

    def activity(self, without: Integers) -> Floats:
        """Patients x regulators, from all targets but these molecules."""
        genes = np.flatnonzero(np.isin(self.genes, without))
        activity = self._activity - self._by_gene[:, genes] @ self.levels[genes]
        # What rounding leaves of a regulon that has lost every target is no activity.
        activity[np.ptp(activity, axis=1) < 1e-4 * np.ptp(self._activity, axis=1)] = 0
        return activity.T


@dataclass(frozen=True)
class _Alteration:
    """One enriched event, with molecules as positions in the graph.

    Attributes
    ----------
    genes, nearby
        The altered genes, and all those whose expression may follow it with no regulator's help.
    carriers, covariates
        By patient of the regulons; `carriers` is NaN for one who was not measured.
    """

    about: dict[str, Any]
    genes: Integers
    nearby: Integers
    carriers: Floats
    covariates: Floats

    def test(self, outcomes: np.ndarray) -> Slopes:
        """Carriers against the others, in each column of patients x outcomes."""
        return partial_slopes(outcomes, self.carriers, self.covariates)


def find_links(
    study: Study, alterations: Alterations, store: Store, edges: EdgeFilter, reports: Reports
) -> Links | None:
    """The links of each view's most enriched events; None if no regulator moves with any."""
    enriched = (
        alterations.enriched.drop_duplicates(EVENT).groupby("view").head(_ALTERATIONS_PER_VIEW)
    )
    if enriched.empty:
        return None
    values, ids, mirnas = cohort_genes(study.cohort, store)
    if not (scored := scorable(families(reports), ids, mirnas)):
        return None
    regulons, molecules = _Regulons(scored, values), reports.molecules
    events = list(_alterations(study, enriched, regulons.patients, store, molecules.index))
    tests = np.array([event.test(regulons.activity(event.nearby)) for event in events])
    t, p = tests[:, 1], tests[:, 2]
    fdr = benjamini_hochberg(p.ravel()).reshape(p.shape)
    if not (fdr < FDR).any():
        return None

    finder, rows = PathFinder(reports, store.reports(edges, interactions=True)), []
    for number, event in enumerate(events):
        steps, before = finder.search(event.genes)
        steps = steps[regulons.regulators]
        reach = np.searchsorted(np.sort(steps), steps, side="right") / len(steps)
        order = np.argsort(p[number] * reach, kind="stable")
        for row in order[fdr[number, order] < FDR][:_LINKS_PER_ALTERATION]:
            regulator, test = int(regulons.regulators[row]), (number, row)
            target = _leading_target(regulons, row, np.sign(t[test]), event)
            link = {"t": t[test], "p": p[test], "fdr": fdr[test], "steps": steps[row]}
            link |= {"reach": reach[row], "molecule": regulator}
            rows.append(event.about | link | {"route": path_to(regulator, before) + target})
    links = pd.DataFrame(rows)
    order = np.lexsort((links["p"] * links["reach"], np.isinf(links["steps"])))
    links = links.iloc[order].reset_index(drop=True)
    links = links.assign(
        rank=links.index + 1,
        regulator=molecules["name"].to_numpy()[links["molecule"]],
        id=molecules.index[links["molecule"]],
        direction=np.where(links["t"] > 0, "up", "down"),
        steps=links["steps"].replace(np.inf, np.nan).astype("Int64"),
    )
    paths = finder.describe(links["route"].tolist(), links["molecule"].tolist())
    return Links(links[["rank", *_ALTERATION, *_LINK]].join(paths))


def _alterations(
    study: Study, enriched: pd.DataFrame, patients: pd.Index, store: Store, ids: pd.Index
) -> Iterator[_Alteration]:
    """Without the groups among the covariates, all that marks a group would seem to be linked."""
    matches = match_cohort(study.cohort, resolver(store))
    for name, rows in enriched.groupby("view"):
        view, known = study.cohort.views[str(name)], matches[matches["view"] == name]
        assert isinstance(view.assay, EventAssay)
        positions = pd.Series(ids.get_indexer(pd.Index(known["id"])), known["feature"])
        covariates = pd.get_dummies(study.grouping.labels[patients], dtype=float)
        if (burden := burden_of(view)) is not None:
            covariates["burden"] = burden.rank(pct=True)
        carriers = carriers_of(view, rows).reindex(patients)
        companions = view.assay.companions(view.values, rows["feature"].tolist())
        for (index, row), alongside in zip(rows.iterrows(), companions, strict=True):
            altered = positions.index.isin((row["genes"] or row["feature"]).split("|"))
            yield _Alteration(
                {column: row[column] for column in _ALTERATION},
                np.unique(positions[altered]),
                np.unique(positions[altered | positions.index.isin(alongside)]),
                carriers[index].to_numpy(),
                covariates.to_numpy(),
            )


def _leading_target(regulons: _Regulons, row: int, sign: float, event: _Alteration) -> list[int]:
    """The target that adds most to this change of activity, if any adds to it."""
    cells = slice(*regulons.weights.indptr[row : row + 2])
    genes, weights = regulons.weights.indices[cells], regulons.weights.data[cells]
    moves = event.test(regulons.levels[genes].T).t
    support = sign * weights * moves * np.abs(moves) * ~np.isin(regulons.genes[genes], event.nearby)
    return [int(regulons.genes[genes[support.argmax()]])] if support.max() > 0 else []
