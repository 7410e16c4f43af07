"""Every command at ten times the size: noisy copies of luad's patients, and simulated edges."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from .commands import LUAD, every_command
from .harness import SHARED, Row

TIMES = 10
# With the real network's own, ten times its edges.
_REGULATORS, _TARGETS_EACH = 1_500, 3_500


def run(folder: Path) -> Iterator[Row]:
    yield from every_command(folder, _network(folder), *_cohort(folder))


def _network(folder: Path) -> Path:
    rng = np.random.default_rng(0)
    features = pd.read_csv(LUAD / "mrna.tsv.gz", sep="\t", usecols=[0]).iloc[:, 0].to_numpy()
    regulators = rng.choice(features, _REGULATORS, replace=False)
    targets = [rng.choice(features, _TARGETS_EACH, replace=False) for _ in regulators]
    edges = pd.DataFrame(
        {"regulator": regulators.repeat(_TARGETS_EACH), "target": np.hstack(targets)}
    )
    edges.to_csv(folder / "edges.tsv", sep="\t", index=False)
    real = (SHARED / "network.toml").read_text().replace('"sources/', f'"{SHARED}/sources/')
    extra = '[[source]]\nname = "simulated"\nformat = "edges"\nfiles = ["edges.tsv"]\n'
    (folder / "network.toml").write_text(f'{real}\n{extra}evidence = "predicted"\n')
    return folder / "network.toml"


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
