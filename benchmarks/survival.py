"""The permutation log-rank test against a loop over R's survdiff."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from regfuse.analysis import permutation_logrank

from .harness import SHARED, Row, best_of

PERMUTATIONS, TIMED_IN_R = 100_000, 5_000
_LOOP = f"""
library(survival); d <- read.delim(commandArgs(TRUE)); y <- Surv(d$time, d$event)
cat(system.time(for (i in 1:{TIMED_IN_R}) survdiff(y ~ sample(d$pam50)))[["elapsed"]])
"""


def run(folder: Path) -> Iterator[Row]:
    path = SHARED / "cohorts" / "brca" / "clinical.tsv"
    columns = [pd.read_csv(path, sep="\t")[name] for name in ("time", "event", "pam50")]
    ours = best_of(lambda: permutation_logrank(*columns, least=PERMUTATIONS, most=PERMUTATIONS))
    (folder / "loop.R").write_text(_LOOP)
    theirs = float(subprocess.check_output(["Rscript", folder / "loop.R", path]))
    yield Row(
        f"{PERMUTATIONS:,} log-rank permutations, brca, one core",
        ours,
        f"survdiff, from {TIMED_IN_R:,} calls",
        theirs * PERMUTATIONS / TIMED_IN_R,
    )
