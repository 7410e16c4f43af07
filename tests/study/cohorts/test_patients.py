"""Who is a patient, and which columns are features."""

import numpy as np
import pandas as pd
import pytest
from support import planted
from support.cohort_files import assert_same_cohort, noted, saved, simulated_tumours

from regfuse.loaders import InputError
from regfuse.study import read_cohort

TUMOURS = simulated_tumours()
RANDOM = np.random.default_rng(1)
CLINICAL = pd.DataFrame(
    {"time": RANDOM.permutation(3000)[:40] + 30, "event": np.arange(40) % 2}, TUMOURS.index
).rename_axis("sample")
HALF = np.arange(40) % 2 == 0
OTHER_TISSUE = TUMOURS + np.outer(HALF, RANDOM.normal(0, 1, 200))


def patients(values, clinical=None, **options):
    return read_cohort({"mrna": values}, clinical, **options).patients.tolist()


def again(values, noise, names):
    return (values + np.random.default_rng(2).normal(0, noise, values.shape)).set_axis(names)


@pytest.mark.parametrize(
    ("column", "normal", "other"),
    [
        ("group", "normal weight", "obese"),
        ("condition", "healthy", "diabetic"),
        ("type", "normal lung", "NSCLC"),
        ("class", "normal", "AD"),
    ],
)
def test_a_doubtful_word_for_normal_counts_only_if_the_values_agree(column, normal, other):
    clinical = CLINICAL.assign(**{column: np.where(HALF, normal, other)})
    cohort = read_cohort({"mrna": TUMOURS}, clinical)
    assert len(cohort.patients) == 40 and len(noted(cohort, "kept")) == 20
    assert patients(OTHER_TISSUE, clinical) == TUMOURS.index[~HALF].tolist()


@pytest.mark.parametrize(
    ("normal", "other"), [("{}_N0", "{}_T2"), ("{}_normal_diet", "{}_fat_diet")]
)
def test_a_doubtful_name_counts_only_if_the_values_agree(normal, other):
    names = [
        (normal if half else other).format(name)
        for name, half in zip(TUMOURS.index, HALF, strict=True)
    ]
    assert len(patients(TUMOURS.set_axis(names))) == 40
    assert len(patients(OTHER_TISSUE.set_axis(names))) == 20


@pytest.mark.parametrize(("normal", "tumour"), [("NT", "T"), ("Adj", "Ca"), ("N", "C")])
def test_a_mark_beside_that_of_the_same_patients_tumour_is_a_normal(normal, tumour):
    names = [f"K{row // 2:02}_{normal if half else tumour}" for row, half in enumerate(HALF)]
    assert patients(TUMOURS.set_axis(names)) == names[1::2]


@pytest.mark.parametrize(
    ("column", "normal", "other"),
    [("group", "control", "tumor"), ("class", "Benign", "Malignant"), ("group", "Ctrl", "case")],
)
def test_controls_are_normals_beside_a_word_for_the_disease(column, normal, other):
    labels, tumours = np.where(HALF, normal, other), TUMOURS.index[~HALF]
    assert patients(OTHER_TISSUE, CLINICAL.assign(**{column: labels})) == tumours.tolist()
    assert len(patients(OTHER_TISSUE.set_axis(labels + ("_" + TUMOURS.index)))) == 20


def test_the_user_decides_on_controls_that_differ_and_may_be_tumours():
    clinical = CLINICAL.assign(group=np.where(HALF, "control", "cisplatin"))
    assert len(patients(TUMOURS, clinical)) == 40
    with pytest.raises(InputError, match='normal_samples="group=control"'):
        patients(OTHER_TISSUE, clinical)
    for options, count in (({"normal_samples": "group=control"}, 20), ({"groups": "group"}, 40)):
        assert len(patients(OTHER_TISSUE, clinical, **options)) == count


def test_the_user_decides_on_other_samples_that_differ_and_have_no_record():
    names = np.where(HALF, "HC" + TUMOURS.index.str[1:], TUMOURS.index)
    assert len(patients(TUMOURS.set_axis(names), CLINICAL[~HALF])) == 40
    with pytest.raises(InputError, match=r'table lacks: HC00.*normal_samples="HC\*"'):
        patients(OTHER_TISSUE.set_axis(names), CLINICAL[~HALF])
    assert len(patients(OTHER_TISSUE.set_axis(names), CLINICAL[~HALF], normal_samples="HC*")) == 20
    views = {"mrna": OTHER_TISSUE.set_axis(names), "mirna": TUMOURS[~HALF]}
    assert len(read_cohort(views, CLINICAL[~HALF]).patients) == 20


def test_a_death_that_was_not_of_cancer_is_no_normal_tissue():
    causes = np.where(HALF, "non-cancer death", "cancer death")
    assert len(patients(TUMOURS, CLINICAL.assign(disease_status=causes))) == 40


def test_the_user_names_the_normals_or_says_that_there_are_none():
    clinical = CLINICAL.assign(
        tissue=np.where(HALF, "normal", "tumour"), arm=["A"] * 4 + ["B"] * 36
    )
    counts = {(): 20, ("none",): 40, ("p0*",): 30, ("P01", "P02"): 38, ("arm=a",): 36}
    for entries, count in counts.items():
        assert len(patients(TUMOURS, clinical, normal_samples=entries)) == count
    with pytest.raises(InputError, match="no sample fits P99"):
        patients(TUMOURS, normal_samples=["P99"])


def test_groups_that_are_to_be_compared_keep_their_normals_and_their_pairs():
    clinical = CLINICAL.assign(
        tissue=np.where(HALF, "normal", "tumour"), patient=np.arange(40) // 2
    )
    assert len(patients(TUMOURS, clinical, groups="Tissue")) == 40
    assert len(patients(TUMOURS, clinical, groups="event2")) == 20


@pytest.mark.parametrize(
    ("first", "later", "listed"),
    [
        ("TARGET-20-PA00{}-09A-01R", "TARGET-20-PA00{}-04A-01R", "TARGET-20-PA00{}"),
        ("K{}_primary", "K{}_met", "K{}"),
        ("K{}", "K{}.Relapse", "K{}"),
        ("K{}_primary_tumor", "K{}_recurrent_tumor", "K{}"),
        ("K{}Dx", "K{}Rel", "K{}"),
        ("K{}", "K{} (relapse)", "K{}"),
        ("K{}_rep1", "K{}_rep2", "K{}"),
    ],
)
def test_a_later_sample_of_a_patient_is_no_patient(first, later, listed):
    firsts, laters, names = (
        [form.format(n) for n in range(10, 30)] for form in (first, later, listed)
    )
    cohort = read_cohort({"mrna": TUMOURS.set_axis(laters + firsts)}, CLINICAL[:20].set_axis(names))
    assert cohort.patients.tolist() == firsts
    assert cohort.clinical["time"].tolist() == CLINICAL["time"][:20].tolist()


def test_a_column_of_patients_says_whose_each_sample_is():
    kinds = np.where(HALF, "Metastasis", "Primary")
    clinical = CLINICAL.assign(PATIENT_ID=np.arange(40) // 2 + 100, SAMPLE_TYPE=kinds)
    assert patients(TUMOURS, clinical) == TUMOURS.index[~HALF].tolist()


@pytest.mark.parametrize(("repeated", "times"), [(1, 1), (10, 3), (40, 2)])
def test_near_copies_are_found_whatever_their_names(repeated, times):
    copies = pd.concat([TUMOURS[:repeated]] * times)
    values = pd.concat([again(copies, 0.2, [f"Q{n}xyz" for n in range(len(copies))]), TUMOURS])
    assert_same_cohort(read_cohort({"mrna": values}), read_cohort({"mrna": TUMOURS}))
    assert len(patients(values, keep_replicates=True)) == len(values)


def test_rough_replicates_are_found_with_the_help_of_names_or_survival():
    named = pd.concat([TUMOURS, again(TUMOURS[:8], 0.75, TUMOURS.index[:8] + "b")])
    assert patients(named) == TUMOURS.index.tolist()
    unnamed = named.set_axis([*TUMOURS.index, *(f"Q{n}00" for n in range(8))])
    assert len(patients(unnamed)) == 48
    assert len(patients(unnamed, pd.concat([CLINICAL, CLINICAL[:8]]).set_axis(unnamed.index))) == 40


def test_copies_are_found_on_an_array_whose_features_mostly_lie_at_the_background():
    values = pd.concat([6 + (TUMOURS - TUMOURS.mean()) / 10, TUMOURS.iloc[:, :40]], axis=1)
    values.columns = [f"ZNF{100 + n}" for n in range(240)]
    copies = again(values[:4], 0.07, [f"Q{n}xyz" for n in range(4)])
    assert patients(pd.concat([values, copies])) == TUMOURS.index.tolist()


def test_ten_tight_groups_of_ten_are_subtypes():
    groups = again(pd.concat([TUMOURS[:10]] * 10), 0.3, [f"S{n}" for n in range(100)])
    assert len(patients(groups)) == 100


def test_samples_of_one_chip_are_not_one_patient():
    chips = np.arange(40) // 4
    values = TUMOURS + np.random.default_rng(6).normal(0, 0.5, (10, 200))[chips]
    names = [f"55{chip}_{'ABCD'[row % 4]}" for row, chip in enumerate(chips)]
    assert len(patients(values.set_axis(names), CLINICAL.set_axis(names))) == 40


def test_copies_that_differ_in_survival_are_pointed_out_or_if_many_refused(caplog):
    values = pd.concat([TUMOURS[:20], again(TUMOURS[:20], 0.1, TUMOURS.index[20:])])
    assert len(patients(values[:21], CLINICAL)) == 21
    assert "P00 = P20" in caplog.text
    with pytest.raises(InputError, match=r"20 sets .* replicates \(P00 = P20"):
        patients(values, CLINICAL)


@pytest.mark.parametrize("suffix", ["_TPM", " scaled"])
def test_a_normalised_copy_gives_way_to_the_counts(tmp_path, suffix):
    counts = np.exp2(TUMOURS).round()
    scaled = counts.div(counts.sum(axis=1) / 1e6, axis=0).add_suffix(suffix, axis=0)
    cohort = read_cohort({"mrna": saved(pd.concat([scaled, counts]).T, tmp_path / "a")})
    assert_same_cohort(cohort, read_cohort({"mrna": counts}))


@pytest.mark.parametrize("values", [TUMOURS, np.exp2(TUMOURS)], ids=["logs", "linear"])
def test_summaries_and_annotations_are_no_patients(values):
    extra = [values.sum(), values.mean(), values.std(), values.median(), values.min()]
    extra.append(pd.Series(np.random.default_rng(3).uniform(2, 14, 200), values.columns))
    cohort = read_cohort({"mrna": pd.concat([pd.DataFrame(extra, list("ABCDEF")), values])})
    assert_same_cohort(cohort, read_cohort({"mrna": values}))


def test_the_means_of_groups_are_no_patients():
    means = TUMOURS.groupby(np.array(list("ABC"))[np.arange(40) % 3]).mean().round(2)
    assert patients(pd.concat([means, TUMOURS])) == TUMOURS.index.tolist()


def test_a_matrix_on_two_scales_is_refused():
    with pytest.raises(InputError, match="on another scale"):
        patients(pd.concat([TUMOURS[:20], np.exp2(TUMOURS[20:])]))


@pytest.mark.parametrize("sizes", [(40, 30, 3), (5, 5, 5), (4,) * 8, (50, 2)])
def test_a_small_distinct_subtype_is_neither_replicates_nor_stray(sizes):
    views = planted.frames(planted.views(sizes, effect=5)[1])
    assert len(read_cohort(views).patients) == sum(sizes)


def test_one_table_of_genes_and_clinical_columns_is_split(tmp_path):
    random = np.random.default_rng(4)
    clinical = CLINICAL.set_axis(["AVAL", "CNSR"], axis=1).assign(
        tumor_size=random.uniform(1, 9, 40).round(2), ECOG=np.arange(40) % 3
    )
    path = saved(clinical.join(TUMOURS), tmp_path / "all.tsv")
    assert_same_cohort(read_cohort({"mrna": path}, path), read_cohort({"mrna": TUMOURS}, clinical))


def test_a_time_or_a_covariate_among_the_features_is_dropped_but_not_a_gene_of_the_same_name():
    clinical = CLINICAL.assign(BMI=np.linspace(18, 31, 40), ZNF100=HALF * 1)
    genes = TUMOURS.assign(EFS=TUMOURS["ZNF101"] + 1, MOS=TUMOURS["ZNF102"] + 1)
    values = genes.assign(RFS=HALF * 1).assign(
        BMI=clinical["BMI"], X1=(clinical["time"] / 365.25).round(2), fustat=1, X2=clinical["event"]
    )
    assert_same_cohort(
        read_cohort({"mrna": values}, clinical), read_cohort({"mrna": genes}, clinical)
    )
    assert {"EFS", "MOS", "ZNF100"} <= set(read_cohort({"mrna": values}).views["mrna"].values)
