"""Each group's key regulators, their activity in each patient, and their leading targets."""

from functools import partial

import pandas as pd

from ....analysis.omics.set_scores import MIN_MEMBERS
from ....study.groups.differential import Characterization
from ....study.groups.drivers import KEY_FDR, RESAMPLES, KeyRegulators, leading_regulators
from ....study.groups.overlaps import RegulatorOverlaps
from ....study.results import Study
from ...blocks import Block, Figure, Section, Table
from ...figures.regulators import (
    activity_figure,
    change_noun,
    regulator_figure,
    regulator_network_figure,
)
from ...words import counted, p_value, some
from .expression import FORMER_TEST, NO_OVERLAP, arrows, by_turns, card_facts, changed_noun

_TITLE = "Key regulators"
_OTHERS_LISTED = 10


def sections(study: Study) -> list[Section]:
    if study.get(Characterization) is None:
        return []
    noun, what = study.grouping.noun, changed_noun(study)
    if (regulators := study.get(KeyRegulators)) is None:
        if former := study.get(RegulatorOverlaps):
            trust = (
                f"The {what}, pathways and regulators are an earlier release's, which called "
                f"specific whatever changed in just one {noun}. regfuse characterize renews them."
            )
            rows = former.key_regulators
            table = _overlaps(study, rows) if len(rows) else NO_OVERLAP
            return [Section(_TITLE, [FORMER_TEST, table], trust=[trust])]
        text = (
            f"No regulator was scored. That takes {MIN_MEMBERS} of its targets among the tested "
            f"{what}, and regfuse characterize on this folder with a --store of regulations."
        )
        return [Section(_TITLE, [text])]
    table = regulators.key_regulators
    methods = (
        f"Each TF and miRNA with {MIN_MEMBERS} or more tested targets was scored on the whole "
        f"ranking of {what}, from its targets (weighted by evidence, sign and specificity) and its "
        f"own change. Key regulators scored above what shuffled {what} gave, and their activity "
        f"differed over patients (Benjamini-Hochberg FDR under {KEY_FDR}, over all regulators and "
        f"{noun}s)."
    )
    leading, scored = leading_regulators(table), counted(table["id"].nunique(), "scored regulator")
    ranking = _ranking(study, table)
    if leading.empty:
        finding = f"Of {scored}, none was key in any {noun}."
        blocks = [f"{finding} These came first all the same.", ranking, *_unscored(study)]
        return [Section(_TITLE, blocks, findings=[finding], methods=[methods])]

    blocks: list[Block] = [
        f"A regulator scores high where its targets lie at the ends of a {noun}'s ranking of "
        f"{what}, and higher if they move as it would move them and it changed that way itself. It "
        "is key if its score is beyond chance, its activity differs over patients, its own change "
        "does not oppose it, and no stronger regulator accounts for its targets. These are leads "
        "for experiments: the databases pool many tissues and favour well-studied regulators.",
        Figure(
            "key_regulators",
            f"Up to four TFs and two miRNAs of each {noun}, with their scores in every {noun}.",
            partial(regulator_figure, study),
        ),
        ranking,
        *_unscored(study),
        Figure(
            "regulator_activity",
            "The leading regulators' activity in each patient, read from their targets alone.",
            partial(activity_figure, study),
            patient_level=True,
        ),
        _targets(study, regulators.leading_targets),
        Figure(
            "regulator_networks",
            "The leading regulators with their most telling targets.",
            partial(regulator_network_figure, study),
        ),
    ]
    named = arrows(leading["regulator"].str.removeprefix("hsa-"), leading["activity"] == "up")
    facts = card_facts("Regulators", named, leading["subtype"])
    key = table["id"][table["key"]].nunique()
    finding = f"Of {scored}, {key:,} {'was' if key == 1 else 'were'} key in at least one {noun}."
    return [Section(_TITLE, blocks, findings=[finding], methods=[methods], facts=facts)]


def _ranking(study: Study, table: pd.DataFrame) -> Table:
    rows = table[table["key"] | (table["rank"] <= _OTHERS_LISTED)]
    rows = rows.sort_values(["key", "rank"], ascending=[False, True], kind="stable")
    spans = zip(rows["rank_low"], rows["rank_high"], strict=True)
    columns = {
        study.grouping.noun.capitalize(): study.grouping.named(rows["subtype"]),
        "Regulator": rows["regulator"],
        "Key": rows["key"],
        "Activity": rows["activity"],
        "Score": rows["score"],
        "Rank": rows["rank"],
        "Rank if resampled": [
            f"{low} to {high}" if low < high else f"{low}" for low, high in spans
        ],
        "FDR": rows["fdr"],
        "Own change": rows["own"],
        "Shares targets with": rows["shares_with"],
    }
    caption = (
        f"The key regulators, then the others of the first {_OTHERS_LISTED}. TFs and miRNAs are "
        f"ranked apart; the range holds nine tenths of {RESAMPLES} resamples of the patients."
    )
    molecules = ["Regulator", "Shares targets with"]
    return Table(
        "key_regulators",
        caption,
        pd.DataFrame(columns),
        formats={"FDR": p_value},
        molecules=molecules,
    )


def _overlaps(study: Study, table: pd.DataFrame) -> Table:
    rows = by_turns(table, len(table)).sort_values("key", ascending=False, kind="stable")
    titles = {
        "subtype": study.grouping.noun.capitalize(),
        "regulator": "Regulator",
        "key": "Key",
        "direction": "Its targets",
        "overlap": "Changed",
        "expected": "By chance",
        "fdr": "FDR",
        "own": "Own change",
    }
    rows = rows.assign(subtype=study.grouping.named(rows["subtype"]))[[*titles]]
    caption = "The regulators whose targets overlap the changed genes, with p under 0.05."
    rows = rows.rename(columns=titles)
    return Table("key_regulators", caption, rows, formats={"FDR": p_value}, molecules=["Regulator"])


def _targets(study: Study, targets: pd.DataFrame) -> Table:
    targets = by_turns(targets, len(targets))
    columns = {
        study.grouping.noun.capitalize(): study.grouping.named(targets["subtype"]),
        "Regulator": targets["regulator"],
        "Target": targets["target"],
        f"Its {change_noun(study)}": targets["log2fc"],
        "Evidence": targets["evidence"],
        "Sources": targets["sources"].str.replace("|", ", "),
        "PubMed": targets["pmids"].str.replace("|", ", "),
    }
    caption = "The targets that speak most for each key regulator, with the sources of each edge."
    rows, molecules = pd.DataFrame(columns), ["Regulator", "Target"]
    return Table("leading_targets", caption, rows, molecules=molecules, papers=["PubMed"], shown=10)


def _unscored(study: Study) -> list[str]:
    table = study.require(KeyRegulators).unscored_regulators
    if table.empty:
        return []
    names = by_turns(table, len(table))["regulator"].drop_duplicates().tolist()
    return [
        f"Some TFs changed but have under {MIN_MEMBERS} known targets among the tested "
        f"{changed_noun(study)}, and so no score: {some(names, 12)}. They may matter as much, and "
        "are listed in unscored_regulators.tsv."
    ]
