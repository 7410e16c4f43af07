"""The report's sections and the figure of `explore`, on every shape that a study can have."""

from dataclasses import replace

import numpy as np
import pytest
from support.figures import assert_labels_fit
from support.simulated_biology import simulated_store, simulated_study, with_views

from regfuse.analysis.assays.catalogue import assay_for
from regfuse.report.blocks import Figure, Table
from regfuse.report.figures.neighbourhood import neighbourhood_figure
from regfuse.report.sections.biology import expression, pathways, regulators
from regfuse.study.groups.characterization import characterize
from regfuse.study.groups.exploration import explore

HEATMAPS = {"heatmap_mrna", "heatmap_mrna_tf", "heatmap_mirna"}
GRAPH = {"pathways", "key_regulators", "regulator_networks", "regulator_activity"}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with simulated_store(tmp_path_factory.mktemp("simulated") / "store") as opened:
        yield opened


def mirnas_in_tertiles():
    study = simulated_study()
    names = {1: "Low tertile", 2: "Middle tertile", 3: "High tertile"}
    tertiles = replace(study.grouping, silhouette=None, noun="tertile", names=names, continuum=True)
    return with_views(study, mirna=study.cohort.views["mirna"]).with_records(tertiles)


def no_differences():
    study = simulated_study(normals=())
    labels = study.grouping.labels.copy()
    labels[:] = np.random.default_rng(0).permutation(labels)
    return study.with_records(replace(study.grouping, labels=labels))


def odd_names():
    study = simulated_study()
    view, rename = study.cohort.views["mirna"], lambda name: f"$<b>{name}$ with a very long name"
    parts = {part: getattr(view, part).rename(columns=rename) for part in ("values", "normals")}
    parts |= {"keep": view.keep.rename(rename), "assay": assay_for("other")}
    return with_views(study, other=replace(view, **parts))


@pytest.mark.parametrize(
    ("make", "figures"),
    [
        (simulated_study, {*HEATMAPS, *GRAPH, "overlap", "heatmap_common"}),
        (lambda: simulated_study((30, 25), normals=()), HEATMAPS | GRAPH),
        (lambda: simulated_study((30, 2)), HEATMAPS | GRAPH),
        (lambda: simulated_study((30, 2), normals=()), set()),
        (lambda: simulated_study([8] * 12), {*HEATMAPS, *GRAPH, "overlap", "heatmap_common"}),
        (mirnas_in_tertiles, {"heatmap_mirna", "overlap"}),
        (no_differences, HEATMAPS),
        (odd_names, {"heatmap_other", "overlap"}),
    ],
)
def test_every_shape_of_study_has_readable_figures(make, figures, store):
    study = characterize(make(), store)
    sections = [s for module in (expression, pathways, regulators) for s in module.sections(study)]
    blocks = [block for section in sections for block in section.blocks]
    assert {block.name for block in blocks if isinstance(block, Figure)} == figures
    assert any(section.trust for section in sections)
    for block in blocks:
        if isinstance(block, Figure):
            assert_labels_fit(block.draw, 89 if study.k > 3 else 183)
        elif isinstance(block, Table):
            assert len(block.rows)


@pytest.mark.parametrize("molecule", ["G201", "G204", "G240", "G250", "mir-1"])
def test_a_neighbourhood_is_readable_with_many_edges_or_none(molecule, store):
    study = simulated_study()
    found = explore(study, store, molecule, depth=2, interactions=True)
    assert found.brief().shape[0] == len(found.edges)
    assert_labels_fit(lambda: neighbourhood_figure(study, found), 183)
