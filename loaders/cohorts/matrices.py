"""Read an expression matrix from a text file, workbook, Parquet or AnnData file, or GDC folder."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ..errors import InputError
from ..files import HDF5, PARQUET, open_bytes, read_parquet, signature
from ..numbers import to_numbers
from ..tables import Table, column_key, is_number, open_table
from . import gdc, geo
from .audit import Audit, some
from .barcodes import NORMAL, Sample, says_normal
from .columns import assign_roles, is_text, row_names
from .matrix import FEATURE_NAME, Matrix, check_memory

# Of the several columns that Firehose has for a sample, the one to read, and its scale.
_QUANTITIES = {
    "readcount": "counts",
    "rawcount": "counts",
    "rawcounts": "counts",
    "normalizedcount": "linear",
    "readspermillionmirnamapped": "linear",
    "rpkm": "linear",
}


def read_matrix(path: Path, audit: Audit, *, sample_sheets: tuple[Path, ...] = ()) -> Matrix:
    """The matrix in a file or a folder. It may still need `orient`."""
    if path.is_dir():
        return gdc.read_folder(path, sample_sheets, audit)
    with open_bytes(path) as stream:
        start = signature(stream)
        if start.startswith(HDF5):
            return _read_anndata(path, stream)
        if start.startswith(PARQUET):
            return _from_stored_frame(path, read_parquet(path, stream), audit)
    table = open_table(path)
    if not table.top:
        raise InputError(f"{path} has a header but no rows.")
    if gdc.is_sample_file(table):
        return gdc.read_sample_file(table, sample_sheets, audit)
    return geo.described(_from_table(table, audit), table)


def from_frame(source: str, frame: pd.DataFrame) -> Matrix:
    """A samples x features DataFrame as a matrix, which may share its memory."""
    for name, kind in frame.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            raise InputError(f"{source}: column {name} does not hold numbers. Leave it out.")
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    return Matrix(source, values, _names(frame.index), _names(frame.columns), oriented=True)


def _from_table(table: Table, audit: Audit) -> Matrix:
    header = table.columns
    numbers = [name for name in header[1:] if is_number(name)]
    if 2 * len(numbers) >= len(header) and (
        FEATURE_NAME.match(header[0]) or not all(map(str.isdigit, numbers))
    ):
        raise InputError(
            f"{table.path}, line {table.skip}: numbers ({some(numbers)}) stand where the names "
            "should be. Add a header row."
        )
    table, labels = _without_label_rows(table)
    roles = assign_roles(table.path, header, [row.cells for row in table.top])
    positions, scale, described = roles.values, None, {}
    audit.note("column", {header[p] for p in roles.ignored} - {header[p] for p in positions},
               "ignored", "not expression values")  # fmt: skip
    for cells in labels:
        keys = [column_key(cell) for cell in cells]
        if quantity := next((key for key in _QUANTITIES if key in keys), None):
            positions = [p for p in positions if keys[p] == quantity]
            scale = _QUANTITIES[quantity]
        elif any(cell.lower().startswith(("tumo", "primary", "cancer")) for cell in cells):
            normals = [header[p] for p in positions if says_normal(cells[p])]
            described |= {name: Sample(name, NORMAL) for name in normals}
    names, values = _read_values(table, roles.names, positions)
    if len(positions) == 1 and 2 * len(set(names)) <= len(names):
        raise InputError(
            f"{table.path} has one value a row, and {Counter(names).most_common(1)[0][0]} is in "
            "many rows. Spread it into a matrix, with a column for each sample."
        )
    samples = [header[position] for position in positions]
    return Matrix(str(table.path), values, samples, names, scale=scale, described=described)


def _without_label_rows(table: Table) -> tuple[Table, list[list[str]]]:
    """Set apart further header rows, such as Firehose's quantities or a row of group names."""
    count = 0
    while count < len(table.top) - 1 and is_text(table.top[count].cells[1:][-30:]):
        count += 1
    # Rows that are mostly words throughout are not headers: the table has many text columns.
    if count == 0 or count == len(table.top) - 1 > 1:
        return table, []
    labels = [row.cells for row in table.top[:count]]
    return replace(table, top=table.top[count:], skip=table.top[count - 1].last_line), labels


def _read_values(
    table: Table, name_positions: list[int], positions: list[int]
) -> tuple[list[str], NDArray[np.float64]]:
    """The rows' names, and the values as columns x rows."""
    # The longest row gives the lowest estimate, so nothing is refused that would have fitted.
    longest = max(sum(map(len, row.cells)) + len(row.cells) for row in table.top)
    if table.text is None:
        check_memory(table.path, len(positions) * _text_size(table.path) / longest)
    names, blocks = [], []
    for lines, cells in table.batches([*name_positions, *positions], numeric=positions):
        columns = cells.columns
        names += row_names([column.to_pylist() for column in columns[: len(name_positions)]])
        columns = columns[len(name_positions) :]
        if columns[0].type == pa.float64():
            block = np.array([column.to_numpy() for column in columns])
        else:

            def place(index: int, lines: NDArray[np.int64] = lines) -> str:
                column, row = divmod(index, len(lines))
                return f"{table.path}, line {lines[row]}, column {table.columns[positions[column]]}"

            text = pa.chunked_array([chunk for column in columns for chunk in column.chunks])
            block = to_numbers(text, place).reshape(len(columns), -1)
        blocks.append(block)
        check_memory(table.path, len(names) * len(positions), held=len(names) * len(positions))
    if not blocks:
        raise InputError(f"{table.path} has a header but no rows.")
    return names, np.concatenate(blocks, axis=1)


def _text_size(path: Path) -> int:
    """At least the size of a file's text: digits shrink to under half when compressed."""
    packed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".tgz")
    return path.stat().st_size * (2 if packed else 1)


def _from_stored_frame(path: Path, frame: pd.DataFrame, audit: Audit) -> Matrix:
    if frame.empty:
        raise InputError(f"{path} is empty.")
    header = _names([frame.index.name or "", *frame.columns])
    top = [_names(row) for row in frame.head(30).itertuples(name=None)]
    roles = assign_roles(path, header, top)
    audit.note("column", [header[p] for p in roles.ignored], "ignored", "not expression values")
    names = row_names([_names(frame.iloc[:, p - 1] if p else frame.index) for p in roles.names])
    matrix = from_frame(str(path), frame.iloc[:, [position - 1 for position in roles.values]])
    return Matrix(str(path), matrix.values.T, matrix.features, names)


def _read_anndata(path: Path, stream: Any) -> Matrix:
    try:
        import h5py
        from anndata.io import read_elem
    except ImportError:
        raise InputError(f"Reading {path} needs: pip install 'regfuse[anndata]'") from None
    try:
        with h5py.File(stream) as file:
            parts: Any = file
            obs: Any = read_elem(parts["obs"])
            var: Any = read_elem(parts["var"])
            check_memory(path, len(obs) * len(var))
            values: Any = read_elem(parts["X"])
    except (KeyError, OSError) as error:
        raise InputError(f"{path} is not a whole AnnData file with X ({error}).") from None
    dense = values.toarray() if hasattr(values, "toarray") else values
    samples, features = _names(obs.index), _names(var.index)
    return Matrix(str(path), np.asarray(dense, np.float64), samples, features, oriented=True)


def _names(labels: Any) -> list[str]:
    return ["" if pd.isna(label) else str(label).strip() for label in labels]
