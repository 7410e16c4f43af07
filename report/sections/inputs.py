"""Inputs and provenance: the files, how each was prepared, the audit and the network's sources."""

from dataclasses import replace

import pandas as pd

from ...study.cohort import View
from ...study.graph.coverage import coverage_sentence, lacking_databases
from ...study.molecules.network import Network
from ...study.molecules.ranking import Ranking
from ...study.results import Study
from ...study.storage.folder import Provenance
from ..blocks import Block, Heading, Section, Table
from ..words import listing, shortened


def sections(study: Study) -> list[Section]:
    coverage, lacking = [], []
    if (network := study.get(Network)) and network.sources:
        lacking = lacking_databases(network.sources)
        coverage = [coverage_sentence(lacking)]
    tables = [  # The long names of the databases' files stay in sources.tsv.
        replace(table, rows=table.rows.drop(columns="Files", errors="ignore"))
        for table in provenance_tables(study)
    ]
    blocks = [*tables, *coverage, Heading("Audit"), *_audit(study)]
    trust = coverage if lacking and study.get(Ranking) else []
    return [Section("Inputs and provenance", blocks, trust=trust)]


def provenance_tables(study: Study) -> list[Table]:
    """The matrices, the input files and the sources, which are also files of the study's folder."""
    views = [
        {
            "View": view.assay.title,
            "Scale": view.assay.scales[view.preparation.scale].title,
            "Platform": view.preparation.platform,
            "Patients": len(view.values),
            "Normal samples": 0 if view.normals is None else len(view.normals),
            "Features": len(view.keep),
            "After the filter": int(view.keep.sum()),
        }
        for view in study.cohort.views.values()
    ]
    caption = "The matrices. If a scale or platform is wrong, set it with --scale or --platform."
    tables = [Table("matrices", caption, pd.DataFrame(views))]
    if study.cohort.inputs:
        names = {"role": "Input", "file": "File", "sha256": "SHA-256"}
        files = pd.DataFrame(study.cohort.inputs).rename(columns=names)
        formats = {"SHA-256": lambda digest: digest[:16]}
        caption = "The files, with the start of each checksum."
        tables.append(Table("input_files", caption, files, formats=formats))
    if (network := study.get(Network)) and network.sources:
        sources = pd.DataFrame(
            {
                "Source": source.source,
                "Release": source.release,
                "Files": ", ".join(source.files),
                "Edges": source.edges,
                "Terms": source.terms,
                "Citation": source.citation,
            }
            for source in network.sources
        )
        caption = "The graph's sources; their terms apply to what you publish from them."
        later = [source.title for source in network.sources if source.added_later]
        if 0 < len(later) < len(network.sources):
            caption += f" Added after the groups were made: {listing(later)}."
        tables.append(Table("sources", caption, sources, shown=len(sources)))
    return tables


def _audit(study: Study) -> list[Block]:
    audit = study.cohort.audit
    blocks: list[Block] = ["No sample or feature was renamed, dropped or left unmatched."]
    if len(audit):
        # Reasons that name the sample itself are all different; one example stands for them.
        keys = ["input", "what", "action"]
        varied = audit.groupby(keys)["reason"].transform("nunique") > 4
        first = audit.groupby(keys)["reason"].transform("first")
        grouped = audit.assign(reason=audit["reason"].mask(varied, "such as: " + first))
        rows = _counted(grouped, [*keys, "reason"], "name")
        caption = "What was renamed, dropped or unmatched, and why; audit.tsv has every name."
        blocks = [Table("audit", caption, rows, patient_level=True)]
    if (ranking := study.get(Ranking)) and len(ranking.unknown_features):
        caption = (
            "Features that passed the filter but could not be ranked. They get the lowest rank."
        )
        rows = _counted(ranking.unknown_features, ["view", "reason"], "feature")
        blocks.append(Table("unknown_features", caption, rows))
    return blocks


def _counted(table: pd.DataFrame, keys: list[str], name: str) -> pd.DataFrame:
    names = table.groupby(keys, sort=False)[name]
    examples = names.agg(lambda group: ", ".join(map(shortened, group.head(2))))
    rows = pd.DataFrame({"count": names.size(), "examples": examples}).reset_index()
    return rows.rename(columns=str.capitalize)


def preparation_sentences(study: Study) -> list[str]:
    """The start of the methods paragraph."""
    sentences = [_preparation(view) for view in study.cohort.views.values()]
    if (study.cohort.audit["action"] == "imputed").any():
        sentences.append("Missing values were imputed from the ten nearest features.")
    return sentences


def _preparation(view: View) -> str:
    plan, removed = view.preparation, []
    platform = f" ({plan.platform})" if plan.platform else ""
    treatment = view.assay.treatment(plan)
    text = f"The {view.assay.title} values of {len(view.values):,} patients{platform} {treatment}"
    if plan.low_mean_share:
        removed.append(f"the {plan.low_mean_share:.0%} of features with the lowest mean")
    if plan.min_sd:
        removed.append(f"features with a standard deviation under {plan.min_sd:g}")
    if removed:
        return f"{text}; {listing(removed)} were removed, which left {view.keep.sum():,}."
    return f"{text}, for {view.keep.sum():,} features."


def software_sentence(study: Study) -> str:
    """The end of the methods paragraph."""
    made = study.require(Provenance)
    seed = "" if made.seed is None else f" with seed {made.seed}"
    return f"All analyses used regfuse {made.regfuse}{seed}."
