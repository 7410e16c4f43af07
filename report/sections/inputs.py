"""Inputs and provenance: the files, how each was prepared, the audit and the network's sources."""

from importlib.metadata import version

import pandas as pd

from ...study.cohort import View
from ...study.results import Study
from ..blocks import Block, Heading, Section, Table
from ..words import listing, shortened, view_name

_SCALES = {
    "counts": ("raw counts", "were scaled to counts per million and transformed as log2(x + 1)"),
    "linear": ("linear", "were transformed as log2(x + 1)"),
    "log": ("log", "were used on the log scale as supplied"),
    "zscore": ("z-scores", "were z-scores, clipped at {clip:g} either way"),
}
_MOST_AUDIT_ROWS = 30


def sections(study: Study) -> list[Section]:
    cohort = study.cohort
    views = [
        {
            "View": view_name(name),
            "Scale": _SCALES[view.preparation.scale][0],
            "Platform": view.preparation.platform,
            "Patients": len(view.values),
            "Normal samples": 0 if view.normals is None else len(view.normals),
            "Features": len(view.keep),
            "After the filter": int(view.keep.sum()),
        }
        for name, view in cohort.views.items()
    ]
    caption = "The matrices. If a scale or platform is wrong, set it with --scale or --platform."
    blocks: list[Block] = [Table("matrices", caption, pd.DataFrame(views))]
    if cohort.inputs:
        files = pd.DataFrame(cohort.inputs).assign(sha256=lambda table: table["sha256"].str[:16])
        caption = "The files, with the start of each checksum; summary.json has them whole."
        names = {"role": "Input", "file": "File", "sha256": "SHA-256"}
        blocks.append(Table("input_files", caption, files.rename(columns=names)))
    blocks += [Heading("Audit"), *_audit(study)]
    if sources := study.summary.get("sources"):
        columns = ["source", "release", "files", "edges", "terms"]
        table = pd.DataFrame(sources)[columns].assign(files=lambda t: t["files"].map(", ".join))
        caption = "The releases in the graph. Their terms apply to what you publish from them."
        blocks += [
            Heading("Sources"),
            Table("sources", caption, table.rename(columns=str.capitalize)),
        ]
    return [Section("Inputs and provenance", blocks)]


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
        blocks = [Table("audit", "What was renamed, dropped or unmatched, and why.", rows)]
    if len(unknown := study.tables.get("unknown_features", [])):
        caption = (
            "Features that passed the filter but could not be ranked. They get the lowest rank."
        )
        rows = _counted(pd.DataFrame(unknown), ["view", "reason"], "feature")
        blocks.append(Table("unknown_features", caption, rows))
    return blocks


def _counted(table: pd.DataFrame, keys: list[str], name: str) -> pd.DataFrame:
    names = table.groupby(keys, sort=False)[name]
    examples = names.agg(lambda group: ", ".join(map(shortened, group.head(2))))
    rows = pd.DataFrame({"count": names.size(), "examples": examples}).reset_index()
    return rows.head(_MOST_AUDIT_ROWS).rename(columns=str.capitalize)


def preparation_sentences(study: Study) -> list[str]:
    """The start of the methods paragraph."""
    sentences = [_preparation(name, view) for name, view in study.cohort.views.items()]
    if (study.cohort.audit["action"] == "imputed").any():
        sentences.append("Missing values were imputed from the ten nearest features.")
    return sentences


def _preparation(name: str, view: View) -> str:
    plan, removed = view.preparation, []
    text = (
        f"The {view_name(name)} values of {len(view.values):,} patients ({plan.platform}) "
        + _SCALES[plan.scale][1].format(clip=plan.clip)
    )
    if plan.low_mean_share:
        removed.append(f"the {plan.low_mean_share:.0%} of features with the lowest mean")
    if plan.min_sd:
        removed.append(f"features with a standard deviation under {plan.min_sd:g}")
    if removed:
        return f"{text}; {listing(removed)} were removed, which left {view.keep.sum():,}."
    return f"{text}, for {view.keep.sum():,} features."


def software_sentence(study: Study) -> str:
    """The end of the methods paragraph."""
    release = study.summary.get("regfuse", version("regfuse"))
    seed = study.summary.get("parameters", {}).get("seed")
    return f"All analyses used regfuse {release}{'' if seed is None else f' with seed {seed}'}."
