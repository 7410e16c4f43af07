"""A clinical table in any layout, as text with a column that names the samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ...errors import InputError
from ...text.files import HDF5, open_bytes, signature, stored_table, with_index_column
from ...text.headers import column_key
from ...text.numbers import is_missing, is_number
from ...text.tables import open_table
from ..audit import some
from ..barcodes import loose_key, without_marks
from ..endpoints import heading
from ..layouts import annotated, gdc, geo
from .columns import KNOWN_LAYOUTS

_ID = re.compile(r".*(sample|patient|barcode|submitter|case|subject|accession).*|.*(id|usi)|name")
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*(e[-+]\d+)?")
_HEADER = (
    *("sample", "sample_id", "patient", "patient_id", "submitter_id", "bcr_patient_barcode"),
    *("status", "vital_status"),
    *(name for layout in KNOWN_LAYOUTS.values() for name in (layout.time, layout.event)),
)


@dataclass(frozen=True)
class Records:
    """A clinical table as text, a row for each record.

    Attributes
    ----------
    cells : with unique column names, and indexed by each record's place ("line 7").
    id : the column that names the samples or patients.
    of_patients : whether the table named patients, whose names have given way to their samples'.
    """

    source: str
    cells: pd.DataFrame
    id: str
    of_patients: bool = False

    @property
    def names(self) -> list[str]:
        return self.cells[self.id].tolist()

    @property
    def by_name(self) -> pd.DataFrame:
        """The other columns, with the names as the index."""
        return self.cells.set_index(self.id)


class Sheet(NamedTuple):
    """A clinical table as text, before it is known what names its patients."""

    source: str
    cells: pd.DataFrame

    @classmethod
    def read(cls, source: Path | str | pd.DataFrame) -> "Sheet":
        """The table in a file or a DataFrame."""
        if not isinstance(source, pd.DataFrame):
            return cls(str(source), _file_as_text(Path(source)))
        if source.empty:
            raise InputError("The clinical table is empty.")
        return cls("The clinical table", _frame_as_text(source))

    @property
    def ids(self) -> list[str]:
        """The cells of the columns that are named like ids, or are mostly different words."""
        return [
            cell
            for name, column in self.cells.items()
            if _ID.fullmatch(column_key(str(name)))
            or (
                len(column) and not is_number(column.iloc[0]) and 2 * column.nunique() > len(column)
            )
            for cell in column
        ]


def read_records(source: Path | str | pd.DataFrame | Sheet, known: Collection[str]) -> Records:
    """The table, turned so that the names in `known` run down a column."""
    label, cells = source if isinstance(source, Sheet) else Sheet.read(source)
    keys = set(map(loose_key, known))

    def matches(names: Collection[str]) -> int:
        return len(keys & set(map(loose_key, set(names) - {""})))

    # A table that is also the matrix has thousands of columns of fractions, which name nobody.
    named = [column for _, column in cells.items() if not _starts_with_fraction(column)]
    if matches(cells.columns) > max(map(matches, named), default=0):
        header = [cells.columns[0], *cells.iloc[:, 0]]
        cells = cells.iloc[:, 1:].T.reset_index().set_axis(header, axis=1)
        cells.index = pd.Index([f"column {n + 2}" for n in range(len(cells))])
    first = some(cells.iloc[:, 0])
    cells = _with_unique_columns(label, cells)
    cells = _with_endpoints_in_columns(cells)
    counts = {name: matches(cells[name]) for name in cells.columns if _may_name(cells[name], keys)}
    if not any(counts.values()) and (by_sample := _for_each_sample(label, cells, known)):
        return by_sample
    if not (most := max(counts.values(), default=0)):
        raise InputError(
            f"{label} names none of the matrices' samples ({some(sorted(known))}): its first "
            f"column has {first}. The files must use the same names."
        )

    # Ages or row numbers can match numbered patients by chance, so a column's name counts too.
    likely = [name for name in counts if 2 * counts[name] >= most]
    named = [name for name in likely if _ID.fullmatch(column_key(name))]
    best = max(named or likely, key=lambda name: (counts[name], cells[name].nunique(), name))
    rivals = [name for name in named or likely if counts[name] == counts[best]]
    for rival in rivals:
        pairs = {
            (loose_key(a), loose_key(b)) for a, b in zip(cells[best], cells[rival], strict=True)
        }
        if any(a != b and a in keys and b in keys for a, b in pairs):
            raise InputError(
                f"{label}: both {best!r} and {rival!r} could name the patients, and they "
                "disagree. Remove one, or name only the right one sample."
            )
    return Records(label, cells, best)


def _for_each_sample(source: str, cells: pd.DataFrame, known: Collection[str]) -> Records | None:
    """A table that names the patient P1, with a row for each of its samples P1_T or P1_rep2."""
    samples = defaultdict(list)
    for name in sorted(known):
        samples[loose_key(without_marks(name))].append(name)
    ids = [n for n in sorted(cells.columns) if _ID.fullmatch(column_key(n)) or not n]
    ids = [name for name in ids if name or not cells[name].str.isdigit().all()]
    counts = {name: len(samples.keys() & map(loose_key, cells[name])) for name in ids}
    if not any(counts.values()):
        return None
    best = max(counts, key=counts.__getitem__)
    names = cells[best].map(lambda name: samples.get(loose_key(name), name))
    return Records(source, cells.assign(**{best: names}).explode(best), best, of_patients=True)


def _with_endpoints_in_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """CDISC's row for each subject and endpoint as one row, with OS_AVAL, PFS_AVAL and so on."""
    if not {"PARAMCD", "USUBJID", "AVAL", "CNSR"} <= {*cells.columns}:
        return cells
    measured = [name for name in ("AVAL", "AVALU", "CNSR") if name in cells]
    rows = cells.drop_duplicates(["USUBJID", "PARAMCD", *measured])
    if rows["PARAMCD"].nunique() == 1 or rows.duplicated(["USUBJID", "PARAMCD"]).any():
        return cells
    wide = rows.pivot(index="USUBJID", columns="PARAMCD", values=measured).fillna("")
    wide.columns = [f"{code}_{name}" for name, code in wide.columns]
    constant = cells.groupby("USUBJID").nunique().max() == 1
    subjects = cells[["USUBJID", *constant.index[constant].difference(measured)]]
    return subjects.drop_duplicates("USUBJID").join(wide, on="USUBJID")


def _starts_with_fraction(column: pd.Series) -> bool:
    return _FRACTION.fullmatch(column.to_numpy()[0]) is not None


def _may_name(column: pd.Series, keys: set[str]) -> bool:
    """Whether a column may hold ids. Ages, events and pandas' row numbers match only by chance."""
    if _starts_with_fraction(column) and not _ID.fullmatch(column_key(str(column.name))):
        return False
    filled = column[~is_missing(column)]
    if _ID.fullmatch(column_key(str(column.name))) or not all(map(is_number, filled)):
        return True
    counts_from_zero = filled.tolist() == list(map(str, range(len(column))))
    return filled.is_unique and ("0" in keys or not counts_from_zero)


def _file_as_text(path: Path) -> pd.DataFrame:
    with open_bytes(path, gdc.CLINICAL_MEMBERS) as stream:
        if signature(stream).startswith(HDF5):
            return _frame_as_text(annotated.read_obs(path, stream))
        if (frame := stored_table(path, stream, map(str.casefold, _HEADER))) is not None:
            return _frame_as_text(frame)
    table = open_table(path, header=_HEADER, members=gdc.CLINICAL_MEMBERS)
    # In a transposed table, each row has one of those names at most.
    if sum(table.find(name) is not None for name in _HEADER) < 2:
        table = open_table(path, members=gdc.CLINICAL_MEMBERS)
    if geo.is_series(table) or geo.is_dataset(table):
        samples = geo.sample_table(table).reset_index()
        return samples.set_axis([f"column {n + 2}" for n in range(len(samples))])
    return gdc.with_follow_ups(table.read(), path).rename(index="line {}".format)


def _frame_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    text = with_index_column(frame).rename(columns=str).astype(object).map(_as_text)
    return text.set_axis([f"row {n + 1}" for n in range(len(text))])


def _as_text(cell: object) -> str:
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    if isinstance(cell, float):
        # The exponent keeps 1.234 from looking like a number with a thousands separator.
        return str(int(cell)) if cell.is_integer() else f"{cell:.17e}"
    return str(cell).strip()


def _with_unique_columns(source: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Without exact repeats of a column. Other columns of one name are numbered."""
    columns: dict[str, pd.Series] = {}
    seen: Counter[str] = Counter()
    repeated = set(cells.columns[cells.columns.duplicated()])

    def order(item: tuple) -> tuple:
        return item[0], sorted(item[1]) if item[0] in repeated else []

    for name, column in sorted(cells.items(), key=order):
        name = str(name)
        if seen[name] and columns[name].equals(column):
            continue
        if seen[name] and (heading(name).is_survival or name.lower() in _HEADER):
            raise InputError(f"{source} has two different columns named {name}. Remove one.")
        columns[f"{name}.{seen[name]}" if seen[name] else name] = column
        seen[name] += 1
    return pd.DataFrame(columns)
