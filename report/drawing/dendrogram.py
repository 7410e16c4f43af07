"""Pictures of an SPC hierarchy, from its leaves' order and the temperatures at which they part."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from ...analysis.signatures.superparamagnetic import TEMPERATURES
from .style import INK


def draw_dendrogram(axes: Axes, parting: np.ndarray, *, upright: bool) -> None:
    """Draw the tree above (`upright`) or left of cells at whole coordinates; heat runs to them.

    `parting` has, for each leaf, the last temperature at which it is joined to the one before.
    """
    tip = parting.max() + 2 * TEMPERATURES[1]
    lines = []

    def branch(start: int, stop: int) -> tuple[float, float]:
        """Draw the leaves from start to stop, and give the place and temperature of their root."""
        if stop - start == 1:
            return start, tip
        inner = parting[start + 1 : stop]
        heat = inner.min()
        bounds = [start, *(np.flatnonzero(inner == heat) + start + 1), stop]
        roots = list(map(branch, bounds, bounds[1:]))
        lines.extend([(place, heat), (place, end)] for place, end in roots)
        lines.append([(roots[0][0], heat), (roots[-1][0], heat)])
        return (roots[0][0] + roots[-1][0]) / 2, heat

    root = branch(0, len(parting))[1] - TEMPERATURES[1]
    segments = np.array(lines)[:, :, :: 1 if upright else -1]
    width = float(np.clip(70 / len(parting), 0.2, 0.8))
    axes.add_collection(LineCollection(list(segments), colors=INK, linewidths=width))
    axes.tick_params(labelsize=7)
    if upright:
        axes.set(xlim=(-0.5, len(parting) - 0.5), ylim=(tip, root), xticks=[])
        axes.spines["bottom"].set_visible(False)
    else:
        axes.set(ylim=(len(parting) - 0.5, -0.5), xlim=(root, tip), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=2)


def pruned(parting: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """`parting` of the tree that has only the leaves at the rising positions `kept`."""
    return np.r_[0, np.minimum.reduceat(parting[: kept[-1] + 1], kept[:-1] + 1)]


def clusters_at(parting: np.ndarray, temperature: float) -> tuple[np.ndarray, np.ndarray]:
    """The first leaf and the size of each cluster at a temperature."""
    starts = np.r_[0, np.flatnonzero(parting[1:] < temperature) + 1]
    return starts, np.diff(starts, append=len(parting))
