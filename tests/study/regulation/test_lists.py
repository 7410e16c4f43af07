import io

import numpy as np
import pandas as pd
import pytest
from support import graphs
from support.simulated_biology import GENES, own, simulated_store

from regfuse.graphstore import EdgeFilter, open_store
from regfuse.loaders.errors import InputError
from regfuse.study import upstream

FIRST, SECOND = ([f"G{n}" for n in own(subtype)] for subtype in (1, 2))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with simulated_store(tmp_path_factory.mktemp("simulated") / "store") as opened:
        yield opened


@pytest.fixture(scope="module")
def scores():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(240, 2)), GENES, ["tf", "mirna"])
    table.loc[[*FIRST, "G201"], "tf"] -= 3
    table.loc["G202", "tf"] = -9
    table.loc[SECOND, "mirna"] -= 3
    return table


def test_each_contrast_finds_its_cause_with_the_evidence(store, scores):
    first = upstream(store, scores).query("rank == 1").set_index(["contrast", "kind"])
    tf, mirna = first.loc["tf", "TF"], first.loc["mirna", "miRNA"]
    # G203 has the same targets, but did not change itself.
    assert tf[["regulator", "direction", "chance"]].tolist() == ["G201", "down", 0]
    assert tf["targets"].startswith("G202|") and tf["own_score"] == scores["tf"]["G201"]
    assert tf[["sources", "pmids"]].tolist() == ["factors|papers", "11|22"]
    assert mirna[["regulator", "direction"]].tolist() == ["hsa-miR-1-5p", "up"]


def test_a_result_owes_nothing_to_scale_row_order_or_other_columns(store, scores):
    alone = upstream(store, scores[["tf"]]).drop(columns="own_score")
    other = (scores**3).assign(mirna=scores["mirna"].where(np.arange(240) % 3 > 0))[::-1]
    together = upstream(store, other).query("contrast == 'tf'")[alone.columns]
    pd.testing.assert_frame_equal(together, alone)


def test_a_list_is_set_against_its_background_and_has_no_direction(store):
    table = upstream(store, SECOND, background=GENES)
    best = table.loc[table["score"].idxmax()]
    assert best[["regulator", "direction", "size"]].tolist() == ["hsa-miR-1-5p", "", 21]
    assert upstream(store, SECOND, kind="miRNA")["score"][0] < best["score"]
    with pytest.raises(InputError, match="no gene stands out"):
        upstream(store, SECOND, background=SECOND)
    with pytest.raises(InputError, match="knows only 0 of the 2"):
        upstream(store, ["Abc", "Xyz"])


def test_the_command_prints_every_row(store, scores, cli, tmp_path):
    scores.to_csv(tmp_path / "scores.csv")
    outcome = cli("upstream", tmp_path / "scores.csv", "--store", store.name, "--format", "tsv")
    printed = pd.read_csv(io.StringIO(outcome.out), sep="\t")
    expected = upstream(store, scores)
    pd.testing.assert_frame_equal(printed.iloc[:, :6], expected.iloc[:, :6])


@pytest.mark.parametrize("edges", [EdgeFilter(), EdgeFilter(min_sources=2)])
def test_the_reports_are_the_stores_regulations(store_location, edges):
    with open_store(store_location, write=True) as store:
        store.replace(graphs.random_network(1, n_genes=15)[0])
        reports, rows = store.reports(edges), store.edges_of(store.names().index, edges=edges)
    rows = rows[rows["directed"] & (rows["regulator"] != rows["target"])].astype(object)
    pairs = reports.table.drop_duplicates(["regulator", "target"])
    support = reports.support(pairs["regulator"], pairs["target"], range(len(pairs)))
    expected = rows.groupby(["regulator", "target"])[["source", "pmids"]].agg("|".join)
    assert len(pairs) and support["sources"].tolist() == expected["source"].tolist()
    papers = ["|".join(sorted(set(cell.split("|")) - {""})) for cell in expected["pmids"]]
    assert support["pmids"].tolist() == papers


@pytest.mark.parametrize("least", [0, 1])
def test_stacked_contrasts_are_scored_apart(store, scores, least):
    stacked = scores.rename_axis("gene").reset_index().melt("gene", None, "cluster", "avg_log2FC")
    stacked = stacked[stacked["avg_log2FC"].abs() > least]
    table = upstream(store, stacked, background=GENES)
    expected = upstream(store, scores.where(scores.abs() > least, 0))
    pd.testing.assert_frame_equal(table, expected)


def test_the_store_in_the_place_of_the_genes_is_named(store):
    with pytest.raises(InputError, match="the store comes first"):
        upstream(FIRST, store)
