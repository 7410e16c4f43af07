"""The overlap of the subtypes' changed genes as an UpSet plot, which suits any number of sets."""

import numpy as np
from matplotlib.figure import Figure

from ...loaders.errors import InputError
from ...study.groups.differential import Characterization
from ...study.results import Study
from ..drawing.layout import add_panel, label_rows, widest
from ..drawing.style import INK, MUTED, drawing_width, new_figure, styled
from ..words import shortened

_BAR = 0.36  # inches


@styled
def overlap_figure(study: Study) -> Figure:
    """Draw how the groups' changed genes overlap: those of all, those of one, then the others.

    Parameters
    ----------
    study
        A characterised study. Its tests against normals or a reference group are used, if any.

    Returns
    -------
    The figure.

    Examples
    --------
    >>> overlap_figure(study).savefig("overlap.pdf")
    """
    changes = study.require(Characterization)
    tests = changes.tests() if (baseline := changes.baseline_tests()) is None else baseline
    if not tests["changed"].any():
        raise InputError("No feature changed, so there is no overlap to draw.")
    what = study.cohort.views[changes.main_view].assay.noun
    member = tests.pivot(index="feature", columns="subtype", values="changed")
    subtypes = member.columns.to_numpy()
    patterns, counts = np.unique(member.to_numpy(bool), axis=0, return_counts=True)
    sets = patterns.sum(axis=1)
    rank = np.select([sets == len(subtypes), sets == 1], [0, 1 + patterns.argmax(axis=1)], np.inf)
    order = [bar for bar in np.lexsort((-counts, rank)) if sets[bar]]
    labels = [f"{shortened(study.grouping.name(n), 16)} ({member[n].sum():,})" for n in subtypes]
    margin = widest(labels, 9) + 0.2
    room = drawing_width() - margin - 0.1
    order = order[: max(int(room / _BAR), len(subtypes) + 1)]
    patterns, counts, rank = patterns[order], counts[order], rank[order]
    colours = [
        INK
        if place == 0
        else MUTED
        if np.isinf(place)
        else study.grouping.colour(subtypes[int(place) - 1])
        for place in rank
    ]

    below, width = 0.2 * len(subtypes), min(room, 0.6 * max(len(order), 3))
    figure, left = new_figure(below + 2.2), margin + (room - width) / 2
    dots, bars = (
        add_panel(figure, left, 2.12, width, below),
        add_panel(figure, left, 0.16, width, 1.9),
    )
    x, limits = np.arange(len(order)), (-0.6, max(len(order), 3) - 0.4)
    drawn = bars.bar(x, counts, width=0.66, color=colours)
    bars.bar_label(drawn, [f"{count:,}" for count in counts], fontsize=7.5, padding=2)
    bars.set(xlim=limits, xticks=[], ylabel=f"Changed {what}", ylim=(0, 1.1 * counts.max()))
    bars.locator_params(axis="y", nbins=4, integer=True)

    bar, row = np.indices(patterns.shape).reshape(2, -1)
    fills = np.where(patterns.ravel(), np.array(colours)[bar], "#E4E7EB")
    dots.scatter(bar, row, s=52, c=fills, linewidths=0)
    last = len(subtypes) - 1 - patterns[:, ::-1].argmax(axis=1)
    dots.vlines(x, patterns.argmax(axis=1), last, colors=colours, linewidth=1.4)
    label_rows(dots, labels)
    dots.set(xlim=limits, xticks=[])
    dots.spines[:].set_visible(False)
    return figure
