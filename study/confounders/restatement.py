"""Whether the groups follow tumour purity, or only restate a clinical column."""

import logging
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..cohort import Cohort
from ..records import Record
from ..results import Study

log = logging.getLogger(__name__)

ESTIMATED_PURITY = "immune and stromal genes"
# A column restates the groups if it spares this share of the errors of guessing the largest one.
_RESTATES = 0.75
# The groups follow purity if they account for this share of the variance of its ranks.
_FOLLOWS = 0.2
_MOST_GRADES, _MOST_CODES = 5, 20
_FEWEST_PATIENTS, _PATIENTS_PER_BIN = 20, 15
_PURITY = re.compile(
    r"purity|cellularity|tumou?r.?(content|fraction|nuclei|cells?)"
    r"|(^|[^a-z])(cpe|(estimate|stromal|immune).?score)($|[^a-z])",
    re.IGNORECASE,
)
# Genes of leukocytes and of fibroblasts, which tumour cells of epithelial origin hardly express.
_OTHER_CELLS = (
    *("PTPRC", "CD53", "LAPTM5", "CORO1A", "LCP2", "TYROBP", "FCER1G", "CD48", "CD2", "C1QA"),
    *("DCN", "LUM", "COL1A2", "COL3A1", "COL6A3", "FBN1", "PDGFRB", "CDH11"),
)


@dataclass(frozen=True)
class Confounders(Record):
    """Purity, and the columns that nearly give the groups.

    Attributes
    ----------
    confounders
        ``column purity patients variance guessed chance follows restates``. `guessed` is the share
        of patients whose group is the commonest among the others with their value, and `chance`
        that of the largest group. `variance` is the share of purity's that lies between groups.
    """

    confounders: pd.DataFrame


def find_confounders(study: Study) -> Confounders | None:
    """Without a column of purity, the level of immune and stromal genes stands in for it."""
    grouping, clinical = study.grouping, study.cohort.clinical.drop(columns=["time", "event"])
    purities = {
        str(name): values
        for name, values in clinical.items()
        if _PURITY.search(str(name))
        and pd.api.types.is_numeric_dtype(values)
        and values.nunique() > 2
    }
    if not purities and (estimate := other_cells(study.cohort)) is not None:
        purities = {ESTIMATED_PURITY: estimate}
    rows = [_measure(name, values, grouping.labels, True) for name, values in purities.items()]
    for name, values in clinical.items():
        if not (
            name in purities or _is_quantity(values) or grouping.origin == f"the column {name}"
        ):
            rows.append(_measure(str(name), values, grouping.labels, False))
    rows = [row for row in rows if row and (row["purity"] or row["restates"])]
    for row in rows:
        if row["restates"]:
            log.info(
                "The clinical column %r nearly determines the %ss.", row["column"], grouping.noun
            )
    if not rows:
        return None
    table = pd.DataFrame(rows).sort_values(["restates", "variance", "guessed"], ascending=False)
    return Confounders(table.reset_index(drop=True))


def other_cells(cohort: Cohort) -> pd.Series | None:
    """The mean z-score of genes of immune and stromal cells, if half of them were measured."""
    if (name := cohort.view_of("mRNA")) is None:
        return None
    values = cohort.views[name].values
    markers = values.loc[:, values.columns.str.split("|").str[0].str.upper().isin(_OTHER_CELLS)]
    markers = markers.loc[:, markers.std() > 0]
    if 2 * markers.shape[1] < len(_OTHER_CELLS):
        return None
    return ((markers - markers.mean()) / markers.std()).mean(axis=1)


def _is_quantity(values: pd.Series) -> bool:
    """Whole numbers may well be the codes of sites, unless there are many."""
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() <= _MOST_GRADES:
        return False
    return values.nunique() > _MOST_CODES or bool((values.dropna() % 1 != 0).any())


def _measure(name: str, values: pd.Series, labels: pd.Series, purity: bool) -> dict | None:
    values = values.dropna()
    groups = labels[values.index]
    if len(values) < max(_FEWEST_PATIENTS, len(labels) / 2) or groups.nunique() < 2:
        return None
    variance = np.nan
    if purity:
        ranks = values.rank()
        # Less what chance gives: the adjusted R squared.
        within = ((ranks - ranks.groupby(groups).transform("mean")) ** 2).sum()
        variance = max(1 - within / (len(ranks) - groups.nunique()) / ranks.var(), 0)
        values = (ranks - 1) * max(len(ranks) // _PATIENTS_PER_BIN, groups.nunique()) // len(ranks)
    levels, codes = pd.factorize(values)[0], pd.factorize(groups)[0]
    counts = np.zeros((levels.max() + 1, codes.max() + 1))
    np.add.at(counts, (levels, codes), 1)
    # Each patient is left out of the count, so that a column of names guesses nobody.
    votes = counts[levels] - np.eye(counts.shape[1])[codes]
    right = votes[np.arange(len(codes)), codes]
    guessed = np.mean((votes >= right[:, None]).sum(axis=1) == 1)
    chance = counts.sum(axis=0).max() / len(codes)
    return {
        "column": name,
        "purity": purity,
        "patients": len(codes),
        "variance": variance,
        "guessed": guessed,
        "chance": chance,
        "follows": bool(variance >= _FOLLOWS),
        "restates": bool(guessed - chance >= _RESTATES * (1 - chance)),
    }
