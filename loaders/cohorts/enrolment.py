"""From matrices and a clinical table to one cohort: its patients, their rows and their outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import pandas as pd

from ..errors import InputError
from ..text.headers import column_key
from .alignment import align
from .audit import Audit, some
from .barcodes import common_spellings, identify, loose_key, without_marks
from .clinical.columns import SurvivalColumns, find_survival
from .clinical.overlap import clinical_features
from .clinical.patients import clues_to_patients, patient_table, rows_of
from .clinical.records import Records
from .endpoints import Endpoint
from .matrix import Matrix, is_measured
from .samples.replicates import surplus_samples
from .samples.selection import select_samples
from .samples.tissue import Tissues
from .sentinels import without_missing_codes

MIN_PATIENTS = 3


class Enrolled(NamedTuple):
    """By view, the matrix and the rows of its patients and its normals; and the clinical table."""

    matrices: dict[str, Matrix]
    tumours: dict[str, dict[str, int]]
    normals: dict[str, dict[str, int]]
    clinical: pd.DataFrame
    endpoint: Endpoint | None


@dataclass(frozen=True)
class Enrolment:
    """What the user has said about the patients; `read_cohort` describes each field."""

    normal_samples: Sequence[str]
    keep_replicates: bool
    partial: bool
    groups: str | None
    time: str | None
    event: str | None
    start: str | None
    time_unit: str | None

    def enrol(self, matrices: dict[str, Matrix], records: Records | None, audit: Audit) -> Enrolled:
        """The cohort in these oriented matrices."""
        columns = None
        if records:
            asked = {"time": self.time, "event": self.event, "start": self.start}
            columns = find_survival(records.source, records.by_name, **asked)
            matrices, records = _kept_apart(matrices, records, columns, audit)
        elif self.time or self.event or self.start or self.time_unit:
            raise InputError("`time=`, `event=` and `time_unit=` need a table: give `clinical=`.")
        matrices = {v: without_missing_codes(matrix, audit.of(v)) for v, matrix in matrices.items()}
        described = records.by_name if records else pd.DataFrame()
        keys = [frozenset(map(loose_key, matrix.samples)) for matrix in matrices.values()]
        enrolled = (frozenset.union if self.partial else frozenset.intersection)(*keys)
        tissues = Tissues(described, self.normal_samples, self._group_column(described), enrolled)
        tissues.check_stated(matrices.values())
        samples = {
            v: select_samples(matrix, tissues, audit.of(v)) for v, matrix in matrices.items()
        }
        tumours = {view: samples[view].tumours for view in samples}
        listed = [sample.patient for sample in identify(records.names if records else [])]
        spellings = common_spellings([*tumours.values(), listed])
        patients, rows = align(matrices, tumours, spellings, audit, partial=self.partial)

        sketches = [(samples[view].sketch, rows[view]) for view in rows]
        clues = self._clues(records, columns, patients, spellings)
        notes, by_values = audit.of(next(iter(matrices))), not self.keep_replicates
        surplus = surplus_samples(patients, sketches, clues, notes, by_values=by_values)
        patients = [name for name in patients if name not in surplus]
        rows = {view: {p: rows[view][p] for p in rows[view].keys() - surplus} for view in rows}
        if len(fewest := min(rows.values(), key=len)) < MIN_PATIENTS:
            raise InputError(
                f"A cohort needs at least {MIN_PATIENTS} patients in every matrix; "
                f"this one has only {some(sorted(fewest))}."
            )
        table, endpoint = pd.DataFrame(float("nan"), patients, ["time", "event"]), None
        if records:
            notes, unit = audit.of("clinical"), self.time_unit
            table, endpoint = patient_table(records, columns, patients, spellings, notes, unit)
        normals = {view: samples[view].normals for view in samples}
        return Enrolled(matrices, rows, normals, table.rename_axis("sample"), endpoint)

    def _clues(
        self,
        records: Records | None,
        columns: SurvivalColumns | None,
        patients: list[str],
        spellings: dict[str, str],
    ) -> pd.DataFrame:
        """What the clinical table says about which samples are of one patient."""
        if not records:
            return clues_to_patients(pd.DataFrame(), None).assign(group="")
        cells, owners = rows_of(records, patients, spellings)
        cells = cells.drop(columns=records.id).set_axis(owners)
        cells = cells[~cells.index.duplicated()]
        clues = clues_to_patients(cells, columns).assign(group=self._group_column(cells))
        if records.of_patients:
            clues["patient"] = clues.index.map(without_marks)
        return clues

    def _group_column(self, cells: pd.DataFrame) -> pd.Series | None:
        names = {column_key(name): name for name in cells.columns}
        name = names.get(column_key(self.groups)) if self.groups else None
        return cells[name] if name else None


def _kept_apart(
    matrices: dict[str, Matrix], records: Records, columns: SurvivalColumns | None, audit: Audit
) -> tuple[dict[str, Matrix], Records]:
    """The matrices without clinical columns, and the clinical table without their features."""
    cells = records.by_name.rename(index=loose_key)
    cells, apart = cells[~cells.index.duplicated()], {}
    for view, matrix in matrices.items():
        rows = {loose_key(name): row for row, name in enumerate(matrix.samples)}
        clinical = clinical_features(matrix, rows, cells, columns.names if columns else ())
        for position, column in clinical.items():
            reason = f"clinical data, not a feature: the column {column}"
            audit.of(view).note("feature", [matrix.features[position]], "dropped", reason)
        if clinical:
            kept = [p for p in range(len(matrix.features)) if p not in clinical]
            features = [matrix.features[position] for position in kept]
            matrix = replace(matrix, values=matrix.values[:, kept], features=features)
        repeated = cells.columns.intersection(matrix.features).difference([*clinical.values()])
        if 2 * len(repeated) > len(matrix.features):
            measured = list(filter(is_measured, repeated))
            records = replace(records, cells=records.cells.drop(columns=measured, errors="ignore"))
        apart[view] = matrix
    return apart, records
