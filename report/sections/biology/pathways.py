"""The pathways that move in each group, and those of the common and the specific genes."""

import textwrap
from functools import partial

import pandas as pd

from ....analysis.omics.set_scores import MIN_MEMBERS
from ....study.graph.coverage import proper_name
from ....study.groups.differential import Characterization
from ....study.groups.overlaps import PathwayOverlaps
from ....study.groups.pathways import PATHWAY_FDR, Pathways
from ....study.results import Study
from ...blocks import Block, Figure, Section, Table
from ...figures.dots import pathway_figure
from ...words import listing, p_value
from .expression import FORMER_TEST, NO_OVERLAP, arrows, by_turns, card_facts, changed_noun

_TITLE = "Pathways"
_MOST_ROWS = 100
_OVERLAP = {"overlap": "In the list", "expected": "By chance"}


def sections(study: Study) -> list[Section]:
    if (changes := study.get(Characterization)) is None:
        return []
    if (record := study.get(Pathways)) is None:
        if former := study.get(PathwayOverlaps):
            caption = "The pathways that overlap each list of genes, with p under 0.05."
            rows = former.pathways.sort_values("fdr", kind="stable")
            table = _table(study, "pathways", caption, rows, _OVERLAP) if len(rows) else NO_OVERLAP
            return [Section(_TITLE, [FORMER_TEST, table])]
        if changes.main_view != study.cohort.view_of("mRNA"):
            return []
        advice = "To add some, run regfuse characterize on this folder with --store or --gmt."
        return [Section(_TITLE, [f"No gene sets were scored. {advice}"])]
    noun, what = study.grouping.noun, changed_noun(study)
    sources = listing(
        f"{proper_name(s['source'])} {s.get('release', '')}".strip() for s in record.gene_sets
    )
    methods = (
        f"Gene sets ({sources}) with {MIN_MEMBERS} or more tested members were scored on each "
        f"{noun}'s whole ranking of {what}, and given the higher of two p-values, against the "
        f"other {what} and over patients. Common and specific {what} were tested by the "
        "hypergeometric test. Each list had its own Benjamini-Hochberg correction."
    )
    enriched = record.pathways[record.pathways["fdr"] < PATHWAY_FDR]
    if enriched.empty:
        finding = f"No pathway set any {noun} apart (FDR under {PATHWAY_FDR})."
        text = f"{finding} The weaker results are in pathways.tsv."
        return [Section(_TITLE, [text], findings=[finding], methods=[methods])]

    blocks: list[Block] = [
        f"A pathway is raised or lowered where its {what} lie towards one end of a {noun}'s whole "
        f"ranking, and their mean level differs over patients. The gene sets are from {sources}."
    ]
    scored, listed = (enriched[enriched["score"].isna() == is_list] for is_list in (False, True))
    leading = record.leading(2)
    if len(scored):
        caption = (
            f"The leading pathways of each {noun} (FDR under {PATHWAY_FDR}). One that mostly "
            "repeats a stronger one is left out."
        )
        blocks += [Figure("pathways", caption, partial(pathway_figure, study))]
        caption = f"The pathways of each {noun}: the leading ones, then the others by their score."
        scored = scored.iloc[(~scored.index.isin(leading.index)).argsort(kind="stable")]
        blocks.append(_table(study, "pathways", caption, scored, {"score": "Score"}))
    if len(listed):
        caption = f"Pathways enriched in the {what} common to all {noun}s, or specific to one."
        blocks.append(_table(study, "pathways_of_lists", caption, listed, _OVERLAP))
    findings = [
        f"The {what} that all {noun}s change alike are most enriched in {row['pathway_name']} "
        f"(FDR {p_value(row['fdr'])})."
        for row in listed[listed["genes"] == "common"].head(1).to_dict("records")
    ]
    first = leading.drop_duplicates(["subtype", "genes"])
    named = arrows(
        first["pathway_name"].map(partial(textwrap.shorten, width=60, placeholder="…")),
        first["genes"] == "up",
    )
    facts = card_facts(_TITLE, named, first["subtype"], molecules=False)
    return [Section(_TITLE, blocks, findings=findings, methods=[methods], facts=facts)]


def _table(
    study: Study, name: str, caption: str, rows: pd.DataFrame, figures: dict[str, str]
) -> Table:
    rows = by_turns(rows, _MOST_ROWS)
    groups = ["All" if pd.isna(n) else study.grouping.name(n) for n in rows["subtype"]]
    columns = {
        study.grouping.noun.capitalize(): groups,
        "Direction" if "score" in figures else "List": rows["genes"],
        "Pathway": rows["pathway_name"],
        "Tested": rows["size"],
        **{title: rows[column] for column, title in figures.items()},
        "FDR": rows["fdr"],
        "Strongest": rows["members"].str.split("|").str[:4].str.join(", "),
    }
    return Table(
        name,
        caption,
        pd.DataFrame(columns),
        formats={"FDR": p_value},
        molecules=["Strongest"],
        shown=10,
    )
