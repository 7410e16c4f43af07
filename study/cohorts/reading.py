"""The one reading path: from files or DataFrames to a cohort."""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ...analysis.assays.catalogue import assay_for
from ...loaders.cohorts.alignment import MatrixReader, Source, align, named_alike, possible_patients
from ...loaders.cohorts.audit import Audit, some
from ...loaders.cohorts.barcodes import common_spellings
from ...loaders.cohorts.clinical.records import Sheet, read_records
from ...loaders.cohorts.enrolment import Enrolment
from ...loaders.cohorts.layouts import gdc
from ...loaders.cohorts.layouts.annotated import AnnotatedData, joined_annotations, views_of
from ...loaders.cohorts.matrix import orient_by_features, orient_by_others
from ...loaders.cohorts.samples.selection import select_samples
from ...loaders.cohorts.samples.tissue import Tissues
from ...loaders.cohorts.sentinels import without_missing_codes
from ...loaders.errors import InputError
from ...loaders.text.files import checksum
from ..cohort import Cohort, View
from .further import read_further, with_further
from .references import prepare_alike, require_same_scale, with_normals
from .views import extract, prepare_view, require_direction, unlogged

log = logging.getLogger(__name__)

Views = Mapping[str, Source] | AnnotatedData
PerView = str | Mapping[str, str] | None
_OTHER_SCALE = (
    "If they compare, give `scale=`. For a cohort from another platform, use `regfuse validate`"
)


def read_cohort(
    views: Views,
    clinical: Path | str | pd.DataFrame | None = None,
    *,
    normals: Mapping[str, Source] | None = None,
    normal_samples: Sequence[str] = (),
    keep_replicates: bool = False,
    assay: Mapping[str, str] | None = None,
    fuse: Sequence[str] = (),
    filter: bool = True,
    partial: bool = False,
    groups: str | None = None,
    scale: PerView = None,
    platform: PerView = None,
    samples_in: PerView = None,
    probes: Mapping[str, Path] | None = None,
    sample_sheets: Sequence[Path] = (),
    time: str | None = None,
    event: str | None = None,
    start: str | None = None,
    time_unit: str | None = None,
) -> Cohort:
    """Read, align and prepare a cohort. The order of rows and columns never changes the result.

    Parameters
    ----------
    views
        By name, such as "mrna" and "mirna": a file, a GDC folder, an AnnData, or a DataFrame of
        patients x features. A MuData stands for all views, and a lone AnnData for "mrna". The views
        "mutations", "copy_number", "methylation" and "protein" only describe the groups.
    clinical
        A table of survival and covariates. By default it is the `obs` of AnnData and MuData.
    normals
        Normal samples in a file of their own. Give them by view.
    normal_samples
        The normals in the matrices: a name, a pattern with *, COLUMN=VALUE, or none. By default
        they are recognised. A barcode's sample type counts in any case.
    keep_replicates
        Count near copies of a sample as different patients.
    assay
        What a further view holds: mutations, copy_number, methylation, protein or expression. Give
        it by view; by default it is recognised.
    fuse
        A view of mutations, copy number, methylation or protein to find the subtypes from too.
    filter
        Drop the features of low mean or low variation.
    partial
        Keep the patients who lack a view. Each view then holds only its own patients.
    groups
        The clinical column whose levels are to be compared. Normals that form a level are not set
        aside, and a patient keeps a sample in each level.
    scale
        The scale of the values: counts, linear, log (base 2), ln, log10, ct or zscore. By default
        it is recognised. Like the next options, it is one value for all expression or a mapping by
        view.
    platform
        What measured the values: sequencing or microarray.
    samples_in
        The side of a matrix that holds the samples: columns or rows.
    probes
        A platform table that maps probes to genes.
    sample_sheets
        A GDC sample sheet that is neither in the folder nor beside it.
    time
        The column of survival times, or of last dates. By default it is that of overall survival.
    event
        The column of events, and the values that mean one, as in status=2.
    start
        The column of first dates, where the times are dates.
    time_unit
        The unit of the times: days, weeks, months or years.

    Returns
    -------
    The patients who are in every matrix, with their prepared values and an audit of the rest.

    Examples
    --------
    >>> files = {"mrna": "demo/inputs/mrna.tsv", "mirna": "demo/inputs/mirna.tsv"}
    >>> read_cohort(files, "demo/inputs/clinical.tsv").views["mirna"].values.shape
    (165, 200)
    """
    shared_annotations = getattr(views, "obs", None)
    given, audit = ordered_views(views), Audit()
    reader = matrix_reader(given, samples_in, probes, sample_sheets)
    further = read_further(given, by_view("assay", assay, given), reader)
    views = {name: source for name, source in given.items() if name not in further}
    if not views:
        name = next(iter(given))
        raise InputError(
            f"A cohort needs expression, and {name} is not. Add mRNA or miRNA, or treat it as "
            f'expression with `assay={{"{name}": "expression"}}`.'
        )
    normals, platforms = by_view("normals", normals, views), by_view("platform", platform, views)
    scales = by_view("scale", scale, views, further)

    matrices = reader.read_all(views, audit)
    if clinical is None:
        annotations = [matrix.annotations for matrix in matrices.values()]
        clinical = joined_annotations([shared_annotations, *annotations])
    sheet = None if clinical is None else Sheet.read(clinical)
    matrices = named_alike(matrices, sheet.ids if sheet else [], audit)
    records = sheet and read_records(sheet, possible_patients(matrices.values()))
    files = [*given.items(), ("clinical", clinical)]
    files += [(f"{name} normals", source) for name, source in normals.items()]
    files += [(f"{name} probes", source) for name, source in reader.probes.items()]
    if isinstance(clinical, str | Path):
        files.append(("follow-up", gdc.follow_up_file(Path(clinical))))
    files += [("sample sheet", path) for path in sample_sheets]
    hasher = ThreadPoolExecutor(1)  # The next steps leave a core idle.
    inputs = hasher.submit(checksums, files)
    hasher.shutdown(wait=False)

    entries = [normal_samples] if isinstance(normal_samples, str) else normal_samples
    enrolment = Enrolment(entries, keep_replicates, partial, groups, time, event, start, time_unit)
    matrices = reader.orient_all(matrices, records.names if records else [])
    matrices, tumours, inside, table, endpoint = enrolment.enrol(matrices, records, audit)

    prepared = {}
    for name in views:
        matrix, notes = matrices.pop(name), audit.of(name)
        if name not in scales:
            matrix = unlogged(matrix, notes)
        source, symbols, caption = matrix.source, matrix.aliases, matrix.caption
        stated = scales.get(name, matrix.scale), platforms.get(name, matrix.platform)
        raw = extract(matrix, tumours[name], notes)
        references = [extract(matrix, inside[name], Audit())] if inside[name] else []
        del matrix  # The file's copy is freed before the analysis makes its own.
        view = prepare_view(source, raw, assay_for(name), notes, *stated, filter=filter)
        if name not in scales:
            require_direction(source, caption, view)
        if name in normals:
            source, raw = _read_normals(reader, name, normals[name], view, audit)
            require_same_scale(source, raw, view, "Put both on one scale")
            references.append(raw)
        if references:
            view = with_normals(view, notes, source, references, apart=name in normals)
        if symbols:
            view = replace(view, symbols=view.keep.index.to_series().map(symbols).rename("symbol"))
        prepared[name] = view

    cohort = Cohort(prepared, table, audit.table(), inputs.result(), endpoint)
    return with_further(cohort, further, scales=scales, fuse=fuse, filter=filter, partial=partial)


def read_new_patients(
    cohort: Cohort,
    views: Views,
    *,
    scale: PerView = None,
    samples_in: PerView = None,
    probes: Mapping[str, Path] | None = None,
    sample_sheets: Sequence[Path] = (),
) -> dict[str, pd.DataFrame]:
    """New patients x the cohort's kept features, by view, on the cohort's scale.

    Each patient is prepared without regard to the others, so a missing value stays NaN, as does
    an absent feature. Each view holds the patients that its file has. Normal samples are left out.

    Parameters
    ----------
    cohort
        The cohort whose preparation is followed.
    views
        Any of the cohort's views, as for `read_cohort`.
    scale
        The scale of the values, if it is not that of the study's input. Like the next options, it
        is one value for all views or a mapping by view.
    samples_in
        The side of a matrix that holds the samples: columns or rows.
    probes
        A platform table that maps probes to genes.
    sample_sheets
        A GDC sample sheet that is neither in the folder nor beside it.

    Returns
    -------
    A DataFrame for each view, which `predict` takes.

    Examples
    --------
    >>> new = read_new_patients(cohort, {"mirna": "demo/inputs/mirna.tsv"})
    >>> new["mirna"].equals(cohort.views["mirna"].filtered)
    True
    """
    views, audit = ordered_views(views), Audit()
    if unknown := views.keys() - cohort.expression_views.keys():
        known = some(cohort.expression_views, 9)
        raise InputError(f"The study has no view {some(unknown)} of expression; it has {known}.")
    scales = by_view("scale", scale, views)
    reader = matrix_reader(views, samples_in, probes, sample_sheets)
    matrices = reader.read_all(views, audit)
    for name, matrix in matrices.items():
        matrices[name] = orient_by_features(matrix, cohort.views[name].values.columns)
    matrices, notes = reader.orient_all(matrices, []), Audit()
    matrices = {name: without_missing_codes(matrix, audit) for name, matrix in matrices.items()}
    tumours = {
        name: select_samples(matrix, Tissues(), notes.of(name), drop_strays=False).tumours
        for name, matrix in matrices.items()
    }
    for (name, action, reason), samples in notes.grouped().items():
        log.warning("%s: %d %s (%s): %s", name, len(samples), action, reason, some(samples))
    _, rows = align(matrices, tumours, common_spellings(tumours.values()), audit, partial=True)

    prepared = {}
    for name in views:
        view, matrix = cohort.views[name], matrices.pop(name)
        if name not in scales and view.preparation.scale == "counts":
            matrix = unlogged(matrix, audit)
        source, raw = matrix.source, extract(matrix, rows[name], audit)
        del matrix
        stated = view.assay.checked_scale(scales.get(name, view.preparation.scale))
        preparation = replace(view.preparation, scale=stated)
        if name not in scales:
            require_same_scale(source, raw, view, _OTHER_SCALE)
        values = prepare_alike(view, source, raw, preparation)
        del raw
        prepared[name] = values.loc[:, view.keep]
    return prepared


def _read_normals(
    reader: MatrixReader, name: str, source: Source, view: View, audit: Audit
) -> tuple[str, pd.DataFrame]:
    """A file of normal samples, and its name for messages."""
    audit = audit.of(f"{name} normals")
    matrix = orient_by_features(reader.read(name, source, audit), view.values.columns)
    matrix = without_missing_codes(orient_by_others(matrix), audit)
    if view.preparation.scale == "counts":
        matrix = unlogged(matrix, audit)
    tumours, rows, _ = select_samples(matrix, Tissues(stated=["*"]), audit)
    barcodes = [matrix.samples[row] for row in tumours.values()]
    audit.note("sample", barcodes, "dropped", "a tumour in the file of normal samples")
    if not rows:
        raise InputError(f"{matrix.source} holds no normal sample, only {some(matrix.samples)}.")
    return matrix.source, extract(matrix, rows, audit)


def matrix_reader(
    views: Mapping, samples_in: PerView, probes: Mapping[str, Path] | None, sheets: Sequence[Path]
) -> MatrixReader:
    """The reader of these views, with the options that the user gave for each."""
    return MatrixReader(
        {name: assay_for(name).molecule for name in views},
        by_view("samples_in", samples_in, views),
        {name: Path(path) for name, path in by_view("probes", probes, views).items()},
        tuple(map(Path, sheets)),
    )


def ordered_views(given: Views) -> dict[str, Source]:
    """The views by name: those of genes and miRNAs first."""
    views = given if isinstance(given, Mapping) or not hasattr(given, "obs") else views_of(given)
    if not isinstance(views, Mapping) or not views:
        raise InputError('No matrix is given by name. Give one as in `views={"mrna": FILE}`.')
    for name in views:
        # A view's name becomes part of file names.
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name == "clinical":
            raise InputError(
                f"A view cannot be named {name!r}. Use lower-case letters, digits and _."
            )
    first = {"mRNA": 0, "miRNA": 1, None: 2}
    return dict(sorted(views.items(), key=lambda v: (first[assay_for(v[0]).molecule], v[0])))


def by_view(
    option: str, value: str | Mapping[str, Any] | None, views: Mapping, others: Iterable[str] = ()
) -> dict:
    """A bare value, or one under "", holds for each of the `views` that has none of its own."""
    values = dict(value) if isinstance(value, Mapping) else {"": value}
    bare, names = values.pop("", None), [*views, *others]
    if unknown := values.keys() - names:
        raise InputError(
            f"`{option}=` names the view {some(unknown)}, but it can name {some(names, 9)}."
        )
    return dict.fromkeys(views if bare else (), bare) | values


def checksums(files: Iterable[tuple[str, Source | None]]) -> list[dict[str, str]]:
    """Each file's checksum; a folder's is that of its files' checksums."""
    inputs = []
    for role, source in files:
        if isinstance(source, str | Path):
            path = Path(source)
            if path.is_dir():
                parts = sorted(map(checksum, [*gdc.sample_files(path), *gdc.find_sheets(path)]))
                digest = hashlib.sha256("".join(parts).encode()).hexdigest()
            else:
                digest = checksum(path)
            inputs.append({"role": role, "file": path.resolve().name, "sha256": digest})
    return inputs
