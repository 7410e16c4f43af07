from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from regfuse.loaders import InputError
from regfuse.report.sections.inputs import software_sentence
from regfuse.report.survival_words import survival_finding
from regfuse.study import prognosis, read_cohort, read_study, survival
from regfuse.study.clinical.survival import LogRankTest
from regfuse.study.outcomes.records import Prognosis


def simulated(seed, patients=200):
    """`cause` drives the hazard and ten genes. `age` drives it too, and no gene."""
    random = np.random.default_rng(seed)
    cause, age = random.normal(size=(2, patients))
    names = pd.Index([f"P{number:03}" for number in range(patients)], name="sample")
    genes = pd.DataFrame(random.normal(8, 1, (patients, 80)), names).add_prefix("G")
    genes.iloc[:, :10] += cause[:, None]
    time = np.ceil(random.exponential(1000 * np.exp(-cause - 0.7 * age)))
    columns = {"time": time, "event": 1 * (random.random(patients) < 0.7), "cause": cause}
    return genes, pd.DataFrame(columns | {"age": 60 + 10 * age}, names)


@pytest.fixture(scope="module")
def cohort():
    genes, clinical = simulated(0)
    clinical.iloc[:20, :2] = np.nan
    return read_cohort({"mrna": genes}, clinical)


@pytest.fixture(scope="module")
def study(cohort):
    return prognosis(cohort, permutations=39)


def test_the_concordance_is_that_of_the_risks_by_a_plain_loop(study):
    patients = study.cohort.clinical.assign(risk=study.require(Prognosis).risk).dropna()
    rows = list(patients.itertuples())
    agreed = [
        one.risk > other.risk
        for one in rows
        for other in rows
        if one.event and (other.time > one.time or (other.time == one.time and not other.event))
    ]
    assert study.summary["concordance"] == pytest.approx(np.mean(agreed))
    assert study.summary["concordance"] > 0.65
    assert study.summary["permutation_p"] == 1 / 40
    assert patients.groupby(study.grouping.labels)["risk"].size().tolist() == [60, 60, 60]


def test_patients_without_survival_get_the_risk_of_the_published_coefficients(study):
    score = study.require(Prognosis)
    table = score.coefficients.set_index("feature")
    z = (study.cohort.views["mrna"].values[table.index][:20] - table["mean"]) / table["sd"]
    np.testing.assert_allclose(score.risk[:20], z.clip(-3, 3) @ table["coefficient"], atol=1e-5)
    np.testing.assert_allclose(score.risk[:20], score.score({"mrna": z}), atol=1e-5)


def test_it_adds_to_age_and_not_to_what_it_measures(study, cohort):
    added = study.require(Prognosis).increment
    assert added.covariates == ["age"] and added.p == 1 / 40
    assert added.together > added.covariates_alone + 0.04
    added = prognosis(cohort, covariates=["cause"], permutations=39).require(Prognosis).increment
    assert added.p > 0.1 and added.together < added.covariates_alone + 0.01


def test_mistakes_are_named(cohort):
    for options, message in [({"k": 5}, "2, 3 or 4"), ({"covariates": ["agee"]}, "include age")]:
        with pytest.raises(InputError, match=message):
            prognosis(cohort, **options)
    with pytest.raises(InputError, match="needs survival"):
        prognosis(replace(cohort, clinical=cohort.clinical.assign(time=np.nan)))


def test_the_command_writes_a_short_signature(cli, tmp_path):
    genes, clinical = simulated(1)
    genes.T.to_csv(tmp_path / "mrna.csv")
    clinical.to_csv(tmp_path / "clinical.csv")
    files = ("--mrna", tmp_path / "mrna.csv", "--clinical", tmp_path / "clinical.csv")
    done = cli("prognosis", *files, "--size", 4, "-k", 2, "--out", tmp_path / "study")
    assert done.status == 0 and "A score of 4 features foretells" in done.out
    study = read_study(tmp_path / "study")
    assert set(study.tables["coefficients"]["feature"]) <= set(genes.columns[:10])
    means = study.tables["subtypes"].groupby("group")["risk"].mean()
    assert means["High risk"] > 0 > means["Low risk"]
    assert "repeated the whole procedure" in (tmp_path / "study" / "report.html").read_text()


def test_another_unit_keeps_the_stricter_test_and_other_covariates_reach_the_headline(study):
    halved = survival(study, clinical=study.cohort.clinical.eval("time = time / 2"))
    assert halved.require(LogRankTest) == study.require(LogRankTest)
    assert "adjustment" not in survival_finding(halved)
    assert "but not after adjustment for cause" in survival_finding(
        survival(study, covariates=["cause"])
    )


def test_the_methods_name_the_seed(cohort):
    assert software_sentence(prognosis(cohort, permutations=19, seed=7)).endswith("with seed 7.")
