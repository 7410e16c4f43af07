"""A matrix as a file gave it, and how to tell its samples from its features."""

import logging
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..text.headers import column_key
from .audit import some
from .barcodes import Sample, loose_key
from .endpoints import names_survival

log = logging.getLogger(__name__)

# No logarithm of a measurement lies beyond this, either way.
LARGEST_LOG = 50
MIRNA_NAME = re.compile(r"([a-z]{3,4}[-._])?(mir|let)[-._]\d|hsa[-._]|MI(MAT)?\d{7}", re.I)
FEATURE_NAME = re.compile(
    rf"{MIRNA_NAME.pattern}|ENS[A-Z]*[GT]\d{{6}}|[NX][MR]_\d|[^|]+\|\d+$|.+_[as]t$|ILMN_|A_\d\d_P"
    # Large gene families and famous genes: any list of symbols has a few.
    r"|(ZNF|KRT|RP[LS]|TMEM|CYP|HOX[A-D]|CXCL|CCL|MMP|CDK|MAPK|SOX|WNT|FGF)[1-9]|LINC\d"
    r"|(SLC|COL|FAM)\d+[A-Z]"
    r"|C\d+orf|(TP53|EGFR|MYC|ESR1|ERBB2|PTEN|KRAS|BRCA1|GAPDH|ACTB|A1BG|A2M)$"
    r"|(gene|feature)[-._ ]?\d|(?-i:g\d+$)",
    re.I,
)
# Numbers that stand beside expression values in the output of common tools and in spreadsheets.
_NOT_MEASURED = re.compile(
    r"chr|chrom|chromosome|start|end|strand|(gene|effective)?length|genelen|width|[ge]weight"
    r"|(grand|sub)?totals?|sum|(mean|average|avg)(expr.*|counts?)?|(min|max)count|median"
    r"|stdd?ev.*|variance|basemean|aveexpr|log2?(fc|foldchange|cpm)|lfcse|.*pval(ue)?\d*|padj|fdr"
    r"|samplesabovethreshold|age(at.+)?|bmi|rin|purity|sex|gender|stage|grade"
    r"|class|label|group|batch|cluster|subtype|notes?|comments?"
)
_SAMPLE_NAME = re.compile(
    r"TCGA|TARGET[-._]|GSM\d|[SED]RR\d|GTEX[-._]|sample|patient|case\d|[SP][-._]?\d+$", re.I
)


@dataclass(frozen=True)
class Matrix:
    """Values with their names, in the file's order; names may repeat.

    Attributes
    ----------
    source : how a message names the input.
    values : samples x features, NaN where missing.
    oriented : whether `samples` is known to hold the samples and not the features.
    scale, platform : where the layout itself states them.
    described : whose each sample is and of what type, where a sample sheet says.
    descriptions : tables of text about the samples, by their names, such as a GEO header.
    aliases : a second name for features: the symbol of an Ensembl id, or the genes of a probe.
    of_probes : whether the features are probes, to be named by their aliases.
    titles : another name for each sample, by which it may be known in other files.
    caption : the file's name, its titles and the header's first cell.
    annotations : the file's own table of its samples, such as AnnData's `obs`.
    """

    source: str
    values: NDArray[np.float64]
    samples: list[str]
    features: list[str]
    oriented: bool = False
    scale: str | None = None
    platform: str | None = None
    described: dict[str, Sample] = field(default_factory=dict)
    descriptions: list[pd.DataFrame] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    of_probes: bool = False
    titles: list[str] | None = None
    caption: str = ""
    annotations: pd.DataFrame | None = None


def as_names(labels: Iterable[Any]) -> list[str]:
    """Labels of any type as trimmed text; "" for a missing one."""
    return ["" if pd.isna(label) else str(label).strip() for label in labels]


def is_measured(name: str) -> bool:
    """Whether a name may be a sample's or a feature's: not a total, a length or an outcome."""
    if FEATURE_NAME.match(name):
        return True
    return not (_NOT_MEASURED.fullmatch(column_key(name)) or names_survival(name))


def orient_by_names(matrix: Matrix, samples_in: str | None = None) -> Matrix:
    """The matrix with its samples first, if the user or the look of its names says where they are.

    Until a matrix is oriented, its "samples" are its file's columns.
    """
    if samples_in not in (None, "columns", "rows"):
        raise InputError(f"`samples_in=` must be columns or rows; got {samples_in!r}.")
    if matrix.oriented:
        return matrix
    if samples_in:
        return _turned(matrix, 1 if samples_in == "columns" else -1)
    return _turned(matrix, _looks(matrix.samples) - _looks(matrix.features))


def orient_by_features(matrix: Matrix, features: Collection[str]) -> Matrix:
    """The matrix with its samples first, if one side has more of these features than the other."""
    if matrix.oriented:
        return matrix
    known = set(features)
    return _turned(matrix, len(known & set(matrix.features)) - len(known & set(matrix.samples)))


def orient_by_others(matrix: Matrix, *others: Collection[str]) -> Matrix:
    """The matrix with its samples first: the one side that has names of another input.

    Failing that, the samples are the short side of a matrix five times as long as it is wide.
    """
    if matrix.oriented:
        return matrix
    columns, rows = matrix.samples, matrix.features
    for names in others:
        keys = set(map(loose_key, names))
        in_columns, in_rows = (not keys.isdisjoint(map(loose_key, s)) for s in (columns, rows))
        if in_columns != in_rows:
            return _turned(matrix, in_columns - in_rows)
    matrix = _turned(matrix, (len(rows) >= 5 * len(columns)) - (len(columns) >= 5 * len(rows)))
    if not matrix.oriented:
        raise InputError(
            f"{matrix.source}: cannot tell whether the samples are the columns ({some(columns)}) "
            f"or the rows ({some(rows)}). Give "
            '`samples_in="columns"` or `samples_in="rows"`.'
        )
    log.info("%s: the samples are taken to be %s.", matrix.source, some(matrix.samples))
    return matrix


def share_like(pattern: re.Pattern[str], names: list[str]) -> float:
    """The share of the names that start with the pattern, judged on 1,000 at most."""
    spread = sorted(names)[:: len(names) // 1000 + 1]
    return sum(pattern.match(name) is not None for name in spread) / max(len(spread), 1)


def _turned(matrix: Matrix, lean: int) -> Matrix:
    """Oriented with the samples in the file's columns (lean > 0) or rows (lean < 0)."""
    if lean < 0:
        matrix = replace(
            matrix, values=matrix.values.T, samples=matrix.features, features=matrix.samples
        )
    return replace(matrix, oriented=lean != 0)


def _looks(names: list[str]) -> int:
    """1 for names that look like samples, -1 for features, and otherwise 0."""
    if share_like(_SAMPLE_NAME, names) > 0.5:
        return 1
    return -1 if share_like(FEATURE_NAME, names) > max(0.02, 1.5 / len(names)) else 0
