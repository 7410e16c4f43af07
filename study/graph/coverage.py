"""The databases' names, and which of the seven behind WSNF's network are among some sources."""

import re
from collections.abc import Iterable
from typing import Any

SEVEN = ("TarBase", "miRTarBase", "starBase", "ENCODE", "TRED", "Reactome", "STRING")
_OTHERS = (
    "CollecTRI DoRothEA FANTOM5 HGNC Lambert miRBase miRecords OmniPath TargetScan TransmiR TRRUST"
)
_SPELLINGS = {name.lower(): name for name in (*SEVEN, *_OTHERS.split())} | {
    "encode-chipseq": "ENCODE ChIP-seq",
    "reactome-pathways": "Reactome pathways",
}


def proper_name(source: str) -> str:
    """A source's name as its makers write it, if it is a known database's."""
    return _SPELLINGS.get(source.lower(), source)


def lacking_databases(sources: Iterable[Any]) -> list[str]:
    """Those that no source has edges of, given releases or a study's sources."""
    with_edges = [source for source in sources if source.edges]
    formats = [source.options.get("format", "") for source in with_edges]
    return lacking_among([*formats, *(source.source for source in with_edges)])


def lacking_among(names: Iterable[str]) -> list[str]:
    """A name counts by its first word, as encode-chipseq or string12 do; pathways do not."""
    words = {re.split("[^a-z]", name.lower())[0] for name in names if "pathways" not in name}
    words |= {"starbase"} if "encori" in words else set()
    return [database for database in SEVEN if database.lower() not in words]


def coverage_sentence(lacking: list[str]) -> str:
    """The same words for `fetch`, `sources` and the report."""
    if not lacking:
        return f"The network has all seven of WSNF's databases: {', '.join(SEVEN)}."
    return f"The network lacks {len(lacking)} of WSNF's seven databases: {', '.join(lacking)}."
