"""The records of a clinical table as one row for each of a cohort's patients."""

import logging
import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text.headers import column_key
from ...text.numbers import is_missing
from ..audit import Audit, some
from ..barcodes import SECONDARY_WORDS, identify
from ..endpoints import Endpoint
from .columns import SurvivalColumns
from .covariates import covariate
from .records import Records
from .survival import read_survival

log = logging.getLogger(__name__)

_PATIENT_COLUMN = re.compile(
    r"(bcr)?(patient|case|subject|donor|participant|individual)"
    r"(id|no|number|code|name|barcode|identifier)?|usubjid"
)
_SAMPLE_TYPE_COLUMN = re.compile(r"(sample|tissue|specimen|tumou?r)?type|tissue|timepoint")


def patient_table(
    records: Records,
    columns: SurvivalColumns | None,
    patients: list[str],
    spellings: Mapping[str, str],
    audit: Audit,
    time_unit: str | None,
) -> tuple[pd.DataFrame, Endpoint | None]:
    """`time`, `event` and the covariates, sorted by name, for each of the patients."""
    cells, owners = rows_of(records, patients, spellings)
    _note_unmatched(records, patients, spellings, owners, audit)
    survival, endpoint = pd.DataFrame(np.nan, index=patients, columns=["time", "event"]), None
    if columns:
        rows, endpoint = _outcomes(records.source, cells, owners, columns, audit, time_unit)
        survival = rows.reindex(patients)
    covariates = {}
    for name in sorted(set(cells.columns) - {records.id, *(columns.names if columns else ())}):
        values = covariate(cells[name], owners, audit).reindex(patients)
        if name and values.notna().any():
            reserved = name in ("sample", "time", "event")
            covariates[f"clinical_{name}" if reserved else name] = values
    return pd.concat([survival, pd.DataFrame(covariates, index=patients)], axis=1), endpoint


def rows_of(
    records: Records, patients: Collection[str], spellings: Mapping[str, str]
) -> tuple[pd.DataFrame, list[str]]:
    """The records of these patients, and whose each is; a primary tumour's before others."""
    samples, patients = identify(records.names), {*patients}
    owners = [spellings.get(sample.patient, sample.patient) for sample in samples]
    ranks = [(not sample.is_tumour, sample.is_secondary) for sample in samples]
    best = dict(sorted(zip(owners, ranks, strict=True), reverse=True))
    rows = [
        row for row, owner in enumerate(owners) if owner in patients and ranks[row] == best[owner]
    ]
    if not rows:
        raise InputError(
            f"{records.source} has none of the cohort's patients ({some(sorted(patients))}): "
            f"it has {some(records.names)}. The files must use the same names."
        )
    return records.cells.iloc[rows], [owners[row] for row in rows]


def clues_to_patients(cells: pd.DataFrame, columns: SurvivalColumns | None) -> pd.DataFrame:
    """What a row of text for each sample says of its `patient`, `outcome` and being `secondary`."""
    clues = pd.DataFrame(None, cells.index, ["patient", "outcome", "secondary"], dtype=object)
    if columns:
        parts = cells[columns.names]
        timed = ~is_missing(parts[columns.time]) | bool(columns.follow_up)
        clues["outcome"] = pd.Series(
            ["|".join(row) for row in parts.to_numpy()], cells.index
        ).where(timed)
    for name, column in cells.items():
        if _PATIENT_COLUMN.fullmatch(column_key(str(name))):
            filled = column[~is_missing(column)]
            # A column of "case" and "control" names no patients.
            if filled.nunique() >= max(3, len(filled) / 12):
                clues["patient"] = filled
        elif _SAMPLE_TYPE_COLUMN.fullmatch(column_key(str(name))):
            clues.loc[column.str.contains(f"(?i){SECONDARY_WORDS}"), "secondary"] = True
    return clues


def _note_unmatched(
    records: Records,
    patients: list[str],
    spellings: Mapping[str, str],
    owners: list[str],
    audit: Audit,
) -> None:
    listed = {sample.patient for sample in identify(records.names)}
    others = {spellings.get(name, name) for name in listed} - {*patients, ""}
    audit.note("sample", others, "unmatched", "not among the cohort's patients")
    if absent := sorted({*patients} - {*owners}):
        audit.note("sample", absent, "kept", "not in the clinical table")
        log.warning("%s lacks %d of the patients: %s", records.source, len(absent), some(absent))


def _outcomes(
    source: str,
    cells: pd.DataFrame,
    owners: list[str],
    columns: SurvivalColumns,
    audit: Audit,
    unit: str | None,
) -> tuple[pd.DataFrame, Endpoint]:
    """Each patient's outcome. Repeated rows must agree, apart from successive follow-ups."""

    def place(row: int, column: str) -> str:
        return f"{source}, {cells.index[row]} ({owners[row]}), {column}"

    if start := columns.start:  # REDCap has it in another row than the follow-up.
        dates = cells[start].mask(is_missing(cells[start]))
        cells = cells.assign(
            **{start: dates.fillna(dates.groupby(owners).transform("first")).fillna("")}
        )
    rows, endpoint = read_survival(source, cells, columns, place, unit=unit)
    rows = rows.assign(patient=owners).dropna()
    negative = set(rows["patient"][rows["time"] < 0]) - set(rows["patient"][rows["time"] >= 0])
    rows = rows[rows["time"] >= 0]
    if columns.follow_up:
        latest = rows.groupby("patient")["time"].transform("max")
        rows = rows[(rows["event"] == 1) | (rows["time"] == latest)]
    rows = rows.drop_duplicates()
    if len(repeated := rows[rows["patient"].duplicated()]):
        patient = repeated["patient"].iloc[0]
        places = " and ".join(rows.index[rows["patient"] == patient][:2])
        raise InputError(f"{source}: {places} give {patient} different survival. Keep one.")

    lacking = {*owners} - {*rows["patient"]} - negative
    audit.note("sample", lacking, "kept", "no survival time or no event")
    audit.note("sample", negative, "kept", "a negative time, so it is left out of survival")
    if negative:
        log.warning(
            "%s has a negative time for %s: clustered, but left out of survival.",
            *(source, some(sorted(negative), 8)),
        )
    log.log(
        logging.INFO if len(rows) else logging.WARNING,
        "%s from %s, in %s%s: %d patients, %d events.",
        *(endpoint.name[0].upper() + endpoint.name[1:], ", ".join(columns.names), endpoint.unit),
        *(" (assumed)" * endpoint.unit_assumed, len(rows), rows["event"].sum()),
    )
    return rows.set_index("patient"), endpoint
