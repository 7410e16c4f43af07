from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from regfuse.analysis.assays.catalogue import assay_for
from regfuse.analysis.assays.expression import MIRNA, MRNA
from regfuse.analysis.errors import AnalysisError
from regfuse.analysis.omics.imputation import impute
from regfuse.analysis.omics.preparation import (
    Preparation,
    filter_features,
    to_log_scale,
)

RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.poisson(RANDOM.lognormal(3, 2.5, 600) * RANDOM.lognormal(0, 0.6, (40, 600))) * 1.0
LINEAR = COUNTS / COUNTS.sum(axis=1, keepdims=True) * 1e6
ARRAY = RANDOM.normal(8, 1.5, 600) + RANDOM.normal(0, 0.7, (40, 600))


def standardised(values):
    values = values[:, values.std(axis=0) > 0]
    return (values - values.mean(axis=0)) / values.std(axis=0)


@pytest.mark.parametrize(
    ("values", "scale", "platform"),
    [
        (COUNTS, "counts", "sequencing"),
        (np.minimum(COUNTS, 30), "counts", "sequencing"),
        (LINEAR, "linear", "sequencing"),
        (np.log2(LINEAR + 1), "log", "sequencing"),
        (np.log2(LINEAR + 0.001), "log", "sequencing"),
        (np.where(COUNTS > 0, np.log2(LINEAR / 30 + 1), np.nan), "log", "sequencing"),
        (np.where(COUNTS > 0, np.log2(LINEAR + 1e-9), -np.inf), "log", "sequencing"),
        (np.log2((COUNTS + 0.5) / COUNTS.sum(axis=1)[:, None] * 1e6), "log", "sequencing"),
        (ARRAY, "log", "microarray"),
        (ARRAY.round(1), "log", "microarray"),
        (ARRAY - 8, "log", "microarray"),
        (np.where(RANDOM.random(ARRAY.shape) < 0.1, np.nan, ARRAY), "log", "microarray"),
        (standardised(ARRAY), "zscore", "microarray"),
        (standardised(LINEAR), "zscore", "sequencing"),
    ],
)
def test_scale_and_platform_are_recognised(values, scale, platform):
    preparation = MRNA.plan(values)
    assert (preparation.scale, preparation.platform) == (scale, platform)
    assert Preparation(**asdict(preparation)) == preparation


@pytest.mark.parametrize("code", [9999, -999])
def test_a_code_for_missing_values_does_not_change_the_scale_unseen(code):
    values = ARRAY.copy()
    values[3, 5] = code
    with pytest.raises(AnalysisError, match=f"as far out as {code}"):
        MRNA.plan(values)


def test_counts_match_edger_cpm(rscript, tmp_path):
    np.savetxt(tmp_path / "x.txt", COUNTS.T)
    code = "write(cpm(as.matrix(read.table('x.txt'))), stdout(), 1)"
    cpm = np.array(rscript(code, tmp_path, "edgeR").split(), float).reshape(COUNTS.shape)
    values = COUNTS.copy()
    to_log_scale(values, Preparation("counts", "sequencing"))
    np.testing.assert_allclose(values, np.log2(cpm + 1), atol=1e-5)


@pytest.mark.parametrize(("view", "share"), [("mrna", 0.25), ("mirna", 0.6), ("lncrna", 0)])
def test_the_filter_drops_low_means_and_then_low_deviations(view, share):
    values = np.log2(LINEAR + 1)
    means, deviations = values.mean(axis=0), values.std(axis=0, ddof=1)
    expected = (
        (means > np.quantile(means, share)) & (deviations >= 0.5) if share else deviations > 0
    )
    kept = filter_features(values, assay_for(view).plan(values)) == ""
    np.testing.assert_array_equal(kept, expected)


def test_centred_features_are_not_filtered_by_their_means():
    logs = np.log2(LINEAR + 1)
    plan = MIRNA.plan(logs - np.median(logs, axis=0), platform="sequencing")
    assert plan.low_mean_share == 0 < plan.min_sd


def test_imputation_matches_r_impute_knn(rscript, tmp_path):
    values = np.where(np.random.default_rng(1).random(ARRAY.shape) < 0.05, np.nan, ARRAY)
    np.savetxt(tmp_path / "x.txt", values.T)
    code = "x <- as.matrix(read.table('x.txt', na.strings = 'nan'))\n"
    code += "cat(format(impute.knn(x)$data, digits = 15))"
    expected = np.array(rscript(code, tmp_path, "impute").split(), float).reshape(values.shape)
    impute(values)
    np.testing.assert_allclose(values, expected, rtol=1e-9)


def test_imputation_of_many_features_beats_their_means():
    random = np.random.default_rng(2)
    modules = random.normal(0, 1, (60, 10))[:, random.integers(10, size=5000)]
    truth = random.normal(8, 2, 5000) + modules + random.normal(0, 0.3, modules.shape)
    hidden = random.random(truth.shape) < 0.03
    values = np.where(hidden, np.nan, truth)
    by_mean = (np.nanmean(values, axis=0) - truth)[hidden].std()
    impute(values)
    assert (values - truth)[hidden].std() < 0.4 * by_mean
    np.testing.assert_array_equal(values[~hidden], truth[~hidden])


def test_a_data_frame_is_imputed_like_its_array():
    values = np.where(np.random.default_rng(1).random(ARRAY.shape) < 0.01, np.nan, ARRAY)
    table = pd.DataFrame(values.copy()).astype({0: "Float64"}).add_prefix("G")
    assert impute(table) is table
    np.testing.assert_allclose(table.to_numpy(float), impute(values))
