from dataclasses import replace

import numpy as np
import pytest

from regfuse.loaders import InputError
from regfuse.study.folder import read_study
from regfuse.study.outcomes import assess_outcomes, confounded_batches


@pytest.fixture(scope="module")
def study(demo_folder):
    whole = read_study(demo_folder)
    return replace(whole, tables={"subtypes": whole.tables["subtypes"]})


def with_columns(study, **columns):
    clinical = study.cohort.clinical.assign(**columns)
    return replace(study, cohort=replace(study.cohort, clinical=clinical))


def test_hazard_ratios_and_five_year_survival_equal_coxph_and_survfit(study, rscript, tmp_path):
    clinical = study.cohort.clinical
    study = with_columns(study, age=clinical["age"].mask(np.arange(len(clinical)) % 9 == 0))
    study.cohort.clinical.assign(group=study.labels).to_csv(tmp_path / "d.csv")
    printed = rscript(
        """d <- read.csv("d.csv"); options(digits = 12)
        cat(exp(coef(coxph(Surv(time, event) ~ factor(group) + age + stage, d))), "\\n")
        cat(summary(survfit(Surv(time, event) ~ group, d), times = 5 * 365.25)$surv)""",
        tmp_path,
        "survival",
    )
    ratios, five_year = (np.array(line.split(), dtype=float) for line in printed.splitlines())
    tables = assess_outcomes(study, covariates=["AGE", "stage"]).tables
    adjusted = tables["hazard_ratios"].query("model == 'adjusted'")
    np.testing.assert_allclose(adjusted["hazard_ratio"], ratios, rtol=1e-5)
    np.testing.assert_allclose(tables["survival"]["five_year"].dropna(), five_year)


def test_a_subtype_without_events_is_named_and_the_others_keep_their_ratio(study):
    event = study.cohort.clinical["event"].mask(study.labels == 1, 0)
    assessed = assess_outcomes(with_columns(study, event=event))
    assert assessed.tables["hazard_ratios"]["term"].tolist() == ["subtype: 3 vs 2"]
    assert "Group 1 has no event" in assessed.summary["hazard_ratios"]["notes"][0]


@pytest.mark.parametrize("event", [0.0, np.nan])
def test_without_events_there_is_no_test(study, event):
    assessed = assess_outcomes(with_columns(study, event=event))
    assert assessed.summary["logrank_p"] is None
    assert "survival" not in assessed.tables


def test_times_that_may_be_months_give_no_five_year_survival(study):
    months = with_columns(study, time=study.cohort.clinical["time"] / 30, event=1.0)
    assert assess_outcomes(months).tables["survival"]["five_year"].isna().all()


def test_a_batch_that_follows_the_subtypes_is_flagged_and_other_endpoints_are_not_traits(study):
    n = len(study.labels)
    study = with_columns(
        study, run=study.labels * 10.0 + np.arange(n) % 3, plate=np.arange(n) % 2, pfi_time=range(n)
    )
    table = assess_outcomes(study, batch="Run").tables["associations"]
    assert confounded_batches(table) == ["run"]
    assert set(table["trait"]) == {"run", "plate", "planted", "stage", "age"}
    assert (table["fdr"] >= table["p"]).all()
    with pytest.raises(InputError, match=r"has the column 'stag'.*stage"):
        assess_outcomes(study, covariates=["stag"])
