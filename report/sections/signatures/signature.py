"""The search for a signature: the stable clusters, the winner, and the patients on it."""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from ....analysis.signatures.superparamagnetic import TEMPERATURES
from ....loaders.errors import InputError
from ....study.results import Study
from ....study.signatures.records import Signature, SignatureSearch
from ...blocks import Block, Figure, Heading, Section, Table
from ...drawing.dendrogram import clusters_at, draw_dendrogram, pruned
from ...drawing.heatmap import z_score_grid
from ...drawing.layout import add_panel
from ...drawing.style import INK, drawing_width, new_figure, styled
from ...drawing.tracks import clinical_tracks
from ...words import listing
from .signature_words import findings, grouping_method, search_methods, short_names, steadiness

# Greys and a red, as the other colours stand for the groups of patients.
_UNSTABLE, _STABLE, _CHOSEN = "#D5DAE0", "#6B7885", "#A61C3C"


def sections(study: Study) -> list[Section]:
    search, signature = study.get(SignatureSearch), study.get(Signature)
    clusters = [_clusters(study, search)] if search else []
    return [*clusters, _patients(study, signature)] if signature and signature.members else clusters


def _clusters(study: Study, search: SignatureSearch) -> Section:
    members = study.require(Signature).members
    blocks: list[Block] = [
        "Super-paramagnetic clustering treats the miRNAs as a magnet and heats it. Loose ties melt "
        "first, and a cluster is stable if it holds together over a range of temperatures.",
        Figure(
            "temperature",
            "The temperature diagram of the miRNAs, on all patients. Above: each band is a "
            "cluster, as thick as it has members; stable ones are dark, with their numbers. "
            "Below: the sizes of the four largest clusters.",
            partial(temperature_figure, study),
        ),
        *_cluster_table(search),
        Heading("Does the winner depend on the settings?"),
        "K is the number of neighbours to which each miRNA may be tied. The search was repeated "
        "with other values of K, and with other seeds.",
        _sensitivity_table(search),
    ]
    trust = [steadiness(study)]
    if not search.located:
        trust.append(
            "The graph has no genome coordinates for these miRNAs, so correlation alone scored the "
            "clusters. Load miRBase to add the genomic score."
        )
    if search.cluster != search.winner:
        trust.append(
            "This cluster was picked by hand. If survival guided the choice, every survival "
            "p-value below is too small."
        )
    if members and len(members) < search.min_size:
        trust.append("So small a cluster can owe its score to one shared transcript.")
    return Section(
        "miRNA clusters", blocks, () if members else findings(study), trust, search_methods(study)
    )


def _cluster_table(search: SignatureSearch) -> list[Block]:
    table = search.clusters.merge(search.cluster_origins)
    if table.empty:
        return ["No cluster is stable."]
    rows = {
        "Cluster": table["cluster"],
        "Size": table["size"],
        "Correlation": table["correlation"],
        "Genomic": table["genomic"],
        "Score": table["score"],
        "Found on patients": table["patients"],
        "Members": table["cluster"].map(search.members).map(short_names),
    }
    caption = (
        "The stable clusters. The score is the mean correlation of a cluster's pairs, on all "
        "patients, plus the share of its pairs that lie within 50 kb on the genome. A cluster "
        f"under {search.min_size} members cannot win, and comes last."
    )
    shown = max(15, search.cluster or 0)
    return [Table("clusters", caption, pd.DataFrame(rows), molecules=["Members"], shown=shown)]


def _sensitivity_table(search: SignatureSearch) -> Table:
    table = search.sensitivity
    rows = {
        "K": table["neighbours"],
        "Seed": table["seed"].astype(str)
        + np.where(search.this_run, "\N{NO-BREAK SPACE}(used)", ""),
        "Stable clusters": table["clusters"],
        "Score": table["score"],
        "Overlap": table["overlap"],
        "Best overlap": table["best_overlap"],
        "Winner": [short_names(m.split(","), 8) if m else "none" for m in table["members"]],
    }
    caption = "The winner of each run."
    if search.cluster:
        caption += (
            " Overlap is its Jaccard index with the signature. Best overlap is the highest of any "
            "stable cluster: where that is high, the signature was found even if it did not win."
        )
    else:
        del rows["Overlap"], rows["Best overlap"]
    return Table("cluster_sensitivity", caption, pd.DataFrame(rows), molecules=["Winner"])


def _patients(study: Study, signature: Signature) -> Section:
    blocks: list[Block] = [
        " ".join(findings(study)),
        Figure(
            "signature",
            "The signature's miRNAs, with a column for each patient. The trees are those of "
            "super-paramagnetic clustering: their branches part at the temperature on the axis.",
            partial(signature_figure, study),
            patient_level=True,
        ),
    ]
    if search := study.get(SignatureSearch):
        copies = search.mirna_tree.set_index("mirna")["stands_for"][signature.members]
        blocks += [
            f"{mirna} also stands for {listing(others.split(','))}, of the same mature sequence."
            for mirna, others in copies[copies != ""].items()
        ]
    return Section("The signature", blocks, findings(study), methods=[grouping_method(study)])


@styled
def temperature_figure(study: Study) -> matplotlib.figure.Figure:
    """The miRNAs' clusters as the temperature of super-paramagnetic clustering rises.

    Parameters
    ----------
    study
        From `signature`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> figure = temperature_figure(signature(cohort, store, depth=0, sweeps=100))
    """
    search = study.require(SignatureSearch)
    parting, step = search.mirna_tree["parting"].to_numpy(), TEMPERATURES[1]
    clusters = [clusters_at(parting, temperature) for temperature in TEMPERATURES]
    figure, across = new_figure(5.9), drawing_width() - 0.9
    bands, sizes = (
        add_panel(figure, 0.7, 0.35, across, 3.3),
        add_panel(figure, 0.7, 4.1, across, 1.3),
    )
    bands.sharex(sizes)
    bands.tick_params(labelbottom=False)
    _draw_bands(bands, search, clusters)
    largest = np.array(
        [np.sort(np.r_[counts, 0, 0, 0])[:-5:-1] for _, counts in clusters], dtype=float
    )
    largest[largest == 0] = np.nan
    for rank, (name, line) in enumerate(
        zip(("Largest", "2nd", "3rd", "4th"), largest.T, strict=True)
    ):
        style = {"alpha": 1 - 0.22 * rank, "linestyle": ("-", "--", "-.", ":")[rank]}
        sizes.plot(TEMPERATURES, line, color=INK, label=name, linewidth=1.2, **style)
    sizes.set(yscale="log", xlabel="Temperature", ylabel="Cluster size")
    sizes.set_xlim(-step / 2, min(TEMPERATURES[-1], parting.max() + step) + step / 2)
    sizes.yaxis.set_major_formatter("{x:g}")
    sizes.minorticks_off()
    sizes.legend(ncols=4, loc="lower right", bbox_to_anchor=(1, 0.97), fontsize=8, columnspacing=1)
    return figure


def _draw_bands(
    axes: Axes, search: SignatureSearch, clusters: list[tuple[np.ndarray, np.ndarray]]
) -> None:
    names, step = pd.Index(search.mirna_tree["mirna"]), TEMPERATURES[1]
    chosen, members = search.cluster, search.members
    stable = search.cluster_origins.query("depth == 0")
    tints, lettering = {}, {"color": "white", "ha": "center", "va": "center_baseline", "size": 8}
    for row in stable.to_dict("records"):
        first = TEMPERATURES.index(row["born"])
        leaves = names.get_indexer(pd.Index(members[row["cluster"]]))
        for moment in range(first, first + row["lifetime"]):
            starts, sizes = clusters[moment]
            heir = np.bincount(np.searchsorted(starts, leaves, side="right") - 1).argmax()
            start, size = starts[heir], sizes[heir]
            tints[moment, start] = _CHOSEN if row["cluster"] == chosen else _STABLE
            # A thin band has no room for its number.
            if moment == first + (row["lifetime"] - 1) // 2 and size >= len(names) / 40:
                axes.text(moment * step, start + size / 2, row["cluster"], lettering, weight="bold")

    boxes, colours, gap = [], [], min(0.4, len(names) / 600)
    for moment, (starts, sizes) in enumerate(clusters):
        left, right = (moment - 0.5) * step, (moment + 0.5) * step
        for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
            top, bottom = start + gap, start + size - gap
            boxes.append([(left, top), (right, top), (right, bottom), (left, bottom)])
            colours.append(tints.get((moment, start), _UNSTABLE))
    axes.add_collection(
        PolyCollection(boxes, facecolors=colours, edgecolors="face", linewidths=0.6)
    )
    axes.set(ylim=(len(names), 0), yticks=[], ylabel=f"{len(names):,} miRNAs")
    axes.spines["left"].set_visible(False)
    key = {"The signature": _CHOSEN, "Stable": _STABLE, "Not stable": _UNSTABLE}
    handles = [Patch(color=tint, label=name) for name, tint in key.items() if tint in colours]
    axes.legend(
        handles=handles,
        ncols=3,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        fontsize=8,
        handlelength=1,
    )


@styled
def signature_figure(study: Study) -> matplotlib.figure.Figure:
    """A heatmap of the signature's miRNAs in every patient, with their trees.

    Parameters
    ----------
    study
        From `signature`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> figure = signature_figure(signature(cohort, store, depth=0, sweeps=100))
    """
    signature, search = study.require(Signature), study.get(SignatureSearch)
    if (patients := signature.patient_tree) is None:
        raise InputError("The study has no signature to draw.")
    leaves = search.mirna_tree["mirna"] if search else pd.Series(signature.members)
    kept = np.flatnonzero(leaves.isin(signature.members))
    values = study.cohort.views[str(study.cohort.view_of("miRNA"))].values
    values = values.loc[patients["sample"], leaves.iloc[kept]]
    labels = study.grouping.labels.loc[values.index].to_numpy()

    tracks, tree = clinical_tracks(study, values.index), 0.1 * drawing_width() if search else 0
    grid = z_score_grid(
        study.grouping, values, labels, tracks, least=2.2, margins=(tree + 0.1, 1.2)
    )
    figure = grid.sheet.figure
    above = add_panel(figure, grid.left, 0.1, grid.right - grid.left, 1.05)
    draw_dendrogram(above, patients["parting"].to_numpy(), upright=True)
    above.set_ylabel("Temperature", size=7)
    if search:
        parting = pruned(search.mirna_tree["parting"].to_numpy(), kept)
        draw_dendrogram(add_panel(figure, 0.15, grid.top, tree, grid.tall), parting, upright=False)
    return figure
