"""A Table block as HTML, and as the file that the reader saves."""

import io
import re
from base64 import b64encode
from html import escape
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from ...study.grouping import Grouping
from ...study.storage.spreadsheet import write_tsv
from ..blocks import Table
from ..words import number

_MISSING = "\N{EN DASH}"
# Text under this length stays on one line. A table of more letters across is set smaller in print.
_SHORT, _LETTERS_ON_A4 = 20, 125
_PAPER = '<a href="https://pubmed.ncbi.nlm.nih.gov/{0}/" target="_blank">{0}</a>'
_MOST_PAPERS = 4


class _Column(NamedTuple):
    """A column as HTML, and how many letters wide it must be."""

    header: str
    cells: list[str]
    letters: int


def table_html(table: Table, grouping: Grouping) -> Markup:
    """Every row, with those after the first `shown` hidden. A group's name has its colour."""
    columns = [_column(table, values, grouping) for _, values in table.rows.items()]
    rows = "\n".join(
        f"<tr{' hidden' * (at >= table.visible)}>{''.join(row)}</tr>"
        for at, row in enumerate(zip(*(column.cells for column in columns), strict=True))
    )
    is_wide = sum(column.letters + 2 for column in columns) > _LETTERS_ON_A4
    shape = "wide" if is_wide else "narrow" * (len(columns) < 3)
    head = "".join(column.header for column in columns)
    return Markup(
        f'<table class="{shape}"><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>'
    )


def _column(table: Table, values: pd.Series, grouping: Grouping) -> _Column:
    name, known = str(values.name), values.notna().tolist()
    exact = [
        value if is_known else None for value, is_known in zip(values.tolist(), known, strict=True)
    ]
    show = table.formats.get(name, _text)
    texts = ["" if value is None else show(value) for value in exact]
    longest = max(map(len, texts), default=0)
    letters = max([longest if longest < _SHORT else _SHORT // 2, *map(len, name.split())])
    if pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values):
        cells = list(map(_number_cell, exact, texts))
        return _Column(f'<th class="number">{escape(name)}</th>', cells, letters)
    kind = ("short" if longest < _SHORT else "long") + " molecules" * (name in table.molecules)
    chip = '<span class="chip" style="background:{}"></span>'
    chips = {grouping.name(n): chip.format(escape(grouping.colour(n))) for n in grouping.numbers}
    contents = (
        _papers(text) if name in table.papers else chips.get(text, "") + escape(text)
        for text in texts
    )
    cells = [f'<td class="{kind}">{content}</td>' for content in contents]
    return _Column(f"<th>{escape(name)}</th>", cells, letters)


def _papers(text: str) -> str:
    pmids = re.findall(r"\d+", text)
    links = ", ".join(_PAPER.format(pmid) for pmid in pmids[:_MOST_PAPERS])
    return links + f" and {len(pmids) - _MOST_PAPERS} more" * (len(pmids) > _MOST_PAPERS)


def table_address(table: Table) -> str:
    """The table's own TSV file, with exact numbers, as an address that needs no other file."""
    text = io.StringIO()
    write_tsv(table.rows, text)
    content = b64encode(text.getvalue().encode()).decode()
    return f"data:text/tab-separated-values;charset=utf-8;base64,{content}"


def _number_cell(value: Any, text: str) -> str:
    if value is None:
        return f'<td class="number">{_MISSING}</td>'
    exact = f"{value:.8g}".replace("inf", "Infinity")
    shown = "\N{MINUS SIGN}" + text[1:] if text.startswith("-") else text
    return f'<td class="number" data-value="{exact}">{escape(shown)}</td>'


def _text(value: Any) -> str:
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if pd.api.types.is_integer(value):
        return f"{value:,}"
    return number(float(value)) if pd.api.types.is_float(value) else str(value)
