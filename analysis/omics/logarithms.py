"""The base of logged expression values, from what their antilogarithms look like.

Every array here is patients x features, with NaN for a missing value.
"""

from itertools import product

import numpy as np

from ..arrays import Floats

BASES = {"log": 2.0, "ln": np.e, "log10": 10.0}
# In any real cohort some transcript passes 128 and some ratio 12-fold. On an array, or in a whole
# genome, some transcript passes 3,000.
_LEAST_TOP, _LEAST_RATIO, _LEAST_TOP_OF_ALL = 7.0, 3.6, 11.5


def counts_behind(sample: Floats) -> tuple[float, float, float] | None:
    """The base and the offset of log(count + offset), and the share of counts that are whole.

    Estimated counts are not all whole, but most of the small ones are.
    """
    finite = sample[np.isfinite(sample)]
    steps = (
        10.0**-n for n in (2, 3) if np.allclose(finite[:5000].round(n), finite[:5000], 0, 1e-9)
    )
    last_digit = next(steps, 1e-4)
    for base, offset in product(BASES.values(), (1, 0.5)):
        counts = base ** finite[(finite > 0) & (finite < np.log(200) / np.log(base))][:20_000]
        blur = 0.002 + 0.6 * last_digit * np.log(base) * counts
        counts, blur = counts[blur < 0.13] - offset, blur[blur < 0.13]
        if share := _share_whole(counts, blur):
            return base, offset, share
    return None


def log_scale(values: Floats, sample: Floats) -> str:
    """The key in `BASES` that the values show; base 2 where nothing speaks for another."""
    return proven_scale(values) or _by_range(values, sample)


def proven_scale(values: Floats) -> str | None:
    """The one key in `BASES` whose antilogarithms have a pattern that chance would not give."""
    rows = values[:: len(values) // 6 + 1]
    for evidence in (_sum_to_a_million, _are_rounded, _rise_in_reads, _rest_on_a_power_of_ten):
        scales = [scale for scale, base in BASES.items() if evidence(rows, base)]
        if len(scales) == 1:
            return scales[0]
    return None


def _sum_to_a_million(rows: Floats, base: float) -> bool:
    """As TPM and reads per million do, even without their rarest features."""
    return bool(np.all(np.abs(np.nansum(base**rows, axis=1) / 1.02e6 - 1) < 0.05))


def _are_rounded(rows: Floats, base: float) -> bool:
    """As values do that were once written to a file."""
    small = base ** rows[(rows > 0) & (rows < np.log(200) / np.log(base))][:5000]
    return any(_share_whole((small - offset) * 10**n, 0.01) for offset in (1, 0) for n in (2, 4))


def _share_whole(numbers: Floats, blur: Floats | float) -> float:
    """The share of whole numbers among those from 1 on; 0 unless most are, and of many sizes."""
    whole = (np.abs(numbers - numbers.round()) < blur)[numbers > 0.5]
    sizes = np.unique(numbers[numbers > 0.5][whole].round())
    return float(whole.mean()) if len(sizes) >= 20 and whole.mean() > 0.6 else 0.0


def _rise_in_reads(rows: Floats, base: float) -> bool:
    """As scaled counts do: the commonest value is one read, and 2, 3 and 4 reads recur too."""
    hits = []
    for row in rows:
        levels, counts = np.unique(row[row > 0], return_counts=True)
        if not len(levels) or counts.max() < 5 or np.nanmin(row) != 0:
            return False
        reads = np.log((base ** levels[counts.argmax()] - 1) * np.arange(2, 5) + 1) / np.log(base)
        hits += [np.abs(levels[counts > 2] - level).min() < 1e-3 for level in reads]
    return bool(np.mean(hits) > 0.8)


def _rest_on_a_power_of_ten(rows: Floats, base: float) -> bool:
    """As the zeros in log(x + 0.001) do. A whole floor says nothing: it may be a power of two."""
    floor = np.nanmin(rows)
    digits = floor * np.log10(base)
    tied = np.mean(rows == floor) > 0.005 and -np.inf < floor < -1
    return bool(tied and abs(digits - round(digits)) < 1e-3 and (base != 10 or floor == -3))


def _by_range(values: Floats, sample: Floats) -> str:
    """Another base than 2, if a real cohort's values end too soon for that.

    Real ratios have long tails. Real levels differ more between features than within one.
    """
    if sample.shape[1] < 50:
        return "log"
    sample = np.where(np.isfinite(sample), sample, np.nan)
    top, means = np.fmax.reduce(values, axis=None), np.nanmean(sample, axis=0)
    deviation = np.median(np.nanstd(sample, axis=0))
    if np.mean(sample < 0) > 0.3 and abs(np.median(means)) < 0.5:
        narrow = 7 * deviation < max(top, -np.nanmin(sample)) <= _LEAST_RATIO
        return "log10" if narrow and sample.size > 10_000 and _has_long_tails(sample) else "log"
    if means.std() < 1.2 * deviation:
        return "log"
    if top < _LEAST_TOP and deviation < 0.7:
        return "log10"
    complete = values.shape[1] >= (400 if np.nanmin(sample) > 1 else 5000)
    few_abundant = means.mean() - np.median(means) > 0.08 * means.std()
    return "ln" if top < _LEAST_TOP_OF_ALL and complete and few_abundant else "log"


def _has_long_tails(sample: Floats) -> bool:
    """Whether the features' mean kurtosis is clearly above that of Gaussian noise."""
    squares = (sample - np.nanmean(sample, axis=0)) ** 2
    kurtosis = np.nanmean(squares**2, axis=0) / (np.nanmean(squares, axis=0) ** 2 + 1e-30)
    return bool(kurtosis.mean() > 3.15 - 6 / (len(sample) + 1))
