"""The graph's regulons within a list of genes, and the table of their scores."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...analysis.arrays import Integers, Singles
from ...analysis.network.regulons import Regulons
from ...analysis.omics.set_scores import MIN_MEMBERS
from ...graphstore.model import EVIDENCE
from ...graphstore.reports import Reports

# In each contrast, this many of the first TFs and of the first miRNAs get their leading targets.
DESCRIBED, LEADING_TARGETS = 50, 10


@dataclass(frozen=True)
class Family:
    """The TFs or the miRNAs, which are ranked apart.

    `regulators` and `genes` are the positions, among the reports' molecules, of the rows and the
    columns of `regulons`.
    """

    reports: Reports
    regulators: Integers
    genes: Integers
    regulons: Regulons

    @property
    def molecules(self) -> pd.DataFrame:
        """The regulators' `name` and `kind` by id."""
        return self.reports.molecules.iloc[self.regulators]

    def within(self, genes: pd.Index, mirnas: Collection[str] | None = None) -> Self:
        """The regulators that have enough targets among these ids; of miRNAs, only those given."""
        positions = self.reports.molecules.index.get_indexer(genes)
        molecules, regulons = self.molecules, self.regulons
        allowed = np.flatnonzero(
            (molecules["kind"] != "miRNA") | (mirnas is None or molecules.index.isin(mirnas))
        )
        regulons = regulons.of_regulators(allowed).of_genes(positions)
        large = np.flatnonzero(regulons.sizes >= MIN_MEMBERS)
        regulators = self.regulators[allowed[large]]
        return type(self)(self.reports, regulators, positions, regulons.of_regulators(large))

    def ranked(self, changes: Singles, own_changes: Singles, seed: int) -> pd.DataFrame:
        """A row for each column of the normal scores and each regulator, by column and rank.

        The columns are ``contrast position regulator id kind rank score sign chance size
        shares_with leading``. `position` is the row in `regulons`, `sign` that of the change in
        activity, and `leading` the leading targets' positions in `genes`.
        """
        scores, signs = self.regulons.score(changes, own_changes)
        chance = self.regulons.chance(changes, own_changes, scores, seed)
        order = np.argsort(-scores.T, axis=1, kind="stable")
        names = self.molecules["name"].to_numpy()
        shares_with, leading = np.full(order.shape, "", object), np.full(order.shape, None, object)
        for contrast, first in enumerate(order[:, :DESCRIBED]):
            regulons = self.regulons.of_regulators(first)
            evidence = regulons.contributions(changes[:, contrast], signs[first, contrast])
            stronger = regulons.overshadowed(evidence)
            shares_with[contrast, : len(first)] = np.where(stronger < 0, "", names[first[stronger]])
            for place in range(len(first)):
                leading[contrast, place] = _largest(evidence, place)
        contrasts, places = np.indices(order.shape).reshape(2, -1)
        positions = order.ravel()
        columns = {
            "contrast": contrasts,
            "position": positions,
            "regulator": names[positions],
            "id": self.molecules.index.to_numpy()[positions],
            "kind": self.molecules["kind"].to_numpy()[positions],
            "rank": places + 1,
            "score": scores[positions, contrasts].astype(np.float64).round(3),
            "sign": signs[positions, contrasts],
            "chance": chance[positions, contrasts],
            "size": self.regulons.sizes[positions],
            "shares_with": shares_with.ravel(),
            "leading": leading.ravel(),
        }
        return pd.DataFrame(columns, copy=False)

    def leading_edges(self, ranked: pd.DataFrame) -> pd.DataFrame:
        """``row regulator target``: the leading targets of these rows, as molecules' positions."""
        described = ranked[ranked["leading"].notna()]
        counts = described["leading"].map(len).to_numpy(np.int64)
        columns = {
            "row": described.index.repeat(counts),
            "regulator": self.regulators[described["position"]].repeat(counts),
            "target": self.genes[np.concatenate([np.empty(0, int), *described["leading"]])],
        }
        return pd.DataFrame(columns)


def families(reports: Reports) -> list[Family]:
    """The TFs and then the miRNAs, with their targets among all molecules."""
    size, table = len(reports.molecules), reports.table
    kinds = reports.molecules["kind"].to_numpy()
    is_mirna = (kinds == "miRNA")[table["regulator"]]
    result = []
    for rows in (table[~is_mirna], table[is_mirna].assign(sign=-1)):
        positions, regulators = pd.factorize(rows["regulator"].to_numpy())
        rows = rows.assign(
            regulator=positions, validated=rows["evidence"] == EVIDENCE.index("validated")
        )
        # The last column stays empty, and stands for every gene that the graph does not know.
        regulons = Regulons.weighed(rows, kinds[regulators] == "mRNA", size + 1)
        result.append(Family(reports, regulators, np.arange(size), regulons))
    return result


def scorable(
    families: list[Family], genes: pd.Index, mirnas: Collection[str] | None = None
) -> list[Family]:
    """Each family `within` these genes, if any of its regulators is left."""
    restricted = (family.within(genes, mirnas) for family in families)
    return [family for family in restricted if len(family.regulators)]


def leading_names(ranked: pd.DataFrame, names: np.ndarray) -> pd.Series:
    """Each row's leading targets joined by "|", given the names of its family's genes."""
    joined = ranked["leading"].dropna().map(lambda genes: "|".join(names[genes]))
    return joined.reindex(ranked.index, fill_value="")


def up_or_down(signs: pd.Series | np.ndarray) -> np.ndarray:
    """The word for each sign."""
    return np.array(["up", "down"], object)[(np.asarray(signs) < 0).astype(int)]


def _largest(evidence: sparse.csr_array, row: int) -> Integers:
    cells = slice(*evidence.indptr[row : row + 2])
    losses, genes = np.negative(evidence.data[cells]), evidence.indices[cells]
    if len(losses) > LEADING_TARGETS:  # Only the first few are worth sorting.
        first = losses <= np.partition(losses, LEADING_TARGETS)[LEADING_TARGETS]
        losses, genes = losses[first], genes[first]
    return genes[losses.argsort(kind="stable")[:LEADING_TARGETS]].astype(np.int64)
