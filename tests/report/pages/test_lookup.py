"""Looking molecules and patients up, against the store and the cohort themselves."""

from dataclasses import replace

import pandas as pd
import pytest
from support.pages import cells, look_up, saved_table, store_with_papers

from regfuse.graphstore import open_store
from regfuse.report import write_study
from regfuse.study import Study, characterize, read_study, regulators, targets
from regfuse.study.molecules.atlas import Atlas


def numbers(rows, column):
    return [float(row[column].replace("\N{MINUS SIGN}", "-")) for row in rows]


def test_a_molecule_has_its_levels_and_all_its_edges(opened, folder):
    page, study = opened(folder), read_study(folder)
    gene, feature = ("NKX2-1", "NKX2-1|7080") if folder.name == "luad" else ("SIMTF1", "SIMTF1")
    assert look_up(page, gene.lower()) == f"{gene} transcription factor"
    view, rows = study.cohort.views["mrna"], cells(page.locator("#answer table").first)
    means = view.values[feature].groupby(study.labels).mean()
    means = pd.Series([*means, view.normals[feature].mean()])
    assert [row[0] for row in rows] == [*study.grouping.named(), "Normals"]
    assert numbers(rows, 3) == pytest.approx(means.tolist(), abs=0.006)
    z = (means - view.values[feature].mean()) / view.values[feature].std()
    assert numbers(rows, 4) == pytest.approx(z.tolist(), abs=0.06)
    tests = study.tables["differential"].query("name == @gene").sort_values("subtype")
    assert numbers(rows[:-1], 5) == pytest.approx(tests["log2fc"].tolist(), abs=0.006)
    assert numbers(rows[:-1], 6) == pytest.approx(tests["fdr"].tolist(), rel=0.07, abs=0)

    scores = study.tables["key_regulators"].query("regulator == @gene")
    rows = cells(page.locator("#answer table", has_text="Activity"))
    assert numbers(rows, 2) == pytest.approx(scores["score"].tolist(), abs=0.06)
    assert [row[1].partition(":")[0] for row in rows] == scores["activity"].tolist()
    assert numbers(rows, 3) == scores["rank"].tolist()

    with open_store(folder / "store") as store:
        for title, ask in (("Regulators", regulators), ("Targets", targets)):
            file = saved_table(page, page.locator("#answer .table", has_text=f"{title} ("))
            truth = ask(store, gene).set_index("name").drop(gene, errors="ignore")
            assert sorted(file["Molecule"]) == sorted(truth.index)
            sources = file["Sources"].str.replace(", ", "|").tolist()
            assert sources == truth["sources"][file["Molecule"]].tolist()


def test_a_level_is_that_of_the_known_values_and_too_few_give_none(opened, demo_folder, tmp_path):
    study = read_study(demo_folder)
    view, labels = study.cohort.views["mutations"], study.grouping.labels
    values, labels = view.values.astype(float), labels[view.values.index]
    values.loc[[*labels.index[labels == 1][::2], *labels.index[labels == 3][2:]], "SIMG1440"] = None
    views = {**study.cohort.views, "mutations": replace(view, values=values)}
    cohort = replace(study.cohort, views=views)
    write_study(Study.of(cohort, study.grouping, study.require(Atlas)), tmp_path / "study")
    page, shares = opened(tmp_path / "study"), values["SIMG1440"].groupby(labels).mean()
    look_up(page, "SIMG1440")
    shown = [row[-1] for row in cells(page.locator("#answer table", has_text="Patients with one"))]
    assert shown == [f"{shares[1]:.0%}", f"{shares[2]:.0%}", "\N{EN DASH}"]


def test_a_network_is_explored_by_clicking_and_an_edge_gives_its_papers(
    opened, demo_folder, tmp_path
):
    with open_store(store_with_papers(demo_folder, tmp_path / "store")) as store:
        study = characterize(read_study(demo_folder), store)
        atlas = study.require(Atlas)
        molecules = atlas.molecules.copy()
        molecules.loc[molecules["name"].isin(["SIMTF2", "SIMTF3"]), "synonyms"] += "|SHARED"
        write_study(study.with_records(replace(atlas, molecules=molecules)), tmp_path / "study")
        page, names = opened(tmp_path / "study"), store.names()["name"]
        papers = store.edges_of(names.index[names == "SIMTF1"]).query("directed")
    page.locator("#figure-regulator_networks text[data-molecule]").first.click()
    page.wait_for_selector("#answer .network")
    first = page.inner_text("#answer h2").split()[0]
    page.locator("#answer .node[role=button]").last.click()
    page.wait_for_selector("#back:visible")
    assert page.inner_text("#answer h2").split()[0] != first
    page.get_by_role("button", name="Back").click()
    assert page.inner_text("#answer h2").split()[0] == first

    assert look_up(page, "shared") == "SHARED"
    assert sorted(page.locator("#answer button").all_inner_texts()) == ["SIMTF2", "SIMTF3"]
    look_up(page, "SIMTF1")
    papers = papers.replace({"regulator": names.to_dict(), "target": names.to_dict()})
    cited = 0
    for edge in page.locator("#answer .edge").all():
        edge.press("Enter")
        regulator, _, target = page.inner_text("#answer .evidence > b").split()
        truth = papers[(papers["regulator"] == regulator) & (papers["target"] == target)]
        pmids = "|".join(truth["pmids"]).strip("|").split("|")
        links = page.locator("#answer .evidence a").evaluate_all("all => all.map(a => a.href)")
        assert links == [f"https://pubmed.ncbi.nlm.nih.gov/{pmid}/" for pmid in pmids if pmid]
        assert page.locator("#answer .evidence li").count() == len(truth)
        cited += bool(links)
    assert cited


def test_any_name_finds_a_molecule_and_an_identifier_a_patient(opened, demo_folder):
    page, study = opened(demo_folder), read_study(demo_folder)
    with open_store(demo_folder / "store") as store:
        gene = store.molecules().query("name == 'SIMTF2'").iloc[0]
        precursor, mirnas = store.precursors().iloc[0], store.names()["name"]
    for name in filter(None, [gene["id"], *gene["xrefs"].split("|"), "sim tf-2"]):
        assert look_up(page, name).startswith("SIMTF2 ")
    mature = look_up(page, precursor["name"].removeprefix("hsa-")).split()[0]
    assert mature in mirnas[precursor["matures"].split("|")].tolist()

    patient = study.cohort.patients[120]
    assert look_up(page, patient) == f"{patient} patient"
    assert study.grouping.name(study.labels[120]) in page.inner_text("#answer")
    page.fill("#query", "no such thing")
    page.get_by_text("Nothing here is called no such thing.").wait_for()
