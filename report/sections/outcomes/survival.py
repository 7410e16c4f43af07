"""Survival by group: the log-rank test, hazard ratios and restricted means."""

from functools import partial

import numpy as np
import pandas as pd

from ....study.clinical.survival import EVENTS_PER_TERM, GROUPS, LogRankTest, Survival, followed
from ....study.outcomes.records import Prognosis
from ....study.results import Study
from ...blocks import Block, Fact, Figure, Heading, Section, Table
from ...figures.survival import MOST_BANDS, forest_figure, survival_figure
from ...survival_words import endpoint_name, survival_finding, term_name, time_assumption, time_unit
from ...words import counted, listing, number, p_value, ratio

# With fewer events than this for each group, only a large difference can show.
_FEW_EVENTS = 15
# A card gives a median only where this many patients were still followed.
_FEWEST_AT_RISK = 10
_RATIOS = {"Hazard ratio": "hazard_ratio", "Lower 95% limit": "lower", "Upper 95% limit": "upper"}
HAZARD_FORMATS = {**dict.fromkeys(_RATIOS, ratio), "p": p_value}


def sections(study: Study) -> list[Section]:
    if study.k < 2:
        return []
    noun, endpoint = study.grouping.noun, endpoint_name(study)
    if (test := study.get(LogRankTest)) is None:
        patients = followed(study.cohort, study.labels)
        reason = f"only one {noun} has times" if patients["event"].any() else "there is no event"
        reason = reason if len(patients) else "no survival times were given"
        return [Section("Survival", trust=[f"Survival was not compared: {reason}."])]
    lower, upper = test.permutation_interval
    blocks: list[Block] = [
        survival_finding(study),
        "The chi-square p-value is too small where events are few or a group is small, so quote "
        f"the permutation one. After {test.permutations:,} permutations it lies between "
        f"{p_value(lower) if lower else 0} and {p_value(upper)} (95% interval).",
        Figure(
            "survival",
            f"Kaplan-Meier curves{' with 95% bands' * (study.k <= MOST_BANDS)}. A tick marks a "
            "patient whose follow-up ended without an event.",
            partial(survival_figure, study),
        ),
    ]
    methods = [
        f"{endpoint.capitalize()} was estimated by the Kaplan-Meier method and compared by the "
        f"log-rank test, with the p-value taken from {test.permutations:,} permutations."
    ]
    facts, trust = [], [_trust(study, test), *time_assumption(study)]
    if survival := study.get(Survival):
        facts = _facts(study, survival)
        blocks += [_medians(study, survival), *_models(study, survival, test.events)]
        blocks += [*survival.notes, *_proportionality(study, survival)]
        methods += _methods(survival)
        if GROUPS in survival.changing_ratios():
            trust.append(f"The {noun}s' hazards are not proportional: quote the restricted means.")
    return [
        Section(endpoint.capitalize(), blocks, [survival_finding(study)], trust, methods, facts)
    ]


def _trust(study: Study, test: LogRankTest) -> str:
    noun, score = study.grouping.noun, study.get(Prognosis)
    if score is None:
        trust = (
            f"regfuse did not use survival to form the {noun}s. The p-value holds for this one "
            "run: if you tried several settings and kept the best, it is too small."
        )
    elif test.regrouped:
        trust = (
            f"Survival formed the {noun}s, so each permutation repeated the whole procedure. The "
            "chi-square p-value and the intervals of the hazard ratios do not allow for that."
        )
    else:
        trust = (
            f"The {noun}s were fitted to these patients' {score.endpoint}, so the p-values of a "
            "related endpoint are too small."
        )
    if test.events < _FEW_EVENTS * study.k:
        trust += f" With {counted(test.events, 'event')}, only a large difference could show."
    if test.patients < 0.8 * len(study.labels):
        trust += f" Only {test.patients:,} of the patients have a survival time."
    return trust


def _duration(study: Study, time: float) -> str:
    unit = time_unit(study)
    return f"{time / unit.days:.1f} years" if unit.days > 1 else f"{number(time)} ({unit.label})"


def _facts(study: Study, survival: Survival) -> list[Fact]:
    patients, facts = followed(study.cohort, study.labels), []
    for row in survival.groups.to_dict("records"):
        times = patients["time"][patients[GROUPS] == row[GROUPS]]
        is_firm = (times >= row["median_time"]).sum() >= _FEWEST_AT_RISK
        parts = [
            f"median {_duration(study, row['median_time'])}" if is_firm else "",
            "" if np.isnan(row["five_year"]) else f"{row['five_year']:.0%} at five years",
            counted(row["events"], "event"),
        ]
        text = "; ".join(filter(None, parts))
        facts.append(Fact(row[GROUPS], "Survival", text[0].upper() + text[1:]))
    return facts


def _medians(study: Study, survival: Survival) -> Table:
    table, unit = survival.groups, time_unit(study)
    shares = {
        "At five years": table["five_year"],
        "Lower 95% limit": table["lower"],
        "Upper 95% limit": table["upper"],
    }
    rows = {
        study.grouping.noun.capitalize(): study.grouping.named(table[GROUPS]),
        "Patients": table["patients"],
        "Events": table["events"],
        f"Median ({unit.label})": table["median_time"] / unit.days,
        **shares,
    }
    caption = f"Median and five-year {endpoint_name(study)}. A dash: the curve ends before that."
    formats = dict.fromkeys(shares, "{:.0%}".format)
    return Table("survival", caption, pd.DataFrame(rows), formats=formats)


def _models(study: Study, survival: Survival, events: int) -> list[Block]:
    if (table := survival.hazard_ratios) is None:
        return []
    rows = {
        "Model": table["model"],
        "Patients": table["patients"],
        "Term": [term_name(study, term) for term in table["term"]],
        **hazard_columns(table),
    }
    caption = "Cox models. A ratio above 1 means a higher risk; a quantity's is for one unit."
    terms = table["model"].value_counts(sort=False)
    if thin := listing(terms.index[events < EVENTS_PER_TERM * terms]):
        caption += f" The {thin} ratios rest on under {EVENTS_PER_TERM} events for each term."
    return [
        Heading("Hazard ratios"),
        Figure("forest", "Hazard ratios with 95% intervals.", partial(forest_figure, study)),
        Table("hazard_ratios", caption, pd.DataFrame(rows), formats=HAZARD_FORMATS),
    ]


def hazard_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    """The ratio, interval and p of each term of a Cox model, under a table's headings."""
    return {title: table[column] for title, column in (_RATIOS | {"p": "p"}).items()}


def _proportionality(study: Study, survival: Survival) -> list[Block]:
    if survival.proportionality is None or (table := survival.restricted_means) is None:
        return []
    changing, noun, unit = survival.changing_ratios(), study.grouping.noun, time_unit(study)
    if not changing:
        return ["No hazard ratio clearly changes with time (test of proportional hazards)."]
    named = listing(
        f"{f'the {noun}s' if name == GROUPS else name} (p = {p_value(p)})"
        for name, p in changing.items()
    )
    sentence = (
        f"The hazards of {named} are not proportional, so such a ratio is an average over time."
    )
    if GROUPS not in changing:
        return [sentence]
    rows = {
        noun.capitalize(): study.grouping.named(table[GROUPS]),
        f"Mean ({unit.label})": table["mean"] / unit.days,
        "Lower 95% limit": table["lower"] / unit.days,
        "Upper 95% limit": table["upper"] / unit.days,
        "Difference": table["difference"] / unit.days,
        "p": table["p"],
    }
    caption = (
        "Restricted means: the mean time without an event during the first "
        f"{_duration(study, table['horizon'].iloc[0])}."
    )
    return [
        Heading("Restricted mean survival"),
        f"{sentence} A restricted mean keeps its meaning.",
        Table("restricted_means", caption, pd.DataFrame(rows), formats={"p": p_value}),
    ]


def _methods(survival: Survival) -> list[str]:
    if survival.hazard_ratios is None:
        return []
    adjusted = "adjusted" in set(survival.hazard_ratios["model"])
    both = f", unadjusted and adjusted for {listing(survival.covariates)}" * adjusted
    checked = ", and their proportionality tested on Schoenfeld residuals"
    checked *= survival.proportionality is not None
    return [f"Hazard ratios were estimated by Cox regression{both}{checked}."]
