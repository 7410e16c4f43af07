"""Recognise the scale and the platform of an expression matrix from its values.

Every array here is patients x features, with NaN for a missing value.
"""

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..errors import AnalysisError
from .logarithms import counts_behind, log_scale

# No expression value reaches 2 ** 50, so a matrix with a larger one is not on a log scale.
LARGEST_LOG, _USUAL_LOG = 50, 22
_SAMPLED_CELLS = 250_000
_GENOME = 10_000  # The fewest features that can hold nearly all of a library.


def sample_of(values: Floats) -> Floats:
    """Evenly spaced patients and features: enough to tell a distribution, at a fixed cost."""
    rows = values[:: max(len(values) // 200, 1)]
    sample = rows[:, :: max(rows.size // _SAMPLED_CELLS, 1)]
    return sample[:, np.isfinite(sample).any(axis=0)]


def lowest_finite(values: Floats) -> float:
    """The lowest finite value, or NaN."""
    lowest = np.fmin.reduce(values, axis=None)
    if lowest > -np.inf:
        return lowest
    return np.fmin.reduce(values, axis=None, where=values > -np.inf, initial=np.nan)


def beyond_logs(values: Floats) -> bool:
    """Whether any value is too large for a logarithm. The first patient usually tells."""
    return any(np.fmax.reduce(part, axis=None) > LARGEST_LOG for part in (values[0], values))


def detect_scale(values: Floats, *, of_rna: bool = True) -> str:
    """Tell counts, linear values, logs of each base, z-scores and, `of_rna`, Ct values apart."""
    sample = sample_of(values)
    cells = sample[np.isfinite(sample)]
    if not len(cells):
        raise AnalysisError("No value is a finite number.")
    lowest, highest = lowest_finite(values), np.fmax.reduce(values, axis=None)
    signed = np.mean(cells < 0) > 0.2
    if signed and not np.isneginf(sample).any() and _is_standardised(sample):
        return "zscore"
    if max(highest, -lowest) <= LARGEST_LOG:
        if of_rna and lowest > 3 and np.median(cells) > _USUAL_LOG and not _is_linear(sample):
            return "ct"
        if lowest >= 0 and highest > 10 and np.all(cells == np.round(cells)):
            return "counts"
        if of_rna and _has_ceiling(sample):
            return "ct"
        return "linear" if lowest >= 0 and _is_linear(sample) else log_scale(values, sample)
    bulk = np.quantile(np.abs(cells), 0.75)
    strays = bulk < _USUAL_LOG and _are_logs_with_strays(values, sample)
    # Z-scores of linear values have far outliers, but their bulk stays near zero.
    if signed and bulk < 10 and (not strays or is_skewed(sample)):
        return "zscore"
    if strays:
        raise AnalysisError(
            "The values look like logs, but for some as far out as "
            f"{max(highest, lowest, key=abs):g}. Correct those, leave missing values empty, "
            "remove what is no expression, or give `scale=`."
        )
    # Zeros are whole on any scale, and so are large values once they are rounded.
    telling = cells[(cells > 0) & (cells < 1000)]
    telling = telling if len(telling) >= 20 else cells
    whole = np.mean(telling == np.round(telling)) > 0.6
    # An array's rounded intensities have a background in every feature, and one brightness.
    if whole and values.shape[1] >= 2000 and lowest >= 3 and not _differ_in_depth(values, 1.3):
        return "linear"
    counted = whole or _are_estimated_counts(values)
    return "counts" if cells.min() >= 0 and counted else "linear"


def runs_backwards(values: Floats, abundant: NDArray[np.bool_]) -> bool:
    """Whether transcripts that abound in any tissue have the lowest values, as in delta Ct."""
    if not abundant.any() or beyond_logs(values):
        return False
    # The one reference of a delta Ct is zero throughout, and hardly anything else is.
    if not values[:, abundant].any(axis=0).all() and np.mean(values == 0, axis=0).sum() < 2:
        return bool(np.mean(values > 0) > 3 * np.mean(values < 0))
    if abundant.sum() < 3:
        return False
    low, middle, high = _quartiles(values[:: len(values) // 50 + 1])
    # The levels of ratios and z-scores say nothing of abundance.
    distinct = np.nanstd(middle) > 1.5 * np.nanmedian(high - low)
    lowest = np.quantile(middle[abundant], 0.75) <= min(np.nanquantile(middle, 0.25), 3)
    return bool(distinct and lowest and lowest_finite(values) < 0)


def logged_counts(values: Floats) -> Floats | None:
    """The counts behind log(count + 1) to any base, as in UCSC Xena; None for other values."""
    if beyond_logs(values) or not lowest_finite(values) >= -1:
        return None
    base, offset, share_whole = counts_behind(sample_of(values)) or (2, 1, 0)

    def unlogged(logs: Floats) -> Floats:
        counts = base**logs
        counts -= offset
        return counts.round(0 if share_whole > 0.95 else 2, out=counts)

    rows = unlogged(values[:: len(values) // 30 + 1])
    if share_whole:  # An array's intensities may be whole too, but they are at one level.
        counted = share_whole > 0.95 or _differ_in_depth(rows, 1.5)
    else:
        counted = np.nanmin(rows) == 0 and _are_estimated_counts(rows)
    return unlogged(values) if counted and detect_scale(rows) == "counts" else None


def shows_former_zeros(logs: Floats) -> bool:
    """Whether a sample of log values or z-scores has the traces of sequencing's zero counts."""
    return _rises_from_zero(logs) or _has_tied_floor(logs) or _lacks_low_values(logs)


def is_centred(sample: Floats) -> bool:
    """Whether most features lie around 0, so that their means say nothing of their abundance."""
    below, above = (sample < 0).sum(axis=0), (sample > 0).sum(axis=0)
    return bool(np.mean(np.minimum(below, above) > len(sample) / 10) > 0.6)


def is_skewed(sample: Floats) -> bool:
    """Whether z-scores have the long right tail of linear values."""
    low, high = np.nanquantile(sample, [0.01, 0.99])
    return bool(high > -2 * low)


def _is_linear(sample: Floats) -> bool:
    """Whether the highest features vary by factors and not by steps, as unlogged values do.

    Their spread then grows with their level, and a logarithm takes away their right tails.
    """
    low, middle, high = _quartiles(sample)
    highest = (middle >= np.quantile(middle, 0.75)) & (high > low) & (middle > 0) & (low >= 0)
    if highest.sum() < 5 or len(sample) < 3:
        return False
    top = np.where(np.isfinite(sample), sample, np.nan)[:, highest]
    levels, spreads = np.log(middle[highest]), np.log(high[highest] - low[highest])
    wide = top.shape[1] >= 10 and np.ptp(levels) > np.log(6) and np.ptp(spreads) > 0
    if wide and np.corrcoef(levels, spreads)[0, 1] > 0.6:
        return True
    top = top[:, np.all((top > 0) | np.isnan(top), axis=0)]
    if top.size < 200 or len(top) < 10:
        return False
    skew, logged = (
        np.median(np.nanmean(_standardised(part) ** 3, axis=0)) for part in (top, np.log(top))
    )
    return bool(skew > 1 and abs(logged) < skew / 2)


def _quartiles(sample: Floats) -> Floats:
    """Those of each feature's values; np.nanquantile takes a hundred times as long."""
    places = np.outer([0.25, 0.5, 0.75], (~np.isnan(sample)).sum(axis=0)).astype(int)
    return np.take_along_axis(np.sort(sample, axis=0), places, axis=0)


def _standardised(values: Floats) -> Floats:
    return (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)


def _are_estimated_counts(values: Floats) -> bool:
    """Whether these are a genome's reads, though fractions, that are not yet scaled for depth."""
    totals = np.nansum(values[:: max(len(values) // 30, 1)], axis=1)
    return values.shape[1] >= _GENOME and np.median(totals) > 3e6 and _differ_in_depth(values, 1.5)


def _differ_in_depth(values: Floats, factor: float) -> bool:
    """Whether the samples' upper quartiles differ by more than this, as before any scaling."""
    rows = np.nan_to_num(values[:: max(len(values) // 30, 1)])
    low, high = np.quantile(np.quantile(rows, 0.75, axis=1), [0.1, 0.9])
    return bool(high > factor * low)


def _is_standardised(sample: Floats) -> bool:
    """Whether most features have a mean near 0 and a standard deviation near 1."""
    deviations = np.nanstd(sample, axis=0)
    varying = deviations > 0
    if not varying.any():
        return False
    low, high = np.quantile(deviations[varying], [0.25, 0.75])
    centre = np.median(np.abs(np.nanmean(sample[:, varying], axis=0)))
    return bool(low > 0.8 and high < 1.2 and centre < 0.3)


def _are_logs_with_strays(values: Floats, sample: Floats) -> bool:
    """Whether nothing leads up to the far values, as beside a 9999 or a column of ages."""
    sizes = np.fmax(np.fmax.reduce(values, axis=0), -np.fmin.reduce(values, axis=0))
    far = np.abs(values[:, sizes > _USUAL_LOG])
    if far.shape[1] < values.shape[1] / 20:  # A few columns that are far as a whole lead nowhere.
        far = far[:, np.mean(far > _USUAL_LOG, axis=0) < 0.5]
    if np.any((far > _USUAL_LOG) & (far <= LARGEST_LOG)):
        return False
    rest = np.where(np.abs(sample) > _USUAL_LOG, np.nan, sample)
    rest = rest[:, np.isnan(rest).mean(axis=0) < 0.5]
    return bool(rest.size) and not (np.nanmin(rest) >= 0 and _is_linear(rest))


def _has_ceiling(sample: Floats) -> bool:
    """Whether many values are their sample's highest and few its lowest, as undetected Ct are."""
    top, bottom = (np.mean(_ties_at(end, sample)) / sample.shape[1] for end in (np.fmax, np.fmin))
    return bool(top > max(0.05, 5 * bottom) and len(np.unique(sample)) > 200)


def _ties_at(end: np.ufunc, sample: Floats) -> NDArray[np.intp]:
    """For each patient, the number of values at the lowest or the highest, if more than two."""
    counts = np.sum(sample == end.reduce(sample, axis=1)[:, None], axis=1)
    return counts * (counts > 2)


def _rises_from_zero(logs: Floats) -> bool:
    """Whether logs start at 0, and then pass what any scanner spans or skip to the first read."""
    if np.nanmin(logs) != 0 or np.sum(logs == 0) < 5 or not (top := np.nanmax(logs)):
        return False
    under_a_read, few_reads = np.histogram(logs[logs > 0] / top, [0, 0.005, 0.04])[0]
    return bool(top > 19 or few_reads > 50 * max(under_a_read, 1))


def _has_tied_floor(sample: Floats) -> bool:
    """Whether one value fills 1% of the cells, and not merely because all values are rounded.

    A count of zero may also have become each patient's own lowest value, as it does in voom.
    """
    _, counts = np.unique(sample[np.isfinite(sample)], return_counts=True)
    enough, runner_up = max(0.01 * counts.sum(), 5), np.sort(counts)[-2:][0]
    floors = _ties_at(np.fmin, sample).sum()
    return bool(counts.max() >= max(enough, 3 * runner_up) or floors >= enough)


def _lacks_low_values(sample: Floats) -> bool:
    """Whether the former zeros are written as missing, as in Xena's and Firehose's log values."""
    missing = np.isnan(sample).mean(axis=0)
    means = np.nanmean(sample, axis=0)
    gappy = missing > 0.1
    if missing.mean() < 0.01 or not gappy.any() or gappy.all():
        return False
    low, typical = np.median(means[gappy]), np.median(means[~gappy])
    return bool(low < 2 and typical > max(low, 0) + 1)
