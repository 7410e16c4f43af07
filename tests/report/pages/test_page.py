"""The report as a browser shows it."""

import base64
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pytest
from PIL import Image
from support.pages import ODD, cells, look_up, saved, saved_table

from regfuse.study import read_study


def test_the_report_is_whole_and_opens_with_a_card_for_each_group(opened, folder):
    page, study = opened(folder), read_study(folder)
    text = page.inner_text("main")
    assert page.inner_text("h1") in (
        "study: 3 subtypes in 165 simulated patients",
        "luad: 5 subtypes in 501 patients",
    )
    assert "Xu et al. 2016" in text
    assert not {"nan", "None", "inf"} & set(text.split())
    assert page.locator(".picture > svg").count() == len(list(folder.glob("figures/*.svg")))
    assert (folder / "report.html").stat().st_size < 15e6
    cards = page.locator(".card").all_inner_texts()
    assert [int(re.search(r"(\d+) patients", card)[1]) for card in cards] == study.grouping.sizes
    for topic in ("Stability", "Survival", "Markers", "Pathways", "Regulators"):
        assert all(topic in card for card in cards)
    assert "Alterations" in cards[0]
    assert re.match(r"\d+% ", page.inner_text(".card .headline"))
    marker = page.locator(".card .molecule").first
    marker.click()
    assert page.inner_text("#answer h2").startswith(marker.inner_text().strip(","))


def test_tables_sort_filter_unfold_and_save_when_the_page_is_alone(opened, folder, tmp_path):
    shutil.copy(folder / "report.html", tmp_path)
    page, truth = opened(tmp_path), read_study(folder).by_patient
    table = page.locator("#table-patients")
    assert len(cells(table)) == 8
    table.get_by_role("button", name="Silhouette").click()
    table.get_by_role("button", name="Show all").click()
    assert [row[0] for row in cells(table)] == truth["silhouette"].sort_values().index.tolist()
    table.get_by_role("button", name="Silhouette").click()
    assert cells(table)[0][0] == truth["silhouette"].idxmax()
    table.get_by_label("Group").select_option("Subtype 3")
    assert {row[0] for row in cells(table)} == set(truth.index[truth["subtype"] == 3])
    table.get_by_label("Group").select_option("All groups")
    table.get_by_label("Filter rows").fill(truth.index[99].lower())
    assert [row[:2] for row in cells(table)] == [
        [truth.index[99], f"Subtype {truth['subtype'].iloc[99]}"]
    ]

    file = saved_table(page, table)
    assert file["Silhouette"].tolist() == pytest.approx(truth["silhouette"].tolist(), abs=1e-12)
    assert file["Subtype"].tolist() == [f"Subtype {number}" for number in truth["subtype"]]
    survival = page.locator("#table-survival")
    assert list(saved_table(page, survival)) == survival.locator("th").all_text_contents()
    assert 1 < saved_table(page, survival)["Median (years)"].min() < 6

    figure = page.locator("#figure-survival")
    drawing = ElementTree.parse(saved(page, figure.get_by_text("Save SVG")))
    assert "Patients at risk" in "".join(drawing.getroot().itertext())
    with Image.open(saved(page, figure.get_by_text("Save PNG"))) as picture:
        assert picture.width == pytest.approx(8.6 * 300, abs=3)
        assert len(picture.getcolors(2**20)) > 100


def test_a_narrow_window_keeps_the_contents_and_a4_every_column(opened, folder, tmp_path):
    page = opened(folder)
    page.set_viewport_size({"width": 380, "height": 700})
    page.mouse.wheel(0, 4000)
    page.get_by_text("Contents").click()
    page.get_by_role("navigation").get_by_text("Inputs and provenance").click()
    assert 0 < page.locator("#on-inputs-and-provenance h2").bounding_box()["y"] < 200
    assert not page.get_by_role("navigation").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 380

    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 688
    if shutil.which("pdftotext"):
        page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
        text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "report.pdf", "-"])
        sheets = [sheet.strip().splitlines() for sheet in text.decode().split("\f")[:-1]]
        endings = {[line.strip() for line in lines if line.strip()][-2] for lines in sheets}
        assert not endings & set(page.locator("main h2, main h3").all_inner_texts())


def test_a_page_without_patients_names_none_and_draws_none(opened, cli, demo_folder, tmp_path):
    folder = shutil.copytree(demo_folder, tmp_path / "study")
    assert cli("report", folder, "--without-patients").status == 0
    assert "identifiers of 165 patients" in opened(folder).inner_text("#privacy")
    page = opened(folder, "report-without-patients.html")
    assert "names no patient" in page.inner_text("#privacy")
    source = page.content()
    files = re.findall(r"tab-separated-values;[^,]*,([^\"]+)\"", source)
    source += "".join(base64.b64decode(file).decode() for file in files)
    assert files
    assert not any(patient in source for patient in read_study(folder).cohort.patients)
    for name in ("heatmap", "silhouettes", "confidence", "traits"):
        assert page.locator(f"[id^=figure-{name}]").count() == 0
    assert look_up(page, "SIMTF1").startswith("SIMTF1")


def test_names_from_files_stay_text(opened, cli, demo_folder, tmp_path):
    inputs, out, patient = demo_folder / "inputs", tmp_path / "<i>out", f"P{ODD}"
    mrna = pd.read_csv(inputs / "mrna.tsv", sep="\t", index_col=0)
    clinical = pd.read_csv(inputs / "clinical.tsv", sep="\t", index_col=0)
    names = {mrna.columns[0]: patient}
    mrna = mrna.rename(index={"SIMTF1": ODD, "SIMTF2": "=1+1"}, columns=names)
    mrna.to_csv(tmp_path / "mrna.csv")
    clinical[ODD] = clinical.pop("planted").replace({"A": ODD, "B": "bell\x07\x1b"})
    clinical.rename(index=names).to_csv(tmp_path / "<b>.csv")
    done = cli(
        *("subtype", "--mrna", tmp_path / "mrna.csv", "--clinical", tmp_path / "<b>.csv"),
        *("--store", demo_folder / "store", "--out", out, "--covariate", ODD),
        *("--resamples", 0, "--rewirings", 0),
    )
    assert done.status == 0, done.err
    assert cli("report", out, "--name", f"1={ODD}\x01", "--annotate", ODD).status == 0
    page = opened(out)
    assert page.inner_text("h1").startswith("<i>out")
    assert ODD in page.inner_text(".card h2")
    assert "<b>.csv" in page.inner_text("main")
    assert look_up(page, ODD).startswith(ODD)
    assert look_up(page, patient).startswith(patient)
    look_up(page, "SIMTF3")
    assert ODD in page.inner_text("#answer .tabs")
    assert page.locator("img, i:not(.range i)").count() == 0
    assert page.locator("script").count() == 2
    assert "\n'=1+1\t" in (out / "weights.tsv").read_text()
    for figure in out.glob("figures/*.svg"):
        ElementTree.parse(figure)


@pytest.mark.parametrize("patients", [12, 165])
def test_a_cohort_without_a_clinical_table_gets_a_report(
    opened, cli, demo_folder, tmp_path, patients
):
    mirna = pd.read_csv(demo_folder / "inputs" / "mirna.tsv", sep="\t", index_col=0)
    mirna.iloc[:, :patients].to_csv(tmp_path / "mirna.csv")
    done = cli(
        *("subtype", "--mirna", tmp_path / "mirna.csv", "--method", "snf", "--neighbours", 5),
        *("--store", tmp_path / "empty", "--out", tmp_path / "out"),
    )
    assert done.status == 0, done.err
    page = opened(tmp_path / "out")
    assert "no survival times were given" in page.inner_text("main")
    assert look_up(page, mirna.index[0]).startswith(mirna.index[0])
    assert "holds no network" in page.inner_text("#answer")
