"""Clinical traits and batches by group."""

from functools import partial

import pandas as pd

from ....analysis.clinical.association import is_continuous
from ....study.clinical.columns import as_levels
from ....study.clinical.traits import Traits, linked_traits, telling_traits
from ....study.molecules.features import MIN_GROUP
from ....study.results import Study
from ...blocks import Fact, Figure, Section, Table
from ...drawing.levels import PLAIN_LEVELS
from ...figures.traits import traits_figure
from ...words import number, p_value, shortened, some

# A level marks a group if this share of the group has it, and this much more than of the others.
_COMMON, _EXCESS = 0.4, 0.2
# A quantity does if the group's median ranks this far from the middle of the other patients.
_SHIFT = 0.2
_MOST_MARKS, _FEWEST_KNOWN = 3, 5


def sections(study: Study) -> list[Section]:
    if (traits := study.get(Traits)) is None:
        return []
    table, noun = traits.associations, study.grouping.noun
    linked = linked_traits(study)
    finding = (
        f"The {noun}s go with the clinical column{'s' * (len(linked) > 1)} {some(linked, 4)} "
        "(FDR under 0.05)."
        if linked
        else f"No clinical column is clearly associated with the {noun}s."
    )
    batches = table.loc[table["batch"], ["trait", "effect", "p"]].head(3)
    trust = [
        f"The {noun}s follow the batch column {name} (effect size {effect:.2f}, "
        f"p = {p_value(p)}), so they may be a technical artefact."
        if name in traits.confounded_batches
        else f"The {noun}s {'partly' if p < 0.05 else 'do not clearly'} follow the batch column "
        f"{name} (effect size {effect:.2f}, p = {p_value(p)})."
        for name, effect, p in batches.to_numpy()
    ]
    rows = {
        "Column": table["trait"],
        "Patients": table["patients"],
        "Test": table["test"],
        "Effect size": table["effect"],
        "p": table["p"],
        "FDR": table["fdr"],
    }
    blocks = [
        finding,
        Figure(
            "traits",
            f"The clinical columns most associated with the {noun}s, among the patients for "
            "whom each is known. A box holds the middle half of the patients.",
            partial(traits_figure, study),
            # A box's whiskers and outliers are single patients' values, as is a tiny group's bar.
            patient_level="Kruskal-Wallis" in telling_traits(study)["test"].tolist()
            or min(study.grouping.sizes) < MIN_GROUP,
        ),
        Table(
            "associations",
            f"Each clinical column against the {noun}s. The effect size runs from 0 (unrelated) to "
            "1; few patients or many values inflate it. A permuted p stops at 1e-4.",
            pd.DataFrame(rows),
            formats={"p": p_value, "FDR": p_value},
        ),
    ]
    methods = (
        f"Clinical traits were compared between {noun}s by the Kruskal-Wallis or the chi-square "
        "test (by permutation where a cell expected fewer than five patients), with "
        "Benjamini-Hochberg adjustment."
    )
    return [Section("Clinical traits", blocks, [finding], trust, [methods], _facts(study, linked))]


def _facts(study: Study, linked: list[str]) -> list[Fact]:
    """For each group, the linked columns that set it apart most."""
    facts = []
    for group in study.grouping.numbers:
        marks = [
            _mark(study.cohort.clinical[name], study.grouping.labels == group) for name in linked
        ]
        strongest = sorted(filter(None, marks), reverse=True)[:_MOST_MARKS]
        if strongest:
            facts.append(
                Fact(group, "Traits", ", ".join(text for _, text in strongest), is_headline=True)
            )
    return facts


def _mark(values: pd.Series, is_member: pd.Series) -> tuple[float, str] | None:
    """How far a column sets a group apart, and in words; None if it hardly does."""
    name, inside, outside = shortened(values.name, 20), values[is_member], values[~is_member]
    if min(inside.count(), outside.count()) < _FEWEST_KNOWN:
        return None
    if is_continuous(values):
        median = inside.median()
        shift = (outside.dropna() < median).mean() + (outside.dropna() == median).mean() / 2 - 0.5
        text = f"{'higher' if shift > 0 else 'lower'} {name} (median {number(median)})"
        return (abs(shift), text) if abs(shift) >= _SHIFT else None
    shares, others = (as_levels(part).value_counts(normalize=True) for part in (inside, outside))
    excess = shares.sub(others, fill_value=0)[shares.index[shares >= _COMMON]]
    if not excess.max() >= _EXCESS:
        return None
    level = shortened(excess.idxmax(), 40)
    if name.casefold() not in level.casefold().split():
        # "Negative" or "2" needs its column first; "Basal" speaks for itself.
        is_bare = level.casefold() in PLAIN_LEVELS or len(level) < 4
        level = f"{name}{' =' * level.isdigit()} {level}" if is_bare else f"{level} ({name})"
    return excess.max(), f"{shares[excess.idxmax()]:.0%} {level}"
