"""The clinical columns, batches among them, that go with the groups."""

import logging
import re
from dataclasses import asdict, dataclass
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd

from ...analysis.clinical.association import association
from ...analysis.omics.enrichment import benjamini_hochberg
from ...loaders.cohorts.endpoints import heading
from ..records import Record, Stored
from ..results import Study

log = logging.getLogger(__name__)

_BATCH = re.compile(r"batch|platform|sequencer|(^|[^a-z])plate($|[^a-z])", re.IGNORECASE)
# From this effect size on, groups that go with a batch may be its artefact.
BATCH_EFFECT = 0.3
_MOST_TELLING = 20


@dataclass(frozen=True)
class Traits(Record):
    """Each clinical column against the groups.

    Attributes
    ----------
    associations
        ``trait batch test patients effect p fdr``, the strongest with an FDR under 0.05 first.
    batch
        The column that the user named as the batch.
    """

    ABSENT: ClassVar[str] = "The study has no clinical column to compare its groups with."

    associations: pd.DataFrame
    batch: Annotated[str | None, Stored("traits.batch")] = None

    @property
    def confounded_batches(self) -> list[str]:
        """The batch columns with which the groups go clearly and strongly."""
        table = self.associations
        strong = (table["p"] < 0.01) & (table["effect"] >= BATCH_EFFECT)
        return table.loc[table["batch"] & strong, "trait"].tolist()


def telling_traits(study: Study) -> pd.DataFrame:
    """The first rows of the associations, without a column that is another under other names.

    Where the user gave the groups, their own column tells nothing either.
    """
    table, grouping = study.require(Traits).associations.head(_MOST_TELLING), study.grouping
    earlier, is_telling = [grouping.labels] * grouping.origin.startswith("the column"), []
    for name, test in table[["trait", "test"]].to_numpy():
        values = study.cohort.clinical[name]
        is_telling.append(test == "Kruskal-Wallis" or not any(_recodes(values, o) for o in earlier))
        earlier.append(values)
    return table[is_telling] if any(is_telling) else table


def linked_traits(study: Study) -> list[str]:
    """The telling columns that go with the groups at an FDR under 0.05, batches aside."""
    if study.get(Traits) is None:
        return []
    table = telling_traits(study)
    return table.loc[(table["fdr"] < 0.05) & ~table["batch"], "trait"].tolist()


def _recodes(first: pd.Series, second: pd.Series) -> bool:
    known = first.notna().to_numpy() & second.notna().to_numpy()
    pairs = set(zip(first.to_numpy()[known], second.to_numpy()[known], strict=True))
    return 1 < len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def compare_traits(study: Study, batch: str | None, seed: int) -> Traits | None:
    """Without `batch`, the columns whose names speak of a batch or a platform are batches."""
    rows = []
    for name, trait in study.cohort.clinical.items():
        is_batch = name == batch if batch else bool(_BATCH.search(str(name)))
        # An endpoint is censored, so a plain comparison of its values would mislead.
        if heading(str(name)).is_outcome and not is_batch:
            continue
        if tested := association(study.labels, trait, categorical=is_batch, seed=seed):
            rows.append({"trait": name, "batch": is_batch, **asdict(tested)})
    if not rows:
        return None
    table = pd.DataFrame(rows)
    table["fdr"] = benjamini_hochberg(table["p"].to_numpy())
    # By chance alone, a column with many values or few patients has a large effect size.
    order = np.lexsort((table["trait"], -table["effect"], table["fdr"] >= 0.05))
    traits = Traits(table.iloc[order].reset_index(drop=True), batch)
    for name in traits.confounded_batches:
        noun = study.grouping.noun
        log.warning("The %ss follow the batch column %r, and may be its artefact.", noun, name)
    return traits
