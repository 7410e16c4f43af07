"""The figure and tables of `explore`: a molecule's network, in one layout for all subtypes."""

import re
from collections import Counter
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd

from ...study.groups.exploration import Neighbourhood
from ...study.molecules.features import NORMAL
from ...study.results import Study
from ...study.storage.commits import SUMMARY
from ...study.storage.outputs import staged_outputs
from ...study.storage.spreadsheet import write_tsv
from ..drawing.style import group_colour, save_figure, styled
from ..drawing.wiring import Panel, edge_heads, wiring_figure
from ..words import shortened

_ROWS = 12
_ENDINGS = (".svg", ".png", "_edges.tsv", "_nodes.tsv")
# A box: its molecule's id, and its steps downstream of the centre (negative: upstream).
Box = tuple[str, int]
# For each box, the row of the edge that leads towards the centre, and the box that it leads to.
Links = dict[Box, tuple[int, Box]]


def write_neighbourhood(
    study: Study, neighbourhood: Neighbourhood, folder: str | Path, *, overwrite: bool = False
) -> list[Path]:
    """Write the figure and the tables of `explore`.

    Parameters
    ----------
    study
        The study that was explored.
    neighbourhood
        The result of `explore`.
    folder
        Where to write NAME.svg, NAME.png, NAME_edges.tsv and NAME_nodes.tsv.
    overwrite
        Replace earlier files of this molecule. In a study's explore/, only edited ones need it.

    Returns
    -------
    The paths of the four files.

    Examples
    --------
    >>> write_neighbourhood(study, explore(study, store, "SIMTF1"), "figures")[0].name
    'SIMTF1.svg'
    """
    stem = re.sub(r"[^\w-]+", "_", neighbourhood.name)
    folder, names = Path(folder), [f"{stem}{ending}" for ending in _ENDINGS]
    renew = folder.name == "explore" and (folder.parent / SUMMARY).exists()
    with staged_outputs(folder, names, overwrite=overwrite, renew=renew) as draft:
        svg, png, edges, nodes = (draft / name for name in names)
        save_figure(lambda: neighbourhood_figure(study, neighbourhood), svg, png)
        write_tsv(neighbourhood.edges, edges)
        write_tsv(neighbourhood.nodes, nodes)
    return [folder / name for name in names]


@styled
def neighbourhood_figure(study: Study, neighbourhood: Neighbourhood) -> matplotlib.figure.Figure:
    """Draw a molecule's network in each group and in the normal samples, all in one layout.

    Parameters
    ----------
    study
        The study that was explored.
    neighbourhood
        The result of `explore`.

    Returns
    -------
    The figure, with the chosen neighbours or else those whose edges differ most between groups.

    Examples
    --------
    >>> neighbourhood_figure(study, explore(study, store, "SIMTF1")).savefig("SIMTF1.pdf")
    """
    molecules = neighbourhood.nodes.set_index("id")
    links = _choose(neighbourhood)
    centres = [(centre, 0) for centre in molecules.index[molecules["role"] == "centre"]]
    boxes = _arrange(centres, links)
    nodes = molecules.loc[[molecule for molecule, _ in boxes]]
    columns = np.array([step for _, step in boxes])
    nodes = nodes.assign(column=columns - columns.min()).reset_index()

    rows = neighbourhood.edges.iloc[[row for row, _ in links.values()]]
    # Sorting by step puts the regulator's box first.
    ends = [sorted((box, inner), key=lambda box: box[1]) for box, (_, inner) in links.items()]
    heads = edge_heads(rows["regulator_id"].map(molecules["kind"]), rows["sign"])
    edges = pd.DataFrame(
        {
            "start": [boxes.index(start) for start, _ in ends],
            "end": [boxes.index(end) for _, end in ends],
            "head": np.where(rows["role"] == "partner", "", heads),
        }
    )
    panels = []
    for group, samples in neighbourhood.groups.items():
        number = NORMAL if group == "normal" else int(group)
        name = shortened(study.grouping.name(number), 26) if number else "Normal"
        title = f"{name} (n = {samples:,})"
        values = nodes.assign(value=nodes[f"z_{group}"])
        correlated = edges.assign(r=rows[f"r_{group}"].to_numpy())
        panels.append(Panel(title, group_colour(study.grouping, number), values, correlated))
    note = f"{neighbourhood.name}: regulators on the left, targets on the right."
    if len(edges) < len(neighbourhood.edges):
        note += f" {len(edges)} of {len(neighbourhood.edges):,} edges"
        tested = rows["p"].notna().any() and not neighbourhood.drawn
        note += f", those that differ most between {study.grouping.noun}s." if tested else "."
    return wiring_figure(panels, label="Box: mean z-score", limit=1.5, note=note)


def _choose(neighbourhood: Neighbourhood) -> Links:
    """The first edges that fit, each with the edges that lead from it to the centre."""
    edges = neighbourhood.edges[
        neighbourhood.edges["regulator_id"] != neighbourhood.edges["target_id"]
    ]
    centres = neighbourhood.nodes["id"][neighbourhood.nodes["role"] == "centre"]
    side = np.where(edges["role"] == "target", 1, -1)
    outward = (side > 0) | ((edges["role"] == "partner") & edges["regulator_id"].isin(centres))
    first, second = edges["regulator_id"], edges["target_id"]
    outer = zip(np.where(outward, second, first), side * edges["depth"], strict=True)
    inner = zip(np.where(outward, first, second), side * (edges["depth"] - 1), strict=True)
    inward: Links = {}
    for row, box, parent in zip(edges.index, outer, inner, strict=True):
        inward.setdefault(box, (row, parent))

    links: Links = {}
    filled: Counter[int] = Counter()
    most = np.inf if neighbourhood.drawn else _ROWS
    for box in inward:
        if neighbourhood.drawn and box[0] not in neighbourhood.drawn:
            continue
        path: Links = {}
        while box in inward and box not in links:
            path[box] = inward[box]
            box = inward[box][1]
        if (box[1] == 0 or box in links) and all(filled[step] < most for _, step in path):
            links |= path
            filled.update(step for _, step in path)
    return links


def _arrange(centres: list[Box], links: Links) -> list[Box]:
    """The boxes, outwards from the centre and each in its parent's order, so no edges cross."""
    boxes = list(centres)
    for box in boxes:
        boxes.extend(outer for outer, (_, inner) in links.items() if inner == box)
    return boxes
