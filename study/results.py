"""A study in memory: a cohort and all that has been worked out about it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .cohort import Cohort


@dataclass(frozen=True)
class Study:
    """The content of a study folder. Each step takes a study and returns a fuller one.

    Attributes
    ----------
    summary : what `summary.json` holds.
    tables : results by name, each with a plain index. "subtypes" has a row for each of the
        cohort's patients, in their order, and is always there.
    similarity : patients x patients, in the same order.
    """

    cohort: Cohort
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    similarity: NDArray[np.float64] | None = None

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each patient's subtype, from 1."""
        return self.tables["subtypes"]["subtype"].to_numpy(dtype=np.int64)

    @property
    def k(self) -> int:
        """The number of subtypes."""
        return self.summary["k"]

    def with_results(
        self,
        *,
        summary: dict[str, Any] | None = None,
        tables: dict[str, pd.DataFrame] | None = None,
    ) -> Self:
        """A copy in which these entries are added or replaced."""
        return replace(
            self, summary=self.summary | (summary or {}), tables=self.tables | (tables or {})
        )
