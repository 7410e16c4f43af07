"""The known layouts of a matrix, in the order in which they are tried, and the way to each."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...text.files import HDF5, open_bytes, signature, stored_table
from ...text.tables import Table, open_table
from ..audit import Audit
from ..matrix import Matrix
from . import annotated, frames, gdc, geo, long, plain

_MEMBERS: dict[str | None, tuple[str, ...]] = {
    "mRNA": ("*mrna*", "*gene?expr*", "genes", "expression", "counts"),
    "miRNA": ("*mirna*", "*microrna*", "expression", "counts"),
}


class Layout(NamedTuple):
    """One way in which a tool or a portal writes a matrix. In `example`, a bar is a tab."""

    name: str
    fits: Callable[[Table], bool]
    read: Callable[[Table, Audit], Matrix]
    example: str


LAYOUTS = (
    Layout(
        "GEO series matrix",
        geo.is_series,
        geo.read_series,
        """
        !Sample_title|first|second
        !Sample_characteristics_ch1|tissue: tumour|tissue: tumour
        ID_REF|GSM1|GSM2
        TP53|10|20
        MYC|30|40
        """,
    ),
    Layout(
        "GEO DataSet",
        geo.is_dataset,
        geo.read_dataset,
        """
        ^SUBSET = GDS1_1
        !subset_description = carcinoma
        !subset_sample_id = GSM1,GSM2
        !subset_type = disease state
        !dataset_table_begin
        ID_REF|IDENTIFIER|GSM1|GSM2
        201746_at|TP53|10|20
        202431_s_at|MYC|30|40
        """,
    ),
    Layout(
        "NanoString's RCC Collector",
        plain.is_collector,
        plain.refuse_collector,
        """
        File Attributes|||
        Sample ID|||P1
        Reporter Counts|||
        Code Class|Name|Accession|
        Endogenous|TP53|NM_000546.2|10
        """,
    ),
    Layout(
        "a row for each sample and feature, as from a qPCR machine",
        long.is_long,
        long.read_long,
        """
        Well|Sample Name|Target Name|CT
        1|P1|MYC|10
        2|P2|MYC|20
        3|P1|TP53|30
        4|P2|TP53|40
        """,
    ),
    Layout(
        "miRDeep2",
        plain.is_mirdeep,
        plain.read_mirdeep,
        """
        #miRNA|read_count|precursor|total|S01|S02|S01(norm)|S02(norm)
        hsa-miR-21-5p|30|hsa-mir-21|30|10|20|250000.0|333333.3
        hsa-miR-22-3p|70|hsa-mir-22|70|30|40|750000.0|666666.7
        """,
    ),
    Layout(
        "one sample's miRNA isoforms, from the GDC",
        gdc.holds_isoforms,
        gdc.read_one_sample,
        """
        miRNA_ID|isoform_coords|read_count|miRNA_region
        hsa-mir-21|hg38:chr17:59841273-59841295:+|4|mature,MIMAT0000076
        hsa-mir-21|hg38:chr17:59841273-59841296:+|6|mature,MIMAT0000076
        hsa-mir-21|hg38:chr17:59841295-59841311:+|2|stemloop
        hsa-mir-22|hg38:chr17:1713914-1713936:-|30|mature,MIMAT0000077
        """,
    ),
    Layout(
        "one sample, from STAR, RSEM or the GDC's miRNA pipeline",
        gdc.is_one_sample,
        gdc.read_one_sample,
        """
        gene_id|gene_name|unstranded|tpm_unstranded
        ENSG00000141510.18|TP53|10|1.5
        ENSG00000136997.21|MYC|30|2.5
        """,
    ),
    Layout(
        "one sample, from HTSeq",
        gdc.is_headless,
        gdc.read_one_sample,
        """
        ENSG00000141510.18|10
        ENSG00000136997.21|30
        """,
    ),
    Layout(
        "Firehose",
        plain.has_row_of_quantities,
        plain.read_under_quantities,
        """
        Hybridization REF|TCGA-AA-0001|TCGA-AA-0001|TCGA-AA-0002|TCGA-AA-0002
        gene_id|raw_count|scaled_estimate|raw_count|scaled_estimate
        TP53|10|0.25|20|0.33
        MYC|30|0.75|40|0.67
        """,
    ),
    Layout(
        "a quantity in each column's name, as from TCGAbiolinks",
        plain.has_quantities_in_names,
        plain.read_named_quantities,
        """
        miRNA_ID|read_count_TCGA-AA-0001|cross-mapped_TCGA-AA-0001|read_count_TCGA-AA-0002
        hsa-mir-21|10|N|20
        hsa-mir-22|30|N|40
        """,
    ),
    Layout(
        "plain, as from R, Xena, cBioPortal, GCT or featureCounts",
        lambda table: True,
        plain.read_plain,
        """
        Hugo_Symbol|Entrez_Gene_Id|P1|P2
        TP53|7157|10|20
        MYC|4609|30|40
        """,
    ),
)


def read_matrix(
    path: Path, audit: Audit, *, sample_sheets: tuple[Path, ...] = (), molecule: str | None = None
) -> Matrix:
    """The matrix in a file or a folder. It may not yet be oriented.

    `molecule` chooses among the files of a GDC folder or an archive, and among sheets.
    """
    members = _MEMBERS.get(molecule, ())
    if path.is_dir():
        return gdc.read_folder(path, sample_sheets, molecule, audit)
    with open_bytes(path, members) as stream:
        if signature(stream).startswith(HDF5):
            return annotated.read_hdf5(path, stream, audit.input.removesuffix(" normals"))
        if (frame := stored_table(path, stream)) is not None:
            return frames.from_stored_frame(path, frame, audit)
    # Only the names must be UTF-8: the descriptions in older GEO series are not.
    table = open_table(path, errors="replace", members=members)
    if not table.top:
        raise InputError(f"{path} has a header but no rows.")
    return gdc.named_by_sheets(layout_of(table).read(table, audit), path, sample_sheets)


def layout_of(table: Table) -> Layout:
    """The first layout that fits."""
    return next(layout for layout in LAYOUTS if layout.fits(table))
