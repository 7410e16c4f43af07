"""The array types of this package, and how names pass from its inputs to its results."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .errors import AnalysisError

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.int64]
Matrix = Floats | pd.DataFrame
# An array, or a Series or DataFrame where the input was one.
Named = Any
# No z-score goes further, so that no outlier leads.
CLIP = 3.0


def as_floats(values: ArrayLike) -> NDArray[Any]:
    """An array of doubles, unless it is one of single precision already."""
    array = np.asarray(values)
    return array if array.dtype == np.float32 else np.asarray(values, dtype=np.float64)


def standardised(values: NDArray, reference: NDArray | None = None) -> Singles:
    """Samples x features as clipped z-scores among the `reference` samples, or among themselves.

    The result's transpose is contiguous.
    """
    means = (values if reference is None else reference).mean(axis=0)
    scores = np.subtract(values, means, dtype=np.float32, order="F")
    centred = scores if reference is None else reference - means
    spread = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    scores /= np.where(spread > 1e-6, spread, np.inf)
    return scores.clip(-CLIP, CLIP, out=scores)


def even_sample(count: int, most: int) -> Integers:
    """Up to `most` of the positions 0 to count - 1, evenly spread."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def row_names(*inputs: object) -> pd.Index | None:
    """The index of the first Series or DataFrame among these."""
    return next((one.index for one in inputs if isinstance(one, pd.Series | pd.DataFrame)), None)


def column_names(matrix: object) -> pd.Index | None:
    """A DataFrame's columns."""
    return matrix.columns if isinstance(matrix, pd.DataFrame) else None


def named(values: np.ndarray, names: pd.Index | None) -> Named:
    """A vector as a Series, or a square matrix as a DataFrame, if there are names."""
    if names is None:
        return values
    if values.ndim == 1:
        return pd.Series(values, names)
    return pd.DataFrame(values, names, names, copy=False)


def in_order(values: ArrayLike, names: pd.Index | None) -> np.ndarray:
    """A vector as an array. A Series of just these names is put in their order first."""
    if isinstance(values, pd.Series) and names is not None and _reorders(values.index, names):
        values = values.loc[names]
    return np.asarray(values)


def square(matrix: Matrix, names: pd.Index | None = None) -> Floats:
    """A patients x patients matrix as an array, in the order of `names` or else of its rows."""
    if isinstance(matrix, pd.DataFrame):
        names = matrix.index if names is None else names
        if _reorders(matrix.index, names):
            matrix = matrix.loc[names]
        if _reorders(matrix.columns, names):
            matrix = matrix.loc[:, names]
    array = np.asarray(matrix, dtype=np.float64)
    if array.ndim != 2 or array.shape[0] != array.shape[1]:
        raise AnalysisError(f"A matrix of patients x patients must be square; got {array.shape}.")
    return array


def _reorders(index: pd.Index, names: pd.Index) -> bool:
    alike = len(index) == len(names) and not index.equals(names) and names.is_unique
    return alike and bool(names.isin(index).all())
