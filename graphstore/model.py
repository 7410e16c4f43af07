"""The graph model, stated once, as the tables that go into a store and come out of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .errors import StoreError

if TYPE_CHECKING:
    import pandas as pd

KINDS = ("miRNA", "TF", "mRNA")
EVIDENCE = ("validated", "high-throughput", "predicted")

# `id` is HGNC:1097 or MIMAT0000076. `previous`, `aliases` and `xrefs` (Entrez, Ensembl, UniProt,
# RefSeq) are text joined by "|", and empty where there is none. A catalogue may add the column
# `location`, a gene's chromosome band.
MOLECULE_COLUMNS = ("id", "name", "kind", "previous", "aliases", "xrefs")
# One row per precursor; `matures` holds the ids of its mature forms, joined by "|".
PRECURSOR_COLUMNS = ("id", "name", "chromosome", "start", "end", "strand", "aliases", "matures")
# One row per source, pair and value of `directed`. An undirected pair has regulator < target.
# `sign` is 1, -1 or 0 (unknown), `score` is NaN where there is none, and `methods` and `pmids`
# are text joined by "|".
EDGE_COLUMNS = ("regulator", "target", "directed", "evidence", "sign", "score", "methods", "pmids")
# One row per pathway and member.
MEMBER_COLUMNS = ("pathway", "pathway_name", "molecule")


@dataclass(frozen=True)
class Release:
    """Where one source came from, and what became of each of its rows.

    ``rows_read == rows_kept + rows_merged + sum(dropped.values())``.

    Examples
    --------
    >>> sum(release.edges for release in store.releases()) > 0
    True
    """

    source: str
    release: str
    files: list[str]
    sha256: list[str]
    url: str = ""
    terms: str = ""
    loaded_at: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    rows_read: int = 0
    rows_kept: int = 0
    rows_merged: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    dropped_names: dict[str, list[str]] = field(default_factory=dict)
    edges: int = 0
    citation: str = ""


@dataclass(frozen=True)
class SourceContent:
    """All that one source puts into the graph, with names already resolved to ids.

    `factors` are the genes that this source calls transcription factors. A source with factors
    and no edges is a TF list, and while one is loaded only the lists decide a gene's kind.
    """

    release: Release
    molecules: pd.DataFrame | None = None
    precursors: pd.DataFrame | None = None
    edges: pd.DataFrame | None = None
    members: pd.DataFrame | None = None
    factors: frozenset[str] = frozenset()


@dataclass(frozen=True)
class EdgeFilter:
    """Which edges count. By default all do.

    Attributes
    ----------
    sources
        Only the edges of this source. Several may be given.
    evidence
        Only validated, high-throughput or predicted edges. Several kinds may be given.
    min_sources
        Only pairs that this many sources report. Only edges that pass the other two count.

    Examples
    --------
    >>> confirmed = EdgeFilter(min_sources=2)
    >>> len(store.subgraph(None, confirmed)) < len(store.subgraph(None))
    True
    """

    sources: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()
    min_sources: int = 1

    def __post_init__(self) -> None:
        sources, kinds = ((v,) if isinstance(v, str) else v for v in (self.sources, self.evidence))
        object.__setattr__(self, "sources", tuple(sources))
        object.__setattr__(self, "evidence", tuple(map(_kind_of_evidence, kinds)))
        if self.min_sources < 1:
            raise StoreError(f"`min_sources=` must be at least 1; got {self.min_sources}.")


def _kind_of_evidence(given: str) -> str:
    kind = str(given).strip().lower().replace("_", "-").replace(" ", "-")
    if kind not in EVIDENCE:
        raise StoreError(f"`evidence=` must be one of {', '.join(EVIDENCE)}; got {given!r}.")
    return kind


ALL_EDGES = EdgeFilter()
