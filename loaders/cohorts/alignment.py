"""Several matrices as one cohort: which side holds the samples, and whom they share."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .audit import Audit, some
from .barcodes import undecorated
from .layouts import geo
from .layouts.annotated import AnnotatedData, from_anndata
from .layouts.frames import from_frame
from .layouts.known import read_matrix
from .matrix import MIRNA_NAME, Matrix, orient_by_names, orient_by_others, share_like

log = logging.getLogger(__name__)

Source = Path | str | pd.DataFrame | AnnotatedData


@dataclass(frozen=True)
class MatrixReader:
    """What is known of the matrices before they are read, by view."""

    molecules: Mapping[str, str | None]
    samples_in: Mapping[str, str]
    probes: Mapping[str, Path]
    sample_sheets: tuple[Path, ...]

    def read(self, view: str, source: Source, audit: Audit) -> Matrix:
        """One matrix, with its probes named. It is oriented if it alone can tell how."""
        if isinstance(source, str | Path):
            sheets, molecule = self.sample_sheets, self.molecules[view]
            matrix = read_matrix(Path(source), audit, sample_sheets=sheets, molecule=molecule)
            matrix = orient_by_names(matrix, self.samples_in.get(view))
        elif isinstance(source, pd.DataFrame):
            matrix = from_frame(f"The {audit.input} table", source)
        else:
            matrix = from_anndata(f"The {audit.input} data", source)
        if view in self.probes or matrix.of_probes:
            matrix = geo.name_probes(matrix, self.probes.get(view), audit)
        return matrix

    def read_all(self, views: Mapping[str, Source], audit: Audit) -> dict[str, Matrix]:
        """Every view's matrix, as from `read`."""
        return geo.retitled(
            {view: self.read(view, source, audit.of(view)) for view, source in views.items()}
        )

    def orient_all(self, matrices: dict[str, Matrix], listed: list[str]) -> dict[str, Matrix]:
        """Every matrix with its samples first; `listed` are the names in the clinical table."""
        oriented, has_mirnas = {}, "miRNA" in self.molecules.values()
        for view, matrix in matrices.items():
            others = possible_patients(other for other in matrices.values() if other is not matrix)
            oriented[view] = matrix = orient_by_others(matrix, listed, others)
            of_genes = self.molecules[view] == "mRNA"
            if of_genes and has_mirnas and share_like(MIRNA_NAME, matrix.features) > 0.5:
                raise InputError(
                    f"{matrix.source} is given as the mRNAs but holds miRNAs "
                    f"({some(matrix.features)}). Swap the two matrices."
                )
        return oriented


def named_alike(matrices: dict[str, Matrix], listed: list[str], audit: Audit) -> dict[str, Matrix]:
    """The matrices, with the names of files or lanes cut down to the ids of the other inputs."""
    matrices = dict(matrices)
    for view, matrix in matrices.items():
        others = possible_patients(other for other in matrices.values() if other is not matrix)
        if not matrix.described and (names := undecorated(matrix.samples, listed or others)):
            renamed = dict(zip(matrix.samples, names, strict=True))
            for name in renamed.keys() - names:
                audit.of(view).note("sample", [name], "renamed", f"sample {renamed[name]}")
            log.info("%s: names such as %s are read as %s.", view, *max(renamed.items()))
            tables = [table.rename(index=renamed) for table in matrix.descriptions]
            matrices[view] = replace(matrix, samples=names, descriptions=tables)
    return matrices


def possible_patients(matrices: Iterable[Matrix]) -> set[str]:
    """Every name in the matrices that may be a patient's."""
    names = set()
    for matrix in matrices:
        names.update(matrix.samples, () if matrix.oriented else matrix.features)
        names.update(sample.patient for sample in matrix.described.values())
    return names


def align(
    matrices: dict[str, Matrix],
    tumours: dict[str, dict[str, int]],
    spellings: dict[str, str],
    audit: Audit,
    *,
    partial: bool,
) -> tuple[list[str], dict[str, dict[str, int]]]:
    """The patients, and the row of each in every matrix that has them."""
    rows = {view: {spellings[p]: row for p, row in tumours[view].items()} for view in tumours}
    for name, view_rows in rows.items():
        if not view_rows:
            raise InputError(f"{matrices[name].source} holds no tumour sample with values.")
    groups = [set(view_rows) for view_rows in rows.values()]
    everyone, shared = set.union(*groups), set.intersection(*groups)
    if not (shared or partial):
        examples = "; ".join(f"{matrices[n].source} has {some(sorted(rows[n]))}" for n in rows)
        raise InputError(f"No patient is in every matrix: {examples}. Use the same names in all.")
    patients = everyone if partial else shared
    for name, view_rows in rows.items():
        for patient, row in view_rows.items():
            sample = matrices[name].samples[row]
            if patient not in patients:
                lacking = ", ".join(other for other in rows if patient not in rows[other])
                audit.of(name).note("sample", [sample], "unmatched", f"not in {lacking}")
            elif sample != patient:
                audit.of(name).note("sample", [sample], "renamed", f"patient {patient}")
    if left_out := sorted(everyone - patients):
        log.warning("%d patients lack a view and are left out: %s", len(left_out), some(left_out))
    kept = {name: {p: rows[name][p] for p in rows[name].keys() & patients} for name in rows}
    return sorted(patients), kept
