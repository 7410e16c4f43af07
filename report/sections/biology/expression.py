"""Each group's expression: heatmaps of its markers, and the genes that change in it."""

from functools import partial

import numpy as np
import pandas as pd

from ....study.groups.adjustment import PATIENT, adjustment_table, names_patients
from ....study.groups.comparison import Compared
from ....study.groups.differential import Characterization, Uncharacterized
from ....study.molecules.features import MIN_GROUP
from ....study.results import Study
from ...blocks import Block, Fact, Figure, Heading, Section, Table
from ...figures.markers import MARKERS, feature_heatmap, marker_figure
from ...figures.overlap import overlap_figure
from ...figures.regulators import change_noun
from ...words import listing, p_value

_MOST_ROWS = 150
# Said of the pathways and of the regulators in a study of format 1.
FORMER_TEST = (
    "These come from an earlier release, which applied the hypergeometric test to lists of changed "
    "genes. Run regfuse characterize on this folder to score them on whole rankings and draw them."
)
NO_OVERLAP = "None had a p under 0.05."
_METHODS = {
    "voom": "voom (Law et al. 2014) and the moderated t-test (Smyth 2004)",
    "trend": "the moderated t-test with a mean-variance trend (Smyth 2004; Law et al. 2014)",
}


def sections(study: Study) -> list[Section]:
    noun, changes = study.grouping.noun, study.get(Characterization)
    if reason := study.get(Uncharacterized):
        return [Section("Expression", trust=[f"The {noun}s were not compared: {reason.skipped}."])]
    if changes is None:
        return []
    text = (
        f"These are the molecules that best mark each {noun}. Red is high and blue is low, "
        "relative to the other samples of the same row."
    )
    heatmaps = [figure for view in changes.views for figure in _heatmaps(study, changes, view)]
    return [Section("Expression", [text, *heatmaps]), _changes(study, changes)]


def changed_noun(study: Study) -> str:
    """What the pathways and regulators were tested on, in the plural."""
    return study.cohort.views[study.require(Characterization).main_view].assay.noun


def arrows(names: pd.Series, up: pd.Series) -> pd.Series:
    """Each name with the arrow of its direction."""
    return names + up.map({True: "\N{UPWARDS ARROW}", False: "\N{DOWNWARDS ARROW}"}).astype(object)


def by_turns(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """Up to `most` rows of each group, in turns, so that a table opens with the first of all."""
    turn = rows.groupby("subtype", dropna=False).cumcount()
    return rows.loc[turn[turn < most].sort_values(kind="stable").index]


def card_facts(
    topic: str, names: pd.Series, groups: pd.Series, *, molecules: bool = True
) -> list[Fact]:
    """For each group, a line that lists its names."""
    separator = ", " if molecules else "; "
    return [
        Fact(number, topic, separator.join(names[groups == number]), molecules=molecules)
        for number in groups.unique().tolist()
    ]


def _heatmaps(study: Study, changes: Characterization, name: str) -> list[Figure]:
    view, figures = study.cohort.views[name], []
    kinds = changes.tests(name)[["feature", "kind"]].drop_duplicates("feature")["kind"]
    rule = f"stand highest in one {study.grouping.noun} above the next highest"
    if len(changes.views[name].patients) == 1 and not changes.versus:
        rule = "differ most from the normal samples"
    for kind in (view.assay.molecule, "TF") if view.assay.molecule else (None,):
        if not (count := (kinds == kind).sum() if kind else len(kinds)):
            continue
        caption = (
            f"{f'{kind}s' if kind else view.assay.noun}: the {min(MARKERS, count)} of "
            f"{count:,} that {rule}. Each column is a patient"
            + ("." if view.normals is None else ", or a normal sample (grey).")
        )
        file, draw = (
            f"heatmap_{name}" + "_tf" * (kind == "TF"),
            partial(marker_figure, study, name, kind),
        )
        figures.append(Figure(file, caption, draw, patient_level=True))
    return figures


def _changes(study: Study, changes: Characterization) -> Section:
    noun, what, tests = study.grouping.noun, changed_noun(study), changes.tests()
    scopes = changes.changed[changes.changed["view"] == changes.main_view].set_index("feature")
    counts, reference = scopes["scope"].value_counts(), _reference(study, changes.compared)
    blocks: list[Block] = [
        f"Changed {what} are those with a false discovery rate (FDR) under {changes.fdr:g} against "
        f"{reference}, at most the {changes.top:,} strongest for each {noun}. One is specific if "
        f"no other {noun} moves the same way, and the nearest lags by half of the change or more.",
        _counts(study, changes),
    ]
    differing = tests["feature"][tests["fdr"] < changes.fdr].nunique()
    between = (
        f"between the {noun}s" if changes.compared.against == "subtypes" else f"from {reference}"
    )
    count = f"{differing:,}" if differing else "none"
    finding = (
        f"Of the {tests['feature'].nunique():,} tested {what}, {count} differed {between} (FDR "
        f"under {changes.fdr:g})"
    )
    changed = tests[tests["changed"]].join(scopes[["scope", "up", "down"]], on="feature")
    is_its = changed["up"] + changed["down"] == changed["subtype"].astype(str)
    changed["specific"] = (changed["scope"] == "specific") & is_its
    if len(changed):
        blocks.append(_strongest(study, changed))
    if len(changes.compared.patients) > 2 and differing:
        finding += f"; of the strongest, {counts.get('specific', 0):,} were specific to one {noun}"
    blocks += _shared_changes(study, changes, scopes[scopes["scope"] == "common"])

    raised = changed[changed["t"] > 0].sort_values("specific", ascending=False, kind="stable")
    markers = raised.groupby("subtype").head(6)
    unmarked = set(changes.compared.patients) - set(markers["subtype"])
    return Section(
        f"Changed {what}",
        blocks,
        findings=[f"{finding}."],
        trust=_trust(study, changes),
        methods=_methods(study, changes),
        facts=[
            *card_facts("Markers", markers["name"], markers["subtype"]),
            *(
                Fact(number, "Markers", f"None is raised at an FDR under {changes.fdr:g}")
                for number in unmarked
            ),
        ],
    )


def _reference(study: Study, compared: Compared) -> str:
    if compared.against == "group":
        return study.grouping.name(study.require(Characterization).versus or 0)
    if compared.against == "normals":
        return f"the {compared.normals:,} normal samples"
    return f"the other {study.grouping.noun}s"


def _counts(study: Study, changes: Characterization) -> Table:
    grouping, rows = study.grouping, []
    for view, compared in changes.views.items():
        tables = {_reference(study, compared): changes.tests(view)}
        if changes.versus_normal is not None and compared.against != "normals":
            beside = changes.versus_normal[changes.versus_normal["view"] == view]
            tables[f"the {compared.normals:,} normal samples"] = beside
        title = study.cohort.views[view].assay.title
        for against, table in tables.items():
            signs = np.sign(table["t"].to_numpy()) * (table["fdr"].to_numpy() < changes.fdr)
            for number in table["subtype"].unique():
                moves = signs[table["subtype"].to_numpy() == number]
                counts = (len(moves), (moves > 0).sum(), (moves < 0).sum())
                rows.append((title, grouping.name(number), against, *counts))
    columns = ["View", grouping.noun.capitalize(), "Against", "Tested", "Raised", "Lowered"]
    caption = f"The comparisons, and the features with an FDR under {changes.fdr:g} in each."
    return Table("comparisons", caption, pd.DataFrame(rows, columns=columns))


def _strongest(study: Study, changed: pd.DataFrame) -> Table:
    rows = by_turns(changed, _MOST_ROWS)
    columns = {
        study.grouping.noun.capitalize(): study.grouping.named(rows["subtype"]),
        "Name": rows["name"],
        "Kind": rows["kind"],
        change_noun(study).capitalize(): rows["log2fc"],
        "Moderated t": rows["t"],
        "FDR": rows["fdr"],
        "Specific": rows["specific"],
    }
    caption = f"The most changed {changed_noun(study)}. differential.tsv has all that were tested."
    return Table(
        "changed", caption, pd.DataFrame(columns), formats={"FDR": p_value}, molecules=["Name"]
    )


def _shared_changes(study: Study, changes: Characterization, common: pd.DataFrame) -> list[Block]:
    """What the groups have in common against the normal samples or the reference group."""
    baseline = changes.baseline_tests()
    if baseline is None or baseline["subtype"].nunique() < 2 or not baseline["changed"].any():
        return []
    noun, what = study.grouping.noun, changed_noun(study)
    reference = study.grouping.name(changes.versus) if changes.versus else "normal tissue"
    caption = (
        f"How the {what} that changed against {reference} overlap. Each bar counts those among the "
        f"{changes.top:,} strongest of exactly the {noun}s marked below it."
    )
    blocks: list[Block] = [
        Heading(f"What they share against {reference}"),
        Figure("overlap", caption, partial(overlap_figure, study)),
    ]
    if len(common):
        names = common.sort_values("up", ascending=False, kind="stable")["name"]
        caption = f"The {what} that all {noun}s change alike against {reference} ({len(names):,})."
        draw = partial(feature_heatmap, study, changes.main_view, names)
        blocks.append(Figure("heatmap_common", caption, draw, patient_level=True))
    return blocks


def _trust(study: Study, changes: Characterization) -> list[str]:
    grouping, sentences = study.grouping, []
    if grouping.silhouette is not None or grouping.continuum:
        sentences.append(
            f"The {grouping.noun}s were found in the same data that their genes were tested on, so "
            "those p-values are too small. Read genes, pathways and regulators as a ranking."
        )
    alike: dict[str, list[str]] = {}
    for name, view in study.cohort.expression_views.items():
        tested = [*changes.views[name].patients, changes.versus] if name in changes.views else []
        if small := [number for number in np.unique(study.labels) if number not in tested]:
            alike.setdefault(listing(grouping.named(small)), []).append(view.assay.title)
    return sentences + [
        f"Too few patients for the {listing(titles)} comparison: {groups}."
        for groups, titles in alike.items()
    ]


def _methods(study: Study, changes: Characterization) -> list[str]:
    noun, alike = study.grouping.noun, {}
    adjustment = adjustment_table(study.cohort, changes.adjust)
    pairs = ", paired by patient" * names_patients(adjustment)
    adjusted = adjustment.columns.drop([PATIENT] if pairs else []).tolist()
    for view, compared in changes.views.items():
        how = _reference(study, compared) + f" (adjusted for {listing(adjusted)})" * bool(adjusted)
        if compared.against == "normals":
            how += pairs and f"{pairs},"
        elif compared.normals:
            how += f", and also with the normal samples{pairs},"
        how += f" by {_METHODS[compared.method]}"
        alike.setdefault(how, []).append(study.cohort.views[view].assay.title)
    core = f"core patients (positive silhouette width; all, if under {MIN_GROUP} were core)"
    who = "patients" if study.grouping.silhouette is None or study.grouping.continuum else core
    return [
        *(
            f"For {listing(views)}, each {noun}'s {who} were compared with {how}."
            for how, views in alike.items()
        ),
        f"Of the features with a Benjamini-Hochberg FDR under {changes.fdr:g}, up to "
        f"{changes.top:,} for each {noun} and view, ranked by absolute t, were called changed.",
    ]
