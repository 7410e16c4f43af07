"""Gene sets in GMT files: on each line a name, an id or description, and the members."""

import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..tables import read_rows
from .format import Download, Format, GeneSets

# Reactome's R-HSA-164843, GO:0006915, KEGG's hsa04110 and WikiPathways' WP254.
_PATHWAY_ID = re.compile(r"R-[A-Z]{3}-\d+|GO:\d+|hsa\d{5}|WP\d+")


def read_gmt(path: Path) -> pd.DataFrame:
    """``pathway pathway_name name`` for each member as it is written, indexed by line."""
    rows = [row for row in read_rows(path) if not row.cells[0].startswith("#")]
    members = [
        (row.line, id if _PATHWAY_ID.fullmatch(id) else title, title, name)
        for row in rows
        if any(row.cells[2:])
        for title, id, *names in [row.cells]
        for name in dict.fromkeys(filter(None, names))
    ]
    if not members:
        raise InputError(
            f"{path} is not a GMT file: no line has a name, a description and genes between tabs."
        )
    return pd.DataFrame(members, columns=["line", "pathway", "pathway_name", "name"]).set_index(
        "line"
    )


def read(files: list[Path]) -> Iterator[GeneSets]:
    for file in files:
        yield GeneSets(file, read_gmt(file))


FORMAT = Format(read)
REACTOME_PATHWAYS = Format(
    read,
    url="https://reactome.org/download-data",
    terms="CC0",
    download=Download(
        "current", ("https://reactome.org/download/current/ReactomePathways.gmt.zip",)
    ),
)
