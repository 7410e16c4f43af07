"""The table and the figure of `regfuse compare`."""

from functools import partial
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd

from ...study.storage.outputs import check_outputs, staged_outputs
from ...study.storage.spreadsheet import write_tsv
from ..drawing.style import INK, MUTED, new_figure, save_figure
from ..words import p_value

_FILES = ("comparison.tsv", "comparison.svg", "comparison.png")
_PANELS = {
    "permutation_p": ("Survival", "-log10 permutation p"),
    "silhouette": ("Silhouette", "on its own similarity"),
    "stability": ("Stability", "adjusted Rand index"),
    "agreement": ("Agreement", "adjusted Rand index"),
    "seconds": ("Time", "seconds"),
}


def check_comparison_target(out: str | Path, *, overwrite: bool = False) -> None:
    """Refuse, before any work, a folder that cannot take a comparison without loss."""
    check_outputs(Path(out), _FILES, overwrite=overwrite)


def write_comparison(table: pd.DataFrame, out: str | Path, *, overwrite: bool = False) -> None:
    """Write comparison.tsv, comparison.svg and comparison.png.

    Parameters
    ----------
    table
        From `compare`.
    out
        The folder to write into.
    overwrite
        Replace an earlier comparison.

    Examples
    --------
    >>> write_comparison(compare(cohort, methods=["snf"], resamples=0), "comparison")
    """
    with staged_outputs(Path(out), _FILES, overwrite=overwrite) as folder:
        write_tsv(table, folder / "comparison.tsv")
        save_figure(partial(_draw, table), folder / "comparison.svg", folder / "comparison.png")


def _draw(table: pd.DataFrame) -> matplotlib.figure.Figure:
    columns = [column for column in _PANELS if column in table]
    figure = new_figure(0.8 + 0.27 * len(table) + 0.15 * table["k"].nunique())
    figure.set_layout_engine("constrained")
    grid = figure.subplots(
        table["k"].nunique(), len(columns), sharex="col", sharey=True, squeeze=False
    )
    for row, (k, methods) in zip(grid, table.groupby("k"), strict=True):
        row[0].set_ylabel(f"k = {k}", fontweight="bold")
        for axes, column in zip(row, columns, strict=True):
            values = methods[column].astype(float)
            is_p = column == "permutation_p"
            lengths = -np.log10(values) if is_p else values
            bars = axes.barh(methods["method"], lengths, 0.65, color="#8FA3B5")
            labels = values.map(p_value if is_p else "{:.2f}".format, na_action="ignore")
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            axes.bar_label(bars, labels.fillna(""), padding=3, fontsize=7.5, color=INK, bbox=box)
            if is_p:
                axes.axvline(-np.log10(0.05), color=MUTED, linestyle=":", linewidth=0.8)
            axes.margins(x=0.45)
            axes.tick_params(axis="y", length=0)
    for top, bottom, column in zip(grid[0], grid[-1], columns, strict=True):
        top.set_title(_PANELS[column][0])
        bottom.set_xlabel(_PANELS[column][1], fontsize=8)
    grid[0, 0].invert_yaxis()
    return figure
