"""The one reading path: from files or DataFrames to a cohort."""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import pandas as pd

from ..loaders.cohorts import gdc, geo
from ..loaders.cohorts.audit import Audit, some
from ..loaders.cohorts.barcodes import common_spellings, identify, loose_key
from ..loaders.cohorts.clinical import patient_table, read_records
from ..loaders.cohorts.matrices import from_frame, read_matrix
from ..loaders.cohorts.matrix import MIRNA_NAME, Matrix, orient, share_like
from ..loaders.cohorts.selection import select_samples
from ..loaders.errors import InputError
from ..loaders.files import checksum
from .cohort import Cohort, View
from .views import extract, prepare_alike, prepare_view, require_same_scale, with_normals

log = logging.getLogger(__name__)

T = TypeVar("T")
Source = Path | str | pd.DataFrame
PerView = str | Mapping[str, str] | None
MIN_PATIENTS = 3


def read_cohort(
    views: Mapping[str, Source],
    clinical: Source | None = None,
    *,
    normals: Mapping[str, Source] | None = None,
    filter: bool = True,
    partial: bool = False,
    scale: PerView = None,
    platform: PerView = None,
    samples_in: PerView = None,
    probes: Mapping[str, Path] | None = None,
    sample_sheets: Sequence[Path] = (),
    time: str | None = None,
    event: str | None = None,
    time_unit: str | None = None,
) -> Cohort:
    """Read, align and prepare a cohort. The order of rows and columns never changes the result.

    Parameters
    ----------
    views : by name, such as "mrna" and "mirna": a file, a GDC folder, or a DataFrame of
        patients x features.
    clinical : a file or a DataFrame.
    normals : normal samples that are not in the views' own matrices, by view.
    filter : whether to drop features of low mean and low variation.
    partial : keep patients who lack a view. Each view then holds only its own patients.
    scale, platform, samples_in : one value for all views, or one by view; recognised by default.
    probes : platform tables that map probes to genes, by view.
    sample_sheets : the GDC's sample sheets, where they are not in or beside the folders.
    time, event, time_unit : the survival columns; `event` may be "COLUMN=VALUE".
    """
    views, audit = _ordered(views), Audit()
    normals, probes = _by_view("--normals", normals, views), _by_view("--probes", probes, views)
    scales, platforms = _by_view("--scale", scale, views), _by_view("--platform", platform, views)
    sides, sheets = _by_view("--samples-in", samples_in, views), tuple(map(Path, sample_sheets))

    matrices = {name: _read(source, audit.of(name), sheets) for name, source in views.items()}
    records = None
    if clinical is not None:
        source = clinical if isinstance(clinical, pd.DataFrame) else Path(clinical)
        records = read_records(source, _all_names(matrices.values()))
    elif time or event or time_unit:
        raise InputError("--time, --event and --time-unit need a table: give --clinical.")
    matrices = _arranged(matrices, records.names if records else [], sides, probes, audit)

    called_normal = records.normals if records else ()
    samples = {
        name: select_samples(matrix, audit.of(name), normals=called_normal)
        for name, matrix in matrices.items()
    }
    listed = [sample.patient for sample in identify(records.names)] if records else []
    spellings = common_spellings([*(own.tumours for own in samples.values()), listed])
    tumours = {name: own.tumours for name, own in samples.items()}
    patients, rows = _align(matrices, tumours, spellings, audit, partial=partial)
    if not partial and len(patients) < MIN_PATIENTS:
        raise InputError(
            f"Only {some(patients)} {'is' if len(patients) == 1 else 'are'} in every matrix; "
            f"a cohort needs at least {MIN_PATIENTS} patients."
        )
    table = pd.DataFrame(float("nan"), index=patients, columns=["time", "event"])
    if records:
        options = {"time": time, "event": event, "time_unit": time_unit}
        table = patient_table(records, patients, spellings, audit.of("clinical"), **options)

    prepared = {}
    for name in views:
        matrix, own = matrices.pop(name), audit.of(name)
        source, stated = matrix.source, (matrix.scale, matrix.platform)
        raw = extract(matrix, rows[name], own)
        inside = samples[name].normals
        references = [extract(matrix, inside, Audit())] if inside else []
        del matrix  # The file's copy is freed before the analysis makes its own.
        view = prepare_view(
            source,
            raw,
            own,
            scale=scales.get(name, stated[0]),
            platform=platforms.get(name, stated[1]),
            filter=filter,
        )
        if name in normals:
            own = audit.of(f"{name} normals")
            extra = _read(normals[name], own, sheets)
            extra = _arranged({name: extra}, [], sides, probes, Audit())[name]
            if not (found := select_samples(extra, own, all_normal=True).normals):
                raise InputError(f"{extra.source} holds no normal sample: {some(extra.samples)}.")
            references.append(extract(extra, found, own))
            source = extra.source
            if name not in scales:
                require_same_scale(source, references[-1], view.preparation, "Use one scale")
        if references:
            joined = pd.concat(references)
            view = with_normals(view, source, joined[~joined.index.duplicated()].sort_index())
            log.info("%s: %d normal samples are set aside.", name, joined.index.nunique())
        prepared[name] = view

    files = [*views.items(), ("clinical", clinical)]
    files += [(f"{name} normals", source) for name, source in normals.items()]
    files += [(f"{name} probes", source) for name, source in probes.items()]
    files += [("sample sheet", sheet) for sheet in sheets]
    return Cohort(prepared, table.rename_axis("sample"), audit.table(), _inputs(files))


make_cohort = read_cohort


def read_new_patients(
    cohort: Cohort,
    views: Mapping[str, Source],
    *,
    scale: PerView = None,
    samples_in: PerView = None,
    probes: Mapping[str, Path] | None = None,
    sample_sheets: Sequence[Path] = (),
) -> dict[str, pd.DataFrame]:
    """New patients x the cohort's kept features, by view, on the cohort's scale.

    Each patient is prepared without regard to the others, so a missing value stays NaN, as does
    an absent feature. Each view holds the patients that its file has. Normal samples are left out.
    """
    views, audit = _ordered(views), Audit()
    if unknown := views.keys() - cohort.views.keys():
        raise InputError(f"The study has no view {some(unknown)}; it has {some(cohort.views, 9)}.")
    scales, probes = _by_view("--scale", scale, views), _by_view("--probes", probes, views)
    sheets = tuple(map(Path, sample_sheets))
    matrices = {name: _read(source, audit.of(name), sheets) for name, source in views.items()}
    sides = _by_view("--samples-in", samples_in, views)
    for name, matrix in matrices.items():
        known = cohort.views[name].values.columns
        in_rows, in_columns = (known.isin(axis).sum() for axis in (matrix.features, matrix.samples))
        if in_rows != in_columns:
            sides.setdefault(name, "columns" if in_rows > in_columns else "rows")
    matrices = _arranged(matrices, [], sides, probes, audit)
    tumours = {name: select_samples(m, audit.of(name)).tumours for name, m in matrices.items()}
    for _, _, sample, action, reason in audit.rows:
        if action in ("dropped", "set aside") and any(
            sample in m.samples for m in matrices.values()
        ):
            log.warning("%s is left out: %s.", sample, reason)
    _, rows = _align(matrices, tumours, common_spellings(tumours.values()), audit, partial=True)

    prepared = {}
    for name, matrix in matrices.items():
        view = cohort.views[name]
        raw = _respelled(extract(matrix, rows[name], audit), view)
        preparation = replace(view.preparation, scale=scales.get(name, view.preparation.scale))
        if name not in scales:
            require_same_scale(matrix.source, raw, preparation, "If they compare, give --scale")
        values = prepare_alike(view, matrix.source, raw, preparation)
        prepared[name] = values.loc[:, view.keep.to_numpy()]
    return prepared


def _ordered(views: Mapping[str, Source]) -> dict[str, Source]:
    if not views:
        raise InputError("No matrix is given. Give --mrna, --mirna or --view NAME=FILE.")
    for name in views:
        # A view's name becomes part of file names.
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or name == "clinical":
            raise InputError(
                f"A view cannot be named {name!r}. Use lower-case letters, digits and _."
            )
    return dict(sorted(views.items(), key=lambda v: (v[0] != "mrna", v[0] != "mirna", v[0])))


def _by_view(option: str, value: str | Mapping[str, T] | None, views: Mapping) -> dict:
    if not isinstance(value, Mapping):
        return dict.fromkeys(views, value) if value else {}
    if unknown := value.keys() - views.keys():
        raise InputError(
            f"{option} names the view {some(unknown)}, but there are {some(views, 9)}."
        )
    return dict(value)


def _read(source: Source, audit: Audit, sheets: tuple[Path, ...]) -> Matrix:
    if isinstance(source, pd.DataFrame):
        return from_frame(f"The {audit.input} table", source)
    return read_matrix(Path(source), audit, sample_sheets=sheets)


def _all_names(matrices: Iterable[Matrix]) -> set[str]:
    """Every name that may be a patient's."""
    names = set()
    for matrix in matrices:
        names.update(matrix.samples, () if matrix.oriented else matrix.features)
        names.update(sample.patient for sample in matrix.described.values())
    return names


def _arranged(
    matrices: dict[str, Matrix],
    listed: list[str],
    sides: Mapping[str, str],
    probes: Mapping[str, Path],
    audit: Audit,
) -> dict[str, Matrix]:
    """The matrices with their samples first and their probes named."""
    arranged = {}
    for name, matrix in matrices.items():
        others = _all_names(other for other in matrices.values() if other is not matrix)
        matrix = orient(matrix, others.union(listed), samples_in=sides.get(name))
        if name in probes:
            matrix = geo.name_probes(matrix, Path(probes[name]), audit.of(name))
        arranged[name] = matrix
    if {"mrna", "mirna"} <= arranged.keys():
        genes = arranged["mrna"]
        if share_like(MIRNA_NAME, genes.features) > 0.5:
            raise InputError(
                f"{genes.source} is given as --mrna but holds miRNAs ({some(genes.features)})."
            )
    return arranged


def _align(
    matrices: dict[str, Matrix],
    tumours: dict[str, dict[str, int]],
    spellings: dict[str, str],
    audit: Audit,
    *,
    partial: bool,
) -> tuple[list[str], dict[str, dict[str, int]]]:
    """The patients, and the row of each in every matrix that has them."""
    rows = {name: {spellings[p]: row for p, row in own.items()} for name, own in tumours.items()}
    for name, own in rows.items():
        if not own:
            raise InputError(f"{matrices[name].source} holds no tumour sample with values.")
    groups = [set(own) for own in rows.values()]
    everyone, shared = set.union(*groups), set.intersection(*groups)
    if not (shared or partial):
        examples = "; ".join(f"{matrices[n].source} has {some(sorted(rows[n]))}" for n in rows)
        raise InputError(f"No patient is in every matrix: {examples}. Use the same names in all.")
    patients = everyone if partial else shared
    for name, own in rows.items():
        for patient, row in own.items():
            sample = matrices[name].samples[row]
            if patient not in patients:
                lacking = ", ".join(other for other in rows if patient not in rows[other])
                audit.of(name).note("sample", [sample], "unmatched", f"not in {lacking}")
            elif sample != patient:
                audit.of(name).note("sample", [sample], "renamed", f"patient {patient}")
    if left_out := sorted(everyone - patients):
        log.warning("%d patients lack a view and are left out: %s", len(left_out), some(left_out))
    kept = {name: {p: own[p] for p in own.keys() & patients} for name, own in rows.items()}
    return sorted(patients), kept


def _respelled(raw: pd.DataFrame, view: View) -> pd.DataFrame:
    """With the view's name for each feature that differs only by R's dots or Ensembl's version."""

    def by_key(names: pd.Index) -> pd.Series:
        keys = [loose_key(re.sub(r"^(ENS\w+)\.\d+$", r"\1", name)) for name in names]
        spelled = pd.Series(names, index=keys)
        return spelled[~spelled.index.duplicated(keep=False)]

    known = view.values.columns
    theirs, ours = by_key(raw.columns.difference(known)), by_key(known.difference(raw.columns))
    return raw.rename(
        columns={theirs[key]: ours[key] for key in theirs.index.intersection(ours.index)}
    )


def _inputs(files: Iterable[tuple[str, Source | None]]) -> list[dict[str, str]]:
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
