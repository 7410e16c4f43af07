"""What a source's module declares: how its files are read, and what the reader hands on."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

VALIDATED, HIGH_THROUGHPUT, PREDICTED = "validated", "high-throughput", "predicted"

# Why a source's own rules drop a row. The resolver has the reasons that concern names.
NEGATIVE = "negative result"
UNDER_CUTOFF = "under the cut-off"


@dataclass(frozen=True)
class Pairs:
    """The interactions in one file. A field is a column, or one value for every row.

    `regulator` and `target` may be a symbol's column and accessions' columns together. `methods`
    are joined by "|", and any run of digits in `pmids` is a PubMed id. `drop` marks the rows to
    leave out, by reason; the first reason that applies is the one counted. The index numbers the
    file's rows, and repeats where a row gives several pairs.
    """

    file: Path
    regulator: pd.Series | list[pd.Series]
    target: pd.Series | list[pd.Series]
    evidence: pd.Series | str
    directed: pd.Series | bool = True
    sign: pd.Series | int = 0
    score: pd.Series | float = float("nan")
    methods: pd.Series | str = ""
    pmids: pd.Series | str = ""
    drop: Mapping[str, pd.Series] = field(default_factory=dict)
    factors: bool = True  # Whether a gene that regulates is thereby a transcription factor.


@dataclass(frozen=True)
class Factors:
    """A list of transcription factors, with fields as in `Pairs`."""

    file: Path
    gene: pd.Series | list[pd.Series]
    drop: Mapping[str, pd.Series] = field(default_factory=dict)


@dataclass(frozen=True)
class GeneSets:
    """``pathway pathway_name name``, indexed by the row of the file."""

    file: Path
    members: pd.DataFrame


@dataclass(frozen=True)
class Names:
    """The molecules of a naming authority, which has accounted for its rows itself."""

    molecules: pd.DataFrame
    precursors: pd.DataFrame | None
    rows_read: int
    rows_kept: int
    dropped: dict[str, int]


@dataclass(frozen=True)
class Download:
    """What `regfuse fetch` gets: a release's files. One without a name takes the day's date."""

    release: str
    urls: tuple[str, ...]
    extras: tuple[str, ...] = ()  # Files without which the source still loads.


@dataclass(frozen=True)
class Format:
    """One database. `read` takes the files, and the source's options as keywords."""

    read: Callable[..., Iterable[Any]]
    url: str = ""
    terms: str = ""
    download: Download | None = None
