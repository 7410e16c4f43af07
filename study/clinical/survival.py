"""The groups' survival: the log-rank test, medians, restricted means and Cox models."""

import logging
import re
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from ...analysis.clinical.hazards import ALL_PREDICTORS, CoxModel, estimable
from ...analysis.clinical.log_rank import LogRank, PermutationTest, logrank, permutation_logrank
from ...analysis.clinical.survival import Z_95, kaplan_meier, restricted_mean
from ...analysis.errors import AnalysisError
from ..cohort import Cohort
from ..grouping import Grouping
from ..parallel import ALL_CORES, Workers
from ..records import Record, Stored, Summary, Tables
from ..results import Study
from .columns import Adjustment, led_by

log = logging.getLogger(__name__)

YEAR = 365.25
# With fewer events for each of its terms, a Cox model fits noise and its ratios run wild.
EVENTS_PER_TERM = 5
# The predictor that stands for the study's groups, whatever they are called.
GROUPS = "subtype"
_NO_SURVIVAL = "The study has no comparison of survival; `regfuse survival` adds one."


@dataclass(frozen=True)
class LogRankTest(Record):
    """The log-rank test between the groups, by chi-square and by permutation."""

    SECTION: ClassVar[str] = "survival"
    ABSENT: ClassVar[str] = _NO_SURVIVAL

    logrank_p: Annotated[float, Stored("logrank_p")]
    permutation_p: Annotated[float, Stored("permutation_p")]
    patients: int
    events: int
    chi_square: float
    degrees_of_freedom: int
    permutations: int
    permutation_interval: tuple[float, ...]
    # Whether each permutation also made the groups anew, as it must where survival made them.
    regrouped: bool = False

    @classmethod
    def of(cls, test: LogRank, permuted: PermutationTest, event: pd.Series) -> Self:
        """From the two tests on the patients who have these event flags."""
        return cls(
            logrank_p=test.p,
            permutation_p=permuted.p,
            patients=len(event),
            events=int(event.sum()),
            chi_square=test.statistic,
            degrees_of_freedom=test.degrees_of_freedom,
            permutations=permuted.permutations,
            permutation_interval=(permuted.lower, permuted.upper),
        )

    @classmethod
    def erase(cls, summary: Summary, tables: Tables) -> None:
        """A summary always has the two p-values, which are null without a test."""
        super().erase(summary, tables)
        summary |= {"logrank_p": None, "permutation_p": None}


@dataclass(frozen=True)
class Survival(Record):
    """Each group's survival, and Cox models without and with the `covariates`. Times are in days.

    Attributes
    ----------
    groups
        ``subtype patients events median_time five_year lower upper``.
    hazard_ratios
        `model`, `patients` and the columns of `cox`.
    proportionality
        `model` and the columns of `proportional_hazards`.
    restricted_means
        ``subtype horizon mean lower upper difference p``, against the reference group.
    adjusted_p
        The likelihood-ratio test of the groups, beside the covariates.
    notes
        Why a model or a term is missing.
    """

    SECTION: ClassVar[str] = "hazard_ratios"
    ABSENT: ClassVar[str] = _NO_SURVIVAL

    groups: Annotated[pd.DataFrame, Stored("survival")]
    hazard_ratios: pd.DataFrame | None = None
    proportionality: Annotated[pd.DataFrame | None, Stored("proportional_hazards")] = None
    restricted_means: pd.DataFrame | None = None
    adjusted_p: float | None = None
    covariates: list[str] = field(default_factory=list)
    reference: dict[str, str] = field(default_factory=dict)
    merge: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def changing_ratios(self) -> dict[str, float]:
        """The p-value of each predictor whose hazard ratio clearly changes with time."""
        if self.proportionality is None:
            return {}
        tests = self.proportionality.drop_duplicates("predictor").set_index("predictor")["p"]
        return {str(name): p for name, p in tests.drop(ALL_PREDICTORS).items() if p < 0.05}


def followed(cohort: Cohort, labels: ArrayLike) -> pd.DataFrame:
    """`time`, `event` and `subtype` of the patients whose survival is known."""
    return cohort.clinical[["time", "event"]].assign(subtype=np.asarray(labels)).dropna()


def is_in_days(cohort: Cohort) -> bool:
    """Whether the times are taken for days. Of unstated unit and under 365, they may be months."""
    is_stated = cohort.endpoint is not None and not cohort.endpoint.unit_assumed
    return is_stated or bool(cohort.clinical["time"].max() >= 365)


def logrank_test(
    cohort: Cohort,
    labels: ArrayLike,
    *,
    permutations: int = 100_000,
    seed: int = 0,
    workers: Workers = ALL_CORES,
) -> LogRankTest | None:
    """The test, by up to this many permutations; None without an event or two followed groups."""
    time, event, groups = (column for _, column in followed(cohort, labels).items())
    if not event.any() or groups.nunique() < 2:
        return None
    permuted = permutation_logrank(
        time, event, groups, most=permutations, seed=seed, mapper=workers.mapper("Permuting")
    )
    return LogRankTest.of(logrank(time, event, groups), permuted, event)


def describe_survival(study: Study, adjustment: Adjustment) -> Survival:
    """Compare the groups with the largest one, or with the lowest of a continuum."""
    patients = followed(study.cohort, study.labels)
    present, sizes = sorted(set(patients[GROUPS])), study.grouping.sizes
    reference = present[0] if study.grouping.continuum else max(present, key=lambda n: sizes[n - 1])
    cases = {"unadjusted": patients.assign(subtype=led_by(patients[GROUPS], reference))}
    if adjustment.covariates:
        covariates = adjustment.predictors(study.cohort)
        covariates = covariates.rename(columns={GROUPS: f"clinical {GROUPS}"})
        cases["adjusted"] = cases["unadjusted"].join(covariates).dropna()
    models, notes = _cox_models(cases)
    notes = [_with_names(note, study.grouping) for note in notes]
    for note in notes:
        log.warning("%s", note)
    ratios = {(name, len(model.time)): model.table() for name, model in models.items()}
    tests = {(name,): model.proportionality() for name, model in models.items()}
    return Survival(
        groups=_medians(patients, is_in_days(study.cohort)),
        hazard_ratios=_stacked(ratios, ["model", "patients"]),
        proportionality=_stacked(tests, ["model"]),
        restricted_means=_restricted_means(patients, reference),
        adjusted_p=models["adjusted"].p_without(GROUPS) if "adjusted" in models else None,
        notes=notes,
        **vars(adjustment),
    )


def _medians(patients: pd.DataFrame, in_days: bool) -> pd.DataFrame:
    """Median and five-year survival, as in R's survfit. Neither lies beyond the curve's end."""
    rows = []
    for subtype, group in patients.groupby(GROUPS):
        curve = kaplan_meier(group["time"], group["event"])
        time, alive = curve["time"], curve["survival"]
        # At 0% and 100% the band has no width, which is no interval.
        curve.loc[alive.isin([0, 1]), ["lower", "upper"]] = np.nan
        reached = time.iloc[-1] >= 5 * YEAR or (alive.iloc[-1] == 0 and in_days)
        at_five = curve.loc[time <= 5 * YEAR, ["survival", "lower", "upper"]].iloc[-1]
        # A curve that rests at one half has its median in the middle of that step.
        median = pd.Series([time[alive < 0.5 + margin].min() for margin in (1e-9, -1e-9)]).mean()
        counts = [subtype, len(group), int(group["event"].sum())]
        rows.append([*counts, median, *(at_five if reached else [np.nan] * 3)])
    names = [GROUPS, "patients", "events", "median_time", "five_year", "lower", "upper"]
    return pd.DataFrame(rows, columns=names)


def _restricted_means(patients: pd.DataFrame, reference: int) -> pd.DataFrame:
    """Up to the time that a tenth of the patients reach, and no later than any group is seen."""
    groups = patients.groupby(GROUPS)
    last = groups["time"].transform("max") == patients["time"]
    # A curve that has fallen to zero is known for ever.
    horizon = np.nanmin(
        [patients["time"].quantile(0.9), patients["time"][last & (patients["event"] == 0)].min()]
    )
    means = {n: restricted_mean(group["time"], group["event"], horizon) for n, group in groups}
    mean, error = (pd.Series([pair[i] for pair in means.values()], list(means)) for i in (0, 1))
    difference = (mean - mean[reference]).drop(reference)
    table = {
        "horizon": horizon,
        "mean": mean,
        "lower": mean - Z_95 * error,
        "upper": mean + Z_95 * error,
        "difference": difference,
        "p": chdtrc(1, difference**2 / (error**2 + error[reference] ** 2)),
    }
    return pd.DataFrame(table).rename_axis(GROUPS).reset_index()


def _cox_models(cases: dict[str, pd.DataFrame]) -> tuple[dict[str, CoxModel], list[str]]:
    """The model of each table that has one, and why any model or term is missing."""
    models, notes = {}, []
    for name, known in cases.items():
        kept, left_out = estimable(known)
        if GROUPS not in kept:
            reason = f"{len(known):,} patients have its data, and too few of them an event"
            notes.append(f"There is no {name} Cox model: {reason}.")
            continue
        try:
            models[name] = CoxModel.fit(kept["time"], kept["event"], kept.iloc[:, 2:])
        except AnalysisError as error:
            notes.append(f"There is no {name} Cox model. {error}")
        else:
            notes += [f"The {name} Cox model leaves out {term}." for term in left_out]
    return models, notes


def _with_names(note: str, grouping: Grouping) -> str:
    """The note with "subtype = 1, 3" as those groups' names, where they have some."""
    numbers = re.search(rf"(?<=out ){GROUPS} = (\d+(?:, \d+)*)", note)
    if not (numbers and grouping.names):
        return note
    return note.replace(numbers[0], ", ".join(grouping.named(map(int, numbers[1].split(",")))))


def _stacked(tables: dict[tuple, pd.DataFrame], keys: list[str]) -> pd.DataFrame | None:
    if not tables:
        return None
    return pd.concat(tables, names=keys).reset_index(keys).reset_index(drop=True)
