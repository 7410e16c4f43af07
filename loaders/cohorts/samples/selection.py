"""One tumour and one normal for each patient, and one row for each feature."""

import logging
import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...text.numbers import is_blank
from ..audit import Audit, some
from ..barcodes import NORMAL, UNSTATED, Sample, identify, parse_barcode
from ..matrix import Matrix, is_measured
from .sketch import Sketch
from .strays import find_strays
from .tissue import Tissues

log = logging.getLogger(__name__)

# The limits of R's impute.knn.
MAX_MISSING_IN_SAMPLE, MAX_MISSING_IN_FEATURE = 0.8, 0.5
_READ_SUMMARY = re.compile(r"N_(unmapped|multimapping|noFeature|ambiguous)$|X?__[a-z]")
# NanoString's controls, spike-ins and Affymetrix's controls.
_CONTROL = re.compile(r"(LIG_)?(POS|NEG)_[A-H]\b|ERCC[-._]\d{5}|(ath|cel|osa)-miR|UniSp\d|AFFX-")


class Samples(NamedTuple):
    """Rows of a matrix: the tumours by patient, and the normals by name."""

    tumours: dict[str, int]
    normals: dict[str, int]
    sketch: Sketch


def select_samples(
    matrix: Matrix, tissues: Tissues, audit: Audit, *, drop_strays: bool = True
) -> Samples:
    """Sort the samples into tumours and normals, and choose among those of one barcode.

    With `drop_strays`, a sample is also judged by the others' values.
    """
    named = zip(matrix.samples, identify(matrix.samples), strict=True)
    samples = [matrix.described.get(name, sample) for name, sample in named]
    sketch, flaws = Sketch.of(matrix), _flaws(matrix, samples)
    if drop_strays:
        strays = find_strays(matrix, sketch, [row for row, flaw in enumerate(flaws) if not flaw])
        flaws = [strays.get(row, flaw) for row, flaw in enumerate(flaws)]
        if names := sorted(matrix.samples[row] for row in strays):
            log.warning("%s: by their values, %s are no samples.", matrix.source, some(names, 8))

    unstated = {
        row: name
        for row, name in enumerate(matrix.samples)
        if samples[row].code == UNSTATED and not flaws[row]
    }
    for row in tissues.normals(matrix, unstated, sketch, audit):
        samples[row] = samples[row]._replace(code=NORMAL)

    by_patient: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for row, (name, sample) in enumerate(zip(matrix.samples, samples, strict=True)):
        if flaws[row]:
            audit.note("sample", [name], "dropped", flaws[row])
        else:
            by_patient[sample.is_tumour, sample.patient].append(row)

    selected = Samples({}, {}, sketch)
    for (is_tumour, patient), rows in by_patient.items():
        row = _representative(matrix, samples, rows)
        name = matrix.samples[row]
        others = [matrix.samples[other] for other in rows if other != row]
        audit.note("sample", others, "dropped", f"another sample of the patient is used: {name}")
        if is_tumour:
            selected.tumours[patient] = row
        else:
            # Without its aliquot, a barcode names the same normal sample in every view.
            is_tcga = patient.startswith("TCGA") and parse_barcode(patient)
            short = f"{patient}-{samples[row].code}" if is_tcga else name
            selected.normals[short] = row
            audit.note("sample", [name], "set aside", "normal tissue")
        if samples[row].is_secondary:
            audit.note("sample", [name], "kept", "not a primary tumour, but the patient has none")
    return selected


def select_features(matrix: Matrix, audit: Audit) -> dict[str, list[int]]:
    """The columns of each feature, sorted by name."""
    groups: dict[str, list[int]] = defaultdict(list)
    for column, name in enumerate(matrix.features):
        groups[name].append(column)
    features = {}
    for name, columns in sorted(groups.items()):
        if is_blank(name):
            audit.note("feature", [name] * len(columns), "dropped", "it has no name")
        elif _READ_SUMMARY.match(name) or not is_measured(name):
            audit.note("feature", [name], "dropped", "a summary or a label, not a feature")
        elif _CONTROL.match(name):
            audit.note("feature", [name], "dropped", "a control probe")
        else:
            features[name] = columns
            if len(columns) > 1:
                audit.note("feature", [name], "averaged", f"given {len(columns)} times")
    return features


def _flaws(matrix: Matrix, samples: list[Sample]) -> list[str]:
    """Why each sample cannot be used, or ""."""
    shares, lowest = np.zeros(len(samples)), matrix.values.min(axis=1)
    if np.isnan(lowest).any():
        missing, lowest = np.isnan(matrix.values), np.fmin.reduce(matrix.values, axis=1)
        shares = missing.mean(axis=1)
        judges = [row for row, sample in enumerate(samples) if sample.is_tumour and shares[row] < 1]
        # Features that most tumours lack say nothing about one sample.
        usual = missing[judges or slice(None)].mean(axis=0) <= MAX_MISSING_IN_FEATURE
        shares = missing[:, usual].mean(axis=1) if usual.any() else shares
    constant = np.fmax.reduce(matrix.values, axis=1) == lowest

    def flaw(row: int) -> str:
        name, sample = matrix.samples[row], samples[row]
        if shares[row] > MAX_MISSING_IN_SAMPLE:
            return f"almost empty: {shares[row]:.0%} of its values are missing"
        if not name or not is_measured(name):
            return "a summary or a row without a name, not a sample"
        if constant[row] and len(matrix.features) >= 10:
            return "all of its values are the same"
        if not (sample.is_tumour or sample.is_normal):
            return f"sample type {sample.code} is neither a tumour nor normal tissue"
        return ""

    return [flaw(row) for row in range(len(samples))]


def _representative(matrix: Matrix, samples: list[Sample], rows: list[int]) -> int:
    """Primary before other tumours, the first vial, the last aliquot, then the highest sum."""
    best = min(samples[row].precedence for row in rows)
    rows = [row for row in rows if samples[row].precedence == best]
    first = matrix.values[rows[0]]
    if samples[rows[0]].code == UNSTATED and not all(
        np.array_equal(first, matrix.values[row], equal_nan=True) for row in rows[1:]
    ):
        raise InputError(
            f"{matrix.source} has {samples[rows[0]].patient} {len(rows)} times, with different "
            "values, and nothing says which is the tumour. Keep one, or give them different names."
        )
    if len(rows) == 1:
        return rows[0]

    def merit(row: int) -> tuple[str, float, bytes, str]:
        values = np.sort(matrix.values[row])
        return samples[row].aliquot, np.nansum(values), values.tobytes(), matrix.samples[row]

    return max(rows, key=merit)
