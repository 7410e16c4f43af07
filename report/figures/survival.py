"""Kaplan-Meier curves and the forest plot."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...analysis.clinical.survival import kaplan_meier
from ...loaders.errors import InputError
from ...study.clinical.survival import GROUPS, LogRankTest, Survival, followed
from ...study.results import Study
from ..drawing.layout import add_panel, fitted, widest
from ..drawing.style import INK, MUTED, drawing_width, new_figure, styled
from ..survival_words import endpoint_name, permutation_p, term_name, time_unit
from ..words import p_value, ratio

# More bands than this hide the curves.
MOST_BANDS = 3


@styled
def survival_figure(study: Study) -> Figure:
    """Each group's Kaplan-Meier curve, with the numbers at risk.

    Parameters
    ----------
    study
        A study with survival.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> survival_figure(study).savefig("survival.pdf")
    """
    test, grouping, unit = study.require(LogRankTest), study.grouping, time_unit(study)
    patients = followed(study.cohort, study.labels)
    patients["time"] /= unit.days
    end = patients["time"].max() or 1.0
    groups, width = sorted(set(patients[GROUPS])), drawing_width()
    names = [fitted(name, 0.22 * width, 9) for name in grouping.named(groups)]
    left, tall = max(0.75, widest(names, 9) + 0.5), min(3.3, 0.55 * width)
    across = width - left - 0.2
    ticks = np.asarray(MaxNLocator(int(across / 0.55), steps=[1, 2, 5, 10]).tick_values(0, end))
    ticks = ticks[(ticks >= 0) & (ticks <= end)]

    figure = new_figure(tall + 1.05 + 0.19 * len(groups))
    axes, late = add_panel(figure, left, 0.3, across, tall), 0.0
    # The numbers at risk stand under the axis; an inch is `inch` of time.
    below = {"transform": axes.get_xaxis_transform(), "va": "center_baseline"}
    inch = 1.02 * end / across
    for row, (group, name) in enumerate(zip(groups, names, strict=True)):
        members, tint = patients.loc[patients[GROUPS] == group], grouping.colour(group)
        curve = kaplan_meier(members["time"], members["event"])
        late = max(late, curve["survival"][curve["time"] <= 0.7 * end].min())
        # Between events the curve is flat, and its points would only swell the file.
        steps = curve.loc[(curve["deaths"] > 0) | curve.index.isin(curve.index[[0, -1]])]
        axes.step(steps["time"], steps["survival"], where="post", color=tint, label=name)
        if len(groups) <= MOST_BANDS:
            band = steps["time"], steps["lower"], steps["upper"]
            axes.fill_between(*band, step="post", color=tint, alpha=0.09, linewidth=0)
        lost = curve.loc[curve["censored"] > 0]
        axes.plot(lost["time"], lost["survival"], "|", color=tint, markersize=5, mew=0.7)
        y = -(0.79 + 0.19 * row) / tall
        axes.plot(-0.31 * inch, y, "s", c=tint, ms=6, clip_on=False, transform=below["transform"])
        axes.text(-0.41 * inch, y, name, ha="right", **below)
        at_risk = (members["time"].to_numpy() >= ticks[:, None]).sum(axis=1)
        for tick, count in zip(ticks, at_risk, strict=True):
            axes.text(tick, y, f"{count:,}", ha="center", **below)
    axes.text(-0.12 * inch, -0.6 / tall, "Patients at risk", weight="bold", **below)
    axes.set(xlabel=f"Time ({unit.label})", ylabel=endpoint_name(study).capitalize())
    axes.set(xticks=ticks, xlim=(0, 1.02 * end), ylim=(0, 1.02))
    axes.set_title(f"Log-rank p {permutation_p(test)} by permutation")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower left" if late > 0.5 else "upper right", ncols=1 + (len(groups) - 1) // 8)
    return figure


@styled
def forest_figure(study: Study) -> Figure:
    """The hazard ratios of the groups and covariates, unadjusted and adjusted.

    Parameters
    ----------
    study
        A study with survival.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> forest_figure(survival(study, covariates=["age"])).savefig("forest.pdf")
    """
    if (table := study.require(Survival).hazard_ratios) is None:
        raise InputError("The study has no Cox model to draw.")
    model_number = table["model"].factorize()[0]
    rows = np.arange(len(table)) + 1.4 * (model_number + 1)
    terms, width = table.to_dict("records"), drawing_width()
    names = [fitted(term_name(study, term["term"]), 0.38 * width - 0.1, 8) for term in terms]
    spans = [
        f"{ratio(t['hazard_ratio'])} ({ratio(t['lower'])} to {ratio(t['upper'])})" for t in terms
    ]
    before, after = max(widest(names, 8) + 0.2, 1.75), max(widest(spans, 8), 1.2) + 0.65
    across, tall = min(3.4, width - before - after - 0.1), 0.2 * (rows[-1] + 1)
    figure = new_figure(tall + 0.6)
    axes = add_panel(figure, before + (width - before - across - after) / 2, 0.08, across, tall)
    ratios = np.log2(table[["hazard_ratio", "lower", "upper"]].clip(1 / 64, 64).to_numpy())
    groups = table["term"].str.extract(rf"^{GROUPS}: (\d+) vs \d+$")[0].fillna("0").astype(int)
    colours = [study.grouping.colour(group) if group else INK for group in groups]
    axes.axvline(0, color=MUTED, linewidth=0.7, linestyle=":")
    axes.hlines(rows, ratios[:, 1], ratios[:, 2], colors=colours, linewidth=1.3)
    axes.scatter(ratios[:, 0], rows, c=colours, marker="s", s=22, zorder=3)
    beside = {"transform": axes.get_yaxis_transform(), "va": "center_baseline", "size": 8}
    start, middle, end = -before / across, 1 + 0.12 / across, 1 + after / across
    for row, name, span, term in zip(rows, names, spans, terms, strict=True):
        axes.text(start + 0.1 / across, row, name, **beside)
        axes.text(middle, row, span, **beside)
        axes.text(end, row, p_value(term["p"]), ha="right", **beside)
    for first in np.flatnonzero(np.diff(model_number, prepend=-1)):
        title = f"{table['model'][first].capitalize()}, {table['patients'][first]:,} patients"
        axes.text(start, rows[first] - 1, title, weight="bold", **beside)
    axes.text(middle, rows[0] - 1, "Ratio (95% interval)", weight="bold", **beside)
    axes.text(end, rows[0] - 1, "p", weight="bold", ha="right", **beside)
    powers = np.arange(np.floor(min(ratios.min(), -1)), np.ceil(max(ratios.max(), 1)) + 1)
    powers = powers[powers % (1 + int(0.4 * len(powers) / across)) == 0]
    least = -2 if powers[0] > -3 else 0  # Fractions throughout, or not at all.
    axes.set_xticks(powers, [f"{2.0**n:g}" if n >= least else f"1/{2.0**-n:g}" for n in powers])
    axes.set(yticks=[], ylim=(rows[-1] + 0.7, -0.3))
    axes.set_xlabel(f"Hazard ratio for {endpoint_name(study)}")
    axes.spines["left"].set_visible(False)
    return figure
