"""The miRNAs of a signature that stepwise Cox regression keeps."""

import pandas as pd

from ....study.clinical.survival import EVENTS_PER_TERM
from ....study.results import Study
from ....study.signatures.records import Signature, SignatureCox
from ....study.signatures.stepwise import ALL_PATIENTS
from ...blocks import Block, Section, Table
from ...survival_words import endpoint_name
from ...words import listing, p_value, ratio
from ..outcomes.survival import HAZARD_FORMATS, hazard_columns

_OPTIMISTIC = (
    "P-values and intervals after stepwise selection are optimistic: the same patients chose the "
    "miRNAs and tested them. Confirm any such miRNA in another cohort."
)


def sections(study: Study) -> list[Section]:
    if (models := study.get(SignatureCox)) is None:
        return []
    terms, strata = models.terms, models.strata
    if not strata["modelled"].any():
        return [
            Section("Stepwise Cox", trust=["There are too few events for stepwise Cox regression."])
        ]
    size = len(study.require(Signature).members)
    blocks: list[Block] = [
        f"{_finding(study)} {_OPTIMISTIC}",
        f"Among {size} unrelated miRNAs without any effect, at least one would enter in "
        f"about {min(0.99, 1 - 0.95**size):.0%} of cohorts; among correlated ones, less often.",
    ]
    if len(terms):
        rows = {
            "Patients": terms["stratum"],
            "miRNA": terms["term"],
            "Coefficient": terms["coefficient"],
            "Wald": terms["wald"],
            **hazard_columns(terms),
        }
        caption = (
            f"The final models. A ratio above 1 means that risk rises with each {_unit(study)}."
        )
        blocks.append(Table("signature_cox", caption, pd.DataFrame(rows), formats=HAZARD_FORMATS))
    if len(strata) > 1:
        rows = {
            "Stratum": strata["stratum"],
            "Patients": strata["patients"],
            "Events": strata["events"],
            "miRNAs kept": strata["selected"].where(strata["modelled"]).astype("Int64"),
        }
        caption = "Each stratum has a selection of its own."
        blocks.append(Table("signature_strata", caption, pd.DataFrame(rows)))
    blocks += [f"{name}: {note}" for name, note in strata[["stratum", "note"]].values if note]
    columns = models.columns
    within = f", in all patients and within each value of {listing(columns)}" if columns else ""
    methods = (
        "The signature's miRNAs were selected stepwise into a multivariate Cox model (Efron's rule "
        f"for ties; Wald p < 0.05 to enter and to stay; at most one for every "
        f"{EVENTS_PER_TERM} events){within}."
    )
    return [Section("Stepwise Cox", blocks, [_finding(study)], [_OPTIMISTIC], [methods])]


def _unit(study: Study) -> str:
    scale = study.cohort.views[str(study.cohort.view_of("miRNA"))].preparation.scale
    return "unit of z-score" if scale == "zscore" else "doubling"


def _finding(study: Study) -> str:
    terms = study.require(SignatureCox).terms
    kept = [
        f"{row['term']} (hazard ratio {ratio(row['hazard_ratio'])} for each {_unit(study)}, "
        f"p = {p_value(row['p'])})"
        for row in terms[terms["stratum"] == ALL_PATIENTS].to_dict("records")
    ]
    mirnas = listing(kept) or "none of the miRNAs"
    return f"Stepwise Cox regression of {endpoint_name(study)} keeps {mirnas}."
