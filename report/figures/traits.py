"""The clinical columns that go most with the groups, a panel for each."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ...study.clinical.columns import as_levels
from ...study.clinical.traits import telling_traits
from ...study.grouping import Grouping
from ...study.results import Study
from ..drawing.layout import KEY_ROW, Sheet, add_panel, fitted, key_rows, label_rows, widest
from ..drawing.levels import level_colours
from ..drawing.style import INK, MUTED, drawing_width, styled
from ..words import p_value

_MOST_PANELS, _MOST_LEVELS = 6, 6


@styled
def traits_figure(study: Study) -> Figure:
    """The six clinical columns most associated with the groups: boxes, or the shares of levels.

    Parameters
    ----------
    study
        A study with a clinical table.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> traits_figure(study).savefig("traits.pdf")
    """
    traits, grouping = telling_traits(study).head(_MOST_PANELS), study.grouping
    clinical, colours, width = study.cohort.clinical, level_colours(study), drawing_width()
    names = [fitted(name, 0.2 * width, 9) for name in grouping.named()]
    columns, left = min(3 if width > 7 else 2, len(traits)), widest(names, 9) + 0.15
    step, tall = (width - left + 0.15) / columns, 0.1 + 0.21 * study.k
    across, levels = step - 0.4, traits["trait"][traits["test"] != "Kruskal-Wallis"]
    shares = {name: _shares(clinical[name].dropna(), grouping) for name in levels}
    keys = [
        key_rows("", {n: colours[n] for n in map(str, shares.get(name, ()))}, across + 0.2)
        for name in traits["trait"]
    ]
    lines = [max(map(len, keys[at : at + columns])) for at in range(0, len(keys), columns)]
    tops = np.cumsum([0, *(tall + 0.65 + KEY_ROW * np.array(lines))])
    sheet = Sheet(tops[-1])
    for at, (name, fdr) in enumerate(traits[["trait", "fdr"]].to_numpy()):
        x, y = left + step * (at % columns), tops[at // columns] + 0.3
        axes = add_panel(sheet.figure, x, y, across, tall)
        if name in shares:
            _stacks(axes, shares[name], colours)
        else:
            _boxes(axes, clinical[name].dropna(), grouping)
        label_rows(axes, [] if at % columns else names)
        axes.set_ylim(study.k - 0.4, -0.6)
        sheet.write(x, y - 0.12, fitted(name, across - 0.65, 10.3), size=9, weight="bold")
        sheet.write(x + across, y - 0.12, f"FDR {p_value(fdr)}", "right", color=MUTED)
        sheet.draw_keys(keys[at], x, y + tall + 0.36)
    return sheet.figure


def _boxes(axes: Axes, values: pd.Series, grouping: Grouping) -> None:
    groups = dict(list(values.astype(float).groupby(grouping.labels)))
    boxes = pd.DataFrame(
        [boxplot_stats(part)[0] for part in groups.values()], np.array([*groups]) - 1
    )
    axes.hlines(boxes.index, boxes["whislo"], boxes["whishi"], INK, linewidth=0.6, zorder=0)
    _bars(axes, boxes.index, boxes["q1"], boxes["q3"], list(map(grouping.colour, boxes.index + 1)))
    axes.vlines(boxes["med"], boxes.index - 0.36, boxes.index + 0.36, INK, linewidth=1.2)
    outliers = boxes["fliers"].explode().dropna()
    axes.plot(outliers.to_numpy(float), outliers.index, ".", color=INK, markersize=2)
    axes.locator_params(axis="x", nbins=4)


def _shares(values: pd.Series, grouping: Grouping) -> pd.DataFrame:
    """Groups x levels. Rare levels are pooled."""
    codes, levels = pd.factorize(as_levels(values).astype(str), sort=True)
    tally = np.zeros((grouping.k, len(levels)))
    np.add.at(tally, (grouping.labels[values.index].to_numpy() - 1, codes), 1)
    counts = pd.DataFrame(tally, columns=levels)
    if counts.shape[1] > _MOST_LEVELS:
        common = counts.sum().nlargest(_MOST_LEVELS - 1).index.sort_values()
        others = counts.drop(columns=common).sum(axis=1).rename("(others)")
        counts = pd.concat([counts[common], others], axis=1)
    return counts.div(counts.sum(axis=1).clip(lower=1), axis=0)


def _stacks(axes: Axes, shares: pd.DataFrame, colours: dict[str, str]) -> None:
    ends, tints = shares.cumsum(axis=1).to_numpy(), [colours[level] for level in shares.columns]
    rows = np.repeat(shares.index, len(tints))
    _bars(axes, rows, (ends - shares.to_numpy()).ravel(), ends.ravel(), tints)
    axes.set_xlim(0, 1)
    axes.set_xticks([0, 0.5, 1], ["0", "50%", "100%"])


def _bars(axes: Axes, rows: ArrayLike, starts: ArrayLike, ends: ArrayLike, colours: list) -> None:
    """As one collection, which draws many times faster than as many rectangles."""
    corners = [
        [(start, row - 0.36), (end, row - 0.36), (end, row + 0.36), (start, row + 0.36)]
        for row, start, end in np.c_[rows, starts, ends]
    ]
    axes.add_collection(PolyCollection(corners, facecolors=colours, edgecolors="white"))
