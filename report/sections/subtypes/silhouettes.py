"""The subtypes themselves: their sizes, their silhouettes and the patients' similarity."""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import PowerNorm

from ....analysis.arrays import even_sample
from ....loaders.errors import InputError
from ....study.molecules.features import MIN_GROUP
from ....study.results import Study
from ....study.subtypes.subtyping import Subtyping
from ...blocks import Figure, Section, Table
from ...drawing.heatmap import cell_grid
from ...drawing.layout import add_panel
from ...drawing.style import INK, drawing_width, styled
from ...words import listing

# A larger cohort's similarity is drawn for an even sample of its patients.
_MOST_DRAWN = 1200
# Few shades make a file that is small and quick to write.
_GREYS = colormaps["Greys"].resampled(12)


def sections(study: Study) -> list[Section]:
    grouping, subtyping = study.grouping, study.get(Subtyping)
    widths, noun = grouping.silhouette, grouping.noun
    if grouping.k < 2 or grouping.continuum or widths is None or study.similarity is None:
        return []
    by_group = widths.groupby(grouping.labels)
    rows = pd.DataFrame(
        {
            noun.capitalize(): grouping.named(by_group.size().index),
            "Patients": by_group.size(),
            "Core patients": grouping.core.groupby(grouping.labels).sum(),
            "Mean silhouette": by_group.mean(),
        }
    )
    mean, core, findings = widths.mean(), grouping.core.mean(), []
    if subtyping:
        sizes = listing(grouping.sizes)
        findings = [f"The {len(widths):,} patients fall into {study.k} subtypes, of sizes {sizes}."]
        if subtyping.k_chosen_by == "eigengap":
            findings[0] += f" No number was asked for, so the eigengap chose {study.k}."
    blocks = [
        f"A patient's silhouette width runs from \N{MINUS SIGN}1 to 1. It is positive for a core "
        f"patient, who is more similar to their own {noun} than to any other.",
        Table("subtypes", f"The {noun}s; subtypes.tsv has a row for each patient.", rows),
        Figure(
            "silhouettes",
            "Left: the similarity of every pair of patients; a clear group is a dark block on "
            "the diagonal. Right: the same patients' silhouette widths, with their mean dashed.",
            partial(silhouette_figure, study),
            patient_level=True,
        ),
    ]
    trust = (
        f"The mean silhouette width is {mean:.2f}, and {core:.0%} of the patients are closer to "
        f"their own {noun} than to any other. It is measured on the similarity that made the "
        "groups, so it describes them and does not show that they are real."
    )
    if tiny := grouping.named(rows.index[rows["Patients"] < MIN_GROUP]):
        trust += f" With under {MIN_GROUP} patients, {listing(tiny)} may be no more than outliers."
    return [Section(f"The {noun}s", blocks, findings=findings, trust=[trust])]


@styled
def silhouette_figure(study: Study) -> matplotlib.figure.Figure:
    """The similarity of every pair of patients, beside their silhouette widths.

    Parameters
    ----------
    study
        From `subtype`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> silhouette_figure(study).savefig("silhouette.svg")
    """
    grouping, similarity = study.grouping, study.similarity
    if similarity is None or grouping.continuum or grouping.silhouette is None:
        raise InputError("These groups are not clusters, so they have no silhouettes.")
    widths = grouping.silhouette.to_numpy()
    order = np.lexsort((-widths, study.labels))
    order = order[even_sample(len(order), _MOST_DRAWN)]
    labels, shown = study.labels[order], similarity[np.ix_(order, order)]
    np.fill_diagonal(shown, np.nan)
    low, high = np.nanquantile(shown, [0.01, 0.98])

    cells = _GREYS(PowerNorm(0.5, low, high)(np.nan_to_num(shown, nan=high)), bytes=True)
    side = 0.58 * drawing_width() - 0.6
    grid = cell_grid(grouping, cells, labels, [], side, (0, 0, 0.42 * drawing_width()), below=0.4)
    grid.draw_scale(_GREYS, "Similarity", {0.04: "low", 0.96: "high"})
    grid.sheet.write(grid.left - 0.12, grid.top + side / 2, "Patients", "center", 9, rotation=90)
    figure, start = grid.sheet.figure, grid.right + 0.8
    right = add_panel(figure, start, grid.top, drawing_width() - start - 0.2, side)
    for subtype in np.unique(labels):
        rows = np.flatnonzero(labels == subtype)
        right.fill_betweenx(
            np.r_[rows, rows[-1] + 1] - 0.5,
            widths[order][np.r_[rows, rows[-1]]],
            step="post",
            color=grouping.colour(subtype),
            linewidth=0,
        )
    right.axvline(widths.mean(), color=INK, linestyle="--", linewidth=0.8)
    right.set(xlabel="Silhouette width", yticks=[], xlim=(min(0, widths.min()) - 0.02, 1))
    right.set_ylim(len(order) - 0.5, -0.5)
    right.spines["left"].set_visible(False)
    return figure
