"""One score for TFs and miRNAs, from the changes of their targets and their own.

The constants were chosen on half of the series of a benchmark of perturbed TFs, and are judged on
the other half by ``python -m benchmarks.regulators``.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from ..arrays import Floats, Integers, Singles
from ..omics.set_scores import WeightedSets

# The weight of a high-throughput or predicted edge; a validated one has 1.
_UNVALIDATED = 0.75
# A regulon of this many targets keeps 1 / sqrt(2) of its score. A gene that is no TF acts on its
# targets only through others, and needs more.
HALF_TRUSTED, _INDIRECT = 50, 10
# Up to here, the number of a gene's regulators tells more of them than of how well it is studied.
_FEW_REGULATORS = 10
_SHUFFLES = 10


@dataclass(frozen=True)
class Regulons:
    """The targets of regulators of one kind.

    Attributes
    ----------
    strength
        Regulators x genes: how much a change of the gene says about the regulator.
    effect
        The same entries, times the likely sign of the regulation.
    exposure
        For each gene, the log of how much regulates it. Well-studied genes have more known
        regulators and change more often, which must not count for those regulators.
    indirect
        Whether each regulator is neither a TF nor a miRNA.
    """

    strength: sparse.csr_array
    effect: sparse.csr_array
    exposure: Floats
    indirect: NDArray[np.bool_]

    @classmethod
    def weighed(cls, reports: pd.DataFrame, indirect: NDArray[np.bool_], genes: int) -> Self:
        """From each source's report of each edge, whose weights add up.

        `reports` has the whole numbers ``regulator target source sign publications``, whether the
        edge is `validated`, and the source's own `score` or NaN.
        """
        regulator, target, source, sign = (
            reports[name].to_numpy(np.int64) for name in ("regulator", "target", "source", "sign")
        )
        shape = len(indirect), genes
        evidence = np.where(reports["validated"], 1, _UNVALIDATED)
        degree = np.bincount(target, evidence, genes)
        listing = source * shape[0] + regulator
        scored = reports["score"].notna().to_numpy()
        # A long list from one screen says less of each target, as does a gene that many regulate.
        weight = evidence / np.sqrt(np.sqrt(np.bincount(listing)[listing]) * (1 + degree[target]))
        weight *= 1 + np.log(np.maximum(reports["publications"].to_numpy(), 1))
        weight[scored] *= 0.5 + reports["score"][scored].groupby(source[scored]).rank(pct=True)
        # A reported sign is often wrong or absent, so the regulator's usual sign counts as much.
        votes, voters = (np.bincount(regulator, v, shape[0]) for v in (sign, np.abs(sign)))
        likely_sign = (sign + ((votes + 1) / (voters + 2))[regulator]) / 2
        strength, effect = (
            sparse.csr_array((values.astype(np.float32), (regulator, target)), shape=shape)
            for values in (weight, weight * likely_sign)
        )
        return cls(strength, effect, np.log(np.maximum(degree, _FEW_REGULATORS)), indirect)

    def of_genes(self, genes: Integers) -> Self:
        """The regulons within these genes."""
        strength, effect = (
            part[:, genes].sorted_indices() for part in (self.strength, self.effect)
        )
        return replace(self, strength=strength, effect=effect, exposure=self.exposure[genes])

    def of_regulators(self, rows: Integers) -> Self:
        """The regulons of these regulators."""
        return type(self)(
            self.strength[rows], self.effect[rows], self.exposure, self.indirect[rows]
        )

    @property
    def sizes(self) -> Integers:
        """Each regulator's number of targets."""
        return np.diff(self.strength.indptr).astype(np.int64)

    @cached_property
    def signed(self) -> WeightedSets:
        """Its z is high where the targets move as a more active regulator would move them."""
        return WeightedSets(self.effect, self.exposure)

    @cached_property
    def unsigned(self) -> WeightedSets:
        """Its z is high where the targets have high values, whatever the regulation's sign."""
        return WeightedSets(self.strength, self.exposure)

    def score(self, changes: Singles, own_changes: Singles) -> tuple[Singles, Singles]:
        """Each regulator's score in each contrast, and the sign of its change in activity.

        With x the genes' normal scores, u the regulator's own and n its number of targets, it is
        ``sqrt(n / (n + 50)) (|z_signed(x |x|) + u| + z_unsigned(x^2))``. Squaring lets the ends of
        the ranking count most. The unsigned term finds regulators whose signs are wrong here.
        """
        activity = self.signed.z(changes * np.abs(changes)) + own_changes
        needed = HALF_TRUSTED * np.where(self.indirect, _INDIRECT, 1)
        trust = np.sqrt(self.sizes / (self.sizes + needed), dtype=np.float32)[:, None]
        return trust * (np.abs(activity) + self.unsigned.z(np.square(changes))), np.sign(activity)

    def chance(self, changes: Singles, own_changes: Singles, scores: Singles, seed: int) -> Floats:
        """For each score, the mean number of regulators that reach it when genes are shuffled."""
        random = np.random.default_rng(seed)
        genes, regulators = (
            np.column_stack([random.permutation(len(values)) for _ in range(_SHUFFLES)])
            for values in (changes, own_changes)
        )
        counts = np.empty(scores.shape)
        for column in range(scores.shape[1]):
            null, _ = self.score(changes[:, column][genes], own_changes[:, column][regulators])
            counts[:, column] = null.size - np.searchsorted(np.sort(null, None), scores[:, column])
        return counts / _SHUFFLES

    def contributions(self, changes: Singles, signs: Singles) -> sparse.csr_array:
        """Regulators x genes: how much each target speaks for this change of activity."""
        moves = changes[self.strength.indices]
        agreement = self.effect.data * np.repeat(signs, self.sizes) * np.sign(moves)
        result = self.strength.copy()
        result.data = np.maximum(self.strength.data / 2 + agreement, 0) * np.square(moves)
        result.eliminate_zeros()
        return result

    def overshadowed(self, contributions: sparse.csr_array) -> Integers:
        """For regulators in falling order, an earlier one that shares most of its evidence, or -1.

        Such a regulator may score only because the other is at work.
        """
        targets = self.strength.astype(bool).astype(np.float32)
        shared = np.tril((contributions @ targets.T).toarray(), -1)
        most = shared > contributions.sum(axis=1)[:, None] / 2
        return np.where(most.any(axis=1), most.argmax(axis=1), -1)
