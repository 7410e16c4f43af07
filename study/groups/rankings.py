"""Each group's whole ranking of molecules, from which pathways and regulators are scored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from ...analysis.arrays import Floats, Singles, standardised
from ...analysis.omics.set_scores import normal_scores
from .comparison import Comparison


@dataclass(frozen=True)
class GeneRanking:
    """The tests of one view, as features x tested groups.

    Attributes
    ----------
    features
        `id`, `name` and `is_target` by feature. The targets come first: the features that passed
        the filter, one for each molecule. The others only tell a regulator's own change.
    direction
        1 or -1 for a changed feature, and otherwise 0.
    """

    comparison: Comparison
    features: pd.DataFrame
    log2fc: Floats
    t: Floats
    fdr: Floats
    direction: Floats

    @classmethod
    def of(cls, comparison: Comparison, tests: pd.DataFrame) -> Self:
        """From rows of the differential table, with any of features that the filter dropped."""
        features = (
            tests.drop_duplicates("feature").set_index("feature").sort_index()[["id", "name"]]
        )
        kept = comparison.view.keep[features.index]
        features["is_target"] = kept & ~features["id"].where(kept).duplicated()
        features = features.sort_values("is_target", ascending=False, kind="stable")
        rows = features.index.get_indexer(pd.Index(tests["feature"]))
        columns = np.searchsorted(comparison.tested, tests["subtype"])
        cells = [tests["log2fc"], tests["t"], tests["fdr"], np.sign(tests["t"]) * tests["changed"]]
        matrices = np.empty((len(cells), len(features), len(comparison.tested)))
        matrices[:, rows, columns] = cells
        return cls(comparison, features, *matrices)

    @cached_property
    def targets(self) -> pd.DataFrame:
        """The first rows of `features`."""
        return self.features[self.features["is_target"]]

    @cached_property
    def changes(self) -> Singles:
        """The normal scores of t."""
        return normal_scores(self.t)

    @cached_property
    def levels(self) -> Singles:
        """Features x the compared samples, as z-scores."""
        return standardised(self.comparison.values(self.features.index)).T

    def resampled(self, draws: pd.DataFrame) -> Singles:
        """`changes` for each of these draws of the samples: features x (groups x draws)."""
        t = self.t[:, :, None].astype(np.float32) + self.comparison.t_shifts(self.levels, draws)
        return normal_scores(t.reshape(len(t), -1))

    def over_samples(self, activities: Singles, signs: np.ndarray) -> Floats:
        """Sets x groups: the p-value of a change in each set's activity, or 1 against its sign.

        A test over genes takes them for independent, and finds changes between random groups.
        """
        fit = self.comparison.fit(activities.T.astype(np.float64))
        return np.where(fit.t.T * signs > 0, fit.p.T, 1)

    def overlap(self, members: sparse.csr_array, signs: np.ndarray) -> dict[str, np.ndarray]:
        """Sets x groups: the `overlap` with the genes changed this way, `expected` and `fold`."""
        members = members.astype(bool).astype(np.int64)
        up, down = (self.direction[: len(self.targets)] == sign for sign in (1, -1))
        overlap = np.where(signs > 0, members @ up, members @ down)
        share = np.where(signs > 0, up.mean(axis=0), down.mean(axis=0))
        expected = np.diff(members.indptr)[:, None] * share
        fold = overlap / np.where(expected > 0, expected, np.nan)
        return {"overlap": overlap, "expected": expected, "fold": fold}
