"""Loading simulated STRING and TarBase files of today's sizes, against merely reading them."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from shutil import copytree

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from .harness import REGFUSE, SHARED, Row, process

STRING_PAIRS, TARBASE_ROWS = 6_850_000, 4_720_000
_HGNC = SHARED / "sources/hgnc/hgnc_complete_set.2024-10.txt.gz"
_MIRBASE = [SHARED / "sources/mirbase" / name for name in ("hsa.gff3", "aliases.txt.gz")]


def run(folder: Path) -> Iterator[Row]:
    names = folder / "names"
    process("HGNC", REGFUSE, "load", "hgnc", _HGNC, "--store", names)
    process("miRBase", REGFUSE, "load", "mirbase", *_MIRBASE, "--store", names)
    # In a process of its own, because a child's peak memory starts at its parent's.
    process("Simulating", sys.executable, "-m", "benchmarks.loading", folder)

    for task, source, files, separator in (
        ("Load STRING, 13.7 million rows", "string", ["links.txt.gz", "info.txt.gz"], " "),
        ("Load TarBase 9, 4.7 million rows", "tarbase", ["tarbase.tsv.gz"], "\t"),
    ):
        paths = [folder / file for file in files]
        store = copytree(names, folder / source)
        ours = process(task, REGFUSE, "load", source, *paths, "--store", store)
        read = f"import pandas; pandas.read_csv({str(paths[0])!r}, sep={separator!r})"
        peer = process("pandas", sys.executable, "-c", read)
        yield replace(ours, peer="pandas.read_csv, reading only", peer_seconds=peer.seconds)
    yield process(
        "Load network.toml", REGFUSE, "load", SHARED / "network.toml", "--store", folder / "network"
    )


def simulate(folder: Path) -> None:
    random = np.random.default_rng(0)
    genes = pd.read_csv(_HGNC, sep="\t", dtype=str).query("locus_group == 'protein-coding gene'")
    genes = genes.dropna(subset="ensembl_gene_id")
    _string(folder, genes, random)
    _tarbase(folder, genes, random)


def _string(folder: Path, genes: pd.DataFrame, random: np.random.Generator) -> None:
    """Each pair in both directions; as in version 12, about 1.5% score 900 or more."""
    proteins = [f"9606.ENSP{number:011}" for number in range(len(genes))]
    ends = random.integers(len(genes), size=(2, STRING_PAIRS))
    first, second = np.r_[ends[0], ends[1]], np.r_[ends[1], ends[0]]
    scores = np.tile(np.minimum(150 + random.exponential(180, STRING_PAIRS), 999).astype(int), 2)
    order = np.argsort(first, kind="stable")
    links = {
        "protein1": _column(proteins, first[order]),
        "protein2": _column(proteins, second[order]),
        "combined_score": scores[order],
    }
    _write(folder / "links.txt.gz", links, " ")
    info = {"#string_protein_id": proteins, "preferred_name": genes["symbol"].tolist()}
    _write(folder / "info.txt.gz", info, "\t")


def _tarbase(folder: Path, genes: pd.DataFrame, random: np.random.Generator) -> None:
    """A row per site and experiment, over about 1.8 million distinct pairs."""
    loci = pd.read_csv(_MIRBASE[0], sep="\t", comment="#", header=None)[8]
    mirnas = loci.str.extract(r"Alias=(MIMAT\d+);Name=([^;]+)").dropna().drop_duplicates()
    pair = random.integers(2_000_000, size=TARBASE_ROWS)
    mirna, gene = (random.integers(len(side), size=2_000_000)[pair] for side in (mirnas, genes))
    start = random.integers(100_000_000, size=TARBASE_ROWS)

    def any_of(*values: str) -> pa.Array:
        return _column(list(values), random.integers(len(values), size=TARBASE_ROWS))

    columns = {
        "species": any_of("Homo sapiens"),
        "mirna_name": _column(mirnas[1].tolist(), mirna),
        "mirna_id": _column(mirnas[0].tolist(), mirna),
        "gene_name": _column(genes["symbol"].tolist(), gene),
        "gene_id": _column(genes["ensembl_gene_id"].tolist(), gene),
        "gene_location": any_of("3UTR", "CDS"),
        "transcript_name": _column((genes["symbol"] + "-201").tolist(), gene),
        "transcript_id": _column(genes["ensembl_gene_id"].str.replace("G", "T").tolist(), gene),
        "chromosome": any_of(*(f"chr{number}" for number in range(1, 23))),
        "start": start,
        "end": start + 12,
        "strand": any_of("+", "-"),
        "experimental_method": any_of(
            "PAR-CLIP", "HITS-CLIP", "CLASH", "Luciferase Reporter Assay"
        ),
        "regulation": any_of("Negative"),
        "tissue": any_of("Kidney", "Brain", "Breast", "NA"),
        "cell_line": any_of("HEK-293", "MCF7", "HeLa", "NA"),
        "article_pubmed_id": any_of(*map(str, range(20_000_000, 20_000_100))),
        "confidence": any_of("1", "2"),
        "interaction_group": any_of("primary", "secondary"),
        "cell_type": any_of("Epithelial cells", "NA"),
        "microt_score": any_of("NA", *(f"0.{number}" for number in range(10, 100))),
        "comment": any_of("NA"),
    }
    _write(folder / "tarbase.tsv.gz", columns, "\t")


def _column(values: list[str], codes: np.ndarray) -> pa.Array:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32), values)


def _write(path: Path, columns: dict, separator: str) -> None:
    from isal import igzip

    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none"
    )
    with igzip.open(path, "wb") as stream:
        stream.write(f"{separator.join(columns)}\n".encode())
        pyarrow.csv.write_csv(pa.table(columns), stream, options)


if __name__ == "__main__":
    simulate(Path(sys.argv[1]))
