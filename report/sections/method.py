"""The methods paragraph's sentences on how the patients were clustered."""

from ...analysis.methods import METHODS
from ...study.results import Study
from ..blocks import Section

_PARAMETERS = {
    "beta": "beta = {:g}",
    "distance": "{} distances",
    "neighbours": "{} neighbours",
    "mu": "mu = {:g}",
    "iterations": "{} iterations of fusion",
    "seed": "seed {}",
}
_DISTANCES = {"euclidean": "Euclidean", "squared": "squared Euclidean"}


def sections(study: Study) -> list[Section]:
    if study.summary["command"] != "subtype":
        return []
    name, parameters = study.summary["method"], dict(study.summary["parameters"])
    if len(study.cohort.views) == 1:
        parameters.pop("iterations", None)
    settings = ", ".join(
        text.format(_DISTANCES.get(parameters[key], parameters[key]))
        for key, text in _PARAMETERS.items()
        if key in parameters
    )
    choice = (
        "chosen by the eigengap" if study.summary["k_chosen_by"] == "eigengap" else "set in advance"
    )
    # A method that a user registered in Python is unknown to a later process.
    description = METHODS[name].description if name in METHODS else name
    methods = [
        f"Subtypes were found by {description} ({settings}).",
        f"Their number, {study.k}, was {choice}.",
    ]
    return [Section("Method", methods=methods)]
