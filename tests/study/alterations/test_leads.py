"""The demo plants a mutation of SIMG1440, which binds SIMTF1 and raises its activity."""

from dataclasses import replace
from shutil import copytree

import numpy as np
import pandas as pd
import pytest

from regfuse.analysis import adjusted_rand
from regfuse.graphstore import open_store
from regfuse.report import oncoprint_figure
from regfuse.report.sections.biology.alterations import sections
from regfuse.study import Study, characterize, publish, read_cohort, read_study, resolver, subtype
from regfuse.study.alterations.causes import find_causes
from regfuse.study.alterations.enrichment import Alterations
from regfuse.study.alterations.links import Links


@pytest.fixture(scope="module")
def study(demo_folder):
    return read_study(demo_folder)


@pytest.fixture(scope="module")
def store(demo_folder):
    with open_store(demo_folder / "store") as opened:
        yield opened


def test_the_planted_mutation_leads_to_its_regulator(study, demo_folder):
    enriched = study.require(Alterations).enriched
    assert dict(enriched[["feature", "subtype"]].to_numpy()) == {"SIMG1440": 1, "SIMG1439": 2}
    links = study.require(Links).alteration_links
    first = links.iloc[0]
    assert (first["regulator"], first["direction"], first["steps"]) == ("SIMTF1", "up", 1)
    start, target = first["path"].split(" -> ")
    assert start == "SIMG1440 -- SIMTF1"
    assert f"SIMTF1\t{target}\t" in (demo_folder / "inputs/sources/trrust.tsv").read_text()
    assert first["sources"] == "simulated-reactome;simulated-trrust"
    assert "SIMG1439" not in set(links["feature"]), "marking a subtype is no link"


def test_without_the_store_the_links_are_kept(study):
    again = characterize(study)
    assert again.require(Links).alteration_links.equals(study.require(Links).alteration_links)


def test_a_finished_study_takes_further_data(study, demo_folder, tmp_path, cli):
    folder = copytree(demo_folder, tmp_path / "study")
    study.cohort.views["mrna"].values.iloc[5:, :9].T.to_csv(tmp_path / "rppa.csv")
    words = ["characterize", folder, "--store", folder / "store"]
    assert cli(*words, "--protein", tmp_path / "rppa.csv", "--scale", "protein=log").status == 0
    fuller = read_study(folder)
    assert fuller.require(Alterations).patients == {"mutations": 157, "protein": 160}
    assert fuller.cohort.inputs[-1]["file"] == "rppa.csv"
    assert (fuller.labels == study.labels).all()
    assert "cannot take mrna" in cli(*words, "--mrna", folder / "inputs" / "mrna.tsv").err


def test_only_a_regulators_own_dose_explains_its_change(study, store):
    random, genes = np.random.default_rng(0), study.cohort.views["mrna"].values
    levels, in_first = genes[["SIMTF1", "SIMTF2", "SIMTF3"]], study.labels == 1
    noise = random.normal(0, 0.1, levels.shape)
    # The first follows its copies, the second only shares their group, the third runs against them.
    ratios = (levels - levels.median()) * [0.2, 0, -0.2] + np.outer(in_first, [0, 0.5, 0]) + noise
    views = {"mrna": genes, "cnv": ratios, "methylation": ratios}
    views = read_cohort(views, scale={"methylation": "m"}).views
    cohort = replace(study.cohort, views=study.cohort.views | {"mrna": views.pop("mrna")} | views)
    names = resolver(store)
    key = pd.DataFrame({"subtype": 1, "id": names.match(levels.columns)["id"]})
    causes = find_causes(replace(study, cohort=cohort), key, names).regulator_causes
    explained = causes.query("explains")
    assert len(causes) == 6
    assert dict(explained[["regulator", "assay"]].to_numpy()) == {
        "SIMTF1": "copy_number",
        "SIMTF3": "methylation",
    }
    assert explained["share"].between(0.5, 1).all()


def test_the_report_tells_the_planted_story(study):
    (section,) = sections(study)
    assert "SIMG1440 mutation goes with higher activity of SIMTF1" in section.findings[0]
    assert {fact.group: fact.text.split()[0] for fact in section.facts} == {
        1: "SIMG1440",
        2: "SIMG1439",
    }
    assert any("not evidence of cause" in block for block in section.blocks if type(block) is str)
    axes = oncoprint_figure(study).axes[0]
    assert axes.texts[0].get_text() == "SIMG1440 mutation"
    drawn = axes.images[0].get_array()[0].sum(axis=1) < 1.5
    assert drawn.sum() == study.cohort.views["mutations"].values["SIMG1440"].sum()


def test_only_expression_is_published(study, demo_folder, tmp_path):
    values = study.cohort.views["mrna"].values
    further = read_cohort({"mrna": values, "cnv": values[["SIMG5", "SIMG6"]] / 100}).views["cnv"]
    cohort = replace(study.cohort, views={"mirna": study.cohort.views["mirna"], "cnv": further})
    with open_store(copytree(demo_folder / "store", tmp_path / "store"), write=True) as store:
        publish(characterize(Study.of(cohort, study.grouping), store), store, "mine")
        kinds = store.query("MATCH (m:Molecule)-[:EXPRESSED_IN]->() RETURN DISTINCT m.kind AS kind")
    assert kinds["kind"].tolist() == ["miRNA"]


def test_fused_mutations_carry_subtypes_that_expression_lacks():
    random, truth = np.random.default_rng(0), np.arange(90) % 2
    # Burden varies eightfold, and must not decide.
    rates = np.where(np.arange(60) % 2 == truth[:, None], 1, 0.05) * random.uniform(
        0.1, 0.8, (90, 1)
    )
    mutated, noise = random.random(rates.shape) < rates, random.normal(8, 1, (90, 50))
    views = {"mrna": pd.DataFrame(noise), "mutations": pd.DataFrame(mutated)}
    views = {name: t.add_prefix("G").rename(index="P{:02}".format) for name, t in views.items()}
    options = {"method": "snf", "k": 2, "quick": True}
    assert adjusted_rand(subtype(read_cohort(views), **options).labels, truth) < 0.1
    fused = subtype(read_cohort(views, fuse=["mutations"]), **options)
    assert adjusted_rand(fused.labels, truth) > 0.8
