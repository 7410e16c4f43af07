"""Small networks drawn as columns of labelled boxes, with regulation running left to right."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.typing import ArrayLike

from .layout import Sheet, fitted
from .style import DIVERGING, INK, MUTED, drawing_width

# All lengths are in inches.
_BOX, _ROW, _MARGIN, _TITLE, _KEY = (0.86, 0.155), 0.195, 0.14, 0.36, 0.6
_LEAST_GAP, _MOST_GAP = 0.42, 1.3
_UNKNOWN = "#E4E7EB"
_CURVE = [Path.MOVETO, *[Path.CURVE4] * 3]


@dataclass(frozen=True)
class Panel:
    """One network.

    Attributes
    ----------
    nodes : ``name kind column value``, from the top of each column down; `value` colours the box.
    edges : ``start end head``, the first two as positions in `nodes`; `head` is ">", "|" or "".
        With a column `r`, that correlation sets an edge's colour and width.
    """

    title: str
    colour: str
    nodes: pd.DataFrame
    edges: pd.DataFrame


def wiring_figure(panels: Sequence[Panel], *, label: str, limit: float, note: str = "") -> Figure:
    """The panels in a grid, above a key on which the nodes' values run to `limit` either way."""
    columns = max(panel.nodes["column"].max() for panel in panels) + 1
    least = columns * _BOX[0] + (columns - 1) * _LEAST_GAP + 2 * _MARGIN
    across = 2 if len(panels) == 4 else len(panels)
    total = max(drawing_width(), least)
    across = min(across, int(total // least))
    rows = [panels[start : start + across] for start in range(0, len(panels), across)]
    heights = [
        _ROW * max(panel.nodes["column"].value_counts().max() for panel in row) + _TITLE + 0.15
        for row in rows
    ]
    notes = textwrap.wrap(note, int(total * 14))
    top, is_narrow = 0.17 * len(notes), total < 8
    sheet = Sheet(top + sum(heights) + _KEY * (1 + is_narrow), total)
    for line, text in enumerate(notes):
        sheet.write(_MARGIN, 0.12 + 0.17 * line, text, size=9)
    width = min(total / across - 2 * _MARGIN, columns * (_BOX[0] + _MOST_GAP) - _MOST_GAP)
    for row, tall in zip(rows, heights, strict=True):
        for place, panel in enumerate(row):
            left = (place + 0.5) * total / across - width / 2
            sheet.write(left, top + 0.16, fitted(panel.title, width, 10.3), size=9, weight="bold")
            sheet.axes.plot([left, left + width], [top + 0.27] * 2, color=panel.colour, lw=2.5)
            _draw(sheet, panel, (left, top + _TITLE, width, tall - _TITLE - 0.15), limit)
        top += tall
    _colour_key(sheet, top, label, limit, correlations="r" in panels[0].edges)
    _shape_key(sheet, *((_MARGIN + 0.15, top + _KEY) if is_narrow else (total - 4.2, top)))
    return sheet.figure


def _draw(sheet: Sheet, panel: Panel, frame: tuple[float, ...], limit: float) -> None:
    left, top, width, height = frame
    nodes, edges = panel.nodes, panel.edges
    by_column = nodes.groupby("column")["name"]
    x = left + _BOX[0] / 2 + (nodes["column"] / max(nodes["column"].max(), 1)) * (width - _BOX[0])
    y = top + height * (by_column.cumcount() + 0.5) / by_column.transform("size")
    x, y = x.to_numpy(), y.to_numpy()
    fills = _colours(nodes["value"], DIVERGING, limit)
    _boxes(sheet, x, y, nodes["name"].tolist(), nodes["kind"].tolist(), fills)
    if edges.empty:
        return

    start, end = edges["start"].to_numpy(), edges["end"].to_numpy()
    x0, x1, y0, y1 = x[start] + _BOX[0] / 2, x[end] - _BOX[0] / 2 - 0.035, y[start], y[end]
    # Edges with different heads meet a box at different heights.
    heads = edges["head"].to_numpy()
    mixed = edges.groupby("end")["head"].transform("nunique").to_numpy() > 1
    y1 = y1 + mixed * np.select([heads == ">", heads == "|"], [-0.042, 0.042])
    bends = np.array([[x0, y0], [(2 * x0 + x1) / 3, y0], [(x0 + 2 * x1) / 3, y1], [x1, y1]])
    curves = [Path(points, _CURVE) for points in bends.transpose(2, 0, 1)]
    if "r" in edges:
        r = edges["r"].to_numpy(float)
        lines = {"linewidths": 0.6 + 2.4 * np.nan_to_num(np.abs(r)), "ec": _edge_colours(r)}
        lines["linestyles"] = [":" if missing else "-" for missing in np.isnan(r)]
    else:
        lines = {"linewidths": 0.6, "ec": MUTED}
    sheet.axes.add_collection(PathCollection(curves, fc="none", **lines), autolim=False)
    for head in ">|":
        tips = np.unique(np.column_stack([x1, y1])[heads == head], axis=0)
        sheet.axes.plot(*tips.T, ls="", marker=head, ms=3 if head == ">" else 5, mew=1, color=INK)


def _boxes(
    sheet: Sheet, x: ArrayLike, y: ArrayLike, names: list[str], kinds: list[str], fills: np.ndarray
) -> None:
    shapes = [
        _outline(kind) + centre for kind, centre in zip(kinds, np.column_stack([x, y]), strict=True)
    ]
    boxes = PolyCollection(shapes, facecolors=fills, edgecolors=MUTED, linewidths=0.5, zorder=3)
    sheet.axes.add_collection(boxes, autolim=False)
    dark = fills[:, :3] @ [0.3, 0.59, 0.11] < 0.5
    for name, (left, level), white in zip(names, np.column_stack([x, y]), dark, strict=True):
        text = fitted(name.removeprefix("hsa-"), _BOX[0] - 0.06)
        sheet.write(left, level, text, "center", color="white" if white else INK, zorder=4)


def _outline(kind: str) -> np.ndarray:
    """Round ends for a miRNA, pointed ends for a TF, and square ends for any other gene."""
    half, radius = _BOX[0] / 2, _BOX[1] / 2
    if kind == "mRNA":
        end = np.array([[half, -radius], [half, radius]])
    else:
        angles = np.linspace(-np.pi / 2, np.pi / 2, 11 if kind == "miRNA" else 3)
        end = np.column_stack([half - radius + radius * np.cos(angles), radius * np.sin(angles)])
    return np.vstack([end, -end])


def _colours(values: ArrayLike, name: str, limit: float) -> np.ndarray:
    scale = colormaps[name].with_extremes(bad=_UNKNOWN)
    return scale(Normalize(-limit, limit)(np.ma.masked_invalid(np.asarray(values, dtype=float))))


def _edge_colours(r: np.ndarray) -> np.ndarray:
    """Purple to green through a grey that still shows on white."""
    grey, ends = np.array([0.8, 0.8, 0.8]), np.array([[0.46, 0.16, 0.51], [0.11, 0.47, 0.22]])
    strength = np.minimum(np.abs(np.nan_to_num(r)) / 0.6, 1)[:, None]
    return grey + strength * (ends[(r > 0).astype(int)] - grey)


def _colour_key(sheet: Sheet, top: float, label: str, limit: float, *, correlations: bool) -> None:
    steps = np.linspace(-1, 1, 41)
    bars = [(label, limit, _colours(steps, DIVERGING, 1))]
    if correlations:
        bars.append(("Edge: correlation (dots: no value)", 0.6, _edge_colours(0.6 * steps)))
    for place, (text, extent, colours) in enumerate(bars):
        left = _MARGIN + 0.15 + 1.95 * place
        sheet.paint(colours[None], left, left + 1.5, top + 0.22, 0.1)
        sheet.write(left + 0.75, top + 0.12, text, "center", 7.5)
        for share, tick in ((0, f"\N{MINUS SIGN}{extent:g}"), (0.5, "0"), (1, f"{extent:g}")):
            sheet.write(left + 1.5 * share, top + 0.42, tick, "center")


def _shape_key(sheet: Sheet, left: float, top: float) -> None:
    names = ["miRNA", "TF", "other gene", "no value"]
    x, y = left + _BOX[0] / 2 + 0.95 * np.arange(len(names)), top + 0.4
    fills = np.vstack([np.ones((3, 4)), _colours([np.nan], DIVERGING, 1)])
    _boxes(sheet, x, np.full(len(x), top + 0.14), names, ["miRNA", "TF", "mRNA", "mRNA"], fills)
    for x, head, text in (
        (left, ">", "activates, or sign unknown"),
        (left + 2.1, "|", "represses"),
    ):
        sheet.axes.plot([x, x + 0.3], [y, y], color=INK, lw=0.7, marker=head, ms=4, markevery=[1])
        sheet.write(x + 0.4, y, text, size=7.5)


def edge_heads(regulator_kinds: ArrayLike, signs: ArrayLike) -> np.ndarray:
    """A bar for a miRNA or a known repressor, and otherwise an arrow."""
    return np.where((np.asarray(regulator_kinds) == "miRNA") | (np.asarray(signs) < 0), "|", ">")
