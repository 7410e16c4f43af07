"""Does it hold in another cohort? The study and the independent cohort, side by side."""

from functools import partial

import matplotlib.figure
import pandas as pd
from matplotlib.ticker import PercentFormatter

from ....loaders.errors import InputError
from ....study.clinical.survival import YEAR, LogRankTest
from ....study.molecules.features import MIN_GROUP
from ....study.replication.agreement import survival_curves, survival_summary
from ....study.replication.records import CONCORDANT, LEVEL, Agreement, Replication, RiskOrder
from ....study.results import Study
from ...blocks import Block, Fact, Figure, Section, Table, joined
from ...drawing.layout import fitted, panel_grid
from ...drawing.style import INK, MUTED, drawing_width, styled
from ...words import counted, listing, number, p_value, shortened

_MOST_DRAWN = 1_500
_PERCENT = "{:.0%}".format


def sections(study: Study) -> list[Section]:
    if not (replication := study.get(Replication)):
        return []
    agreement = study.require(Agreement)
    parts = [
        _verdicts(study, replication),
        _survival(study, agreement),
        _traits(study, agreement),
        _regulators(study, agreement),
    ]
    return [joined("Does it hold in this cohort?", parts)]


def findings(study: Study) -> list[str]:
    """The verdict on each group, on the shared features, and on the order of risk."""
    replication, trend = study.require(Replication), study.require(Agreement).risk_order
    survival = [_trend(trend)] if trend else []
    return [_accuracy(study, replication), *replication.verdicts(study.grouping), *survival]


def _accuracy(study: Study, replication: Replication) -> str:
    sizes = replication.groups["study_patients"]
    return (
        f"Of the study's {replication.study_features:,} features the cohort has "
        f"{_shared(study, replication)}, which give {replication.accuracy:.0%} of the study's own "
        f"patients their {study.grouping.noun} (guessing: {sizes.max() / sizes.sum():.0%})."
    )


def _shared(study: Study, replication: Replication) -> str:
    counts = replication.shared_features.query("used")["view"].value_counts(sort=False)
    views = study.cohort.views
    return listing(f"{count:,} {views[str(view)].assay.noun}" for view, count in counts.items())


def _trend(trend: RiskOrder) -> str:
    verdict = "holds" if trend.p < LEVEL else "does not clearly hold"
    return (
        f"The study's order of risk {verdict} for {trend.endpoint} here: the hazard ratio for "
        f"{trend.step} is {trend.hazard_ratio:.2f} ({trend.lower:.2f} to {trend.upper:.2f}; "
        f"one-sided p = {p_value(trend.p)}), and Harrell's C is {trend.concordance:.2f} "
        "(chance: 0.5)."
    )


def _verdicts(study: Study, replication: Replication) -> Section:
    grouping, table = study.grouping, replication.groups
    verdicts, noun = replication.verdicts(grouping), grouping.noun
    rows = pd.DataFrame(
        {
            noun.capitalize(): grouping.named(),
            "In the study": table["study_patients"] / table["study_patients"].sum(),
            "Here": table["patients"] / table["patients"].sum(),
            "Recognised": table["accuracy"],
            "Concordance": table["concordance"],
            "By chance": table["chance"],
            "p": table["p"],
            "Markers that agree": table["markers"],
            "Replicates": table["replicated"],
        }
    )
    formats = dict.fromkeys(["In the study", "Here", "Recognised", "Markers that agree"], _PERCENT)
    formats |= dict.fromkeys(["Concordance", "By chance"], "{:.2f}".format) | {"p": p_value}
    limits = [
        _accuracy(study, replication),
        f"The assignment assumes a like mix of patients, and a {noun} that rests on proliferation, "
        "immune cells or stroma can replicate even in another tissue.",
    ]
    if replication.left_out:
        limits.append(f"{counted(replication.left_out, 'patient')} of both cohorts took no part.")
    blocks = [
        " ".join(verdicts),
        " ".join(limits),
        Table(
            "replication",
            f"Each {noun} in both cohorts. "
            "Recognised: the study's own patients whom the shared features put in their group. "
            f"Concordance is the correlation of a {noun}'s mean profile in the two cohorts; it "
            f"replicates from {CONCORDANT}, if that beats chance. One permutation in twenty "
            "reaches the chance figure. Of the study's strongest markers, half would change the "
            "same way by chance.",
            rows,
            formats=formats,
        ),
        Figure(
            "replication",
            "A dot for each shared feature: how far it is raised or lowered in the study, and "
            "here. No feature helped to assign the patients on whom it is measured.",
            partial(replication_figure, study),
            patient_level=any(0 < size < MIN_GROUP for size in study.grouping.sizes),
        ),
    ]
    finding, facts = verdicts[0], []
    if not grouping.continuum:
        finding = f"{table['replicated'].sum()} of the study's {study.k} {noun}s replicate here"
        failed = grouping.named(table["subtype"][~table["replicated"]])
        finding += f"; {listing(failed)} {'do' if failed[1:] else 'does'} not." if failed else "."
        facts = [
            Fact(group, "Replication", f"{'Yes' if holds else 'No'} (concordance {value:.2f})")
            for group, holds, value in table[["subtype", "replicated", "concordance"]]
            .dropna()
            .to_numpy()
        ]
    return Section("Replication", blocks, [finding], limits, _methods(study, replication), facts)


def _methods(study: Study, replication: Replication) -> list[str]:
    rule = (
        "a ridge classifier that was trained on the original study"
        if replication.score is None
        else "the original study's score, cut in its proportions"
    )
    return [
        f"The {_shared(study, replication)} of both cohorts were z-scored within each, and the "
        f"patients were assigned by {rule}.",
        "Replication was measured as the correlation between mean profiles in the two cohorts, "
        "with each half of the features judged on groups that the other half had assigned. It "
        f"required a correlation of {CONCORDANT}, and a Bonferroni-corrected p of {LEVEL} among "
        f"{replication.permutations} repeats in which the features' identities were permuted.",
    ]


def _survival(study: Study, agreement: Agreement) -> Section | None:
    if not (trend := agreement.risk_order):
        return None
    finding = _trend(trend)
    order = f"By rising risk, the study has {listing(study.grouping.named(agreement.order))}."
    if (
        agreement.study_survival
        and agreement.study_survival.p >= LEVEL
        and not study.grouping.continuum
    ):
        order += " Its own survival did not clearly differ, so that order is itself uncertain."
    caption = "Kaplan-Meier curves in the study and in this cohort, with p by permutation."
    blocks = [
        finding,
        order,
        Figure("survival_in_both", caption, partial(survival_in_both_figure, study)),
    ]
    method = "The order of risk was fixed by the original study and tested by Cox regression."
    return Section("The order of risk", blocks, [finding], methods=[method])


def _traits(study: Study, agreement: Agreement) -> Section | None:
    if (table := agreement.traits) is None:
        return None

    def against_rest(side: str) -> list[str]:
        return [
            f"{group:.0%} against {rest:.0%}"
            if level
            else f"{number(group)} against {number(rest)}"
            for level, group, rest in table[["level", side, f"{side}_rest"]].to_numpy()
        ]

    rows = pd.DataFrame(
        {
            study.grouping.noun.capitalize(): study.grouping.named(table["subtype"]),
            "Trait": table["trait"] + ": " + table["level"].replace("", "mean"),
            "In the study": against_rest("study"),
            "Here": against_rest("cohort"),
            "Agrees": table["agrees"],
        }
    )
    caption = (
        "What marks a group in the study, against the other patients, for the clinical columns "
        "that have one name in both cohorts."
    )
    blocks: list[Block] = [_agreeing(table, "traits"), Table("trait_agreement", caption, rows)]
    return Section("Clinical traits", blocks)


def _regulators(study: Study, agreement: Agreement) -> Section | None:
    if (table := agreement.regulators) is None:
        return None
    rows = pd.DataFrame(
        {
            study.grouping.noun.capitalize(): study.grouping.named(table["subtype"]),
            "Regulator": table["regulator"],
            "In the study": table["study_activity"],
            "Here": table["activity"],
            "Rank in the study": table["study_rank"],
            "Rank here": table["rank"],
            "Agrees": table["agrees"],
        }
    )
    caption = (
        "The study's first key regulators that could be scored here. Their targets helped to "
        "assign the patients, so agreement is less of a surprise than for a clinical trait."
    )
    shown = Table("regulator_agreement", caption, rows, molecules=["Regulator"])
    return Section("Regulators", [_agreeing(table, "regulators"), shown])


def _agreeing(table: pd.DataFrame, things: str) -> str:
    return (
        f"Of the {things} that mark a group in the study, {table['agrees'].sum()} of {len(table)} "
        "point the same way here; chance would give half."
    )


@styled
def replication_figure(study: Study) -> matplotlib.figure.Figure:
    """Each group's mean profile in the original study against that in the independent cohort.

    Parameters
    ----------
    study
        From `validate`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> files = {"mrna": "demo/inputs/independent_mrna.tsv"}
    >>> result = validate(study, read_cohort(files, "demo/inputs/independent_clinical.tsv"))
    >>> replication_figure(result).savefig("replication.svg")
    """
    replication, grouping = study.require(Replication), study.grouping
    profiles = list(replication.profiles.groupby("subtype"))
    width = drawing_width()
    columns = min(max(3, len(profiles)), int(width / 1.6))
    side = (width - 0.4) / columns - 0.45
    figure, panels = panel_grid(len(profiles), columns, side, left=0.65, gap=0.45, top=0.45)
    for axes, (_, points), row in zip(
        panels, profiles, replication.groups.to_dict("records"), strict=False
    ):
        points = points.iloc[:: -(-len(points) // _MOST_DRAWN)]
        name, colour = grouping.name(row["subtype"]), grouping.colour(row["subtype"])
        if grouping.continuum:
            name, colour = "Along the score", INK
        reach = 1.05 * points[["study", "cohort"]].abs().max().max()
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.6, linestyle=":")
        size, alpha = (3.5, 0.7) if len(points) < 300 else (2, 0.35)
        axes.plot(
            points["study"],
            points["cohort"],
            ".",
            color=colour,
            ms=size * 1.4,
            mew=0,
            alpha=alpha,
            rasterized=True,
        )
        figures = f"r = {row['concordance']:.2f}" if row["patients"] else "no patients"
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel="The study (z)")
        axes.set_title(f"{fitted(name, side + 0.2, 10.3)}\n{figures}", fontsize=9)
        axes.locator_params(nbins=3)
    for axes in panels[::columns]:
        axes.set_ylabel("This cohort (z)")
    return figure


@styled
def survival_in_both_figure(study: Study) -> matplotlib.figure.Figure:
    """The groups' Kaplan-Meier curves in the original study and in the independent cohort.

    Parameters
    ----------
    study
        From `validate`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> files = {"mrna": "demo/inputs/independent_mrna.tsv"}
    >>> result = validate(study, read_cohort(files, "demo/inputs/independent_clinical.tsv"))
    >>> survival_in_both_figure(result).savefig("both.svg")
    """
    agreement = study.get(Agreement)
    if not agreement or not agreement.study_survival or agreement.study_curves is None:
        raise InputError("This needs a validation of a study with survival.")
    study.require(LogRankTest)
    sides = {
        "The study": (agreement.study_survival, agreement.study_curves),
        "This cohort": (survival_summary(study), survival_curves(study)),
    }
    figure, panels = panel_grid(
        2, 2, min(2.6, 0.4 * drawing_width()), left=0.75, gap=0.75, top=0.45
    )
    for axes, (title, (summary, curves)) in zip(panels, sides.items(), strict=True):
        unit, days = ("years", YEAR) if summary.in_days else ("the file's unit", 1)
        for group in curves["subtype"].unique():
            name, colour = shortened(study.grouping.name(group), 18), study.grouping.colour(group)
            curve = curves[curves["subtype"] == group]
            axes.step(curve["time"] / days, curve["survival"], colour, where="post", label=name)
        axes.set_title(f"{title}\nLog-rank p = {p_value(summary.p)}")
        axes.set(xlabel=f"Time ({unit})", ylabel=summary.endpoint.capitalize())
        axes.set(ylim=(0, 1.02), xlim=(0, None))
        axes.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[0].legend(loc="best", fontsize=8)
    return figure
