"""The linear model of one view: who is compared with whom, and what is adjusted for."""

import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from ...analysis.arrays import Floats, Singles
from ...analysis.omics.composition import tmm_factors
from ...analysis.omics.limma import Moderated, design_matrix, moderated_t, voom
from ...loaders.errors import InputError
from ..cohort import View
from ..grouping import Grouping
from ..molecules.features import MIN_GROUP, NORMAL
from .adjustment import PATIENT, names_patients

log = logging.getLogger(__name__)

_TEST_COLUMNS = ["feature", "subtype", "log2fc", "t", "p", "fdr", "lead"]


@dataclass(frozen=True)
class Compared:
    """Who was compared in one view, and how.

    Attributes
    ----------
    against
        The other "subtypes", one reference "group", or the "normals".
    patients
        How many stood for each tested group, by its number.
    normals
        How many normal samples the groups were compared with, in the main test or beside it.
    """

    against: Literal["subtypes", "group", "normals"]
    method: Literal["voom", "trend"]
    patients: dict[int, int]
    normals: int


@dataclass(frozen=True)
class Comparison:
    """Each group against the `reference`, or against all the others if that is None.

    `groups` holds the group of each sample that takes part: patients, and then any normals as
    NORMAL. `covariates` has the same rows.
    """

    view: View
    groups: pd.Series
    reference: int | None
    covariates: Floats | None = None

    @cached_property
    def sizes(self) -> pd.Series:
        """The samples that take part, by group."""
        return self.groups.value_counts().sort_index()

    @property
    def tested(self) -> list[int]:
        """The groups that have a contrast."""
        return [number for number in self.sizes.index.tolist() if number != self.reference]

    @property
    def contrasts(self) -> Floats:
        """Tested groups x all groups."""
        numbers, itself = self.sizes.index.to_numpy(), np.eye(len(self.sizes))
        if self.reference is not None:
            return (itself - (numbers == self.reference))[numbers != self.reference]
        # The others count by their sizes, so that a small group adds little noise.
        others = self.sizes.to_numpy() * (1 - itself)
        return itself - others / others.sum(axis=1, keepdims=True)

    @property
    def uses_counts(self) -> bool:
        """Whether every compared sample has raw counts."""
        normals_lack_them = self.reference == NORMAL and self.view.normal_counts is None
        return self.view.counts is not None and not normals_lack_them

    def describe(self, normals: int) -> Compared:
        """The comparison as a study records it."""
        against = "normals" if self.reference == NORMAL else "group"
        return Compared(
            against="subtypes" if self.reference is None else against,
            method="voom" if self.uses_counts else "trend",
            patients={number: int(self.sizes[number]) for number in self.tested},
            normals=normals,
        )

    def values(self, features: pd.Index, *, counts: bool = False) -> Floats:
        """The samples x these features, on the log scale or as counts."""
        view = self.view
        tumours, normals = (
            (view.counts, view.normal_counts) if counts else (view.values, view.normals)
        )
        assert tumours is not None
        is_normal, columns = self.groups.to_numpy() == NORMAL, tumours.columns.get_indexer(features)
        values = _cells(tumours, self.groups.index[~is_normal], columns)
        if normals is None or not is_normal.any():
            return values
        return np.vstack([values, _cells(normals, self.groups.index[is_normal], columns)])

    def fit(self, values: Floats) -> Moderated:
        """The contrasts of any samples x scores, such as the activities of regulators."""
        return moderated_t(values, self.groups, self.contrasts, covariates=self.covariates)

    def test(self, features: pd.Index) -> pd.DataFrame:
        """``feature subtype log2fc t p fdr lead``; a feature that never varies is not tested.

        `lead` is how far the group lies beyond the nearest other one, in its own direction.
        """
        values, weights = self.values(features, counts=self.uses_counts), None
        if not (varies := np.ptp(values, axis=0) > 0).any():
            return pd.DataFrame(columns=_TEST_COLUMNS)
        if not varies.all():
            values, features = values[:, varies], features[varies]
        groups, model = self.groups.to_numpy(), {"covariates": self.covariates}
        if self.uses_counts:
            values, weights = voom(values, groups, library_sizes=self._library_sizes, **model)
        fit = moderated_t(
            values, groups, self.contrasts, weights=weights, trend=weights is None, **model
        )
        leads = [
            ((fit.means[row] - np.delete(fit.means, row, axis=0)) * np.sign(change)).min(axis=0)
            for row, change in zip(self.contrasts.argmax(axis=1), fit.log2fc, strict=True)
        ]
        return pd.DataFrame(
            {
                "feature": np.tile(features, len(leads)),
                "subtype": np.repeat(self.tested, len(features)),
                **{name: getattr(fit, name).ravel() for name in ("log2fc", "t", "p", "fdr")},
                "lead": np.ravel(leads),
            }
        )

    def t_shifts(self, values: Singles, draws: pd.DataFrame) -> Singles:
        """Features x tested groups x resamples: how far each t moves when samples are drawn again.

        `values` is features x samples, and `draws` says how often each resample holds each sample.
        The shift is that of first order, which needs no new fit.
        """
        design = design_matrix(self.groups, self.covariates)
        influence = self.contrasts @ np.linalg.pinv(design)[: len(self.sizes)]
        influence /= np.linalg.norm(influence, axis=1, keepdims=True)
        changes = influence.T[:, :, None] * (draws.loc[self.groups.index].to_numpy() - 1)[:, None]
        basis = np.linalg.qr(design)[0].astype(np.float32)
        residuals = values - values @ basis @ basis.T
        spread = np.sqrt(np.einsum("ij,ij->i", residuals, residuals) / len(design))
        shifts = residuals @ changes.reshape(len(design), -1).astype(np.float32)
        return (shifts / np.maximum(spread, 1e-6)[:, None]).reshape(len(values), *changes.shape[1:])

    @cached_property
    def _library_sizes(self) -> Floats:
        """Of all features that every sample has, brought to one composition."""
        counts = self.values(self.view.values.columns, counts=True)
        if np.isnan(counts.sum()):
            counts = counts[:, ~np.isnan(counts).any(axis=0)]
        return counts.sum(axis=1, dtype=np.float64) * tmm_factors(counts)


def _cells(matrix: pd.DataFrame, samples: pd.Index, columns: np.ndarray) -> Floats:
    """Read along the side that lies together in memory."""
    values, rows = matrix.to_numpy(), matrix.index.get_indexer(samples)
    if values.flags.f_contiguous:
        values, rows, columns = values.T, columns, rows
    cells = np.empty((len(rows), len(columns)), values.dtype)
    for start in range(0, len(rows), 32):
        cells[start : start + 32] = values[rows[start : start + 32]].take(columns, axis=1)
    return cells.T if matrix.to_numpy().flags.f_contiguous else cells


def group_number(grouping: Grouping, group: str | int) -> int:
    """The group that a user means by its name, in any letter case, or else by its number.

    Where groups are named by numerals, such as grades 1, 3 and 4, text is only ever a name.
    """
    names = dict(zip(grouping.named(), grouping.numbers, strict=True))
    spellings = {str(number): number for number in grouping.numbers}
    if isinstance(group, str):
        spellings = {} if all(map(str.isdecimal, names)) else spellings
        spellings |= {name.casefold(): number for name, number in names.items()} | names
    if number := spellings.get(str(group)) or spellings.get(str(group).casefold()):
        return number
    raise InputError(f"The study has no {grouping.noun} {group!r}. It has: {', '.join(names)}.")


def plan_comparison(
    grouping: Grouping, view: View, reference: int | None, adjustment: pd.DataFrame
) -> Comparison | None:
    """The view's comparison, or None where it has no two groups that are large enough.

    Core patients stand for a group, or all of its patients where it has too few of those. Normal
    samples have no clinical data, so against them only PATIENT is adjusted for.
    """
    if reference == NORMAL:
        adjustment = adjustment.filter([PATIENT] if names_patients(adjustment) else [])
    patients = view.values.index.intersection(adjustment.dropna().index, sort=False)
    groups, core = grouping.labels[patients].astype(np.int64), grouping.core[patients]
    groups = groups[core | (core.groupby(groups).transform("sum") < MIN_GROUP)]
    rows = adjustment.loc[groups.index]
    if reference == NORMAL and view.normals is not None:
        groups, rows = _with_normals(groups, view, paired=PATIENT in adjustment)
    elif names_patients(adjustment):
        rows = rows.drop(columns=PATIENT)
    large = (groups.groupby(groups.to_numpy()).transform("size") >= MIN_GROUP).to_numpy()
    groups, rows = groups[large], rows[large]
    if groups.nunique() < 2 or reference not in (None, *groups.unique()):
        return None
    covariates = pd.get_dummies(rows).to_numpy(np.float64) if len(rows.columns) else None
    return Comparison(view, groups, reference, covariates)


def _with_normals(groups: pd.Series, view: View, *, paired: bool) -> tuple[pd.Series, pd.DataFrame]:
    """The groups with the normal samples after them, and what is adjusted for in each sample.

    A normal sample pairs with the patient whose name it has, alone or before TCGA's -11.
    """
    assert view.normals is not None
    patients, normals = groups.index, view.normals.index
    groups = pd.concat([groups, pd.Series(NORMAL, normals)])
    if not paired:
        return groups, pd.DataFrame(index=groups.index)
    donors = normals.where(
        normals.isin(view.values.index), normals.str.replace(r"-1\d$", "", regex=True)
    )
    has_pair = np.r_[patients.isin(donors), donors.isin(patients)]
    if not has_pair.any():
        log.warning("No normal sample, such as %r, has a patient's name to pair by.", normals[0])
    rows = pd.DataFrame({PATIENT: patients.append(donors)}, groups.index)
    return groups[has_pair], rows[has_pair]
