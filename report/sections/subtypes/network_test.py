"""Does the network help here?"""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from ....study.results import Study
from ....study.subtypes.checks import NetworkTest
from ...blocks import Figure, Section, Table
from ...drawing.layout import label_rows, panel_grid
from ...drawing.style import INK, MUTED, drawing_width, styled
from ...words import p_value

_NAMES = {"real": "Real network", "shuffled": "Hubs moved", "rewired": "Rewired, hubs kept"}


def sections(study: Study) -> list[Section]:
    if not (test := study.get(NetworkTest)):
        return []
    text = (
        "The method was run again with random networks. In the first kind, the places in the "
        "network are dealt to random molecules, so that the hubs move."
    )
    nulls = "with their nodes permuted"
    if test.rewired_p is not None:
        text += (
            " In the second, edges are swapped so that each molecule keeps its number of targets "
            "and regulators: hubs stay hubs, and only the finer wiring is lost."
        )
        nulls += " and as many rewired with degrees preserved"
    if test.patients < len(study.labels):
        text += f" All these runs used the same {test.patients:,} random patients."
    groups = test.runs.groupby("network", sort=False)
    rows = pd.DataFrame(
        {
            "Network": groups["network"].first().map(_NAMES),
            "Runs": groups.size(),
            "Median silhouette": groups["silhouette"].median(),
            "Median agreement": groups["agreement"].median(),
            "Median log-rank p": groups["logrank_p"].median(),
        }
    ).dropna(axis=1, how="all")
    blocks = [
        text,
        test.sentence,
        Figure(
            "network_test",
            "A dot for each random network, and a line for the real one. The answer rests on the "
            "silhouette alone. A series stops early once enough of its networks have done as well.",
            partial(network_test_figure, study),
        ),
        Table(
            "network_test",
            "The real network against the random ones. Agreement is the adjusted Rand index with "
            "the real network's subtypes; the log-rank p is by chi-square.",
            rows,
            formats={"Median log-rank p": p_value},
        ),
    ]
    method = (
        "The network's contribution was tested by comparing the mean silhouette width with that "
        f"from up to {test.networks} networks {nulls}, with sequential Monte Carlo p-values "
        "(Besag and Clifford 1991)."
    )
    return [Section("Does the network help?", blocks, trust=[test.sentence], methods=[method])]


@styled
def network_test_figure(study: Study) -> matplotlib.figure.Figure:
    """The real network's silhouette and survival among those of random networks.

    Parameters
    ----------
    study
        From `subtype`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> network_test_figure(study).savefig("network_test.svg")
    """
    table = study.require(NetworkTest).runs
    measures = {"Mean silhouette width": table["silhouette"]}
    if table["logrank_p"].notna().any():
        measures["Log-rank p (\N{MINUS SIGN}log10)"] = (
            -table["logrank_p"].clip(1e-300).map(np.log10)
        )
    kinds = [kind for kind in table["network"].unique() if kind != "real"]
    figure, panels = panel_grid(
        len(measures), len(measures), 0.4 + 0.5 * len(kinds), left=1.4, gap=0.3
    )
    label_rows(panels[0], [_NAMES[kind] for kind in kinds])
    for axes, (label, values) in zip(panels, measures.items(), strict=True):
        for row, kind in enumerate(kinds):
            dots = values[table["network"] == kind]
            axes.scatter(dots, row + np.linspace(-0.2, 0.2, len(dots)), 16, MUTED, alpha=0.7, lw=0)
        axes.axvline(values.iloc[0], color=INK, linewidth=1.5)
        axes.text(values.iloc[0], -0.65, "real", ha="center", va="bottom", fontweight="bold")
        axes.set(xlabel=label, yticks=[], ylim=(len(kinds) - 0.4, -0.6))
        axes.margins(x=0.08)
        axes.locator_params(axis="x", nbins=int(drawing_width() / 1.7))
    return figure
