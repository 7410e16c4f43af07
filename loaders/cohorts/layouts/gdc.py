"""The GDC's files of one sample each, and the sample sheet that says whose they are."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...memory import check_memory
from ...text.headers import column_key
from ...text.numbers import is_number, to_numbers
from ...text.tables import Table, open_table
from ..audit import Audit, some
from ..barcodes import (
    METASTATIC,
    NORMAL,
    PRIMARY,
    RECURRENT,
    Sample,
    identify,
    parse_barcode,
    says_normal,
)
from ..matrix import FEATURE_NAME, Matrix
from .columns import QUANTITIES
from .values import read_named_rows

log = logging.getLogger(__name__)

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NOT_SAMPLES = re.compile(
    r"\.|manifest|readme|annotations|.*sample.?sheet|.*\.(parcel|json)$", re.I
)
_KINDS = {"miRNA": "miRNA Expression Quantification", "mRNA": "Gene Expression Quantification"}
# The table to read from the clinical archives of the GDC, Firehose and cBioPortal.
CLINICAL_MEMBERS = (
    *("clinical.tsv", "*.clin.merged.picked.txt", "*.clin.merged.txt"),
    *("data_clinical_patient.txt", "*clinical*"),
)
_SALMON = "quant.genes.sf"  # One of many files in a folder that is named after the sample.
_ISOFORMS = "Isoform Expression Quantification"
_DESCRIPTIONS = ("sampletype", "tissuetype", "tumordescriptor")


def is_one_sample(table: Table) -> bool:
    """Whether the columns are the quantities of one sample."""
    return len(table.columns) < 12 and _quantity(table) is not None


def holds_isoforms(table: Table) -> bool:
    """Whether the rows are the isoforms of miRNAs."""
    return table.find("isoform_coords") is not None and table.find("barcode") is None


def is_headless(table: Table) -> bool:
    """Whether the table is a column of features and one of values, without a header."""
    name, *values = table.columns
    feature = FEATURE_NAME.match(name) or name.startswith("__")
    return len(values) == 1 and is_number(values[0]) and bool(feature or not values[0].isdigit())


def read_one_sample(table: Table, audit: Audit) -> Matrix:
    """One sample, named after its file."""
    name, sample = _by_file_name(table.path)
    return replace(_read_sample(table), samples=[name], described={name: sample})


def named_by_sheets(matrix: Matrix, path: Path, sheets: tuple[Path, ...]) -> Matrix:
    """A file's one sample under the name that a sample sheet gives it, if any does."""
    if len(matrix.samples) > 1 or not (entry := _read_sheets(sheets).get(_stem(path.name))):
        return matrix
    return replace(matrix, samples=[entry[0]], described=dict([entry]))


def read_folder(
    folder: Path, sheets: tuple[Path, ...], molecule: str | None, audit: Audit
) -> Matrix:
    """Every sample under a folder. Its sheet is given, lies in it, or lies beside it."""
    files = sample_files(folder)
    listed = _read_sheets(sheets or find_sheets(folder), kind=_KINDS.get(molecule or ""))
    if listed:
        unlisted = [path.name for path in files if _stem(path.name) not in listed]
        audit.note("file", unlisted, "ignored", "not in the sample sheet")
        files = [path for path in files if _stem(path.name) in listed]
        absent = listed.keys() - {_stem(path.name) for path in files}
        audit.note("sample", [listed[stem][0] for stem in absent], "dropped", "its file is absent")
        if files and (absent or unlisted):
            log.warning(
                "%s: %d files of the sample sheet are absent, and %d others are not in it.",
                *(folder, len(absent), len(unlisted)),
            )
        if not files:
            raise InputError(
                f"{folder} has no file of the sample sheet ({some(sorted(listed), 1)}). "
                "Give the sheet of this download with `sample_sheets=`."
            )
    elif not files or any(_UUID.search(path.name) for path in files):
        raise InputError(
            f"{folder} needs the GDC's files and their sample sheet, which says whose each is. "
            "Put gdc_sample_sheet.tsv in the folder, or give `sample_sheets=`."
        )
    named = [listed.get(_stem(path.name)) or _by_file_name(path) for path in files]
    first = open_table(files[0])
    matrix = _joined_isoforms(files) if holds_isoforms(first) else _stacked(folder, first, files)
    samples = [name for name, _ in named]
    return replace(matrix, source=str(folder), samples=samples, described=dict(named))


def sample_files(folder: Path) -> list[Path]:
    """The files under a folder, without the manifests, notes and logs of a download."""
    paths = [path for path in folder.rglob("*") if path.is_file()]
    paths = [path for path in paths if _stem(path.name) == _SALMON] or paths
    return sorted(path for path in paths if not _NOT_SAMPLES.match(path.name))


def find_sheets(folder: Path) -> tuple[Path, ...]:
    """The sample sheets in a folder or, failing that, beside it."""
    for place in (folder, folder.resolve().parent):
        if sheets := [p for p in place.iterdir() if "samplesheet" in column_key(p.name)]:
            return tuple(sorted(sheets))
    return ()


def with_follow_ups(clinical: pd.DataFrame, path: Path) -> pd.DataFrame:
    """The GDC's clinical.tsv with each case's last day in its follow_up.tsv, if there is one."""
    case, days = "cases.submitter_id", "follow_ups.days_to_follow_up"
    if case not in clinical or days in clinical:
        return clinical
    beside = follow_up_file(path) or path  # An archive holds both.
    try:
        visits = open_table(beside, members=["follow_up.tsv"]).read().reindex(columns=[case, days])
    except InputError:
        if beside != path:
            raise
        return clinical
    if visits[days].isna().all():
        return clinical
    last = pd.to_numeric(visits[days], errors="coerce").groupby(visits[case]).max()
    log.info("The last follow-ups come from %s too.", beside)
    return clinical.assign(**{days: clinical[case].map(last).map("{:g}".format)})


def follow_up_file(clinical: Path) -> Path | None:
    """The table of visits that the GDC hands out with its clinical.tsv."""
    path = clinical.with_name("follow_up.tsv")
    return path if clinical.name == "clinical.tsv" and path.is_file() else None


def _read_sheets(sheets: Iterable[Path], kind: str | None = None) -> dict[str, tuple[str, Sample]]:
    """Each listed file's sample; only files of the data type `kind`, if a sheet mixes both."""
    listed = {}
    for sheet in sheets:
        table = open_table(sheet, header=["File Name", "Sample ID"])
        rows = table.read().rename(columns=column_key)
        if not {"filename", "sampleid"} <= set(rows.columns):
            raise InputError(f"{sheet} lacks the File Name and Sample ID of a GDC sample sheet.")
        if kind and "datatype" in rows:
            # The isoforms serve only where the sheet has no other files of miRNAs.
            isoforms = kind == _KINDS["miRNA"] and kind not in set(rows["datatype"])
            others = {*_KINDS.values(), _ISOFORMS} - {_ISOFORMS if isoforms else kind}
            rows = rows[~rows["datatype"].isin(others)]
        for row in rows.to_dict("records"):
            # A pooled sample lists its parts, with commas between.
            name, case = (row.get(key, "").split(",")[0] for key in ("sampleid", "caseid"))
            words = " ".join(row.get(key, "") for key in _DESCRIPTIONS).lower()
            sample = parse_barcode(name)
            if sample is None or not sample.code:
                sample = Sample(sample.patient if sample else case or name, _code(words))
            listed[_stem(row["filename"])] = name, sample
    return listed


def _code(words: str) -> int:
    if says_normal(words):
        return NORMAL
    return METASTATIC if "metasta" in words else RECURRENT if "recurr" in words else PRIMARY


def _stacked(folder: Path, first: Table, files: list[Path]) -> Matrix:
    matrix = _read_sample(first)
    features = matrix.features
    check_memory(folder, len(files) * len(features))
    values = np.empty((len(files), len(features)))
    for row, path in zip(values, files, strict=True):
        sample = _read_sample(open_table(path))
        in_order = sample.features == features
        if sample.scale != matrix.scale or not (
            in_order or sorted(sample.features) == sorted(features)
        ):
            raise InputError(
                f"{path} and {files[0]} hold different features or quantities. A folder must hold "
                "the whole files of one workflow."
            )
        if in_order:
            row[:] = sample.values[0]
        else:
            row[np.argsort(features)] = sample.values[0, np.argsort(sample.features)]
    return replace(matrix, values=values)


def _joined_isoforms(files: list[Path]) -> Matrix:
    """A file lists only the isoforms that had reads, so what it lacks is zero."""
    counts = pd.DataFrame([_mature_counts(open_table(path)) for path in files]).fillna(0)
    return Matrix("", counts.to_numpy(float), [], list(counts.columns), True, "counts")


def _mature_counts(table: Table) -> pd.Series:
    """The reads of each mature miRNA, by its accession."""
    positions = [table.find(name) for name in ("miRNA_region", "read_count")]
    if None in positions:
        raise InputError(f"{table.path} lacks the miRNA_region and read_count of an isoform file.")
    rows = table.read([position or 0 for position in positions]).set_axis(["region", "n"], axis=1)
    reads = to_numbers(rows["n"], lambda row: f"{table.path}, line {rows.index[row]}")
    return pd.Series(reads, rows.index).groupby(rows["region"].str.extract(r"(MIMAT\d+)")[0]).sum()


def _read_sample(table: Table) -> Matrix:
    """A file's values as one row that has no name yet."""
    if holds_isoforms(table):
        return replace(_joined_isoforms([table.path]), source=str(table.path))
    quantity = _quantity(table)
    if quantity is None and len(table.columns) != 2:
        raise InputError(f"{table.path} is not the expression of one sample. Move it elsewhere.")
    if is_headless(table):
        table = replace(table, columns=["feature", "value"], skip=table.skip - 1)
    name, position = table.find("gene_id", "miRNA_ID") or 0, table.find(quantity or "value") or 1
    names, symbols, values = read_named_rows(table, [name], table.find("gene_name"), [position])
    scale = QUANTITIES.get(quantity or "")
    return Matrix(str(table.path), values.T, [], names, True, scale, aliases=symbols)


def _quantity(table: Table) -> str | None:
    keys = list(map(column_key, table.columns[1:]))
    return next((key for key in QUANTITIES if keys.count(key) == 1), None)


def _by_file_name(path: Path) -> tuple[str, Sample]:
    name = re.sub(r"(\.[A-Za-z_]\w*)+$", "", path.name)
    name = path.absolute().parent.name if _stem(path.name) == _SALMON else name
    return name, identify([name])[0]


def _stem(name: str) -> str:
    return name.removesuffix(".gz")
