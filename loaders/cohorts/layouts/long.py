"""A matrix with a row for each sample and feature, as qPCR machines and tidy tables have it."""

import pandas as pd

from ...errors import InputError
from ...text.numbers import is_missing, to_numbers
from ...text.tables import Table
from ..audit import Audit
from ..matrix import Matrix

_SAMPLE = ("sample name", "sample", "sample id", "patient", "patient id")
_FEATURE = (
    *("target name", "target", "detector", "detector name", "assay"),
    *("gene", "gene id", "gene name", "symbol", "mirna", "feature"),
)
_CYCLES = ("ct", "c\u0442", "cq", "crt")  # Applied Biosystems writes a Cyrillic t.
_VALUE = (*_CYCLES, "count", "counts", "value", "expression", "tpm", "fpkm")


def is_long(table: Table) -> bool:
    """Whether one column names samples, one features, and one holds their values."""
    return len(table.columns) < 100 and None not in _positions(table)


def read_long(table: Table, audit: Audit) -> Matrix:
    """The values as samples x features. The replicate wells of a qPCR plate give their mean."""
    cells = table.read([position for position in _positions(table) if position is not None])
    cells = cells[~(is_missing(cells.iloc[:, 0]) | is_missing(cells.iloc[:, 1]))]
    samples, features, text = (column for _, column in cells.items())
    numbers = to_numbers(text, lambda row: f"{table.path}, line {cells.index[row]}, {text.name}")
    by_pair = pd.Series(numbers, cells.index).groupby([samples, features])
    of_cycles = table.find(*_CYCLES) is not None
    if not of_cycles and (repeats := by_pair.nunique()).max() > 1:
        sample, feature = repeats.idxmax()  # pyright: ignore[reportGeneralTypeIssues]
        raise InputError(f"{table.path} has different values for {feature} in {sample}. Keep one.")
    if not by_pair.ngroups:
        raise InputError(f"{table.path} has no row that names both a sample and a feature.")
    wide = by_pair.mean().unstack()
    names = wide.index.tolist(), wide.columns.tolist()
    return Matrix(str(table.path), wide.to_numpy(), *names, True, "ct" if of_cycles else None)


def _positions(table: Table) -> list[int | None]:
    return [table.find(*names) for names in (_SAMPLE, _FEATURE, _VALUE)]
