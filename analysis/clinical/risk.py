"""A risk score from many features, judged out of fold and against permuted survival."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from ..arrays import Floats, Integers, standardised
from ..errors import AnalysisError
from ..printing import Printable
from ..tasks import Mapper, task_seeds
from .penalised import Outcomes, penalty_for, ridge_cox
from .survival import checked_survival, concordances

FOLDS, PERMUTATIONS = 10, 199
EVENTS_PER_DEGREE = 8
FEWEST_EVENTS = 10
# A larger cohort is modelled on this many principal components, so that time grows as n^2.
_MOST_COMPONENTS = 1000
# Outcomes x patients in one batch of fits, which then stays in a core's cache.
_CELLS_AT_ONCE = 60_000


@dataclass(frozen=True)
class RiskScore(Printable):
    """A ridge Cox model, and how well it foretells the survival of patients that it has not seen.

    Attributes
    ----------
    risk
        Each patient's log hazard ratio, from the model of the other folds.
    fold
        Each patient's fold, from 1.
    coefficients
        The model of all patients: the log hazard ratio for one standard deviation of each feature.
    concordance, p
        Harrell's C of `risk`, and its p-value among the permutations.
    degrees
        The effective degrees of freedom that the penalty aims at.
    chance
        The concordance under each permutation.
    permuted_risks
        Permutations x patients: the risk that went with each patient's survival.
    """

    risk: pd.Series
    fold: pd.Series
    coefficients: pd.Series
    concordance: float
    p: float
    degrees: float
    chance: Floats
    permuted_risks: Floats


def risk_score(
    values: NDArray | pd.DataFrame,
    time: ArrayLike,
    event: ArrayLike,
    *,
    size: int | None = None,
    folds: int = FOLDS,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    mapper: Mapper = map,
) -> RiskScore:
    """Fit and cross-validate a ridge-penalised Cox model.

    The features are z-scores, clipped at 3. The penalty leaves one degree of freedom for every
    eight events, so survival tunes nothing. Each permutation deals the survival times anew and
    repeats every fit and selection.

    Parameters
    ----------
    values
        Patients x features.
    time, event
        Each patient's follow-up, and whether it ended in the event (1) or not (0).
    size
        Keep only this many features, those with the largest coefficients, in each fold anew.
    folds
        The parts into which the patients are divided.
    permutations
        Repeats with permuted survival.
    seed
        Seed of the folds and the permutations.
    mapper
        A function like `map`, which runs the batches of permutations.

    Returns
    -------
    The out-of-fold risks with their concordance and its p-value, and the model of all patients.

    Examples
    --------
    >>> survival = cohort.clinical[["time", "event"]].dropna()
    >>> values = cohort.views["mrna"].filtered.loc[survival.index]
    >>> risk_score(values, survival["time"], survival["event"], permutations=19).p
    0.05
    """
    table, (times, events) = pd.DataFrame(values), checked_survival(time, event)
    _check(table, events, size, folds, permutations)
    order = np.argsort(-times, kind="stable")
    fold = np.random.default_rng(seed).permutation(len(times)) % folds
    model = _Model.of(standardised(table.to_numpy()), times[order], events[order], size)

    seeds = task_seeds(seed, "risk", permutations)
    dealt = np.array([order, *(np.random.default_rng(one).permutation(order) for one in seeds)])
    batch = max(1, _CELLS_AT_ONCE // (folds * len(times)))
    batches = [dealt[:1], *(dealt[at : at + batch] for at in range(1, len(dealt), batch))]
    risks = np.empty(dealt.shape)
    risks[:, order] = np.vstack(list(mapper(partial(model.out_of_fold, fold), batches)))
    scores = concordances(times, events, risks)
    everyone = np.ones((1, len(times)), bool)
    return RiskScore(
        risk=pd.Series(risks[0], table.index, name="risk"),
        fold=pd.Series(fold + 1, table.index, name="fold"),
        coefficients=pd.Series(model.weights(model.fit(dealt[:1], everyone))[0], table.columns),
        concordance=float(scores[0]),
        p=float(np.mean(scores >= scores[0])) if permutations else np.nan,
        degrees=events.sum() / EVENTS_PER_DEGREE,
        chance=scores[1:],
        permuted_risks=risks[1:],
    )


def _check(table: pd.DataFrame, events: Integers, size: int | None, folds: int, count: int) -> None:
    if len(table) != len(events) or not np.isfinite(table.to_numpy(dtype=float)).all():
        raise AnalysisError(f"The values need a finite row for each of {len(events)} patients.")
    if events.sum() < FEWEST_EVENTS:
        raise AnalysisError(f"A risk score needs {FEWEST_EVENTS} events; got {events.sum()}.")
    if not 2 <= folds <= len(events):
        raise AnalysisError(f"`folds=` must be from 2 to {len(events)}; got {folds}.")
    if size is not None and not 1 <= size <= table.shape[1]:
        raise AnalysisError(f"`size=` must be from 1 to {table.shape[1]:,}; got {size}.")
    if count < 0:
        raise AnalysisError(f"`permutations=` must be 0 or more; got {count}.")


@dataclass(frozen=True)
class _Model:
    """What all fits share. Ridge regression on the principal components equals that on features."""

    scores: NDArray[np.float32]
    components: Floats
    variances: Floats
    penalty: float
    time: Floats
    event: Integers
    size: int | None

    @classmethod
    def of(cls, scores: NDArray, time: Floats, event: Integers, size: int | None) -> "_Model":
        scores -= scores.mean(axis=0)
        variances, vectors = _leading_eigenvectors((scores @ scores.T).astype(float))
        if not len(variances):
            raise AnalysisError("A risk score needs features that vary between the patients.")
        penalty = penalty_for(variances, event.mean(), event.sum() / EVENTS_PER_DEGREE)
        return cls(scores, vectors * np.sqrt(variances), variances, penalty, time, event, size)

    def fit(self, patients: Integers, used: NDArray[np.bool_]) -> Floats:
        outcomes = Outcomes(self.time, self.event, patients, used)
        return ridge_cox(self.components, outcomes, self.penalty)

    def weights(self, coefficients: Floats) -> Floats:
        """Fits x features. With a `size`, the largest are rescaled to stand for them all."""
        dual = ((coefficients / self.variances) @ self.components.T).astype(np.float32)
        weights = dual @ self.scores
        if self.size is None:
            return weights.astype(float)
        short = np.zeros(weights.shape)
        for row, linear in enumerate(coefficients @ self.components.T):
            kept = np.argpartition(-np.abs(weights[row]), self.size - 1)[: self.size]
            part = self.scores[:, kept] @ weights[row, kept]
            short[row, kept] = weights[row, kept] * (part @ linear) / max(part @ part, 1e-30)
        return short

    def out_of_fold(self, fold: Integers, dealt: Integers) -> Floats:
        """For each row of `dealt`, the risks of its patients, each from the other folds' model."""
        count = fold.max() + 1
        patients = np.repeat(dealt, count, axis=0)
        coefficients = self.fit(
            patients, fold[patients] != np.resize(range(count), (len(patients), 1))
        )
        if self.size is None:
            linear = coefficients @ self.components.T
        else:
            linear = sparse.csr_array(self.weights(coefficients)) @ self.scores.T
        return linear[count * np.arange(len(dealt))[:, None] + fold[dealt], dealt]


def _leading_eigenvectors(products: Floats) -> tuple[Floats, Floats]:
    if len(products) <= 1.5 * _MOST_COMPONENTS:
        values, vectors = np.linalg.eigh(products)
    else:
        basis = np.random.default_rng(0).standard_normal((len(products), _MOST_COMPONENTS))
        for _ in range(2):
            basis = np.linalg.qr(products @ basis)[0]
        values, vectors = np.linalg.eigh(basis.T @ products @ basis)
        vectors = basis @ vectors
    kept = values > 1e-6 * values[-1]
    return values[kept], vectors[:, kept]
