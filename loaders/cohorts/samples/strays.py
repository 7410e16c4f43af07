"""Columns that are no sample, such as a mean or a gene's length, told by their values alone."""

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ..audit import some
from ..matrix import Matrix
from .sketch import Sketch

_FEWEST_SAMPLES, _FEWEST_FEATURES = 6, 8
# The libraries of one real cohort differ up to 17-fold from its usual one.
_OTHER_SCALE = 50


def find_strays(matrix: Matrix, sketch: Sketch, rows: list[int]) -> dict[int, str]:
    """Those of these rows that are no sample, each with the reason."""
    strays: dict[int, str] = {}
    if sketch.values.shape[1] < _FEWEST_FEATURES:
        return strays
    # One stray can hide another, as a total hides a mean.
    while len(rows) >= _FEWEST_SAMPLES:
        values = sketch.values[rows]
        reasons = _summaries(values[:, :: values.shape[1] // 100 + 1]) or _on_another_scale(values)
        if not reasons and sketch.is_telling and np.mean(values < 0) < 0.2:
            reasons = _unlike_any(sketch.ranks[rows])
        if not (reasons := reasons or _means_of_groups(values)):
            break
        strays |= {rows[position]: reason for position, reason in reasons.items()}
        rows = [row for row in rows if row not in strays]
    names = sorted(matrix.samples[row] for row in strays if strays[row].startswith("unlike"))
    if len(names) > max(3, len(rows) / 4):
        raise InputError(
            f"{matrix.source}: {len(names)} samples ({some(names)}) are on another scale than the "
            "rest, or unlike them altogether. Give one quantity, on one scale, for all samples."
        )
    return strays


def _summaries(values: NDArray[np.float64]) -> dict[int, str]:
    """The rows that are a multiple of a statistic of the other rows."""
    others = len(values) - 1
    mean = (values.sum(axis=0) - values) / others
    variance = np.maximum(((values**2).sum(axis=0) - values**2) / others - mean**2, 0)
    statistics = {"mean or sum": mean, "standard deviation": variance**0.5, "variance": variance}
    if others >= 10:
        statistics["median"] = np.median(values, axis=0)
    reasons = {}
    for name, statistic in statistics.items():
        ratios = values / np.where(statistic == 0, 1e-30, statistic)
        low, middle, high = _quantiles(ratios, 0.15, 0.5, 0.85)
        misfits = (high - low) / (np.abs(middle) + 1e-30)
        fitting = (misfits < 0.05 * np.median(misfits)) & (misfits < 0.1) & (middle != 0)
        reasons |= dict.fromkeys(np.flatnonzero(fitting).tolist(), name)
    ordered = np.sort(values, axis=0)
    for name, (end, runner_up) in {"minimum": ordered[:2], "maximum": ordered[:-3:-1]}.items():
        shared = ((values == end) & (end == runner_up)).mean(axis=1) > 0.95
        if shared.sum() == 1:
            reasons[int(shared.argmax())] = name
    return {row: f"a summary, not a sample: the others' {name}" for row, name in reasons.items()}


def _means_of_groups(values: NDArray[np.float64]) -> dict[int, str]:
    """The rows that are a sum of three or more others, all with one weight."""
    spread = values.std(axis=0)
    if 1.5 * len(values) > np.count_nonzero(spread):  # Any row would be a sum of others.
        return {}
    values = values[:, spread > 0] / spread[spread > 0]
    sizes, directions = np.linalg.eigh(values @ values.T)
    # An exact sum leaves a direction among the rows in which nothing varies.
    ties = directions[:, sizes < 1e-3 * np.median(sizes)]
    reasons, weights = {}, ties @ ties.T
    for row in np.flatnonzero(weights.diagonal() > 0.01).tolist():
        parts = -weights[row] / weights[row, row]
        members = values[inside := parts > parts.max() / 2]
        if len(members) < 3:
            continue
        rest = values[row] - members.sum(axis=0) * parts[inside].mean()
        if rest.std() < 0.05 * members.std(axis=0).mean():
            reasons[row] = f"a summary, not a sample: the mean or sum of {len(members)} others"
    return reasons


def _on_another_scale(values: NDArray[np.float64]) -> dict[int, str]:
    [sizes] = _quantiles(np.abs(values), 0.9)
    usual = np.quantile(sizes, 0.5, method="higher")
    apart = (sizes > _OTHER_SCALE * usual) | (_OTHER_SCALE * sizes < usual)
    return {
        row: f"unlike any sample: its values are {sizes[row] / usual:.2g} times the others'"
        for row in np.flatnonzero(apart & (usual > 0)).tolist()
    }


def _quantiles(values: NDArray[np.float64], *shares: float) -> NDArray[np.float64]:
    """Those of each row. Sorting is several times as fast as np.quantile here."""
    return np.sort(values, axis=1).T[[round(share * (values.shape[1] - 1)) for share in shares]]


def _unlike_any(ranks: NDArray[np.float32]) -> dict[int, str]:
    """The rows that lack the profile which all samples share, and resemble no other.

    Ratios and z-scores share no profile, so the test is not for them.
    """
    profile = ranks.mean(axis=0)
    length = np.linalg.norm(ranks[0])
    agreement = ranks @ profile / (length * np.linalg.norm(profile) + 1e-30)
    if np.median(agreement) < 0.65:
        return {}
    suspects = np.flatnonzero(agreement < 0.3)
    best = np.sort(ranks[suspects] @ ranks.T / length**2, axis=1)[:, -2]
    reason = "unlike any sample: its values do not correlate with theirs"
    return dict.fromkeys(suspects[best < 0.3].tolist(), reason)
