"""Scores as a grid of triangles: a row for each pathway or regulator, a column for each group."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...loaders.errors import InputError
from ...study.groups.differential import Characterization
from ...study.groups.pathways import Pathways
from ...study.results import Study
from ..drawing.heatmap import column_names
from ..drawing.layout import KEY_ROW, Sheet, fitted, key_rows, widest
from ..drawing.style import MUTED, drawing_width, styled

_ROW, _TOP = 0.19, 0.35  # inches
_AREA = 130  # of the largest triangle, in square points
_UP, _DOWN = "#B2182B", "#2166AC"


@styled
def pathway_figure(study: Study) -> Figure:
    """Draw the score and direction of the leading pathways in every group.

    Parameters
    ----------
    study
        A study that was characterised with gene sets.

    Returns
    -------
    The figure.

    Examples
    --------
    >>> pathway_figure(study).savefig("pathways.pdf")
    """
    record = study.require(Pathways)
    leading = record.leading(2 if study.k > 3 else 4)
    if leading.empty:
        raise InputError("The study has no raised or lowered pathway to draw.")
    table = record.significant()
    marks = table.assign(label=table["pathway_name"], up=table["score"] > 0, filled=True)
    rows = leading["pathway_name"].drop_duplicates().tolist()
    return score_figure(study, marks, rows, ("raised", "lowered", ""))


def score_figure(
    study: Study, marks: pd.DataFrame, rows: list[str], words: tuple[str, str, str]
) -> Figure:
    """Draw ``label subtype up score filled``: a triangle each, with an area that follows |score|.

    `rows` are the labels to show, in order. `words` say what up, down and an open mark mean.
    """
    subtypes = list(study.require(Characterization).compared.patients)
    width = drawing_width()
    labels = [fitted(row.removeprefix("hsa-"), 0.48 * width, 8) for row in rows]
    margin = widest(labels, 8) + 0.2
    column = min(1.0, (width - margin - 0.1) / len(subtypes))
    left = margin + (width - margin - column * len(subtypes)) / 2
    edges, bottom = left + column * np.arange(len(subtypes) + 1), _TOP + _ROW * len(rows)
    grouping, end = study.grouping, bottom + 0.45 + 0.2 * bool(words[2])
    names, colours = column_names(grouping, subtypes, column), list(map(grouping.colour, subtypes))
    whole = dict(zip(grouping.named(subtypes), colours, strict=True))
    keys = key_rows("", whole, width - 0.4) if grouping.names and names != [*whole] else []
    sheet = Sheet(end + KEY_ROW * len(keys))
    sheet.draw_keys(keys, 0.2, end + 0.04)
    axes, y = sheet.axes, _TOP + _ROW * (np.arange(len(rows)) + 0.5)
    axes.hlines(y, left, edges[-1], color="#E4E7EB", linewidth=0.6, zorder=0)
    axes.vlines(edges, _TOP, bottom, color="#CBD2D9", lw=0.6)
    for label, level in zip(labels, y, strict=True):
        sheet.write(left - 0.08, level, label, "right", 8)
    axes.hlines([_TOP - 0.06] * len(subtypes), edges[:-1] + 0.02, edges[1:] - 0.02, colours, lw=3.5)
    for start, name in zip(edges, names, strict=False):
        sheet.write(start + column / 2, _TOP - 0.2, name, "center", 8)

    marks = marks[marks["label"].isin(rows)]
    start, key = width / 2 - 2, bottom + 0.25
    largest = max(marks["score"].abs().max(), 1)
    for up, sign, ink, word, place in (
        (True, "^", _UP, words[0], 0),
        (False, "v", _DOWN, words[1], 1),
    ):
        alike = marks[marks["up"] == up]
        x = left + column * (np.searchsorted(subtypes, alike["subtype"]) + 0.5)
        levels = y[pd.Index(rows).get_indexer(pd.Index(alike["label"]))]
        areas, faces = (
            _AREA * alike["score"].abs() / largest,
            np.where(alike["filled"], ink, "white"),
        )
        axes.scatter(x, levels, areas, marker=sign, fc=faces, ec=ink, lw=0.8)
        axes.plot(start + 1.05 * place, key, marker=sign, ms=7, color=ink)
        sheet.write(start + 0.11 + 1.05 * place, key, word, size=7.5)
    scores = np.unique(np.ceil(largest * np.array([0.2, 0.5, 0.9])))
    x = start + 2.75 + 0.45 * np.arange(len(scores))
    axes.scatter(x, np.full(len(x), key), _AREA * scores / largest, marker="^", c=MUTED)
    sheet.write(start + 2.25, key, "Score", size=7.5)
    for place, score in zip(x, scores, strict=True):
        sheet.write(place + 0.11, key, f"{score:.0f}", size=7.5)
    sheet.write(width / 2, key + 0.24, words[2], "center", 7.5)
    return sheet.figure
