"""What only a real study shows: real aliases and papers, and a full page with hostile names."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.figures import assert_labels_fit
from support.pages import ODD, look_up, saved_table

from regfuse.graphstore import open_store
from regfuse.report import present, write_study
from regfuse.report.blocks import Figure
from regfuse.report.pages.contents import all_sections
from regfuse.study import evidence, read_study
from regfuse.study.groups.pathways import Pathways
from regfuse.study.molecules.atlas import Atlas


@pytest.fixture(scope="module")
def study(luad_folder):
    return read_study(luad_folder)


def test_any_name_leads_to_a_molecule_and_its_edges_to_their_papers(opened, luad_folder, study):
    page = opened(luad_folder)
    for name in ("TTF-1", "7080", "ENSG00000136352.17", "HGNC:11825"):
        assert look_up(page, name).startswith("NKX2-1 ")
    assert look_up(page, "mir21").startswith("hsa-miR-21-5p ")
    assert look_up(page, "NRF2") == "NRF2"
    page.locator("#answer").get_by_role("button", name="NFE2L2").click()
    page.locator("#answer h2", has_text="NFE2L2").wait_for()

    targets = page.locator("#answer .table", has_text="Targets (")
    targets.get_by_label("Filter rows").press_sequentially("nqo1")
    targets.get_by_role("button", name="papers").click()
    links = targets.locator(".evidence a", has_text="PMID").evaluate_all("a => a.map(a => a.href)")
    with open_store(luad_folder / "store") as store:
        reports = evidence(store, "NFE2L2", "NQO1")
    cited = set("|".join(reports["pmids"].dropna()).split("|"))
    assert links
    assert set(links) <= {f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" for pmid in cited}
    assert set(targets.locator(".evidence li b").all_inner_texts()) <= set(reports["source"])

    page.keyboard.press("Escape")
    for label in (
        page.locator("#figure-regulator_networks text[data-molecule]").first,
        page.locator("#answer .node[role=button] text").last,
    ):
        name = label.text_content()
        label.click()
        page.locator("#answer h2", has_text=name).wait_for()

    patient = study.cohort.patients[400]
    assert look_up(page, f"{patient}-01A") == f"{patient} patient"
    assert study.grouping.name(study.labels[400]) in page.inner_text("#answer")


def test_hostile_names_stay_text_in_every_element_and_patients_can_be_left_out(
    opened, study, tmp_path
):
    atlas, pathways = study.require(Atlas), study.require(Pathways)
    molecules = atlas.molecules.assign(
        name=lambda rows: ODD + rows["name"], synonyms=lambda rows: rows["synonyms"] + "|<img a>"
    )
    edges = atlas.edges.assign(source=atlas.edges["source"].map(lambda name: ODD + name))
    citations = dict.fromkeys(edges["source"].unique(), ODD)
    odd = study.with_records(
        replace(atlas, molecules=molecules, edges=edges, citations=citations),
        replace(pathways, pathways=pathways.pathways.assign(pathway_name=ODD)),
    )
    names = {number: f"{ODD}{number}" for number in study.grouping.numbers}
    choices = {"title": ODD, "colours": {1: "teal"}, "annotate": ["stage"]}
    write_study(present(odd, names=names, without_patients=True, **choices), tmp_path / "odd")

    page = opened(tmp_path / "odd", "report-without-patients.html")
    assert "names no patient" in page.inner_text("#privacy")
    assert not re.search(r"TCGA-\w\w-\w{4}", page.inner_text("main"))

    page = opened(tmp_path / "odd")
    assert page.locator("#figure-heatmap_mrna text", has_text="Stage IIIA").count() == 1
    card = "card => getComputedStyle(card).borderTopColor"
    assert page.locator(".card").first.evaluate(card) == "rgb(0, 128, 128)"
    page.locator("#query").press_sequentially("TTF-1")
    page.locator("#suggestions li", has_text=f"{ODD}NKX2-1").click()
    page.locator("#answer .edge").first.press("Enter")
    targets = page.locator("#answer .table", has_text="Targets (")
    targets.get_by_role("button", name="source").first.click()
    for element in (
        *("title", "h1", "header .name", ".card h2", "#table-pathways", "#table-patients select"),
        *("#answer h2", "#answer .notice", "#answer .tabs", "#answer .node title"),
        *("#answer .evidence > b", "#answer .evidence li", "#answer .table .evidence"),
    ):
        assert ODD in page.locator(element).first.text_content(), element
    assert saved_table(page, targets)["Molecule"].str.startswith(ODD).all()
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
    for figure in (tmp_path / "odd").glob("figures/*.svg"):
        ElementTree.parse(figure)


def test_every_figure_fits_one_column(study):
    for block in (block for section in all_sections(study) for block in section.blocks):
        if isinstance(block, Figure):
            assert_labels_fit(block.draw, 89)
