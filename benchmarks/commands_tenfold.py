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
_PARTS, _REGULATORS, _TARGETS = 3, 500, 3_500


def run(folder: Path) -> Iterator[Row]:
    yield from every_command(folder, _manifests(folder), *_cohort(folder))


def _manifests(folder: Path) -> list[Path]:
    """The real network, then the simulated edges in parts that Neo4j's heap can each take."""
    rng, manifests = np.random.default_rng(0), [SHARED / "network.toml"]
    features = pd.read_csv(LUAD / "mrna.tsv.gz", sep="\t", usecols=[0]).iloc[:, 0].to_numpy()
    for part, regulators in enumerate(rng.choice(features, (_PARTS, _REGULATORS), replace=False)):
        targets = np.hstack([rng.choice(features, _TARGETS, replace=False) for _ in regulators])
        edges = pd.DataFrame({"regulator": regulators.repeat(_TARGETS), "target": targets})
        edges.to_csv(folder / f"{part}.tsv", sep="\t", index=False)
        manifests.append(folder / f"{part}.toml")
        manifests[-1].write_text(
            f'[[source]]\nname = "simulated-{part}"\nformat = "edges"\nfiles = ["{part}.tsv"]\n'
        )
    return manifests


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
