"""What a study of a risk score holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

import pandas as pd

from ...analysis.arrays import CLIP
from ...analysis.clinical.increment import Increment
from ...loaders.errors import InputError
from ..records import Record, Stored


@dataclass(frozen=True)
class Prognosis(Record):
    """A risk score.

    Attributes
    ----------
    risk
        Each patient's log hazard ratio, from a model that has not seen its survival.
    coefficients
        ``view feature coefficient mean sd``, of the model of all patients; the largest first.
    concordance, p
        Harrell's C of `risk`, and its p-value from permuting the whole procedure.
    chance
        The `concordance` under each permutation.
    endpoint
        What the score was fitted to.
    increment
        What it adds to the `covariates`, where there are any.
    """

    SECTION: ClassVar[str] = "prognosis"
    ABSENT: ClassVar[str] = "This needs a study from `regfuse prognosis`."

    risk: pd.Series
    coefficients: pd.DataFrame
    concordance: Annotated[float, Stored("concordance")]
    p: float
    chance: Annotated[pd.DataFrame, Stored("permutations")]
    endpoint: str
    patients: int
    events: int
    features: int
    size: int | None
    folds: int
    degrees: float
    seed: int
    covariates: list[str] = field(default_factory=list)
    increment: Increment | None = None

    def score(self, views: Mapping[str, pd.DataFrame]) -> pd.Series:
        """The risk of new patients, from z-scores under the study's names of views and features.

        A feature or a view that is absent counts as average.
        """
        weights = self.coefficients.set_index("feature").groupby("view")["coefficient"]
        parts = [
            views[str(view)].clip(-CLIP, CLIP).mul(coefficients, axis=1).sum(axis=1)
            for view, coefficients in weights
            if view in views
        ]
        if not parts:
            raise InputError("The new patients have none of the views of the risk score.")
        return pd.concat(parts, axis=1).sum(axis=1).rename("risk")
