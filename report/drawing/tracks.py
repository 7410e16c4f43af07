"""Clinical columns as rows of colour above a heatmap, with their keys."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgba_array

from ...study.clinical.columns import as_levels
from ...study.clinical.traits import linked_traits
from ...study.results import Study
from ..presentation import Presentation
from ..words import number
from .levels import MOST_LEVELS, UNKNOWN, level_colours

_CHOSEN_TRACKS = 3
_QUANTITY = colormaps["YlGn"]


@dataclass(frozen=True)
class Track:
    """`colours` has a row of RGBA for each sample, and `key` the colour of each level."""

    title: str
    colours: np.ndarray
    key: dict[str, str]


def clinical_tracks(study: Study, samples: pd.Index) -> list[Track]:
    """The columns that the user chose, or else those that go most closely with the groups."""
    clinical, columns = study.cohort.clinical, study.require(Presentation).annotate
    if columns is None:
        linked = linked_traits(study)
        columns = [name for name in linked if clinical[name].nunique() <= 6][:_CHOSEN_TRACKS]
    colours = level_colours(study) if columns else {}
    return [_track(clinical[name], samples, colours) for name in columns if name in clinical]


def _track(column: pd.Series, samples: pd.Index, colours: dict[str, str]) -> Track:
    title, unknown = str(column.name), {"unknown": UNKNOWN} if column.hasnans else {}
    if column.nunique() > MOST_LEVELS and pd.api.types.is_numeric_dtype(column):
        marks = np.linspace(column.quantile(0.02), column.quantile(0.98), 5)
        shades = np.linspace(0.15, 1, len(marks))
        values = column.reindex(samples).to_numpy(float, na_value=np.nan)
        painted = _QUANTITY.with_extremes(bad=UNKNOWN)(np.interp(values, marks, shades))
        key = {number(mark): to_hex(_QUANTITY(s)) for mark, s in zip(marks, shades, strict=True)}
        return Track(title, painted, key | unknown)
    texts = as_levels(column)
    key = {level: colours[level] for level in sorted(texts.value_counts().index[:MOST_LEVELS])}
    codes, levels = pd.factorize(texts.reindex(samples))
    return Track(
        title, to_rgba_array([*(colours[n] for n in levels), UNKNOWN])[codes], key | unknown
    )
