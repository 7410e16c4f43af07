"""One look for every figure: colours, type, and saving."""

import io
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, cast

import matplotlib
import matplotlib.figure

from ...study.grouping import Grouping
from ...study.results import Study
from ..words import shortened

Arguments = ParamSpec("Arguments")

NORMAL = "#8C8C8C"
INK, MUTED = "#1F2933", "#616E7C"
DIVERGING = "RdBu_r"
# The width of the page's column, in inches.
WIDTH = 8.6
FONT = "DejaVu Sans"

# The same figure gives the same file.
_UNDATED = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
# XML cannot hold these characters, even escaped.
_NOT_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")

_STYLE: Any = {
    "font.size": 9,
    "font.family": ["sans-serif"],
    "font.sans-serif": [FONT, "Verdana", "Arial"],
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # or else each drawing measures every label to place the title
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "text.color": INK,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "savefig.dpi": 200,
    # A dollar sign in a user's name is not mathematics.
    "text.parse_math": False,
    # Text stays editable, and the same figure gives the same file.
    "svg.fonttype": "none",
    "svg.hashsalt": "regfuse",
    "pdf.fonttype": 42,
}


def group_colour(grouping: Grouping, number: int) -> str:
    """A group's colour, or grey for 0, which stands for the normal samples."""
    return grouping.colour(number) if number else NORMAL


@contextmanager
def style() -> Iterator[None]:
    """The report's settings of matplotlib, for the length of a block."""
    # Entering it copies every setting, so it is not entered twice.
    is_set = all(matplotlib.rcParams[name] == value for name, value in _STYLE.items())
    with nullcontext() if is_set else matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The viewer's fonts draw an SVG's text, and may well have the glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class StyledFigure(matplotlib.figure.Figure):
    """A figure that keeps the report's style when it is saved, without changing anyone else's."""

    redraw: Callable[[], matplotlib.figure.Figure] | None = None

    def savefig(self, *args: Any, **options: Any) -> None:
        with style():
            super().savefig(*args, **options)

    def lay_out(self, width: float) -> None:
        """Draw the same again, for a width of this many inches."""
        if self.redraw:
            self.clear()
            self.set_figwidth(width)
            token = _REDRAWN.set(self)
            try:
                self.redraw()
            finally:
                _REDRAWN.reset(token)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle holds the drawing, and not the whole study."""
        return super().__getstate__() | {"redraw": None}  # pyright: ignore[reportOperatorIssue]

    def _repr_png_(self) -> bytes:
        """Shows the figure in a notebook that has not imported pyplot."""
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


_REDRAWN: ContextVar[StyledFigure | None] = ContextVar("redrawn", default=None)


def _with_short_names(argument: Any) -> Any:
    """A study's long names of groups would leave no room for the drawing."""
    if isinstance(argument, Study):
        grouping = argument.grouping
        names = {number: shortened(name) for number, name in grouping.names.items()}
        if names != grouping.names:
            return argument.with_records(grouping.renamed(names))
    return argument


def styled(
    draw: Callable[Arguments, matplotlib.figure.Figure],
) -> Callable[Arguments, matplotlib.figure.Figure]:
    """Decorate a function that makes a figure, so that it draws in the report's style."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **options: Arguments.kwargs) -> matplotlib.figure.Figure:
        with style():
            figure = draw(*map(_with_short_names, args), **options)  # pyright: ignore[reportCallIssue]
        cast(StyledFigure, figure).redraw = partial(in_style, *args, **options)
        return figure

    return in_style


def drawing_width() -> float:
    """The inches that a figure should take: the page's column, unless it is laid out anew."""
    return figure.get_figwidth() if (figure := _REDRAWN.get()) else WIDTH


def new_figure(height: float, width: float | None = None) -> matplotlib.figure.Figure:
    """An empty figure of this size in inches, in which the caller places the axes."""
    figure = _REDRAWN.get() or StyledFigure()
    figure.set_size_inches(width or drawing_width(), height)
    return figure


def save_figure(
    draw: Callable[[], matplotlib.figure.Figure], *paths: Path, dpi: int | None = None
) -> None:
    """Draw a figure in the report's style, and save it in the format of each path's suffix."""
    with style():
        figure = draw()
        for path in paths:
            figure.savefig(path, dpi=dpi, metadata=_UNDATED.get(path.suffix))
            if path.suffix == ".svg" and _NOT_XML.search(content := path.read_bytes()):
                path.write_bytes(_NOT_XML.sub(b" ", content))
