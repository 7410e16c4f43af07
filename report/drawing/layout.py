"""Figures laid out in inches from the top left, which is far quicker than measuring and fitting."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags

from ..words import shortened
from .style import FONT, MUTED, drawing_width, new_figure

KEY_ROW = 0.16
# A key's title, and for each entry its distance from the left, its text and its colour.
KeyRow = tuple[str, list[tuple[float, str, str]]]


@cache
def _ems(letter: str) -> float:
    font = get_font(findfont(FONT))
    if not font.get_char_index(ord(letter)):
        return 1
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def widest(texts: Iterable[str], size: float = 7) -> float:
    """The width of the longest text, in type of this many points."""
    return max((sum(map(_ems, text)) for text in texts), default=0) * size / 72


def fitted(text: object, width: float, size: float = 7) -> str:
    """Text on one line, cut to this width."""
    line = shortened(text, 80)
    while len(line) > 2 and widest([line], size) > width:
        line = shortened(line, len(line) - 1)
    return line


def add_panel(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at this place."""
    x, y = figure.get_size_inches()
    return figure.add_axes((left / x, 1 - (top + height) / y, width / x, height / y))


def panel_grid(
    count: int, columns: int, height: float, *, left: float, gap: float = 0, top: float = 0.3
) -> tuple[Figure, list[Axes]]:
    """Panels of one size, each with room for a title above and an axis below."""
    pitch, step = top + height + 0.52, (drawing_width() - left - 0.2 + gap) / columns
    figure = new_figure(pitch * -(-count // columns))
    return figure, [
        add_panel(figure, left + step * (at % columns), top + pitch * (at // columns), *size)
        for at, size in enumerate([(step - gap, height)] * count)
    ]


def label_rows(axes: Axes, names: Sequence[str], size: float = 9) -> None:
    """Name the rows 0, 1, ... from the top down. Plain text costs a fraction of ticks."""
    axes.set(yticks=[], ylim=(len(names) - 0.4, -0.6))
    x, beside = -0.07 * axes.figure.dpi / axes.bbox.width, axes.get_yaxis_transform()
    for row, name in enumerate(names):
        axes.text(x, row, name, transform=beside, ha="right", va="center_baseline", size=size)


def key_rows(title: str, colours: Mapping[str, str], width: float) -> list[KeyRow]:
    """A key to the colours of some labels, broken into rows of this width."""
    rows: list[KeyRow] = []
    position = width
    for label, colour in colours.items():
        text = fitted(label, min(width - 0.15, 2.2))
        if position + (length := 0.14 + widest([text])) > width:
            rows.append(("" if rows else title, []))
            position = 0
        rows[-1][1].append((position, text, colour))
        position += length + 0.14
    return rows


class Sheet:
    """A figure with one axes over all of it, which costs a fraction of one for each part."""

    def __init__(self, height: float, width: float | None = None) -> None:
        self.figure = new_figure(height, width)
        limits = {"xlim": (0, self.figure.get_figwidth()), "ylim": (height, 0)}
        self.axes = self.figure.add_axes((0, 0, 1, 1), autoscale_on=False, **limits)
        self.axes.set_axis_off()

    def write(
        self, x: float, y: float, text: str, align: str = "left", size: float = 7, **style: Any
    ) -> None:
        """Text with the middle of its letters at `y`."""
        if text:
            self.axes.text(x, y, text, ha=align, va="center_baseline", size=size, **style)

    def paint(self, cells: np.ndarray, left: float, right: float, top: float, tall: float) -> None:
        """Rows x columns of colours."""
        extent = (left, right, top + tall, top)
        self.axes.imshow(cells, extent=extent, aspect="auto", interpolation="none")

    def draw_keys(self, rows: Sequence[KeyRow], left: float, top: float) -> None:
        """The rows of `key_rows`, with their titles before `left`."""
        squares = []
        for y, (title, entries) in zip(top + KEY_ROW * np.arange(len(rows)), rows, strict=True):
            self.write(left - 0.05, y, title, "right")
            for position, text, colour in entries:
                squares.append((left + position + 0.05, y, colour))
                self.write(left + position + 0.14, y, text)
        if squares:
            x, y, colours = zip(*squares, strict=True)
            self.axes.scatter(x, y, 38, list(colours), marker="s", linewidths=0.3, edgecolors=MUTED)
