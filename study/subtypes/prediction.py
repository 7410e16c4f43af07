"""New patients, assigned to the subtypes of a finished study."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...analysis.arrays import Floats, Integers
from ...analysis.clustering.assignment import LEAST_COVERAGE, ROWS_AT_ONCE, place, subtype_steps
from ...analysis.clustering.settings import Settings
from ...analysis.reliability.residuals import FEWEST_IN_BATCH, FEWEST_JUDGED, Platform
from ...loaders.cohorts.audit import some
from ...loaders.errors import InputError
from ..cohorts.reading import read_new_patients
from ..results import Study
from .checks import Stability, Structure
from .subtyping import Subtyping

log = logging.getLogger(__name__)

_VALIDATE = "For a cohort from another platform or laboratory, use `regfuse validate`."


def predict(
    study: Study, views: Mapping[str, pd.DataFrame | str | Path], *, allow_shift: bool = False
) -> pd.DataFrame:
    """Assign new patients from the study's own platform to its subtypes, each with a confidence.

    A patient's subtype does not depend on the other new patients. Five or more that are shifted
    from the study together are refused: another platform or laboratory needs `validate`.

    Parameters
    ----------
    study
        From `subtype`.
    views
        Any of the study's views: files, or tables as `read_new_patients` gives them.
    allow_shift
        Assign a batch although it is shifted from the study.

    Returns
    -------
    ``sample subtype confidence unlike_study remoteness views coverage``, each subtype's score, and
    `novelty`. `confidence` is the gap between the two highest scores. `unlike_study` says that
    `remoteness` or `novelty` passes 1. A patient with too few of the features has no subtype.

    Examples
    --------
    >>> predict(study, {"mrna": "demo/inputs/mrna.tsv"}).columns[:3].tolist()
    ['sample', 'subtype', 'confidence']
    """
    subtyping = study.get(Subtyping)
    if subtyping is None or study.similarity is None:
        raise InputError(f"Only a study from `regfuse subtype` can predict. {_VALIDATE}")
    if unknown := views.keys() - study.cohort.views.keys():
        raise InputError(f"The study has no view {some(unknown)}: {some(study.cohort.views, 9)}.")
    tables = {name: view for name, view in views.items() if isinstance(view, pd.DataFrame)}
    if files := {name: view for name, view in views.items() if name not in tables}:
        tables |= read_new_patients(study.cohort, files)
    for name, new in tables.items():
        if repeated := [*new.index[new.index.duplicated()], *new.columns[new.columns.duplicated()]]:
            raise InputError(f"The new {name} values name {some(repeated)} more than once.")
    settings = Settings.among(subtyping.parameters)
    # More neighbours than a subtype has patients would always reach into the others.
    neighbours = min(settings.neighbours, max(2, len(study.labels) // study.k))
    settings = replace(settings, neighbours=neighbours)
    samples = pd.Index(sorted({sample for view in tables.values() for sample in view.index}))

    steps = subtype_steps(study.similarity, study.labels)
    scores = np.zeros((len(samples), study.k))
    coverage, remoteness, novelty = (pd.DataFrame(index=samples) for _ in range(3))
    all_weights = subtyping.weights.set_index(["view", "feature"])["weight"]
    for name, view in study.cohort.clustered_views.items():
        features = view.keep.index[view.keep]
        weights = all_weights.loc[name].reindex(features).to_numpy()
        if name in views and weights.any():
            new = tables[name].reindex(index=samples, columns=features, copy=False)
            values, new = view.coordinates, view.assay.embed(new.to_numpy(dtype=float))
            placed = place(values, weights, new, settings)
            rows = study.cohort.patients.get_indexer(view.values.index)
            scores += placed.coverage[:, None] * (placed.affinities @ steps[rows])
            coverage[name], remoteness[name] = placed.coverage, placed.remoteness
            if view.assay.is_expression and min(values.shape) >= FEWEST_JUDGED:
                usable = np.flatnonzero(placed.coverage >= LEAST_COVERAGE)
                novelty[name] = _novelty(view.assay.title, values, new, usable, allow_shift)

    used = remoteness.notna()
    placeable = used.any(axis=1).to_numpy()
    if not placeable.any():
        raise InputError(
            f"No new patient has the features that hold {LEAST_COVERAGE:.0%} of a view's weight "
            f"in this study; its weights.tsv lists them. {_VALIDATE}"
        )
    scores /= np.where(placeable, scores.sum(axis=1), np.nan)[:, None]
    ordered = np.sort(scores, axis=1)
    table = pd.DataFrame(
        {
            "subtype": pd.Series(scores.argmax(axis=1) + 1, samples, "Int64").where(placeable),
            "confidence": ordered[:, -1] - ordered[:, -2],
            "unlike_study": (remoteness > 1).any(axis=1) | (novelty > 1).any(axis=1),
            "remoteness": remoteness.max(axis=1),
            "views": [",".join(used.columns[row]) for row in used.to_numpy()],
            "coverage": coverage.where(used).mean(axis=1),
            **{f"score_{number}": column for number, column in enumerate(scores.T, 1)},
            "novelty": novelty.max(axis=1).astype(float).round(2),
        }
    )
    _warn(study, table)
    # The last digits of a matrix product depend on the size of the batch.
    return table.round(6).rename_axis("sample").reset_index()


def _novelty(title: str, values: Floats, new: Floats, rows: Integers, allow_shift: bool) -> Floats:
    """That of these rows of `new`, unless they are shifted from the study as a batch."""
    platform, novelty = Platform.of(values), np.full(len(new), np.nan)
    for start in range(0, len(rows), ROWS_AT_ONCE):
        block = rows[start : start + ROWS_AT_ONCE]
        novelty[block] = platform.novelty(new[block])
    if len(rows) >= FEWEST_IN_BATCH and (shift := platform.shift(new, rows)) > 1:
        problem = (
            f"The new {title} values are shifted from the study's as a batch, by {shift:.1f} times "
            "what its own patients could explain, so their subtypes would be wrong."
        )
        if not allow_shift:
            raise InputError(f"{problem} {_VALIDATE} `allow_shift=True` assigns them anyway.")
        log.warning("%s", problem)
    return novelty


def _warn(study: Study, table: pd.DataFrame) -> None:
    troubles = {
        "No subtype, for lack of the study's features": table["subtype"].isna(),
        "Unlike any patient of the study, so the subtype means little": table["unlike_study"],
        "Assigned from under half of the features' weight": table["coverage"] < 0.5,
    }
    for trouble, flags in troubles.items():
        if flags.any():
            log.warning(
                "%s (%d of %d): %s", trouble, flags.sum(), len(flags), some(table.index[flags])
            )
    if (stability := study.get(Stability)) and (
        weak := [number for number in stability.dissolving if table["subtype"].eq(number).any()]
    ):
        names = ", ".join(study.grouping.named(weak))
        log.warning("Dissolved when the study was resampled, whatever the confidence: %s", names)
    if (structure := study.get(Structure)) and not structure.distinct:
        log.warning(
            "The study's subtypes are not clearly distinct; they may be cuts in a continuum."
        )
