"""A matrix in a table of text: a column that names the rows, and columns of values."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, chain, takewhile

import pandas as pd

from ...errors import InputError
from ...text.headers import column_key
from ...text.numbers import is_blank, is_number
from ...text.tables import Row, Table
from ..audit import Audit, some
from ..matrix import FEATURE_NAME, Matrix, is_measured
from ..samples.tissue import describes_tissue
from .columns import (
    QUANTITIES,
    assign_roles,
    best_quantity,
    is_id,
    is_text,
    note_ignored,
    split_quantity,
)
from .values import read_named_rows


def is_collector(table: Table) -> bool:
    """Whether the attributes of NanoString's lanes stand above the counts."""
    rows = (*table.above, table.columns, *(row.cells for row in table.top))
    return any(cells[0] in ("Reporter Counts", "<Code_Summary>") for cells in rows)


def refuse_collector(table: Table, audit: Audit) -> Matrix:
    """Its counts still hold the differences between lanes, which nSolver removes."""
    raise InputError(
        f"{table.path} is NanoString's RCC or RCC Collector layout, with the lanes' attributes "
        "above raw counts. Export the normalised counts from nSolver as a table with a row for "
        "each probe and a column for each sample."
    )


def is_mirdeep(table: Table) -> bool:
    """Whether each sample has a column of counts and one marked "(norm)"."""
    return any(_has_normalised_twin(table))


def read_mirdeep(table: Table, audit: Audit) -> Matrix:
    """The raw counts. A miRNA of several precursors is a repeated feature."""
    return read_plain(table, audit, ["raw count" * raw for raw in _has_normalised_twin(table)])


def has_row_of_quantities(table: Table) -> bool:
    """Whether a second header says what each of a sample's columns holds."""
    return not QUANTITIES.keys().isdisjoint(map(column_key, table.top[0].cells[1:]))


def read_under_quantities(table: Table, audit: Audit) -> Matrix:
    """The best of the quantities that a second header names."""
    return read_plain(table, audit, table.top[0].cells)


def has_quantities_in_names(table: Table) -> bool:
    """Whether most columns are one of several quantities of a sample, or all the same one."""
    names = table.columns[1:] if len(table.columns) < 200 else table.columns[1::7]
    if 4 * sum(bool(split_quantity(name)[1]) for name in names) < len(names):
        return False
    parts = [split_quantity(name) for name in table.columns[1:] if is_measured(name)]
    repeats = Counter(sample for sample, _ in set(parts))
    told = sum(repeats[sample] > 1 or quantity in QUANTITIES for sample, quantity in parts)
    return 2 * told > len(parts)


def read_named_quantities(table: Table, audit: Audit) -> Matrix:
    """The best of the quantities that the header names."""
    matrix = read_plain(table, audit, [split_quantity(name)[1] for name in table.columns])
    return replace(matrix, samples=[split_quantity(name)[0] for name in matrix.samples])


def read_plain(table: Table, audit: Audit, quantities: Sequence[str] = ()) -> Matrix:
    """The table's values. Where `quantities` says what each column holds, only one is read."""
    _require_header(table)
    table, labels = _without_label_rows(table)
    header = table.columns
    roles = assign_roles(table.path, header, [row.cells for row in table.top])
    positions, scale = roles.values, None
    if quantities:
        keys = {position: column_key(quantities[position]) for position in positions}
        if (quantity := best_quantity(set(keys.values()))) is not None:
            positions, scale = [p for p in keys if keys[p] == quantity], QUANTITIES.get(quantity)
    samples = [header[position] for position in positions]
    # Firehose repeats a sample's name over its other columns.
    unread = {header[position] for position in (*roles.ignored, *roles.values)} - set(samples)
    note_ignored(table.path, sorted(unread), audit)

    labels += [row for row in table.above[-1:] if len(row) == len(header)]
    groups = (_unmerged([row[position] for position in positions]) for row in labels)
    descriptions = [pd.DataFrame({"group": cells}, samples) for cells in groups]
    if tissues := [p for p in roles.ignored if describes_tissue(header[p])]:
        rows = table.read([roles.names[0], *tissues])
        descriptions.append(rows.iloc[:, 1:].set_axis(rows.iloc[:, 0]))
    names, aliases, values = read_named_rows(table, roles.names, roles.symbol, positions)
    if len(positions) == 1 and 2 * len(set(names)) <= len(names):
        raise InputError(
            f"{table.path} has one value a row, and {Counter(names).most_common(1)[0][0]} is in "
            "many rows. Spread it into a matrix, with a column for each sample."
        )
    if garbled := [name for name in (*samples, *names) if "\ufffd" in name]:
        raise InputError(
            f"{table.path} is not UTF-8 text (see {garbled[0]}). Save it as CSV UTF-8 or as xlsx."
        )
    matrix = Matrix(str(table.path), values.T, samples, names, scale=scale, aliases=aliases)
    caption = " | ".join([table.path.name, *chain(*table.above), header[0]])
    return replace(matrix, descriptions=descriptions, caption=caption)


def _unmerged(cells: list[str]) -> list[str]:
    """A spreadsheet's merged cell has its text only in the first of its columns."""
    merged = 2 * sum(map(bool, cells)) <= len(cells)
    return list(accumulate(cells, lambda left, cell: cell or left)) if merged else cells


def _has_normalised_twin(table: Table) -> list[bool]:
    twins = {column_key(name) for name in table.columns if not name[-1:].isalnum()}
    return [f"{column_key(name)}norm" in twins for name in table.columns]


def _require_header(table: Table) -> None:
    header = table.columns
    numbers = [name for name in header[1:] if is_number(name)]
    fractions = not all(map(str.isdigit, numbers)) and not is_id(header[0])
    if 2 * len(numbers) >= len(header) and (FEATURE_NAME.match(header[0]) or fractions):
        raise InputError(
            f"{table.path}, line {table.skip}: numbers ({some(numbers)}) stand where the names "
            "should be. Add a header row."
        )


def _without_label_rows(table: Table) -> tuple[Table, list[list[str]]]:
    """Set apart further header rows, such as Firehose's quantities or a row of group names."""

    def is_label(row: Row) -> bool:
        words = [cell for cell in row.cells if not is_blank(cell)]
        return 2 * len(words) > len(row.cells) and is_text(words, share=1)

    count = len(list(takewhile(is_label, table.top[:-1])))
    if count == 0:
        return table, []
    labels = [row.cells for row in table.top[:count]]
    header = table.columns
    if 3 * len(set(header)) <= len(header) and len(set(labels[-1])) > 0.9 * len(header):
        header, labels = labels[-1], [header, *labels[:-1]]  # The groups stand above the names.
    skip = table.top[count - 1].last_line
    return replace(table, columns=header, top=table.top[count:], skip=skip), labels
