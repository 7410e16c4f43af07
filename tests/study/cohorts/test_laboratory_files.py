"""Tables as pipelines, instruments and clinical databases save them, of our own making."""

import numpy as np
import pandas as pd
import pytest
from support.cohort_files import assert_same_cohort, noted, saved, simulated_tumours, written

from regfuse.loaders import InputError
from regfuse.study import read_cohort

TUMOURS = simulated_tumours(patients=20, features=60)
NAMES, NUMBERS = TUMOURS.index, np.arange(20)
DAYS, DEAD = 400 + 97 * NUMBERS, NUMBERS % 2 == 1
CLINICAL = pd.DataFrame({"sample": NAMES, "time": DAYS, "event": DEAD})
CLEAN = read_cohort({"mrna": TUMOURS}, CLINICAL)
CYCLES = (40 - TUMOURS).round(2)


@pytest.mark.parametrize(
    "pattern",
    [
        "/data/run1/{}_Aligned.sortedByCoord.out.bam",
        "X.data.{}.sorted.bam",
        "{}_S{}_L001",
        "20190312_208420891_{}_{}.RCC",
    ],
)
def test_names_of_files_and_lanes_are_cut_down_to_the_ids(pattern):
    genes = TUMOURS.set_axis([pattern.format(name, at + 1) for at, name in enumerate(NAMES)])
    cohort = read_cohort({"mrna": genes}, CLINICAL)
    assert_same_cohort(cohort, CLEAN)
    assert len(noted(cohort, "renamed")) == 20
    assert read_cohort({"mrna": genes, "mirna": TUMOURS}).patients.equals(CLEAN.patients)


def test_a_file_name_keeps_its_word_for_the_tissue():
    names = [f"bam/P{at // 2:02}_{'Normal' if at % 2 else 'Tumor'}.bam" for at in NUMBERS]
    view = read_cohort({"mrna": TUMOURS.set_axis(names)}, CLINICAL).views["mrna"]
    np.testing.assert_array_equal(view.values, TUMOURS[::2])
    np.testing.assert_array_equal(view.normals, TUMOURS[1::2])


def test_a_column_of_the_files_names_is_used_as_it_is():
    files = NAMES + ".bam"
    cohort = read_cohort({"mrna": TUMOURS.set_axis(files)}, CLINICAL.assign(file=files))
    assert cohort.patients.tolist() == files.tolist()


def test_a_bare_number_in_a_name_is_no_id():
    with pytest.raises(InputError, match="names none of the matrices' samples"):
        genes = TUMOURS.set_axis([f"lane_{at}_b" for at in NUMBERS])
        read_cohort({"mrna": genes}, CLINICAL.assign(sample=NUMBERS))


@pytest.mark.parametrize("pattern", ["P{}", "p-{:03}", "P {:02}"])
def test_zeros_and_separators_inside_an_id_do_not_matter(pattern):
    clinical = CLINICAL.assign(sample=list(map(pattern.format, NUMBERS)))
    cohort = read_cohort({"mrna": TUMOURS}, clinical)
    np.testing.assert_array_equal(cohort.clinical["time"], DAYS)


def test_tximports_three_quantities_and_edgers_columns_are_no_patients(tmp_path):
    genes = TUMOURS.T
    parts = {"abundance.": genes / 2, "counts.": genes, "length.": genes + 900}
    tximport = pd.concat([part.add_prefix(name) for name, part in parts.items()], axis=1)
    for table in (tximport, genes.assign(logCPM=np.log2(np.exp2(genes).mean(axis=1)))):
        assert_same_cohort(read_cohort({"mrna": saved(table, tmp_path / "a")}, CLINICAL), CLEAN)


def test_salmon_has_a_folder_for_each_sample(tmp_path):
    counts = np.exp2(TUMOURS).round()
    for name, row in counts.iterrows():
        (tmp_path / name).mkdir()
        table = pd.DataFrame({"Length": 900, "TPM": 1.5, "NumReads": row}).rename_axis("Name")
        saved(table, tmp_path / name / "quant.genes.sf")
        saved(table[:3], tmp_path / name / "quant.sf")
    assert_same_cohort(read_cohort({"mrna": tmp_path}), read_cohort({"mrna": counts}))


def test_one_workbook_holds_every_input(tmp_path):
    mirnas = TUMOURS[::-1].set_axis(NAMES).rename(columns=lambda name: f"hsa-mir-{name[3:]}")
    with pd.ExcelWriter(book := tmp_path / "supplement.xlsx") as writer:
        CLINICAL.to_excel(writer, sheet_name="S1 patients", index=False)
        TUMOURS.T.to_excel(writer, sheet_name="S2 mRNA")
        mirnas.T.to_excel(writer, sheet_name="S3 miRNA")
    expected = read_cohort({"mrna": TUMOURS, "mirna": mirnas}, CLINICAL)
    assert_same_cohort(read_cohort({"mrna": book, "mirna": book}, book), expected)


@pytest.mark.parametrize("merged", [False, True])
def test_a_row_of_groups_above_the_names_tells_the_normals(tmp_path, merged):
    groups = pd.Series(["Tumor"] * 15 + ["Control"] * 5)
    above = ",".join(["", *groups.mask(groups.duplicated() & merged, "")])
    path = written(tmp_path / "a.csv", f"{above}\n{TUMOURS.T.to_csv()}")
    view = read_cohort({"mrna": path}).views["mrna"]
    assert view.values.index.equals(NAMES[:15]) and view.normals.index.equals(NAMES[15:])


def test_a_qpcr_export_has_a_row_for_each_well(tmp_path):
    wells = CYCLES.rename_axis(index="Sample Name", columns="Target Name").stack().rename("CT")
    wells = pd.concat([wells - 0.25, wells + 0.25, wells.astype(str)[:9].str[:0] + "Undetermined"])
    text = "* Block Type = 384-Well Block\n\n[Results]\n" + wells.reset_index().to_csv(sep="\t")
    view = read_cohort({"mrna": written(tmp_path / "plate.txt", text)}, CLINICAL).views["mrna"]
    pd.testing.assert_frame_equal(view.values, 40 - CYCLES, check_names=False)


def test_a_tidy_table_has_one_value_for_each_pair(tmp_path):
    rows = TUMOURS.rename_axis(index="sample", columns="gene").stack().rename("value")
    assert_same_cohort(read_cohort({"mrna": saved(rows, tmp_path / "a")}, CLINICAL), CLEAN)
    with pytest.raises(InputError, match="different values for ZNF100 in P00"):
        read_cohort({"mrna": saved(pd.concat([rows, rows[:1] + 1]), tmp_path / "a")})


@pytest.mark.parametrize("code", ["No Cq", "#DIV/0!", 0])
def test_a_transcript_without_a_cycle_is_missing(tmp_path, code):
    gaps = CYCLES.T.mask(CYCLES.T > 35)
    expected = read_cohort({"mrna": saved(gaps, tmp_path / "a")})
    assert_same_cohort(read_cohort({"mrna": saved(gaps, tmp_path / "b", na_rep=code)}), expected)


def test_ligation_controls_and_spike_ins_are_no_features():
    controls = dict.fromkeys(["LIG_POS_A", "cel-miR-39-3p", "UniSp6"], TUMOURS["ZNF100"])
    assert_same_cohort(read_cohort({"mrna": TUMOURS.assign(**controls)}, CLINICAL), CLEAN)


@pytest.mark.parametrize(
    "columns",
    [
        {"Überleben (Monate)": DAYS / 30.4375, "Verstorben": np.where(DEAD, "ja", "nein")},
        {"OS_days": DAYS, "dead": np.where(DEAD, "WAHR", "FALSCH")},
        {"Follow-up (d)": DAYS, "Outcome": np.where(DEAD, "DOD", ["NED", "NED", "AWD", "AWD"] * 5)},
        {"OS (days)": DAYS, "Is the patient deceased?": np.where(DEAD, "Yes", "No")},
        {"_t": DAYS, "_d": DEAD, "_t0": 0},
    ],
    ids=lambda columns: [*columns][1],
)
def test_survival_is_found_under_other_names(columns):
    clinical = read_cohort({"mrna": TUMOURS}, pd.DataFrame({"id": NAMES} | columns)).clinical
    pd.testing.assert_frame_equal(clinical[["time", "event"]], CLEAN.clinical)


def test_redcap_has_the_diagnosis_in_another_row_than_the_follow_up():
    start = pd.Timestamp("2010-01-01") + pd.to_timedelta(31 * NUMBERS, "D")
    end = (start + pd.to_timedelta(DAYS, "D")).strftime("%Y-%m-%d")
    baseline = {"redcap_event_name": "baseline_arm_1", "dx_date": start.strftime("%Y-%m-%d")}
    later = {"redcap_event_name": "followup_arm_1", "vital_status": DEAD.astype(int)}
    later |= {"death_date": end.where(DEAD), "last_fu_date": end.where(~DEAD)}
    rows = pd.concat(pd.DataFrame({"record_id": NAMES} | part) for part in (baseline, later))
    clinical = read_cohort({"mrna": TUMOURS}, rows.reset_index(drop=True)).clinical
    pd.testing.assert_frame_equal(clinical[["time", "event"]], CLEAN.clinical)
