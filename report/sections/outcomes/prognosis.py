"""A risk score: how well it orders unseen patients, what it adds, and what it is made of."""

from functools import partial

import matplotlib.figure
import numpy as np
import pandas as pd

from ....study.outcomes.records import Prognosis
from ....study.results import Study
from ...blocks import Block, Figure, Heading, Section, Table
from ...drawing.layout import add_panel, fitted, label_rows
from ...drawing.style import MUTED, NORMAL, drawing_width, new_figure, styled
from ...words import counted, listing, number, p_value

_DRAWN_FEATURES, _LISTED_FEATURES = 16, 500


def sections(study: Study) -> list[Section]:
    if (score := study.get(Prognosis)) is None:
        return []
    concordance, increment = findings(score)
    blocks: list[Block] = [
        f"{concordance} Concordance is the share of pairs of patients in which the one with the "
        "higher score has the event first.",
        Figure(
            "prognosis",
            f"Left: the concordance with {score.endpoint}, against what the same procedure gives "
            "with survival dealt at random. Right: the largest coefficients, of which a positive "
            "one raises the risk.",
            partial(prognosis_figure, study),
        ),
        Heading("Does it add to the clinical data?"),
        increment,
        *_increment_table(score),
        Heading("The score"),
        _coefficient_table(study, score),
    ]
    trust = (
        "Each patient's risk comes from a model that did not see that patient's survival. The "
        "coefficients come from all patients, and need another cohort: see regfuse validate."
    )
    short = f", and reduced in each fold to its {score.size} largest coefficients"
    methods = [
        f"A ridge-penalised Cox model of {score.endpoint} was fitted to the z-scores of "
        f"{score.features:,} features, clipped at 3, with one effective degree of freedom for "
        f"every eight events{short if score.size else ''}.",
        f"Risks were taken from {score.folds}-fold cross-validation and cut into {study.k} groups "
        f"of equal size, and the whole procedure was repeated on {len(score.chance):,} "
        "permutations of the survival data.",
    ]
    return [Section("Risk score", blocks, [concordance, increment], [trust], methods)]


def findings(score: Prognosis) -> tuple[str, str]:
    """Whether the score foretells survival, and whether it adds to the covariates."""
    verdict = "foretells" if score.p <= 0.05 else "does not clearly foretell"
    lowest = ", the lowest that they can give" * (score.p < 1.5 / (1 + len(score.chance)))
    concordance = (
        f"A score of {counted(len(score.coefficients), 'feature')} {verdict} {score.endpoint}: its "
        f"concordance out of fold is {score.concordance:.2f}, where chance gives 0.50 and seldom "
        f"over {score.chance['concordance'].quantile(0.95):.2f} (p = {p_value(score.p)} in "
        f"{len(score.chance):,} permutations{lowest})."
    )
    if (added := score.increment) is None:
        return concordance, "It was not compared with clinical covariates; --covariate names some."
    verdict = "adds to" if added.p <= 0.05 else "does not clearly add to"
    return concordance, (
        f"It {verdict} {listing(added.covariates)} (p = {p_value(added.p)}): their concordance "
        f"goes from {added.covariates_alone:.2f} to {added.together:.2f} with it."
    )


def _increment_table(score: Prognosis) -> list[Block]:
    if (added := score.increment) is None:
        return []
    rows = {
        "Model": [listing(added.covariates), "The score", "Both"],
        "Concordance": [added.covariates_alone, added.score_alone, added.together],
    }
    caption = (
        f"Out of fold, in the {added.patients:,} patients who have every covariate. Beside them, "
        f"one standard deviation of the score multiplies the hazard by {added.hazard_ratio:.2f}."
    )
    return [Table("added_value", caption, pd.DataFrame(rows))]


def _coefficient_table(study: Study, score: Prognosis) -> Table:
    table = score.coefficients.head(_LISTED_FEATURES)
    rows = {
        "Feature": _symbols(table),
        "Data": [study.cohort.views[view].assay.title for view in table["view"]],
        "Coefficient": table["coefficient"],
        "Mean": table["mean"],
        "Standard deviation": table["sd"],
    }
    caption = "The risk is the sum of each coefficient times its feature's z-score, clipped at 3."
    if len(table) < len(score.coefficients):
        caption += f" These are the {len(table)} largest; coefficients.tsv in the study has all."
    return Table("coefficients", caption, pd.DataFrame(rows), molecules=["Feature"], shown=10)


def _symbols(coefficients: pd.DataFrame) -> pd.Series:
    """SYMBOL for SYMBOL|entrez."""
    return coefficients["feature"].str.replace(r"(?<=\w)\|\d+$", "", regex=True)


@styled
def prognosis_figure(study: Study) -> matplotlib.figure.Figure:
    """A risk score's concordance against chance, and its largest coefficients.

    Parameters
    ----------
    study
        From `prognosis`.

    Returns
    -------
    A matplotlib figure.

    Examples
    --------
    >>> prognosis_figure(prognosis(cohort, permutations=19)).savefig("prognosis.pdf")
    """
    score, grouping = study.require(Prognosis), study.grouping
    low, high = grouping.colour(1), grouping.colour(grouping.k)
    figure, across = new_figure(3.2), (drawing_width() - 1.95) / 2
    chance = add_panel(figure, 0.55, 0.3, across, 2.35)
    counts, edges = np.histogram(score.chance["concordance"], 20)
    chance.stairs(counts, edges, fill=True, color=NORMAL, alpha=0.6)
    chance.axvline(score.concordance, color=high, linewidth=2)
    chance.set(xlabel="Concordance out of fold", ylabel="Permutations")
    chance.set_title(f"{score.concordance:.2f}; chance in grey")

    largest = score.coefficients.head(_DRAWN_FEATURES).sort_values("coefficient", ascending=False)
    weights, rows = largest["coefficient"].to_numpy(), range(len(largest))
    bars = add_panel(figure, across + 1.7, 0.3, across, 2.35)
    bars.barh(rows, weights, 0.7, color=np.where(weights > 0, high, low).tolist())
    bars.axvline(0, color=MUTED, linewidth=0.7)
    label_rows(bars, [fitted(name.removeprefix("hsa-"), 1, 8) for name in _symbols(largest)], 8)
    bars.locator_params(axis="x", nbins=int(across) + 2)
    bars.xaxis.set_major_formatter(lambda x, _: number(x).replace("-", "\N{MINUS SIGN}"))
    bars.spines["left"].set_visible(False)
    bars.set(xlabel="Log hazard ratio per SD")
    bars.set_title("Largest coefficients")
    return figure
