"""The risk score against cv.glmnet (Debian: r-cran-glmnet) on the same folds.

As a script, it takes every cohort, and then shuffles survival.
"""

import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from regfuse.analysis import risk_score
from regfuse.study import read_cohort

from .harness import SHARED, Row, best_of, print_rows

COHORTS = ("acc", "blca", "brca", "cesc", "gbm", "lihc_z", "luad")
SHUFFLES = 200
# Ridge, as regfuse's score is; five inner folds choose the penalty. glmnet refuses a time of 0.
_GLMNET = """
suppressMessages({library(glmnet); library(survival)}); set.seed(0)
d <- read.csv("survival.csv"); y <- Surv(d$time + 0.5, d$event); risk <- numeric(nrow(d))
x <- matrix(readBin("values.bin", "double", file.size("values.bin") / 8), nrow(d), byrow = TRUE)
seconds <- system.time(for (fold in unique(d$fold)) {
    seen <- d$fold != fold
    fit <- cv.glmnet(x[seen, ], y[seen], family = "cox", alpha = 0, nfolds = 5, nlambda = 20)
    linear <- predict(fit, x, s = "lambda.min")
    risk[!seen] <- linear[!seen] - mean(linear[seen])
})[["elapsed"]]
cat(seconds, concordance(y ~ risk, reverse = TRUE)$concordance)
"""


def _cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    folder = SHARED / "cohorts" / name
    files = {view: folder / f"{view}.tsv.gz" for view in ("mrna", "mirna")}
    cohort = read_cohort(files, folder / "clinical.tsv")
    survival = cohort.clinical[["time", "event"]].dropna()
    values = pd.concat([view.filtered for view in cohort.views.values()], axis=1)
    return values.loc[survival.index], survival


def run(folder: Path, cohorts: Sequence[str] = ("acc", "blca")) -> Iterator[Row]:
    (folder / "glmnet.R").write_text(_GLMNET)
    for name in cohorts:
        values, survival = _cohort(name)
        fit = partial(risk_score, values, survival["time"], survival["event"])
        score = fit()
        survival.assign(fold=score.fold).to_csv(folder / "survival.csv")
        np.ascontiguousarray(values, dtype=float).tofile(folder / "values.bin")
        printed = subprocess.check_output(["Rscript", "glmnet.R"], cwd=folder, text=True)
        seconds, concordance = map(float, printed.split())
        task = f"{name}, with 199 permutations: concordance {score.concordance:.3f}"
        yield Row(task, best_of(fit), f"cv.glmnet, without: {concordance:.3f}", seconds)


def _evidence(folder: Path) -> Iterator[Row]:
    yield from run(folder, COHORTS)
    values, survival = _cohort("gbm")
    p_values = []

    def shuffle() -> None:
        for seed in range(SHUFFLES):
            shuffled = survival.sample(frac=1, random_state=seed)
            p_values.append(risk_score(values, shuffled["time"], shuffled["event"], seed=seed).p)

    seconds = best_of(shuffle, 1)
    called = np.sum(np.array(p_values) <= 0.05)
    yield Row(f"gbm with survival shuffled: p at most 0.05 in {called} of {SHUFFLES}", seconds)


if __name__ == "__main__":
    print_rows(_evidence)
