"""How the report and the terminal word an endpoint, its times and its tests."""

import re
from typing import NamedTuple

import pandas as pd

from ..study.clinical.survival import GROUPS, YEAR, LogRankTest, Survival, is_in_days
from ..study.outcomes.records import Prognosis
from ..study.results import Study
from .words import counted, listing, p_value


class TimeUnit(NamedTuple):
    """The unit in which times are shown: in words, and in days."""

    label: str
    days: float


def time_unit(study: Study) -> TimeUnit:
    """Years, unless it is doubtful what the file's times were."""
    return TimeUnit("years", YEAR) if is_in_days(study.cohort) else TimeUnit("the file's unit", 1)


def time_assumption(study: Study) -> list[str]:
    """The sentence that the unit of the file's times was assumed, if it was."""
    endpoint = study.cohort.endpoint
    if not (endpoint and endpoint.unit_assumed and is_in_days(study.cohort)):
        return []
    return [f"The file's times were taken to be {endpoint.unit}; --time-unit states their unit."]


def endpoint_name(study: Study) -> str:
    """Such as "overall survival"."""
    return study.cohort.endpoint.name if study.cohort.endpoint else "survival"


def permutation_p(test: LogRankTest) -> str:
    """Such as "= 0.03", or a bound where no permutation was as extreme as the data."""
    lower, upper = test.permutation_interval
    return f"= {p_value(test.permutation_p)}" if lower else f"< {p_value(upper)}"


def term_name(study: Study, term: str) -> str:
    """A Cox model's term, with the groups under their names."""
    if pair := re.fullmatch(rf"{GROUPS}: (\d+) vs (\d+)", term):
        return " vs ".join(study.grouping.named(map(int, pair.groups())))
    return re.sub(r"^(.+): (?=\1\b)", "", term, flags=re.I)  # "stage: Stage II vs Stage I"


def survival_finding(study: Study) -> str:
    """Whether survival differs, before and after any adjustment."""
    test, survival = study.require(LogRankTest), study.get(Survival)
    differs = test.permutation_p < 0.05
    verdict = "differs" if differs else "does not clearly differ"
    sentence = (
        f"{endpoint_name(study).capitalize()} {verdict} "
        f"between the {study.grouping.noun}s (log-rank p {permutation_p(test)} by permutation, "
        f"{p_value(test.logrank_p)} by chi-square; {counted(test.events, 'event')} in "
        f"{test.patients:,} patients)"
    )
    if not survival or survival.adjusted_p is None:
        return f"{sentence}."
    # A risk score has its own, stricter test against the covariates that it was made with.
    if test.regrouped and survival.covariates == study.require(Prognosis).covariates:
        return f"{sentence}."
    turn = {
        (True, True): "and still does",
        (True, False): "but not",
        (False, True): "but does",
        (False, False): "nor does it",
    }[differs, survival.adjusted_p < 0.05]
    assert survival.hazard_ratios is not None
    ratios = survival.hazard_ratios.set_index("term")
    plain, adjusted = (ratios[ratios["model"] == model] for model in ("unadjusted", "adjusted"))
    patients = adjusted["patients"].iloc[0]
    fewer = f" in {patients:,} patients" if patients < test.patients else ""
    return (
        f"{sentence}, {turn} after adjustment for {listing(survival.covariates)} "
        f"(p = {p_value(survival.adjusted_p)}{fewer}){_shift(study, plain, adjusted)}."
    )


def _shift(study: Study, plain: pd.DataFrame, adjusted: pd.DataFrame) -> str:
    """What adjustment does to the clearest hazard ratio. Both models are indexed by term."""
    if (shared := plain[plain.index.isin(adjusted.index)]).empty:
        return ""
    term = str(shared["p"].idxmin())
    before, after = (model["hazard_ratio"][term] for model in (plain, adjusted))
    return f": the hazard ratio of {term_name(study, term)} goes from {before:.2f} to {after:.2f}"
