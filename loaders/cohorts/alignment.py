"""Several matrices as one cohort: which side holds the samples, and whom they share."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..errors import InputError
from . import geo
from .audit import Audit, some
from .matrices import from_frame, read_matrix
from .matrix import MIRNA_NAME, Matrix, orient_by_names, orient_by_others, share_like

log = logging.getLogger(__name__)

Source = Path | str | pd.DataFrame


@dataclass(frozen=True)
class MatrixReader:
    """What the user has said about the matrices' layout, by view."""

    samples_in: Mapping[str, str]
    probes: Mapping[str, Path]
    sample_sheets: tuple[Path, ...]

    def read(self, view: str, source: Source, audit: Audit) -> Matrix:
        """One matrix, with its probes named. It is oriented if it alone can tell how."""
        if isinstance(source, pd.DataFrame):
            matrix = from_frame(f"The {audit.input} table", source)
        else:
            matrix = read_matrix(Path(source), audit, sample_sheets=self.sample_sheets)
            matrix = orient_by_names(matrix, self.samples_in.get(view))
        if view in self.probes:
            matrix = geo.name_probes(matrix, Path(self.probes[view]), audit)
        return matrix

    def read_all(self, views: Mapping[str, Source], audit: Audit) -> dict[str, Matrix]:
        """Every view's matrix, as from `read`."""
        return geo.retitled(
            {view: self.read(view, source, audit.of(view)) for view, source in views.items()}
        )


def possible_patients(matrices: Iterable[Matrix]) -> set[str]:
    """Every name in the matrices that may be a patient's."""
    names = set()
    for matrix in matrices:
        names.update(matrix.samples, () if matrix.oriented else matrix.features)
        names.update(sample.patient for sample in matrix.described.values())
    return names


def orient_all(matrices: dict[str, Matrix], listed: list[str]) -> dict[str, Matrix]:
    """Every matrix with its samples first; `listed` are the names in the clinical table."""
    oriented = {}
    for view, matrix in matrices.items():
        others = possible_patients(other for other in matrices.values() if other is not matrix)
        oriented[view] = orient_by_others(matrix, listed, others)
    genes = oriented.get("mrna")
    if genes and "mirna" in oriented and share_like(MIRNA_NAME, genes.features) > 0.5:
        raise InputError(
            f"{genes.source} is given as --mrna but holds miRNAs ({some(genes.features)}). "
            "Give it as --mirna."
        )
    return oriented


def align(
    matrices: dict[str, Matrix],
    tumours: dict[str, dict[str, int]],
    spellings: dict[str, str],
    audit: Audit,
    *,
    partial: bool,
) -> tuple[list[str], dict[str, dict[str, int]]]:
    """The patients, and the row of each in every matrix that has them."""
    rows = {name: {spellings[p]: row for p, row in own.items()} for name, own in tumours.items()}
    for name, own in rows.items():
        if not own:
            raise InputError(f"{matrices[name].source} holds no tumour sample with values.")
    groups = [set(own) for own in rows.values()]
    everyone, shared = set.union(*groups), set.intersection(*groups)
    if not (shared or partial):
        examples = "; ".join(f"{matrices[n].source} has {some(sorted(rows[n]))}" for n in rows)
        raise InputError(f"No patient is in every matrix: {examples}. Use the same names in all.")
    patients = everyone if partial else shared
    for name, own in rows.items():
        for patient, row in own.items():
            sample = matrices[name].samples[row]
            if patient not in patients:
                lacking = ", ".join(other for other in rows if patient not in rows[other])
                audit.of(name).note("sample", [sample], "unmatched", f"not in {lacking}")
            elif sample != patient:
                audit.of(name).note("sample", [sample], "renamed", f"patient {patient}")
    if left_out := sorted(everyone - patients):
        log.warning("%d patients lack a view and are left out: %s", len(left_out), some(left_out))
    kept = {name: {p: own[p] for p in own.keys() & patients} for name, own in rows.items()}
    return sorted(patients), kept
