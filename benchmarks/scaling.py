"""How time and memory grow with the patients, at 20,000 features."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from .harness import REGFUSE, Row, process
from .wsnf import simulated_views

WIDTHS = (19_600, 400)
_CALL = f"""
import sys, time, numpy
from benchmarks.wsnf import simulated_views
from regfuse.analysis import wsnf
views = simulated_views(int(sys.argv[1]), {WIDTHS})
start = time.perf_counter()
wsnf(views, [numpy.ones(width) for width in {WIDTHS}], k=5)
open(sys.argv[2], "w").write(str(time.perf_counter() - start))
"""


def run(folder: Path) -> Iterator[Row]:
    clock = folder / "seconds"
    for patients in (2_500, 5_000, 10_000):
        row = process(
            f"wsnf(), {patients:,} patients", sys.executable, "-c", _CALL, patients, clock
        )
        yield Row(row.task, float(clock.read_text()), megabytes=row.megabytes)

    process("writing", sys.executable, "-m", __name__, folder)
    inputs = [f"--{name}={folder / name}.parquet" for name in ("mrna", "mirna")]
    more = ["--ranking", folder / "ranking.tsv", "--no-filter", "--quick", "--out", folder / "out"]
    yield process("subtype --quick, 10,000 patients", REGFUSE, "subtype", *inputs, *more)


def _write_inputs(folder: Path) -> None:
    names = []
    for name, view in zip(("mrna", "mirna"), simulated_views(10_000, WIDTHS), strict=True):
        table = pd.DataFrame(view.T).add_prefix("SIM-").add_prefix(f"{name}.", axis=0)
        table.to_parquet(folder / f"{name}.parquet", compression=None, use_dictionary=False)
        names += list(table.index)
    ranking = pd.DataFrame({"name": names, "rank": np.random.default_rng(0).pareto(2, len(names))})
    ranking.to_csv(folder / "ranking.tsv", sep="\t", index=False)


if __name__ == "__main__":
    _write_inputs(Path(sys.argv[1]))
