"""Put an expression matrix on the log2 scale, and filter its features.

Every array here is patients x features, with NaN for a missing value.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import AnalysisError
from .composition import differ_in_level
from .logarithms import BASES, proven_scale
from .scales import LARGEST_LOG, is_centred, is_skewed, lowest_finite, sample_of, shows_former_zeros

PLATFORMS = ("sequencing", "microarray")
# By platform, the share of features with the lowest mean to drop and the lowest deviation to keep.
CutOffs = Mapping[str, tuple[float, float]]
_LAST_CYCLE = 40
# In real cohorts the highest log2 value lies above this, and the highest natural log below.
_LOWEST_TOP = {"sequencing": 15.0, "microarray": 13.2}
# A tenth of the features have a larger standard deviation, in log2, in a usual cohort.
_USUAL_SPREAD = 1.25


@dataclass(frozen=True)
class Preparation:
    """How one view was prepared.

    Attributes
    ----------
    scale, platform : those of the input. Only expression has a platform.
    filter : whether any feature could be dropped. A constant one always is.
    low_mean_share : the share of features that was dropped for having the lowest means.
    min_sd : the lowest standard deviation that was kept.
    clip : the largest size of a z-score.
    factor, pseudocount : linear values become log2(factor x + pseudocount).
    levelled : whether the samples were not normalised, and were brought to one level.
    """

    scale: str
    platform: str
    filter: bool = True
    low_mean_share: float = 0.0
    min_sd: float = 0.0
    clip: float = 5.0
    factor: float = 1.0
    pseudocount: float = 1.0
    levelled: bool = False


def plan_preparation(
    values: Floats,
    cut_offs: CutOffs,
    scale: str,
    *,
    stated: bool,
    platform: str | None,
    filter: bool,
) -> Preparation:
    """The preparation for expression on this scale, which is `stated` or else was recognised."""
    if platform not in (None, *PLATFORMS):
        raise AnalysisError(f"`platform=` must be {' or '.join(PLATFORMS)}; got {platform!r}.")
    sample, plan = sample_of(values), Preparation(scale, "sequencing", filter)
    if scale == "linear":
        plan = _with_linear_steps(plan, values, sample, platform)
    logs = np.array(sample, order="C")
    to_log_scale(logs, plan)
    if scale == "zscore":
        sequenced = shows_former_zeros(sample) or is_skewed(sample)
    elif scale in ("counts", "linear") and plan.pseudocount:
        sequenced = np.mean(sample < 0) < 0.01  # Only an array has a background to subtract.
    else:
        sequenced = bool(np.isneginf(sample).any()) or shows_former_zeros(logs)
    plan = replace(
        plan,
        platform=platform or ("sequencing" if sequenced else "microarray"),
        levelled=scale not in ("counts", "zscore") and differ_in_level(logs),
    )
    if not filter or scale == "zscore" or plan.platform not in cut_offs:
        return plan
    low_mean_share, min_sd = cut_offs[plan.platform]
    centred = scale != "ct" and is_centred(logs)
    if scale in BASES and not stated and (centred or not proven_scale(values)):
        top = np.fmax.reduce(values, axis=None) * np.log2(BASES[scale])
        unit = _spread(logs) / _USUAL_SPREAD if centred else _unit(top, _LOWEST_TOP[plan.platform])
        min_sd = float(f"{min_sd * unit:.5g}")
    return replace(plan, low_mean_share=0.0 if centred else low_mean_share, min_sd=min_sd)


def _spread(logs: Floats) -> float:
    return float(np.quantile(np.nanstd(logs, axis=0), 0.9))


def _unit(top: float, lowest_top: float) -> float:
    """The factor on a cut-off that keeps the same features whether logs are natural or to base 2.

    It is 1 for values that reach `lowest_top`, and ln 2 for each factor of ln 2 that they lack.
    """
    steps = np.ceil(np.log(max(top, 1) / lowest_top) / np.log(np.log(2)))
    return float(np.log(2) ** max(steps, 0))


def _with_linear_steps(
    plan: Preparation, values: Floats, sample: Floats, platform: str | None
) -> Preparation:
    """Adding 1 suits values in the usual units, which have zeros. It would flatten any others."""
    positive = sample[sample > 0]
    if not len(positive):
        return plan
    low, middle, high = np.quantile(positive, [0.01, 0.5, 0.75])
    small = high < 1 or positive.max() <= LARGEST_LOG
    of_array = platform == "microarray" or (not platform and values.shape[1] >= 200)
    if (small or of_array) and 1000 * low > middle and lowest_finite(values) > 0:
        return replace(plan, pseudocount=0.0)
    if not small:
        return plan
    # Shares of a library become parts per million, and others get TCGA's upper quartile of 1,000.
    totals = np.nansum(values[:: len(values) // 30 + 1], axis=1)
    factor = 1e6 / totals.mean() if np.ptp(totals) < 0.01 * totals.mean() else 1000 / high
    return replace(plan, factor=float(f"{factor:.2g}"))


def to_log_scale(values: Floats, preparation: Preparation, *, coverage: float = 1.0) -> None:
    """Change the values in place, each patient without regard to the others.

    Counts become log2(counts per million + 1), where the features that are present are taken to
    hold the share `coverage` of a library. Linear values under zero, which background subtraction
    leaves, count as zero. Z-scores are clipped. A log of zero becomes the patient's lowest value.
    """
    scale = preparation.scale
    if scale == "zscore":
        np.clip(values, -preparation.clip, preparation.clip, out=values)
        return
    for row in values:
        if scale == "ct":
            np.subtract(_LAST_CYCLE, row, out=row)
        elif scale in BASES:
            row *= np.log2(BASES[scale])
        else:
            np.maximum(row, 0, out=row)
            row *= (
                1e6 * coverage / (np.nansum(row) or 1) if scale == "counts" else preparation.factor
            )
            row += 1 if scale == "counts" else preparation.pseudocount
            with np.errstate(divide="ignore"):
                np.log2(row, out=row)
        if (zeros := row == -np.inf).any():
            row[zeros] = lowest_finite(row)


def filter_features(values: Floats, preparation: Preparation, *, empty: int = 0) -> NDArray:
    """Why each feature is dropped, or "" for one that is kept. No value may be missing.

    `empty` features, dropped earlier for their missing values, count among the lowest means.
    """
    reasons = np.full(values.shape[1], "", dtype=object)
    if not preparation.filter:
        return reasons
    means, deviations = _moments(values)
    reasons[deviations < preparation.min_sd] = f"standard deviation under {preparation.min_sd}"
    lowest = max(int(preparation.low_mean_share * (len(means) + empty)) - empty, 0)
    reasons[np.argsort(means, kind="stable")[:lowest]] = (
        f"among the {preparation.low_mean_share:.0%} with the lowest mean"
    )
    steady = np.flatnonzero(deviations <= 1e-9 * np.abs(means))
    reasons[steady[np.ptp(values[:, steady], axis=0) == 0]] = "the same value in every patient"
    return reasons


def lowered_cut_off(values: Floats, preparation: Preparation, reasons: NDArray) -> float:
    """The cut-off on the standard deviation, lowered if it leaves only a handful of features.

    Of those that pass on their means, a third are kept, or 1,000 if that is fewer, or else 10.
    """
    too_steady = reasons == f"standard deviation under {preparation.min_sd}"
    passed = np.count_nonzero(reasons == "")
    wanted = max(min((passed + too_steady.sum()) // 3, 1000), 10)
    if passed >= wanted or not too_steady.any():
        return preparation.min_sd
    lowest = np.sort(_moments(values)[1][too_steady])[::-1][: wanted - passed][-1]
    return float(f"{lowest * 0.9995:.4g}")  # Rounding must not lose the last one.


def _moments(values: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and standard deviation."""
    means, squares = values.mean(axis=0), np.zeros(values.shape[1])
    for row in values:  # Row by row, as np.std would copy the matrix.
        squares += (row - means) ** 2
    return means, np.sqrt(squares / (len(values) - 1))
