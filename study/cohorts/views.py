"""From the matrix of a file to a view that is ready for analysis."""

import logging
import re
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...analysis.arrays import Floats
from ...analysis.assays.expression import Expression
from ...analysis.errors import AnalysisError
from ...analysis.omics.composition import level
from ...analysis.omics.logarithms import BASES
from ...analysis.omics.preparation import lowered_cut_off
from ...analysis.omics.scales import logged_counts, runs_backwards
from ...analysis.threads import thread_runner
from ...loaders.cohorts.audit import Audit, some
from ...loaders.cohorts.matrix import Matrix
from ...loaders.cohorts.samples.selection import MAX_MISSING_IN_FEATURE, select_features
from ...loaders.errors import InputError
from ..cohort import View

log = logging.getLogger(__name__)

# Some programs write the largest number that they have in place of infinity.
_INFINITE = 1e30
# Among the most abundant transcripts of any tumour, and so the usual references of qPCR.
_ABUNDANT = re.compile(
    r"(ACTB|GAPDH|B2M|RPLP0|RPL13A|PPIA|EEF1A1|UBC|18S|U6|RNU(6B?|44|48))(\||$)"
    r"|(hsa-)?(mi[Rr]-(21|16|24|26a)|let-7[ab])(-\d)?(-5p)?$"
)
# With a minus before it, a delta Ct rises with abundance, as a logarithm does.
_DELTA_CT = re.compile(r"(?i)(?<![a-z])(d|delta|\u0394|\u2206){1,2}[ _.-]?c[tq](?![a-z])")
_NEGATED = re.compile(r"(?i)((?<![a-z0-9])[-\u2212\u2013]|40 ?-|neg[a-z]*|minus)[ _.(]*$")


def unlogged(matrix: Matrix, audit: Audit) -> Matrix:
    """The matrix as counts if it holds their logs, which are not yet scaled for depth."""
    if matrix.scale or (counts := logged_counts(matrix.values)) is None:
        return matrix
    log.info("%s holds the logs of counts; it is read as the counts.", matrix.source)
    audit.note("file", [Path(matrix.source).name], "converted", "from logs of counts to counts")
    return replace(matrix, values=counts)


def extract(matrix: Matrix, rows: Mapping[str, int], audit: Audit) -> pd.DataFrame:
    """These samples x the matrix's features, both sorted by name, in memory of its own."""
    samples = sorted(rows)
    positions = [rows[sample] for sample in samples]
    features = select_features(matrix, audit)
    if not features:
        raise InputError(f"{matrix.source} has no feature with a name.")
    values = _take(matrix, positions, list(features.values()))
    if np.fmax.reduce(values, axis=None) > _INFINITE:
        row, column = np.argwhere(values > _INFINITE)[0]
        raise InputError(
            f"{matrix.source}: {list(features)[column]} is infinite in {samples[row]}. Correct it."
        )
    return as_frame(values, pd.Index(samples, name="sample"), pd.Index(features, name="feature"))


def _take(matrix: Matrix, rows: list[int], features: list[list[int]]) -> Floats:
    """A new array of these rows, with the mean of each feature's columns.

    A mean, unlike a choice of one column, is the same for tumours, normals and later patients.
    """
    taken = np.empty((len(rows), len(features)))
    source, target, outer, inner = matrix.values, taken, rows, [columns[0] for columns in features]
    # A few rows at a time, along the side that lies together in memory.
    if source.strides[0] < source.strides[1]:
        source, target, outer, inner = source.T, target.T, inner, outer

    def copy(thread: int, threads: int) -> None:
        part = slice(thread * len(inner) // threads, (thread + 1) * len(inner) // threads)
        columns = np.array(inner[part], np.intp)
        for start in range(0, len(outer), 32):
            block = source[outer[start : start + 32]].take(columns, axis=1)
            block += 0.0  # Turns -0.0, which only some formats keep, into 0.0.
            target[start : start + 32, part] = block

    with thread_runner(taken.size) as run:
        run(copy)
    for position, columns in enumerate(features):
        if len(columns) > 1:
            # Sorted, so that the sum's last digit does not depend on the order in the file.
            repeats = np.sort(matrix.values[np.ix_(rows, columns)], axis=1)
            counts = np.count_nonzero(~np.isnan(repeats), axis=1)
            taken[:, position] = np.nansum(repeats, axis=1) / np.where(counts, counts, np.nan)
    return taken


def prepare_view(
    source: str,
    raw: pd.DataFrame,
    assay: Expression,
    audit: Audit,
    scale: str | None,
    platform: str | None,
    *,
    filter: bool,
) -> View:
    """Put the tumours of `extract` on the scale of analysis, in place; impute; filter."""
    values, name = raw.to_numpy(), audit.input
    missing = np.isnan(values).mean(axis=0) if np.isnan(values.min()) else np.zeros(raw.shape[1])
    empty = missing > MAX_MISSING_IN_FEATURE
    if empty.all():
        raise InputError(f"{source} has no feature with values for half of the patients.")
    if not scale and runs_backwards(values, abundant_everywhere(raw.columns)):
        scale = "ct"
    with about(source):
        preparation = assay.plan(values, scale=scale, platform=platform, filter=filter)
    if empty.any():
        for feature, share in zip(raw.columns[empty], missing[empty], strict=True):
            audit.note("feature", [feature], "dropped", f"{share:.0%} of its values are missing")
        values = values.compress(~empty, axis=1)
    patients, features = raw.index, raw.columns[~empty]
    _check_stated_scale(source, values, assay, scale)
    counts = kept_counts(values, patients, features) if preparation.scale == "counts" else None
    assay.transform(values, preparation)
    assay.fill(values)
    if preparation.levelled:
        level(values, values.mean(axis=0))
        log.warning("%s: the samples differ in level as a whole, so they are normalised.", name)
        audit.note("file", [Path(source).name], "converted", "its samples are brought to one level")
    audit.note("feature", raw.columns[~empty & (missing > 0)], "imputed", "it has missing values")
    _note_twins(values, patients, audit)

    reasons = assay.filter(values, preparation, empty=int(empty.sum()))
    if (min_sd := lowered_cut_off(values, preparation, reasons)) != preparation.min_sd:
        log.info(
            "%s: few features have a standard deviation of %.2g, so the cut-off is now %.2g.",
            *(name, preparation.min_sd, min_sd),
        )
        preparation = replace(preparation, min_sd=min_sd)
        reasons = assay.filter(values, preparation, empty=int(empty.sum()))
    for reason in set(reasons) - {""}:
        audit.note("feature", features[reasons == reason], "filtered", reason)
    keep = pd.Series(reasons == "", index=features, name="keep")
    if not keep.any():
        raise InputError(f"{source}: no feature differs between the patients.")
    gaps = f"; {empty.sum():,} almost empty, {missing[~empty].mean():.1%} of values imputed"
    log.info(
        "%s: %s; %s of %s features pass the filter%s.",
        *(
            name,
            assay.describe(preparation),
            f"{keep.sum():,}",
            f"{len(empty):,}",
            gaps if missing.any() else "",
        ),
    )
    return View(as_frame(values, patients, features), keep, preparation, assay, counts=counts)


def require_direction(source: str, caption: str, view: View) -> None:
    """Refuse what a file calls delta Ct, if its values do not show that a higher one means less."""
    named = _DELTA_CT.search(caption)
    if named and view.preparation.scale in BASES and not _NEGATED.search(caption[: named.start()]):
        raise InputError(
            f"{source} speaks of {named[0]}, but its values do not show which way they run. Give "
            '`scale="ct"` if a higher value means less RNA, or `scale="log"` if it means more.'
        )


def abundant_everywhere(features: pd.Index) -> np.ndarray:
    """Whether each feature is one that any tumour has much of."""
    return np.array([_ABUNDANT.match(name) is not None for name in features.tolist()], bool)


@contextmanager
def about(source: str) -> Generator[None]:
    """Put the file's name before what the analysis finds wrong with its values."""
    try:
        yield
    except AnalysisError as error:
        raise InputError(f"{source}: {error}") from None


def _check_stated_scale(source: str, values: Floats, assay: Expression, scale: str | None) -> None:
    """Refuse a scale that the values rule out. Background subtraction leaves a few negatives."""
    if scale in ("counts", "linear") and np.mean(values < 0) > (0.2 if scale == "linear" else 0):
        raise InputError(
            f"{source} has negative values, so it does not hold {assay.scales[scale].title}. "
            "Correct `scale=`."
        )


def _note_twins(values: Floats, patients: pd.Index, audit: Audit) -> None:
    """Point out patients with the very same values, which are likely one sample given twice."""
    suspects = pd.Series(values.sum(axis=1)).duplicated(keep=False).to_numpy()
    rows = pd.Series([hash(values[row].tobytes()) for row in np.flatnonzero(suspects)])
    if len(twins := patients[suspects][rows.duplicated(keep=False).to_numpy()]):
        audit.note("sample", twins, "kept", "another patient has the very same values")
        log.warning(
            "%s: these patients have a twin with the same values: %s", audit.input, some(twins, 6)
        )


def kept_counts(values: Floats, samples: pd.Index, features: pd.Index) -> pd.DataFrame | None:
    """A copy of complete counts, in half the memory where that loses nothing."""
    if np.isnan(values).any():
        return None
    small = values.astype(np.float32)
    exact = all(map(np.array_equal, small, values))
    return as_frame(small if exact and values.size > 5e7 else values.copy(), samples, features)


def as_frame(values: np.ndarray, samples: pd.Index, features: pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, index=samples, columns=features, copy=False)
