"""Whatever scale the values come on, they end on one: tumours and normals alike."""

import numpy as np
import pandas as pd
import pytest
from support.cohort_files import assert_same_cohort, noted, simulated_tumours

from regfuse.analysis.omics.composition import tmm_factors
from regfuse.loaders import InputError
from regfuse.study import read_cohort, read_new_patients

LOGS = simulated_tumours(features=500)
RANDOM = np.random.default_rng(5)
COUNTS = LOGS * 0 + RANDOM.poisson(np.exp2(LOGS - 6) * RANDOM.uniform(0.5, 2, (40, 1)))
PER_MILLION = COUNTS.div(COUNTS.sum(axis=1) / 1e6, axis=0)


def view(values, **options):
    return read_cohort({"mrna": values}, **options).views["mrna"]


@pytest.mark.parametrize(
    ("given", "clean", "scale"),
    [
        (LOGS * np.log10(2), LOGS, "log10"),
        (np.exp2(LOGS), LOGS, "linear"),
        (40 - LOGS, LOGS, "ct"),
        (np.log1p(PER_MILLION).round(4), PER_MILLION, "ln"),
        (np.log1p(PER_MILLION / 7).round(5), PER_MILLION / 7, "ln"),
        (np.log1p((PER_MILLION / 7).round(2)), (PER_MILLION / 7).round(2), "ln"),
        (np.log(PER_MILLION / 7 + 0.001).round(4), np.log2(PER_MILLION / 7 + 0.001), "ln"),
        (PER_MILLION / 1e6, PER_MILLION, "linear"),
    ],
    ids=["log10", "intensities", "Ct", "total", "steps", "decimals", "floor", "shares"],
)
def test_another_scale_gives_the_same_values_platform_and_filter(given, clean, scale):
    cohort, expected = read_cohort({"mrna": given}), view(clean)
    read = cohort.views["mrna"]
    assert (read.preparation.scale, read.preparation.platform) == (
        scale,
        expected.preparation.platform,
    )
    pd.testing.assert_frame_equal(read.filtered, expected.filtered, atol=1e-3)
    pd.testing.assert_frame_equal(
        read_new_patients(cohort, {"mrna": given[:2]})["mrna"], read.filtered[:2]
    )


@pytest.mark.parametrize(("decimals", "fractions"), [(2, 0), (4, 0.2)], ids=["coarse", "estimated"])
def test_logs_of_counts_are_known_though_few_are_exact(decimals, fractions):
    counts = COUNTS + (np.random.default_rng(0).random(COUNTS.shape) < fractions) * 0.37
    read = view(np.log2(counts + 1).round(decimals))
    assert read.preparation.scale == "counts"
    np.testing.assert_allclose(read.values, view(counts).values, atol=0.02)


def test_delta_ct_is_known_by_where_the_housekeeping_genes_lie():
    brightest = LOGS.mean().nlargest(20).index[::7]
    logs = LOGS.rename(columns=dict(zip(brightest, ["ACTB", "GAPDH", "B2M"], strict=True)))
    assert view(logs).preparation.scale == "log"
    np.testing.assert_allclose(view(15 - logs).filtered, view(logs).filtered + 25)


def test_delta_ct_is_known_by_the_ceiling_of_undetected_transcripts():
    logs = LOGS.clip(lower=6.5) - 6.5
    np.testing.assert_allclose(view(8 - logs).filtered, view(logs).filtered + 32)


def test_a_column_of_ages_does_not_make_logs_linear():
    with pytest.raises(InputError, match="look like logs, but for some as far out as 80"):
        view(LOGS.assign(Alter=np.linspace(30, 80, 40)))


def test_planted_groups_are_neither_levelled_nor_taken_for_another_base():
    random, groups = np.random.default_rng(0), np.arange(40)[:, None] % 3
    noise = LOGS * 0 + random.normal(0, 0.3, LOGS.shape)
    raised = noise + random.normal(8, 1, 500) + groups * (np.arange(500) < 300)
    centred = noise + (groups - 1) * 2 * (np.arange(500) < 50)
    for values in (raised, centred):
        np.testing.assert_allclose(view(values).values, values)


def test_linear_ratios_under_fifty_are_logged():
    ratios = LOGS - LOGS.mean()
    np.testing.assert_allclose(view(np.exp2(ratios * 1.1)).values, ratios * 1.1, atol=1e-9)


def test_the_cut_off_is_lowered_before_it_leaves_a_handful():
    steady = LOGS.mean() + (LOGS - LOGS.mean()) / 4
    read = view(steady)
    assert read.keep.sum() == pytest.approx(500 / 3, abs=2)
    assert steady.std()[read.keep].min() > steady.std()[~read.keep].max()
    assert view(LOGS).preparation.min_sd == 0.6


def test_samples_that_were_never_normalised_are_brought_to_one_level():
    cohort = read_cohort({"mrna": LOGS.add(RANDOM.normal(0, 2, 40), axis=0)})
    assert (cohort.views["mrna"].values - LOGS).mean(axis=1).std() < 0.1
    assert noted(cohort, "converted") and not view(LOGS).preparation.levelled


@pytest.mark.parametrize(
    ("values", "code"),
    [
        *((LOGS, code) for code in (-999, -99.9, 99, 0, -1, -9, -1000, 888)),
        (40 - LOGS, -100),
        *((PER_MILLION, code) for code in (-999, -1, 9999)),
    ],
)
def test_a_code_for_missing_values_is_an_empty_cell(values, code):
    gaps = values.mask(np.random.default_rng(0).random(values.shape) < 0.02)
    cohort = read_cohort({"mrna": gaps.fillna(code)})
    assert_same_cohort(cohort, read_cohort({"mrna": gaps}))
    assert f"{code} in" in noted(cohort, "left empty")["The mrna table"]


def test_normals_in_other_units_are_brought_to_the_tumours_or_refused():
    tumours, normals = PER_MILLION[:30], PER_MILLION[30:]
    same = view(tumours, normals={"mrna": normals}).normals
    np.testing.assert_allclose(same, np.log2(normals + 1))
    scaled = view(tumours, normals={"mrna": normals / 20}).normals
    assert abs((scaled - same).mean(axis=None)) < 0.2
    by_length = normals / np.random.default_rng(0).lognormal(0, 1.2, 500)
    with pytest.raises(InputError, match="cannot be brought to the tumours' scale"):
        view(tumours, normals={"mrna": by_length})


def test_a_few_abundant_transcripts_do_not_lower_all_others_in_the_normals():
    normals = COUNTS[30:].copy()
    normals.iloc[:, :5] += normals.sum(axis=1).to_numpy()[:, None]
    read = view(COUNTS[:30], normals={"mrna": normals})
    assert abs((read.normals.mean() - read.values.mean()).median()) < 0.2


def test_tmm_factors_equal_edgers(rscript, tmp_path):
    counts = COUNTS.to_numpy()[:12] * (1 + 9 * (RANDOM.random((12, 500)) < 0.1))
    np.savetxt(tmp_path / "x.txt", counts.T)
    code = "cat(format(calcNormFactors(as.matrix(read.table('x.txt'))), digits = 15))"
    expected = np.array(rscript(code, tmp_path, "edgeR").split(), float)
    np.testing.assert_allclose(tmm_factors(counts), expected, rtol=1e-9)


def test_luads_normals_compare_in_rsem_or_scaled_to_a_million(shared):
    folder = shared / "cohorts" / "luad"
    tumours, normals = (
        pd.read_csv(folder / f"{name}.tsv.gz", sep="\t", index_col=0, nrows=2500).T
        for name in ("mrna", "extra_mrna_normal")
    )
    for factor in (1, 0.05):
        read = view(tumours, normals={"mrna": normals * factor})
        changes = (read.values.mean() - read.normals.mean())[read.keep]
        assert 0.5 < (changes > 1).sum() / (changes < -1).sum() < 2


@pytest.mark.parametrize(
    "logs",
    [LOGS.iloc[:, :120], LOGS - 7, LOGS - LOGS.mean()],
    ids=["panel", "low", "centred"],
)
def test_the_filter_keeps_the_same_features_whatever_the_base(logs):
    logs = logs.mean() + (logs - logs.mean()) * np.linspace(0.2, 1.2, logs.shape[1])
    kept = view(logs).keep
    assert 0.4 < kept.mean() < 0.9
    assert view(logs * np.log(2)).keep.equals(kept)
    assert view(logs, scale="log").preparation.min_sd == 0.6


def test_a_few_zeros_show_sequencing_in_any_base_but_a_floor_does_not():
    random = np.random.default_rng(0)
    means = np.exp2(LOGS - LOGS.min().quantile(0.02) + 1)
    reads = np.log1p(random.poisson(means) * random.uniform(0.2, 0.4, LOGS.shape)) + LOGS * 0
    floored = (LOGS - np.quantile(LOGS, 0.005)).clip(lower=0) * np.log(2)
    assert 0 < (reads == 0).mean(axis=None) < 0.01
    assert view(reads).preparation.platform == "sequencing"
    assert view(floored).preparation.platform == "microarray"


def test_delta_ct_is_known_by_its_one_reference():
    logs = LOGS.assign(GAPDH=14.0) - 14
    assert view(logs).preparation.scale == "log"
    np.testing.assert_allclose(view(-logs).values, view(logs).values + 40)


@pytest.mark.parametrize(
    ("name", "title"), [("mirna-dCt.csv", ""), ("a.csv", "Table S2: \u0394Cq values\n")]
)
def test_delta_ct_of_an_unknown_direction_is_refused(tmp_path, name, title):
    path, table = tmp_path / name, (12 - LOGS).T.to_csv()
    path.write_text(title + table)
    with pytest.raises(InputError, match="do not show which way they run"):
        view(path)
    np.testing.assert_allclose(view(path, scale="ct").values, LOGS + 28)
    (negated := tmp_path / "b.csv").write_text("Table S2: -\u0394Ct\n" + table)
    assert view(negated).preparation.scale == "log"
