"""The whole job on simulated files, through the same code as real ones."""

import logging
from pathlib import Path
from typing import NamedTuple

from ..graphstore.store import open_store
from ..loaders.errors import InputError
from .cohorts.reading import read_cohort
from .demo.simulation import Simulation, write_simulation
from .graph.loading import load_manifest
from .outcomes.risk import prognosis
from .replication.validation import validate
from .results import Study
from .subtypes.subtyping import subtype


class Demo(NamedTuple):
    """The subtypes, their test in an independent cohort, and a risk score."""

    subtypes: Study
    validation: Study
    risk: Study


def demo(folder: Path, *, seed: int = 0) -> Demo:
    """Write simulated `inputs` into the folder, load them into a `store` there, and analyse them.

    Parameters
    ----------
    folder
        An empty folder.
    seed
        The seed of the simulation and of the analysis.
    """
    if seed < 0:
        raise InputError(f"`seed=` must be at least 0; got {seed}.")
    logging.getLogger(__name__).info("Simulating a network, and a cohort with three subtypes.")
    inputs, views = folder / "inputs", ("mrna", "mirna")
    write_simulation(inputs, seed=seed)
    cohort = read_cohort(
        {view: inputs / f"{view}.tsv" for view in views} | {"mutations": inputs / "mutations.maf"},
        inputs / "clinical.tsv",
        normals={view: inputs / f"{view}_normal.tsv" for view in views},
    )
    with open_store(folder / "store", write=True) as store:
        load_manifest(store, inputs / "network.toml")
        study = subtype(cohort, store, covariates=["age"], seed=seed)
        other = read_cohort(
            {"mrna": inputs / "independent_mrna.tsv"}, inputs / "independent_clinical.tsv"
        )
        validation = validate(study, other, store, seed=seed)
        risk = prognosis(cohort, store, size=20, covariates=["age"], seed=seed)
    return Demo(
        *(one.with_records(Simulation(simulated=True)) for one in (study, validation, risk))
    )
