"""Results on standard output."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    TABLE = "table"
    TSV = "tsv"
    JSON = "json"


def print_table(table: "pd.DataFrame", format: Format, *, limit: int | None = None) -> None:
    """Print a table. `limit` shortens the format for people; TSV and JSON always hold every row."""
    if format is Format.TSV:
        from ..study.spreadsheet import write_tsv

        write_tsv(table, sys.stdout)
    elif format is Format.JSON:
        import json

        rows = table.astype(object).where(table.notna(), None).to_dict("records")
        print(json.dumps(rows, ensure_ascii=False, default=str))
    else:
        _print_aligned(table.iloc[:limit])
        if limit is not None and len(table) > limit:
            print(f"{limit:,} of {len(table):,} rows; --format tsv gives all.", file=sys.stderr)


def _print_aligned(table: "pd.DataFrame") -> None:
    """Columns padded with spaces and never cut, so that a pipe gets every character."""
    from pandas.api.types import is_numeric_dtype

    columns = []
    for name, values in table.items():
        cells = [str(name), *map(_cell, values.astype(object).where(values.notna(), ""))]
        width = max(map(len, cells))
        pad = str.rjust if is_numeric_dtype(values) else str.ljust
        cells.insert(1, "-" * width)
        columns.append([pad(cell, width) for cell in cells])
    print("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]
