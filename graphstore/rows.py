"""Small steps on Arrow tables."""

from collections.abc import Iterable

import pyarrow as pa

from .schema import TEXT, TEXTS, pc

Texts = Iterable[str] | pa.ChunkedArray


def among(values: pa.ChunkedArray, allowed: Texts) -> pa.ChunkedArray:
    """Whether each value is one of those allowed."""
    known = allowed if isinstance(allowed, pa.ChunkedArray) else pa.array(list(allowed), TEXT)
    return pc.is_in(values, known)


def having(table: pa.Table, values: Texts, column: str = "id") -> pa.Table:
    """The rows that have one of these values in the column."""
    return table.filter(among(table[column], values))


def without(table: pa.Table, values: Texts, column: str = "id") -> pa.Table:
    """The other rows."""
    return table.filter(pc.invert(among(table[column], values)))


def with_column(table: pa.Table, name: str, values: pa.Array) -> pa.Table:
    """The table with other values in one column."""
    return table.set_column(table.column_names.index(name), name, values)


def keys_of(table: pa.Table, columns: Iterable[str]) -> pa.ChunkedArray:
    """Each row's cells in these columns as one text, as Arrow compares no rows or lists."""
    cells = (
        pc.binary_join(column, "|") if column.type == TEXTS else column.cast(TEXT)
        for column in map(table.column, columns)
    )
    return pc.binary_join_element_wise(*cells, "\t", null_handling="replace")


def unnest(table: pa.Table, name: str) -> pa.Table:
    """A row for each item of the list in the named column."""
    lists = table[name].cast(TEXTS).combine_chunks()
    rows = table.drop_columns(name).take(pc.list_parent_indices(lists))
    return rows.append_column(name, lists.flatten())
