"""Results on standard output."""

import csv
import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..graphstore.answer import Answer

if TYPE_CHECKING:
    import pandas as pd

    from ..study.results import Study


class Format(StrEnum):
    TABLE = "table"
    TSV = "tsv"
    JSON = "json"


def print_table(
    table: "pd.DataFrame | Answer", format: Format, *, limit: int | None = None
) -> None:
    """Print a table. `limit` shortens the format for people; TSV and JSON always hold every row."""
    if format is Format.TSV:
        _print_tsv(table)
    elif format is Format.JSON:
        columns, rows = _plain(table)
        records = [dict(zip(columns, row, strict=True)) for row in rows]
        text = json.dumps(records, ensure_ascii=False, default=str)
        if "NaN" in text or "Infinity" in text:  # JSON has neither.
            text = json.dumps(json.loads(text, parse_constant=lambda _: None), ensure_ascii=False)
        print(text)
    else:
        _print_aligned(_plain(table, limit))
        total = len(table.rows if isinstance(table, Answer) else table)
        if limit is not None and total > limit:
            print(f"{limit:,} of {total:,} rows; --format tsv gives all.", file=sys.stderr)


def print_study(study: "Study", out: Path) -> None:
    """Print a study's groups, its log-rank test, and where to read on."""
    import pandas as pd

    from ..report.survival_words import survival_finding
    from ..study.clinical.survival import LogRankTest
    from ..study.subtypes.checks import Stability

    grouping = study.grouping
    table = pd.DataFrame({"group": grouping.named(), "patients": grouping.sizes}, grouping.numbers)
    if grouping.silhouette is not None and not grouping.continuum:
        table["silhouette"] = grouping.silhouette.groupby(grouping.labels).mean()
    if stability := study.get(Stability):
        table["confidence"] = stability.confidence.groupby(grouping.labels).mean()
        table["when resampled"] = stability.readings
    print_table(table.round(2), Format.TABLE)
    report = out / "report.html"
    if report.exists() and (marks := _marks(study)):
        print("", *marks, sep="\n")
    if study.get(LogRankTest):
        print(f"\n{survival_finding(study)}")
    print(f"Report: {report}" if report.exists() else f"Subtypes: {out / 'subtypes.tsv'}")


def _marks(study: "Study") -> list[str]:
    """A line for each group that has key regulators or enriched alterations."""
    from ..report.figures.oncoprint import event_name
    from ..study.alterations.enrichment import Alterations
    from ..study.groups.drivers import KeyRegulators, leading_regulators

    phrases: dict[Any, list[str]] = {number: [] for number in study.grouping.numbers}
    if regulators := study.get(KeyRegulators):
        leading = leading_regulators(regulators.key_regulators)
        for activity, word in (("up", "more"), ("down", "less")):
            for number, rows in leading[leading["activity"] == activity].groupby("subtype"):
                phrases[number].append(f"{', '.join(rows['regulator'])} {word} active")
    if alterations := study.get(Alterations):
        for number, rows in alterations.enriched.groupby("subtype"):
            events = (event_name(row) for _, row in rows.head(3).iterrows())
            phrases[number].append(f"{', '.join(events)} enriched")
    name = study.grouping.name
    return [f"{name(number)}: {'; '.join(parts)}." for number, parts in phrases.items() if parts]


def _plain(table: "pd.DataFrame | Answer", limit: int | None = None) -> Answer:
    """The first rows as Python's own values, with None for each that is missing."""
    if isinstance(table, Answer):
        rows = [[cell if cell == cell else None for cell in row] for row in table.rows[:limit]]
        return Answer(table.columns, rows)
    head = table.iloc[:limit]
    cells = head.astype(object).to_numpy(copy=True)
    cells[head.isna().to_numpy(bool)] = None
    return Answer(head.columns.tolist(), cells.tolist())


def _print_tsv(table: "pd.DataFrame | Answer") -> None:
    if isinstance(table, Answer):
        from ..study.storage.formulas import inert

        lines = [table.columns, *_plain(table).rows]
        writer = csv.writer(sys.stdout, "excel-tab", lineterminator="\n")
        writer.writerows([inert(c) if isinstance(c, str) else c for c in line] for line in lines)
    else:
        from ..study.storage.spreadsheet import write_tsv

        write_tsv(table, sys.stdout)


def _print_aligned(table: Answer) -> None:
    """Columns padded with spaces and never cut, so that a pipe gets every character."""
    columns = []
    for name, *values in zip(table.columns, *table.rows, strict=True):
        cells = [str(name), *map(_cell, values)]
        width = max(map(len, cells))
        is_text = not all(value is None or isinstance(value, int | float) for value in values)
        pad = str.ljust if is_text else str.rjust
        cells.insert(1, "-" * width)
        columns.append([pad(cell, width) for cell in cells])
    print("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
    text = "" if value is None else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
