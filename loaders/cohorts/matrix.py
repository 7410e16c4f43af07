"""A matrix as a file gave it, and how to tell its samples from its features."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from .audit import some
from .barcodes import Sample, loose_key

MIRNA_NAME = re.compile(r"([a-z]{3,4}[-._])?(mir|let)[-._]\d|hsa[-._]|MI(MAT)?\d{7}", re.I)
FEATURE_NAME = re.compile(
    rf"{MIRNA_NAME.pattern}|ENS[A-Z]*[GT]\d{{6}}|[NX][MR]_\d|[^|]+\|\d+$|.+_[as]t$|ILMN_|A_\d\d_P"
    # Large gene families and famous genes: any list of symbols has a few.
    r"|(ZNF|SLC|KRT|COL|RP[LS]|TMEM|FAM|CYP|HOX[A-D]|CXCL|CCL|MMP|CDK|MAPK|SOX|WNT|FGF|LINC)\d"
    r"|C\d+orf|(TP53|EGFR|MYC|ESR1|ERBB2|PTEN|KRAS|BRCA1|GAPDH|ACTB|A1BG|A2M)$|gene[-._ ]?\d",
    re.I,
)
_SAMPLE_NAME = re.compile(r"TCGA|TARGET[-._]|GSM\d|[SED]RR\d|GTEX[-._]|sample|patient|case\d", re.I)
# Reading holds the matrix twice, and the analysis its filtered part and a working copy too.
_COPIES = 3


@dataclass(frozen=True)
class Matrix:
    """Values with their names, in the file's order; names may repeat.

    Attributes
    ----------
    source : how a message names the input.
    values : samples x features, NaN where missing.
    oriented : whether `samples` is known to hold the samples and not the features.
    scale, platform : where the layout itself states them.
    described : what the file says of some samples, beyond their names.
    titles : another name for each sample, by which it may be known in other files.
    """

    source: str
    values: NDArray[np.float64]
    samples: list[str]
    features: list[str]
    oriented: bool = False
    scale: str | None = None
    platform: str | None = None
    described: dict[str, Sample] = field(default_factory=dict)
    titles: list[str] | None = None


def orient(matrix: Matrix, others: Collection[str], *, samples_in: str | None = None) -> Matrix:
    """The matrix with its samples first. As it comes, its "samples" are a file's columns.

    The look of the names decides, then which of them `others` (the names in the other inputs)
    has, then a shape at least five times as long as wide.
    """
    if samples_in not in (None, "columns", "rows"):
        raise InputError(f"--samples-in must be columns or rows; got {samples_in!r}.")
    if matrix.oriented:
        return matrix
    columns, rows = matrix.samples, matrix.features
    lean = _looks(columns) - _looks(rows) if samples_in is None else (samples_in == "columns") - 0.5
    if not lean:
        keys = set(map(loose_key, others))
        in_columns, in_rows = (len(keys & set(map(loose_key, axis))) for axis in (columns, rows))
        if not (in_columns and in_rows):
            lean = in_columns - in_rows
    lean = lean or (len(rows) >= 5 * len(columns)) - (len(columns) >= 5 * len(rows))
    if not lean:
        raise InputError(
            f"{matrix.source}: cannot tell whether the samples are the columns ({some(columns)}) "
            f"or the rows ({some(rows)}). Give --samples-in columns or --samples-in rows."
        )
    if lean > 0:
        return replace(matrix, oriented=True)
    return replace(matrix, values=matrix.values.T, samples=rows, features=columns, oriented=True)


def share_like(pattern: re.Pattern[str], names: list[str]) -> float:
    """The share of the names that start with the pattern, judged on 1,000 at most."""
    spread = sorted(names)[:: len(names) // 1000 + 1]
    return sum(pattern.match(name) is not None for name in spread) / max(len(spread), 1)


def check_memory(source: object, cells: float, *, held: float = 0) -> None:
    """Refuse a matrix of this many cells if it cannot be analysed; `held` are already in memory."""
    needed, free = 8 * _COPIES * cells, free_memory() + 8 * held
    if needed > free:
        raise InputError(
            f"{source} holds about {cells / 1e6:,.0f} million values or more, which need "
            f"{needed / 1e9:,.1f} GB of memory; {free / 1e9:,.1f} GB is free. "
            "Use a larger machine, or fewer features."
        )


def free_memory() -> float:
    """The bytes that this process may still take, within a container's or a job's limit."""
    import psutil

    process = psutil.Process()
    limits = [psutil.virtual_memory().available]
    with suppress(OSError, ValueError):
        group = Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip()
        limit = int(Path("/sys/fs/cgroup", group, "memory.max").read_text())
        limits.append(limit - process.memory_info().rss)
    return min(limits)


def _looks(names: list[str]) -> int:
    """1 for names that look like samples, -1 for features, and otherwise 0."""
    if share_like(_SAMPLE_NAME, names) > 0.5:
        return 1
    return -1 if share_like(FEATURE_NAME, names) > max(0.02, 1.5 / len(names)) else 0
