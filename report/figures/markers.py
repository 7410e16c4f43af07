"""Heatmaps of the molecules that mark each group."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...loaders.errors import InputError
from ...study.groups.differential import Characterization
from ...study.molecules.features import grouped_values
from ...study.results import Study
from ..drawing.heatmap import heatmap_figure
from ..drawing.style import styled

MARKERS = 30


@styled
def marker_figure(study: Study, view: str | None = None, kind: str | None = None) -> Figure:
    """Draw a heatmap of the features that stand highest in one group above the next highest.

    Parameters
    ----------
    study
        A characterised study.
    view
        The view's name; by default that of the genes.
    kind
        Only features of this kind: mRNA, TF or miRNA.

    Returns
    -------
    The figure, with a column for each sample.

    Examples
    --------
    >>> marker_figure(study, kind="TF").savefig("markers.pdf")
    """
    changes = study.require(Characterization)
    view = view or changes.main_view
    features = changes.tests(view)[["feature", "name", "kind"]]
    features = features.drop_duplicates("feature").set_index("feature")
    names = features["name"] if kind is None else features["name"][features["kind"] == kind]
    if names.empty:
        raise InputError(f"The study tested no {kind or 'feature'} in a view {view!r}.")
    groups = [*changes.views[view].patients, *filter(None, [changes.versus])]
    markers = _markers(study, view, names, sorted(groups)) if len(groups) > 1 else names[:MARKERS]
    return feature_heatmap(study, view, markers)


@styled
def feature_heatmap(study: Study, view: str, names: pd.Series) -> Figure:
    """The features that index these names, in the groups and then the normals."""
    values, groups = grouped_values(study, view, names.index)
    return heatmap_figure(study, values.set_axis(names, axis=1), groups)


def _markers(study: Study, view: str, names: pd.Series, groups: list[int]) -> pd.Series:
    """Take turns between the groups, each with the feature that most exceeds all others in it."""
    values = study.cohort.views[view].values
    labels = study.labels[study.cohort.patients.get_indexer(values.index)]
    matrix, columns = values.to_numpy(), values.columns.get_indexer(names.index)
    # Products read the matrix where it lies; a selection copies it, which pays only for a few.
    if len(columns) < matrix.shape[1] / 4:
        matrix, columns = matrix[:, columns], slice(None)
    members = np.vstack([np.equal.outer(groups, labels), np.ones(len(labels))])
    means = (members / members.sum(axis=1, keepdims=True) @ matrix)[:, columns]
    variances = np.einsum("ij,ij->j", matrix, matrix)[columns] / len(matrix) - means[-1] ** 2
    means, spread = means[:-1], np.sqrt(np.maximum(variances, 1e-12))
    lead = np.diff(np.sort(means, axis=0)[-2:], axis=0)[0] / spread
    markers = pd.DataFrame({"group": means.argmax(axis=0), "lead": -lead}).sort_values("lead")
    markers["turn"] = markers.groupby("group").cumcount()
    leading = markers.sort_values(["turn", "lead"]).head(MARKERS).sort_values(["group", "turn"])
    return names.iloc[leading.index]
