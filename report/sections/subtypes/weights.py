"""The network of this cohort, and the weight that it gave each feature."""

from functools import partial

import matplotlib.figure
import pandas as pd

from ....loaders.errors import InputError
from ....study.molecules.network import Network
from ....study.molecules.ranking import Ranking
from ....study.results import Study
from ....study.subtypes.subtyping import Subtyping
from ...blocks import Block, Figure, Section, Table
from ...drawing.layout import fitted, label_rows, panel_grid, widest
from ...drawing.style import INK, drawing_width, styled
from ...words import listing

_TOP = 15
_FEW_CONNECTED = 0.25


def sections(study: Study) -> list[Section]:
    subtyping, ranking = study.get(Subtyping), study.get(Ranking)
    if not subtyping or not ranking:
        return []
    weights, views = subtyping.weights, study.cohort.views
    origin = ranking.ranking.file if ranking.ranking else "the network"
    counts = weights["view"].value_counts()
    known = listing(
        f"{ranking.known.get(view, 0):,} of the {counts[view]:,} {views[view].assay.noun}"
        for view in study.cohort.clustered_views
        if view in counts
    )
    text, trust = f"Of what passed the filter, {origin} knows {known}.", []
    if ranking.connected is not None:
        linked = f"{ranking.connected:,} of the {len(weights):,} features"
        genes = f" with {ranking.unmeasured:,} genes" if ranking.unmeasured else ""
        text += f" {ranking.edges:,} directed edges link {linked}{genes}."
        if ranking.connected < _FEW_CONNECTED * len(weights):
            trust.append(f"The network links only {linked}; all others share the lowest rank.")
    blocks: list[Block] = [text]
    if len(_uneven(weights)):
        caption = (
            "The features that count most in the distance between patients, as a share of their "
            "view's weight."
        )
        if weights["kind"].isin(["TF", "miRNA"]).any():
            caption += " Transcription factors and miRNAs are dark."
        if ranking.edges and subtyping.parameters.get("beta", 1) >= 0.5:
            caption += (
                " Much of the weight comes from the network, so it marks well-connected regulators "
                "rather than this cohort's biology."
            )
        blocks.append(Figure("weights", caption, partial(weights_figure, study)))
    if ranking.interactions is not None:
        caption = (
            "Interactions in each source, and how many of them were found: both ends are features "
            "of this cohort. A pair that several sources report counts once in the ranking."
        )
        rows = _interactions(ranking.interactions, study.require(Network))
        blocks.append(Table("interactions", caption, rows, shown=10))
    return [Section("Network and weights", blocks, trust=trust)]


def _named_weights(study: Study) -> pd.DataFrame:
    """The weights, in the order of the views, with each feature's current name."""
    weights, ranking = study.require(Subtyping).weights, study.get(Ranking)
    weights = pd.concat(
        [weights.loc[weights["view"] == view] for view in study.cohort.clustered_views]
    )
    if not ranking or ranking.molecules is None:
        return weights.assign(name=weights["feature"])
    return weights.merge(ranking.molecules[["view", "feature", "name"]], how="left")


def _uneven(weights: pd.DataFrame) -> pd.DataFrame:
    """A view that the method ignores, or weights evenly, has nothing to show."""
    return weights[weights.groupby("view")["weight"].transform("nunique") > 1]


def _interactions(table: pd.DataFrame, network: Network) -> pd.DataFrame:
    """The paper's Table 1, with TFs and mRNAs together as targets."""
    target = table["target_kind"].where(table["target_kind"] == "miRNA", "gene")
    kind = (table["regulator_kind"] + " \N{RIGHTWARDS ARROW} " + target).where(
        table["directed"], "protein \N{EN DASH} protein"
    )
    titles = {source.source: source.title for source in network.sources if not source.added_later}
    source = table["source"].replace(titles)
    rows = table.groupby([kind.rename("Interaction"), source.rename("Source")])[["total", "found"]]
    return rows.sum().rename(columns=str.capitalize).reset_index()


@styled
def weights_figure(study: Study) -> matplotlib.figure.Figure:
    """The features that count most in the distance between patients.

    Parameters
    ----------
    study
        From `subtype`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> weights_figure(study).savefig("weights.svg")
    """
    views = list(_uneven(_named_weights(study)).groupby("view", sort=False))
    if not views:
        raise InputError("This method gives every feature the same weight.")
    tops = [features.head(_TOP) for _, features in views]
    names = [[fitted(str(n).removeprefix("hsa-"), 1.1, 8) for n in top["name"]] for top in tops]
    left = max(widest(part, 8) for part in names) + 0.15
    figure, panels = panel_grid(len(views), min(2, len(views)), 2.5, left=left, gap=left + 0.15)
    for axes, (view, _), top, labels in zip(panels, views, tops, names, strict=True):
        shades = [INK if kind in ("TF", "miRNA") else "#B8C2CC" for kind in top["kind"]]
        axes.hlines(range(len(top)), 0, 100 * top["weight"], shades, linewidth=8.5)
        label_rows(axes, labels, 8)
        axes.set(xlim=(0, None), xlabel="Share of the weight (%)")
        axes.set_title(study.cohort.views[str(view)].assay.title)
        axes.locator_params(axis="x", nbins=int(drawing_width() / 1.6))
    return figure
