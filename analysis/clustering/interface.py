"""What a clustering method is and returns, and a method bound to a cohort's views."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..arrays import Floats, Integers
from ..errors import AnalysisError
from ..printing import Printable
from .kernel import check_pairwise_memory
from .settings import Settings
from .spectral import check_k, eigengaps
from .views import Views, cohort_size


@dataclass(frozen=True)
class Clustering(Printable):
    """Subtypes, and what they were found from.

    Attributes
    ----------
    labels
        Each patient's subtype, numbered by size from 1. `subtypes` has them by name.
    similarity
        Patients x patients.
    weights
        For each view, the weights of its features, which sum to 1.
    eigengap
        That of the similarity at this k. A method may leave it out.
    patients
        The patients' names, if a view was a DataFrame.

    Examples
    --------
    >>> result = cluster([cohort.views["mrna"].filtered], method="snf", k=3)
    >>> result.k, result.subtypes.index.equals(cohort.patients)
    (3, True)
    """

    labels: Integers
    similarity: Floats
    weights: list[Floats]
    eigengap: float | None = None
    patients: pd.Index | None = None

    @property
    def k(self) -> int:
        """The number of subtypes."""
        return int(self.labels.max())

    @property
    def subtypes(self) -> pd.Series:
        """The labels, by the patients' names."""
        return pd.Series(self.labels, self.patients, name="subtype")

    def facts(self) -> dict[str, Any]:
        sizes = self.subtypes.value_counts().sort_index().tolist()
        return {"patients": len(self.labels), "sizes": sizes, "eigengap": self.eigengap}


@dataclass(frozen=True)
class Method:
    """A way to find subtypes, as `method` registers it."""

    function: Callable[..., list[Clustering]]
    title: str
    description: str
    reads: tuple[str, ...]
    network: Literal["rank", "links"] | None
    partial: bool
    slow: bool
    matrices: int

    @property
    def name(self) -> str:
        """Its key in METHODS."""
        return self.function.__name__

    @property
    def keywords(self) -> dict[str, Any]:
        """The parameters that only this method has, with their defaults."""
        parameters = signature(self.function).parameters.values()
        return {one.name: one.default for one in parameters if one.kind is one.KEYWORD_ONLY}

    def __call__(
        self, views: Views, ks: Sequence[int], settings: Settings, **keywords: Any
    ) -> list[Clustering]:
        """One clustering for each k."""
        size = cohort_size(views)
        for k in ks:
            check_k(k, size)
        if not self.partial and any(len(view.patients) < size for view in views):
            raise AnalysisError(f"{self.title} needs every view of every patient; NEMO does not.")
        return self.function(views, ks, settings, **keywords)


@dataclass(frozen=True)
class Procedure:
    """A method with its views and parameters: all that is needed to cluster, and to do so again."""

    method: Method
    views: Views
    settings: Settings = field(default_factory=Settings)
    keywords: Mapping[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        """The number of patients."""
        return cohort_size(self.views)

    @property
    def matrices(self) -> int:
        """How many patients x patients matrices a run holds at its peak."""
        return len(self.views) + 1 + self.method.matrices

    @property
    def parameters(self) -> dict[str, Any]:
        """The value of each parameter that the method reads, and the seed."""
        shared = {name: getattr(self.settings, name) for name in (*self.method.reads, "seed")}
        return shared | self.method.keywords | dict(self.keywords)

    def run(self, ks: Sequence[int]) -> list[Clustering]:
        """One clustering for each k."""
        return self.method(self.views, ks, self.settings, **self.keywords)

    def candidates(self, ks: Sequence[int]) -> dict[int, Clustering]:
        """The clustering for each k with its eigengap, if the machine has the memory."""
        check_pairwise_memory(self.size, self.matrices)
        results = self.run(ks)
        if all(result.eigengap is not None for result in results):
            return dict(zip(ks, results, strict=True))
        if all(result.similarity is results[0].similarity for result in results):
            gaps = eigengaps(results[0].similarity, ks)
        else:
            gaps = [eigengaps(one.similarity, [k])[0] for one, k in zip(results, ks, strict=True)]
        return {k: replace(results[at], eigengap=float(gaps[at])) for at, k in enumerate(ks)}

    def for_reruns(self) -> Self:
        """With values in single precision, which distances and fusion then keep to, for speed."""
        views = [replace(view, values=view.values.astype(np.float32)) for view in self.views]
        return replace(self, views=views)

    def among(self, patients: Integers) -> Self:
        """This procedure in a cohort of only these patients (ascending)."""
        neighbours = min(self.settings.neighbours, len(patients) - 1)
        views = [view.among(patients) for view in self.views]
        return replace(self, views=views, settings=replace(self.settings, neighbours=neighbours))


def widest_gap(candidates: Mapping[int, Clustering]) -> int:
    """The k with the widest eigengap.

    A consensus matrix has a gap of 1 at every k on which its runs agree; the finest of those wins.
    """
    gaps = {k: result.eigengap or 0 for k, result in candidates.items()}
    return max(k for k, gap in gaps.items() if gap >= min(max(gaps.values()), 0.98))
