"""Are the subtypes real? The test for structure, resampling, and the choice of k."""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ....study.results import Study
from ....study.subtypes.checks import DOUBTFUL, STABLE, ChoiceOfK, Stability, Structure
from ....study.subtypes.subtyping import Subtyping
from ...blocks import Block, Fact, Figure, Section, Table, joined
from ...drawing.heatmap import column_names
from ...drawing.layout import panel_grid
from ...drawing.style import INK, MUTED, drawing_width, styled
from ...words import listing

_CONFIDENT = 0.8
_CRITERIA = ("eigengap", "silhouette", "stability")


def sections(study: Study) -> list[Section]:
    if not study.get(Subtyping):
        return []
    if not study.get(ChoiceOfK):
        quick = (
            "This was a --quick run: it has not checked that the subtypes are more than arbitrary "
            "cuts, nor compared them with the clinical columns. A run without --quick does both."
        )
        return [Section("Checks", trust=[quick])]
    parts = [_structure(study), _resampling(study), _choice_of_k(study)]
    return [joined("Are the subtypes real?", parts)]


def _structure(study: Study) -> Section:
    if not (test := study.get(Structure)):
        return Section("Groups", trust=["There are too few patients to test for distinct groups."])
    blocks: list[Block] = [
        "Any method divides the patients, even where there is nothing to divide, and correlated "
        f"genes make such cuts look stable. So {test.patients:,} patients were compared with "
        "simulated single clouds that have the same correlations. A pass rules out one Gaussian "
        "cloud; it does not confirm the number of subtypes, and a strongly skewed continuum or a "
        "batch effect can pass too.",
        test.sentence,
    ]
    method = (
        "The null hypothesis of a single Gaussian cluster was tested at the 1% level, by ranking "
        f"the separation of the patients on up to ten principal components among {test.clouds} "
        "random rotations."
    )
    findings, trust = ([], [test.sentence]) if test.distinct else ([test.sentence], [])
    return Section("Groups or one cloud", blocks, findings, trust, [method])


def _resampling(study: Study) -> Section:
    if not (stability := study.get(Stability)):
        return Section("Resampling", trust=["The subtypes' stability was not tested."])
    table, draws = stability.subtypes, stability.resamples
    confident = (stability.confidence >= _CONFIDENT).mean()
    sentence = (
        f"Rerun on random 80% subsamples, the method agrees with itself at "
        f"{stability.agreement:.2f} (adjusted Rand index; 1 is perfect), and "
        f"{confident:.0%} of the patients keep their subtype at least {_CONFIDENT:.0%} of the time."
    )
    readings = np.array(stability.readings)
    if weak := table["subtype"].to_numpy()[readings != "stable"].tolist():
        verb = "is" if len(weak) == 1 else "are"
        sentence += f" {listing(study.grouping.named(weak))} {verb} not clearly stable."
    sentence = f"{sentence} {stability.caution(study.grouping)}".strip()
    rows = pd.DataFrame(
        {
            "Subtype": study.grouping.named(table["subtype"]),
            "Patients": table["patients"],
            "Mean confidence": table["mean_confidence"],
            "Stability": table["stability"],
            "Reading": readings,
        }
    )
    blocks = [
        sentence,
        Table(
            "stability",
            "Each subtype's stability: its mean overlap (Jaccard index) with the most similar "
            f"group of each rerun. It is stable from {STABLE}, and dissolves under {DOUBTFUL}.",
            rows,
        ),
        Figure(
            "confidence",
            "Each patient's confidence: how often they kept their subtype, in those of the "
            f"{draws} reruns that included them. subtypes.tsv gives it by name.",
            partial(confidence_figure, study),
            patient_level=True,
        ),
    ]
    method = (
        f"Stability was the mean adjusted Rand index between the subtypes and {draws} reruns of "
        "the weighting and clustering on 80% of the patients, and for each subtype the mean "
        "Jaccard index (Hennig 2007)."
    )
    facts = [
        Fact(number, "Stability", f"{reading.capitalize()} under resampling ({index:.2f})")
        for number, index, reading in zip(
            table["subtype"], table["stability"], readings, strict=True
        )
    ]
    return Section("Resampling", blocks, trust=[sentence], methods=[method], facts=facts)


def _choice_of_k(study: Study) -> Section | None:
    table = study.require(ChoiceOfK).criteria.set_index("k")
    if len(table) < 2:
        return None
    # Where a criterion is nearly as good at the study's k as at its best, it agrees.
    best = {
        name: study.k if values.get(study.k, -1) >= 0.98 * values.max() else values.idxmax()
        for name, values in table.items()
    }
    if set(best.values()) == {study.k}:
        sentence = f"The {listing(best)} agree on {study.k} subtypes."
    else:
        votes = "; ".join(
            f"{k} by {listing(name for name in best if best[name] == k)}"
            for k in dict.fromkeys(best.values())
        )
        sentence = f"The best number of subtypes is {votes}. This study has {study.k}."
    caption = (
        "The criteria for each number of subtypes; higher is better, and the study's number is "
        "marked. Silhouette and stability tend to favour few subtypes. Survival plays no part."
    )
    blocks = [sentence, Figure("choice_of_k", caption, partial(choice_of_k_figure, study))]
    return Section("How many subtypes", blocks, trust=[sentence])


@styled
def confidence_figure(study: Study) -> matplotlib.figure.Figure:
    """How often each patient kept its subtype under resampling.

    Parameters
    ----------
    study
        From `subtype`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> confidence_figure(study).savefig("confidence.svg")
    """
    confidence, grouping = study.require(Stability).confidence.to_numpy(), study.grouping
    figure, [axes] = panel_grid(1, 1, 1.6, left=0.75)
    gap, sizes = len(study.labels) / 60, np.array(grouping.sizes)
    starts = np.cumsum([0, *(sizes + gap)])
    inches = (sizes + gap) / starts[-1] * (drawing_width() - 0.95)
    names = column_names(grouping, grouping.numbers, inches)
    for number, name, start, size in zip(grouping.numbers, names, starts, sizes, strict=False):
        heights, counts = np.unique(confidence[study.labels == number], return_counts=True)
        edges, colour = start + np.cumsum([0, *counts[::-1]]), grouping.colour(number)
        axes.stairs([1], edges[[0, -1]], fill=True, color=colour, alpha=0.15)
        axes.stairs(heights[::-1], edges, fill=True, color=colour)
        axes.text(start + size / 2, 1.04, name, ha="center", size=8)
    axes.set(xticks=[], xlim=(-gap, starts[-1] - gap), ylim=(0, 1), ylabel="Confidence")
    axes.set(xlabel="Patients, by subtype", yticks=[0, 0.5, 1])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


@styled
def choice_of_k_figure(study: Study) -> matplotlib.figure.Figure:
    """The eigengap, silhouette and stability for each number of subtypes.

    Parameters
    ----------
    study
        From `subtype`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> choice_of_k_figure(study).savefig("choice_of_k.svg")
    """
    table = study.require(ChoiceOfK).criteria.set_index("k")
    names = [name for name in _CRITERIA if name in table]
    figure, panels = panel_grid(len(names), len(names), 1.6, left=0.55, gap=0.5)
    for axes, name in zip(panels, names, strict=True):
        axes.axvline(study.k, color=MUTED, alpha=0.2, linewidth=14)
        axes.plot(table.index, table[name], "o-", color=INK, markersize=4, linewidth=1)
        axes.set(title=name.capitalize(), xlabel="Subtypes", xticks=table.index)
        axes.set_ylim(min(0, table[name].min()), None if name == "eigengap" else 1.05)
        axes.margins(x=0.1)
        axes.locator_params(axis="y", nbins=3, steps=[1, 2, 5, 10])
    return figure
