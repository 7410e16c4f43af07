"""A study in memory: a cohort, its groups and all that has been worked out about them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..analysis.printing import Printable
from ..loaders.errors import InputError
from .cohort import Cohort
from .grouping import Grouping
from .records import PATIENTS, Record

R = TypeVar("R", bound=Record)


class _Tables(dict[str, pd.DataFrame]):
    """Prints as a list, without the tables that only the report reads."""

    def __repr__(self) -> str:
        shapes = {name: table.shape for name, table in self.items() if not name.startswith("_")}
        return "\n".join(f"{name}: {rows:,} x {width:,}" for name, (rows, width) in shapes.items())


@dataclass(frozen=True)
class Study(Printable):
    """The content of a study folder. Each step takes a study and returns a fuller one.

    Attributes
    ----------
    cohort
        The patients' prepared measurements and clinical data.
    summary
        What `summary.json` holds.
    tables
        Each TSV of the folder by name. "subtypes" has a row for each of the cohort's patients, in
        their order, and is always there.
    similarity
        Patients x patients, in the same order, where the groups came from one.

    Examples
    --------
    >>> study.grouping.sizes
    [70, 55, 40]
    """

    cohort: Cohort
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    similarity: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "tables", _Tables(self.tables))

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        grouping: Grouping,
        *records: Record | None,
        similarity: NDArray[np.float64] | None = None,
    ) -> Self:
        """A study of these groups, which hold every patient of the cohort."""
        summary = {"logrank_p": None, "permutation_p": None}
        tables = {PATIENTS: pd.DataFrame({"sample": cohort.patients})}
        return cls(cohort, summary, tables, similarity).with_records(grouping, *records)

    @cached_property
    def grouping(self) -> Grouping:
        """The patients' groups, with their names and colours."""
        return self.require(Grouping)

    @property
    def labels(self) -> NDArray[np.int64]:
        """Each patient's group, from 1."""
        return self.grouping.labels.to_numpy(dtype=np.int64)

    @property
    def k(self) -> int:
        """The number of groups."""
        return self.grouping.k

    @property
    def by_patient(self) -> pd.DataFrame:
        """What was found of each patient, as in subtypes.tsv, indexed by patient."""
        return self.tables[PATIENTS].set_index("sample")

    def get(self, record: type[R]) -> R | None:
        """The results of one step, or None if it was not run."""
        return record.read(self.summary, self.tables)

    def require(self, record: type[R]) -> R:
        """The results of a step that must have been run."""
        if (results := self.get(record)) is None:
            raise InputError(record.ABSENT)
        return results

    def with_records(self, *records: Record | None) -> Self:
        """A copy with these results, each in the place of any of its type. None adds nothing."""
        summary, tables = dict(self.summary), dict(self.tables)
        for record in filter(None, records):
            record.write(summary, tables)
        return replace(self, summary=summary, tables=tables)

    def without(self, *records: type[Record]) -> Self:
        """A copy that lacks the results of these steps."""
        summary, tables = dict(self.summary), dict(self.tables)
        for record in records:
            record.erase(summary, tables)
        return replace(self, summary=summary, tables=tables)

    def facts(self) -> dict[str, Any]:
        views = {name: f"{len(view.keep):,} features" for name, view in self.cohort.views.items()}
        survival = self.summary.get("permutation_p")
        found = {name: self.summary.get(name) for name in ("stability", "concordance")}
        if (groups := self.tables.get("replication")) is not None:
            found["replicated"] = self.grouping.named(groups["subtype"][groups["replicated"]])
        return {
            **self.grouping.facts(),
            "views": views,
            "log-rank p": "not tested" if survival is None else survival,
            **{name: value for name, value in found.items() if value is not None},
            "tables": [name for name in self.tables if not name.startswith("_")],
        }
