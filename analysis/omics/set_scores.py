"""How far weighted sets of genes lie towards one end of a whole ranking."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from ..arrays import Floats, Singles

# A smaller set says more about one of its genes than about the set.
MIN_MEMBERS = 5


def normal_scores(scores: NDArray[np.floating]) -> Singles:
    """Genes x contrasts, with each size replaced by the half-normal quantile of its rank.

    Signs and zeros stay, and ties share their mean rank. So t, a fold change and a signed log p
    come out on one scale, on which no gene is an outlier.
    """
    count = len(scores)
    quantiles = ndtri(0.5 + np.arange(2 * count + 1) / (4 * count + 4)).astype(np.float32)
    result = np.empty(scores.shape[::-1], np.float32)
    for row, column in zip(result, scores.T, strict=True):
        sizes = np.abs(column)
        order = np.argsort(sizes)
        ordered = sizes[order]
        bounds = np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True])
        row[order] = np.repeat(quantiles[bounds[:-1] + bounds[1:] + 1], np.diff(bounds))
        row *= np.sign(column)
    return np.ascontiguousarray(result.T)


@dataclass(frozen=True)
class WeightedSets:
    """Sets x genes of weights, and perhaps a property of each gene to adjust for."""

    weights: sparse.csr_array
    covariate: Floats | None = None

    def z(self, values: Singles) -> Singles:
        """Sets x columns: how strongly each column of genes x columns follows each set's weights.

        That is their partial correlation, given a constant and the covariate, times the root of
        the degrees of freedom. It is about standard normal when the genes are shuffled.
        """
        basis, loadings, norms = self._projection
        fitted = basis.T @ values
        total = np.einsum("ij,ij->j", values, values)
        squares = total - np.square(fitted).sum(axis=0)
        squares[squares <= 1e-4 * total] = np.inf
        spread = np.sqrt(squares / max(len(values) - basis.shape[1], 1))
        return (self.weights @ values - loadings @ fitted) / norms[:, None] / spread

    @cached_property
    def _projection(self) -> tuple[Singles, Singles, Singles]:
        """An orthonormal basis of the covariates, the weights on it, and the norm of the rest."""
        columns = [np.ones_like(self.weights.sum(axis=0), np.float64)]
        if self.covariate is not None and np.ptp(self.covariate) > 0:
            columns.append(self.covariate - self.covariate.mean())
        basis = np.column_stack(columns) / np.linalg.norm(columns, axis=1)
        loadings, total = self.weights @ basis, self.weights.power(2) @ columns[0]
        squares = total - np.square(loadings).sum(axis=1)
        # A set of all the genes has nothing to be compared with.
        norms = np.sqrt(np.where(squares > 1e-4 * total, squares, np.inf))
        return basis.astype(np.float32), loadings.astype(np.float32), norms.astype(np.float32)
