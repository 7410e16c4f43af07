"""How alike a matrix's samples are, whatever its scale, from a few hundred of its features."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..matrix import LARGEST_LOG, Matrix

_FEATURES = 500
# Fewer features than these say too little about a sample to overrule its name.
_TELLING_FEATURES = 50


@dataclass(frozen=True)
class Sketch:
    """The matrix's samples x well-measured features, with each gap filled by the median."""

    values: NDArray[np.float64]

    @classmethod
    def of(cls, matrix: Matrix) -> "Sketch":
        """The same features, whatever the order of the file."""
        repeats = Counter(matrix.features)
        by_name = sorted(range(len(matrix.features)), key=matrix.features.__getitem__)
        columns = [column for column in by_name if repeats[matrix.features[column]] == 1]
        values = matrix.values[:, columns[:: len(columns) // (3 * _FEATURES) + 1]]
        gaps = ~np.isfinite(values)
        values[gaps] = np.inf
        medians = np.sort(values, axis=0)[(~gaps).sum(axis=0) // 2, np.arange(values.shape[1])]
        tied = (values == medians).sum(axis=0) > max(0.3 * len(values), 2)
        usable = np.flatnonzero((gaps.mean(axis=0) < 0.3) & ~tied)
        np.copyto(values, medians, where=gaps)
        values = values[:, usable]
        # The level of a ratio says nothing of how well it is measured, but its spread does.
        signed = np.count_nonzero(values < 0) > values.size / 5
        merits = np.abs(values - medians[usable]).mean(axis=0) if signed else medians[usable]
        return cls(values[:, np.sort(np.argsort(-merits.round(9), kind="stable")[:_FEATURES])])

    @property
    def is_telling(self) -> bool:
        """Whether there are enough features to compare samples by their profiles."""
        return self.values.shape[1] >= _TELLING_FEATURES

    @cached_property
    def ranks(self) -> NDArray[np.float32]:
        """Ranks within each sample, which no depth or logarithm changes, around zero.

        A small panel has the same order in most samples, so it is ranked within each feature.
        """
        return self._by_rank(np.linspace(-1, 1, self.values.shape[int(self.is_telling)]))

    @property
    def profiles(self) -> NDArray[np.float32]:
        """Quantile-normalised logs. Unlike ranks, they do not magnify noise where values crowd."""
        if not self.is_telling:
            return self.ranks
        usual = np.median(np.sort(self.values, axis=1), axis=0)
        if usual[-1] > LARGEST_LOG:
            usual = np.arcsinh(usual / (np.quantile(np.abs(usual), 0.1) or 1))
        return self._by_rank(usual)

    @cached_property
    def _order(self) -> NDArray[np.intp]:
        return np.argsort(self.values, axis=int(self.is_telling), kind="stable")

    def _by_rank(self, levels: NDArray[np.float64]) -> NDArray[np.float32]:
        """The values, with the lowest in `_order` replaced by the first level, and so on."""
        axis = int(self.is_telling)
        replaced = np.empty(self.values.shape, np.float32)
        np.put_along_axis(replaced, self._order, np.expand_dims(levels, 1 - axis), axis)
        return replaced
