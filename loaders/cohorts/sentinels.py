"""Numbers that stand for a missing value, such as -999, told by how they lie among the rest."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .audit import Audit, some
from .matrix import LARGEST_LOG, Matrix

log = logging.getLogger(__name__)

_ONE_DIGIT_REPEATED = re.compile(r"([6-9])\1+(\.\1+)?")
_NINES = (99.0, 999.0, 9999.0, 99999.0, 999999.0)
_SAMPLED_CELLS = 200_000


def without_missing_codes(matrix: Matrix, audit: Audit) -> Matrix:
    """The matrix with NaN in the place of its codes."""
    values = matrix.values
    if not (codes := missing_codes(values) or _isolated_code(values)):
        return matrix
    coded = np.isin(values, codes)
    reason = f"a code for a missing value: {some(f'{c:g}' for c in codes)} in {coded.sum():,} cells"
    audit.note("file", [Path(matrix.source).name], "left empty", reason)
    log.warning("%s has %s.", matrix.source, reason)
    return replace(matrix, values=np.where(coded, np.nan, values))


def missing_codes(values: NDArray[np.float64]) -> list[float]:
    """The codes among the values: round numbers far from all others, or far too frequent."""
    lowest, highest = (end.reduce(values, axis=None, initial=np.nan) for end in (np.fmin, np.fmax))
    codes = _low_codes(values, lowest, highest)
    if highest >= _NINES[0]:
        cells = values.ravel(order="K")[:: values.size // _SAMPLED_CELLS | 1]
        codes += [code for code in _NINES if _is_spike(cells, code)]
    alone = highest in _NINES and highest not in codes
    if alone and 2 * values.max(where=values < highest, initial=-np.inf) < highest:
        codes.append(float(highest))
    return codes if not codes or (~np.isin(values, codes) & ~np.isnan(values)).any() else []


def _low_codes(values: NDArray[np.float64], lowest: float, highest: float) -> list[float]:
    if not -np.inf < lowest <= -1:
        return []
    # Among values that cannot be negative, one negative number is a code.
    if highest > LARGEST_LOG and not ((values < 0) & (values > lowest)).any():
        repeated = lowest == round(lowest) and np.count_nonzero(values == lowest) > 2
        if repeated or lowest in (-1, -9):
            return [float(lowest)]
    if lowest > -LARGEST_LOG:
        return []
    far = np.unique(values[values < -LARGEST_LOG / 2]).tolist()
    return far if all(_ONE_DIGIT_REPEATED.fullmatch(f"{-code:.9g}") for code in far) else []


def _isolated_code(values: NDArray[np.float64]) -> list[float]:
    """Any other value that recurs, stands clear of the rest, and strikes features of any level.

    A limit of detection strikes the dim features, and saturation the bright.
    """
    rows = values[:: len(values) // 200 + 1, :: values.shape[1] // 2000 + 1]
    cells = rows[np.isfinite(rows)]
    for code in (cells.min(), cells.max()) if len(cells) else ():
        coded, others = rows == code, cells[cells != code]
        if not (3 <= coded.sum() < len(others) / 2):
            continue
        size = np.abs(others).max()
        logs = size <= LARGEST_LOG and np.any(others % 1)
        # Some qPCR machines write 0 for the cycle of a transcript that they did not detect.
        no_cycle = logs and code == 0 and others.min() > 5 and np.median(others) > 22
        far = abs(code) > max(2 * size, LARGEST_LOG) or no_cycle
        if far or (logs and code <= 0 and code % 1 == 0 and code + 1.5 < others.min()):
            levels = np.fmax.reduce(np.where(coded, np.nan, rows), axis=0)
            bright = levels >= np.nanmedian(levels)
            shares = [coded[:, part].mean() for part in (bright, ~bright) if part.any()]
            if min(shares) > coded.mean() / 2 or (far and logs):
                return [float(code)]
    return []


def _is_spike(cells: NDArray[np.float64], code: float) -> bool:
    """Whether a value is many times as frequent as the whole numbers around it."""
    if (count := np.count_nonzero(cells == code)) < 5:
        return False
    around = np.count_nonzero(np.abs(cells - code) <= 10) - count
    return bool(count > around)
