"""miRBase: mature miRNAs and their precursors from hsa.gff3, and older names from aliases.txt."""

import logging
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ..errors import InputError
from ..identifiers import OTHER_SPECIES
from .columns import Headless, read_columns
from .format import Download, Format, Names

LOCI = Headless(
    "miRBase's hsa.gff3",
    {"chromosome": 0, "start": 3, "end": 4, "strand": 6, "attributes": 8},
    {"attributes": r"ID=MI.*Name=hsa-.*"},
)
ALIASES = Headless("its aliases.txt", {"id": 0, "names": 1}, {"id": r"MI(MAT)?\d{7}"})


def read(files: list[Path]) -> Iterator[Names]:
    tables = {file: read_columns(file, LOCI, ALIASES) for file in files}
    gff = [_loci(rows, file) for file, rows in tables.items() if "attributes" in rows]
    if not gff:
        raise InputError(f"{files[0]} has only names. Give miRBase's hsa.gff3 with it.")
    lists = [rows.astype(str) for rows in tables.values() if "names" in rows]
    if not lists:
        logging.getLogger(__name__).warning(
            "Without miRBase's aliases.txt, older names such as hsa-miR-21* will be unknown."
        )
    loci = pd.concat(gff, ignore_index=True)
    aliases = pd.concat(lists or [pd.DataFrame({"id": [], "names": []}, dtype=str)])

    human = aliases[aliases["names"].str.contains("hsa-")]
    history = {id: names.strip(";").split(";") for id, names in human.to_numpy()}
    current = dict(zip(loci["id"], loci["name"], strict=True))
    # Older cohorts and databases measure mature forms that miRBase has since withdrawn. They stay
    # molecules, unless their name has passed to one that is current.
    taken = {name for id in current for name in (current[id], *history.get(id, ()))}
    for id, names in history.items():
        if id not in current and id.startswith("MIMAT") and names[-1] not in taken:
            current[id] = names[-1]
    older = {id: "|".join(n for n in history.get(id, ()) if n != current[id]) for id in current}

    matures = [(id, name, older[id]) for id, name in current.items() if id.startswith("MIMAT")]
    molecules = pd.DataFrame(matures, columns=["id", "name", "previous"])
    molecules.insert(2, "kind", "miRNA")
    forms = loci.drop_duplicates(["id", "parent"]).groupby("parent")["id"].agg("|".join)
    precursors = loci[loci["id"].isin(forms.index)].drop_duplicates("id").drop(columns="parent")
    precursors = precursors.assign(
        aliases=precursors["id"].map(older), matures=precursors["id"].map(forms)
    )
    known = {*molecules["id"], *precursors["id"]}
    dropped = {
        OTHER_SPECIES: len(aliases) - len(human),
        "withdrawn": int((~human["id"].isin(known)).sum()),
        "no mature form": int((~loci["id"].isin(known)).sum()),
    }
    rows = len(loci) + len(aliases)
    yield Names(molecules.assign(aliases="", xrefs=""), precursors, rows, len(known), dropped)


def _loci(rows: pd.DataFrame, file: Path) -> pd.DataFrame:
    def attribute(name: str) -> pd.Series:
        # A second locus of one miRNA has a suffix on its accession: MIMAT0000062_1.
        return rows["attributes"].astype(str).str.extract(rf"\b{name}=([^;_]+)", expand=False)

    loci = pd.DataFrame(
        {
            "id": attribute("ID"),
            "name": attribute("Name"),
            "chromosome": rows["chromosome"].astype(str),
            "start": rows["start"],
            "end": rows["end"],
            "strand": rows["strand"].astype(str),
        }
    )
    parent = attribute("Derives_from")
    broken = loci.isna().any(axis=1) | (loci["id"].str.startswith("MIMAT") & parent.isna())
    if broken.any():
        raise InputError(f"{file}, line {broken.idxmax()} is incomplete. Get the file again.")
    return loci.astype({"start": int, "end": int}).assign(parent=parent)


FORMAT = Format(
    read,
    url="https://mirbase.org/download/",
    terms="CC0",
    download=Download(
        "current",
        (
            "https://mirbase.org/download/hsa.gff3",
            "https://mirbase.org/download/CURRENT/aliases.txt",
        ),
    ),
)
