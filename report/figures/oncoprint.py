"""The oncoprint: each patient's mutations, gains and losses, by group."""

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from ...analysis.arrays import even_sample
from ...loaders.errors import InputError
from ...study.alterations.enrichment import EVENT, Alterations, carriers_of
from ...study.grouping import Grouping
from ...study.results import Study
from ..drawing.heatmap import TRACK, Grid, cell_grid
from ..drawing.style import INK, MUTED, drawing_width, styled

_COLOURS = {
    "mutation": "#1B5E3B",
    "gain": "#E8806F",
    "amplification": "#A50F15",
    "loss": "#6BAED6",
    "deep deletion": "#08457E",
}
_UNALTERED, _UNMEASURED = "#E4E7EB", "#FFFFFF"
_FEWEST_ROWS, _ROWS_PER_VIEW, _MOST_COLUMNS = 5, 12, 1500
_ROW, _SHARE = 0.17, 0.23  # inches


def event_name(row: pd.Series) -> str:
    """Such as "TP53 mutation" or "8q22-q24 gain"; a stretch of unknown place has a gene's name."""
    return f"{row['location'] or row['name']} {row['event']}"


def oncoprint_rows(alterations: Alterations) -> pd.DataFrame:
    """Each view's enriched events by group, other mutations that differ, and then the commonest."""
    enriched = alterations.enriched.drop_duplicates(EVENT).groupby("view").head(_ROWS_PER_VIEW)
    # A stretch that one group lacks is one that others have, so only single genes are added.
    genes = alterations.alterations.query("event != '' and genes == ''")
    carriers = genes.groupby(EVENT)["carriers"].transform("sum").to_numpy(np.int64)
    genes = genes.iloc[np.lexsort((-carriers, ~genes["significant"]))]
    rows = pd.concat([enriched.sort_values("subtype", kind="stable"), genes]).drop_duplicates(EVENT)
    place = rows.groupby("view").cumcount()
    rows = rows.loc[place < np.where(rows["significant"], _ROWS_PER_VIEW, _FEWEST_ROWS)]
    return rows.iloc[np.argsort(rows["genes"] != "", kind="stable")]


@styled
def oncoprint_figure(study: Study) -> matplotlib.figure.Figure:
    """Draw the mutations, gains and losses that mark the groups, a column for each patient.

    Parameters
    ----------
    study
        A study with mutations or copy number.

    Returns
    -------
    The figure.

    Examples
    --------
    >>> oncoprint_figure(study).savefig("oncoprint.pdf")
    """
    alterations, grouping = study.require(Alterations), study.grouping
    rows = oncoprint_rows(alterations)
    if rows.empty:
        raise InputError("The study has no mutation, gain or loss that is frequent enough to draw.")
    views = study.cohort.views
    carriers = [carriers_of(views[str(name)], part) for name, part in rows.groupby("view")]
    carriers = pd.concat(carriers, axis=1)[rows.index]
    labels = grouping.labels[carriers.index].to_numpy()
    shares = carriers.groupby(labels).mean().iloc[: int(0.35 * drawing_width() / _SHARE)]
    order = np.lexsort((*-carriers.fillna(-1).to_numpy().T[::-1], labels))
    order = order[even_sample(len(order), _MOST_COLUMNS)]

    key = {event: _COLOURS.get(event, INK) for event in rows["event"]} | {"unaltered": _UNALTERED}
    key |= {"not measured": _UNMEASURED} if carriers.isna().to_numpy().any() else {}
    palettes = [list(map(to_rgb, (_UNALTERED, key[event], _UNMEASURED))) for event in rows["event"]]
    states = carriers.fillna(2).to_numpy(int)[order].T
    cells = np.array(palettes)[np.arange(len(rows))[:, None], states]
    names, margins = (
        [event_name(row) for _, row in rows.iterrows()],
        (0, 0, 0.15 + _SHARE * len(shares)),
    )
    grid = cell_grid(grouping, cells, labels[order], names, _ROW * len(rows), margins, key=key)
    lines = grid.top + _ROW * np.arange(1, len(rows))
    grid.sheet.axes.hlines(lines, grid.left, grid.right, color="white", linewidth=1.5)
    _shares(grid, shares, rows, alterations.enriched, grouping)
    return grid.sheet.figure


def _shares(
    grid: Grid, shares: pd.DataFrame, rows: pd.DataFrame, enriched: pd.DataFrame, grouping: Grouping
) -> None:
    """The percentage of each group that has the event; bold where it is enriched."""
    sheet, left, events = grid.sheet, grid.right + 0.08, rows.set_index(EVENT).index
    colours = np.array([[to_rgb(grouping.colour(group)) for group in shares.index]])
    sheet.paint(colours, left, left + _SHARE * len(shares), grid.strip, TRACK)
    sheet.write(left + _SHARE * len(shares) / 2, grid.strip - 0.09, "%", "center", 8)
    for at, (group, percentages) in enumerate(zip(shares.index, shares.to_numpy(), strict=True)):
        marked = events.isin(enriched[enriched["subtype"] == group].set_index(EVENT).index)
        for row in np.flatnonzero(~np.isnan(percentages)).tolist():
            style = {"weight": "bold"} if marked[row] else {"color": MUTED}
            x, y = left + _SHARE * (at + 0.5), grid.top + _ROW * (row + 0.5)
            sheet.write(x, y, f"{100 * percentages[row]:.0f}", "center", 7, **style)
