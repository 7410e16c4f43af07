"""The methods paragraph's sentences on how the patients were clustered."""

from ...study.results import Study
from ..blocks import Section


def sections(study: Study) -> list[Section]:
    if study.summary["command"] != "subtype":
        return []
    parameters = study.summary["parameters"]
    distance = "squared Euclidean" if parameters["distance"] == "squared" else "Euclidean"
    fusion = (
        f"were fused over {parameters['iterations']} iterations (Wang et al. 2014) and "
        if len(study.cohort.views) > 1
        else "were "
    )
    choice = (
        "chosen by the eigengap" if study.summary["k_chosen_by"] == "eigengap" else "set in advance"
    )
    methods = [
        "Subtypes were found by weighted similarity network fusion (Xu et al. 2016): each feature "
        f"was weighted by its rank and its median absolute deviation (beta = {parameters['beta']:g}), "
        f"and affinities from weighted {distance} distances ({parameters['neighbours']} neighbours, "
        f"mu = {parameters['mu']:g}) {fusion}divided by spectral clustering into {study.k} subtypes, "
        f"a number {choice}."
    ]
    return [Section("Method", methods=methods)]
