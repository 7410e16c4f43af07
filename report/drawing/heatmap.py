"""Heatmaps: samples side by side under their groups' colours, features one above another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import Colormap, to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ...analysis.arrays import even_sample
from ...study.grouping import Grouping
from ...study.results import Study
from .layout import KEY_ROW, Sheet, fitted, key_rows, widest
from .style import DIVERGING, drawing_width, group_colour
from .tracks import Track, clinical_tracks

_MOST_LABELS, _MOST_COLUMNS, _MOST_ROWS = 60, 1200, 360
_LIMIT = 2.5
# Few enough shades for a small file, and more than the eye tells apart.
_SHADES = colormaps[DIVERGING].resampled(41)
# In inches.
TRACK, _ROW, _GAP, _TITLES, _LONGEST_LABEL = 0.12, 0.115, 0.025, 0.22, 1.45


@dataclass(frozen=True)
class Grid:
    """Where the cells lie on a sheet. `strip` is the top of the groups' colours."""

    sheet: Sheet
    left: float
    right: float
    top: float
    tall: float
    strip: float

    def draw_scale(self, shades: Colormap, title: str, ticks: Mapping[float, str]) -> None:
        """The key to the cells, beside them. `ticks` lie between 0 and 1."""
        left, tall = self.right + 0.1, min(self.tall - 0.2, 1.4)
        top = self.top + (self.tall - tall) / 2 + 0.08
        self.sheet.paint(shades(np.arange(shades.N)[::-1, None]), left, left + 0.1, top, tall)
        self.sheet.write(left - 0.02, top - 0.12, title)
        for share, text in ticks.items():
            self.sheet.write(left + 0.14, top + tall * (1 - share), text)


def heatmap_figure(study: Study, values: pd.DataFrame, groups: ArrayLike | None = None) -> Figure:
    """Samples x features: the patients by group and then by their tracks, then any normals.

    `groups` has 0 for a normal sample; without it, the rows are patients of the study.
    """
    groups = np.asarray(study.grouping.labels.loc[values.index] if groups is None else groups)
    tracks = clinical_tracks(study, values.index.where(groups > 0))
    order = np.lexsort((*(t.colours.sum(axis=1) for t in tracks[::-1]), groups, groups == 0))
    order = order[values.notna().all(axis=1).to_numpy()[order]]
    order = order[even_sample(len(order), _MOST_COLUMNS)]
    values = values.iloc[order, even_sample(values.shape[1], _MOST_ROWS)]
    tracks = [replace(track, colours=track.colours[order]) for track in tracks]
    return z_score_grid(study.grouping, values, groups[order], tracks).sheet.figure


def z_score_grid(
    grouping: Grouping,
    values: pd.DataFrame,
    groups: np.ndarray,
    tracks: Sequence[Track],
    *,
    least: float = 0.6,
    margins: tuple[float, float] = (0, 0),
) -> Grid:
    """Samples x features as z-scores, in the order given. Features are named where they are few."""
    array = values.to_numpy(dtype=float)
    spread = array.std(axis=0)
    scores = (array - array.mean(axis=0)) / np.where(spread > 0, spread, 1)
    cells = _SHADES(scores.T / (2 * _LIMIT) + 0.5, bytes=True)
    names = [str(name).removeprefix("hsa-") for name in values] * (len(cells) <= _MOST_LABELS)
    tall = max(_ROW * len(names), least) if names else 3.6
    grid = cell_grid(grouping, cells, groups, names, tall, (*margins, 0.55), tracks)
    ticks = {-2: "\N{MINUS SIGN}2", 0: "0", 2: "2"}
    grid.draw_scale(_SHADES, "z-score", {0.5 + z / (2 * _LIMIT): ticks[z] for z in ticks})
    return grid


def cell_grid(
    grouping: Grouping,
    cells: np.ndarray,
    groups: np.ndarray,
    names: Sequence[str],
    tall: float,
    margins: tuple[float, float, float],
    tracks: Sequence[Track] = (),
    key: Mapping[str, str] | None = None,
    below: float = 0,
) -> Grid:
    """Rows x samples of colours, under the groups and tracks, and above their keys and `key`.

    `margins` are left free at the left, top and right, and `below` between cells and keys.
    """
    titles = [grouping.noun.capitalize(), *(track.title for track in tracks)]
    names, titles = ([fitted(text, _LONGEST_LABEL) for text in part] for part in (names, titles))
    left, right = margins[0] + 0.15 + widest([*names, *titles]), drawing_width() - margins[2]
    bounds = np.r_[0, np.flatnonzero(np.diff(groups)) + 1, len(groups)]
    edges, runs = left + (right - left) * bounds / len(groups), groups[bounds[:-1]].tolist()
    colours = {number: group_colour(grouping, number) for number in sorted(set(runs))}
    in_blocks = len(runs) == len(colours)
    headings = group_headings(grouping, runs, np.diff(edges)) if in_blocks else [""]
    named = {number for number, heading in zip(runs, headings, strict=False) if heading}
    group_key = {_name(grouping, n): colours[n] for n in colours if n not in named}
    keys = [group_key, *(track.key for track in tracks), key or {}]
    room = drawing_width() - left - 0.05
    rows = [row for pair in zip([*titles, ""], keys, strict=True) for row in key_rows(*pair, room)]

    strip = margins[1] + _TITLES * in_blocks
    top = strip + len(titles) * (TRACK + _GAP)
    sheet = Sheet(top + tall + 0.12 + below + KEY_ROW * len(rows))
    sheet.paint(cells, left, right, top, tall)
    for row, name in enumerate(names):
        sheet.write(left - 0.05, top + tall * (row + 0.5) / len(names), name, "right")
    by_group = to_rgba_array([*colours.values()])[np.searchsorted([*colours], groups)]
    for row, band in enumerate([by_group, *(track.colours for track in tracks)]):
        sheet.paint(band[None], left, right, y := strip + row * (TRACK + _GAP), TRACK)
        sheet.write(left - 0.05, y + TRACK / 2, titles[row], "right")
    if in_blocks:
        sheet.axes.vlines(edges[1:-1], strip, top + tall, color="white", linewidth=1.2)
        for middle, heading in zip((edges[:-1] + edges[1:]) / 2, headings, strict=True):
            sheet.write(middle, strip - 0.09, heading, "center", 8)
    sheet.draw_keys(rows, left, top + tall + 0.16 + below)
    return Grid(sheet, left, right, top, tall, strip)


def group_headings(grouping: Grouping, numbers: Sequence[int], widths: ArrayLike) -> list[str]:
    """Each group's name, or "" where it is too wide. Unnamed groups then go by their numbers."""

    def fitting(texts: list[str]) -> list[str]:
        # A heading may reach into the room that its neighbours leave, or into the margin.
        spare = (widths - np.array([widest([text], 8) + 0.05 for text in texts])) / 2
        beside = np.r_[0.15, spare.clip(0), 0.15]
        fits = spare + np.minimum(beside[:-2], beside[2:]) >= 0
        return [text * int(fit) for text, fit in zip(texts, fits, strict=True)]

    names = fitting([_name(grouping, number) for number in numbers])
    if all(names) or grouping.names:
        return names
    return fitting([str(number or _name(grouping, number)) for number in numbers])


def column_names(grouping: Grouping, numbers: Sequence[int], widths: ArrayLike) -> list[str]:
    """Headings for a figure without a key: names cut to fit, or numbers if those tell more."""
    if all(headings := group_headings(grouping, numbers, widths)):
        return headings
    pairs = zip(grouping.named(numbers), np.broadcast_to(widths, len(numbers)), strict=True)
    names = [fitted(name, width - 0.03, 8) for name, width in pairs]
    return names if grouping.names and len(set(names)) == len(names) else list(map(str, numbers))


def _name(grouping: Grouping, number: int) -> str:
    return grouping.name(number) if number else "Normals"
