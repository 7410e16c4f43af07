"""Every command that reads a cohort, on ten times the patients: noisy copies of luad's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from .commands import cohort_jobs, timed
from .harness import LUAD, NETWORK, Row

TIMES = 10


def run(folder: Path) -> Iterator[Row]:
    with_store, without_store = cohort_jobs(folder, *_cohort(folder), "--keep-replicates")
    yield from timed({"load": ["load", NETWORK]} | with_store, folder / "store", "embedded")
    yield from timed(without_store)


def _cohort(folder: Path) -> list[Path]:
    rng = np.random.default_rng(0)
    clinical = pd.read_csv(LUAD / "clinical.tsv", sep="\t", index_col=0)
    patients = clinical.index.repeat(TIMES)
    names = [f"SIM-{number}" for number in range(len(patients))]
    for view in ("mrna", "mirna"):
        copies = pd.read_csv(LUAD / f"{view}.tsv.gz", sep="\t", index_col=0)[patients]
        noisy = (copies * rng.lognormal(0, 0.5, copies.shape)).round(2).set_axis(names, axis=1)
        csv.write_csv(pa.table(noisy.reset_index()), folder / f"{view}.csv")
    clinical.loc[patients].set_axis(names).to_csv(folder / "clinical.csv", index_label="sample")
    return [folder / f"{name}.csv" for name in ("mrna", "mirna", "clinical")]
