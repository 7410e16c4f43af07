"""A figure at the width that a journal asks for."""

import numpy as np
from matplotlib.collections import Collection, PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from .style import StyledFigure

MM_PER_INCH = 25.4
# The smallest type, of 7 points, must not fall under the 5 that journals accept.
_LEAST_SCALE = 5 / 7


def at_width(figure: Figure, millimetres: float) -> Figure:
    """Bring one of the report's figures to a journal's width, with type of at least 5 points.

    Parameters
    ----------
    figure
        From one of the figure functions. It is changed in place, and under 156 mm it is drawn anew,
        so make your own changes afterwards.
    millimetres
        Such as 183 for two columns or 89 for one.

    Returns
    -------
    The same figure.

    Examples
    --------
    >>> at_width(weights_figure(study), 89).savefig("weights.pdf")
    """
    wanted = millimetres / MM_PER_INCH
    if isinstance(figure, StyledFigure) and wanted < figure.get_figwidth() * _LEAST_SCALE:
        figure.lay_out(wanted / _LEAST_SCALE)
    scale = max(wanted / figure.get_figwidth(), _LEAST_SCALE)
    figure.set_size_inches(*figure.get_size_inches() * scale)
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            axis.labelpad *= scale
            axis.set_tick_params(pad=3.5 * scale)
    for artist in set(figure.findobj()):
        if isinstance(artist, Text):
            artist.set_fontsize(float(artist.get_fontsize()) * scale)
        elif isinstance(artist, Line2D):
            artist.set_linewidth(artist.get_linewidth() * scale)
            artist.set_markersize(artist.get_markersize() * scale)
        elif isinstance(artist, Patch):
            artist.set_linewidth(artist.get_linewidth() * scale)
        elif isinstance(artist, Collection):
            artist.set_linewidth(np.multiply(artist.get_linewidth(), scale).tolist())
            if isinstance(artist, PathCollection):
                artist.set_sizes(artist.get_sizes() * scale**2)
    return figure
