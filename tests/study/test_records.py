"""Records go to a study's summary and tables, through its folder, and come back as they were."""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated

import pandas as pd
import pytest

from regfuse.graphstore import EdgeFilter
from regfuse.loaders import InputError
from regfuse.report import write_study
from regfuse.study import Grouping, Study, read_study
from regfuse.study.records import Record, Stored


@dataclass(frozen=True)
class Example(Record):
    SECTION = "example"
    ABSENT = "Run the example first."

    top: Annotated[float, Stored("example_p")]
    edges: Annotated[EdgeFilter, Stored("example.inner.filter")]
    counts: dict[int, tuple[float, ...]] = field(default_factory=dict)
    rows: Annotated[pd.DataFrame | None, Stored("example_rows")] = None
    score: pd.Series | None = None


@pytest.fixture(scope="module")
def study(demo_folder):
    demo = read_study(demo_folder)
    return Study.of(demo.cohort, Grouping(demo.grouping.labels[::-1], origin="a test"))


def test_a_record_comes_back_from_the_folder_with_its_types(study, tmp_path):
    score = pd.Series(range(len(study.labels)), study.cohort.patients, dtype=float)
    rows, edges = pd.DataFrame({"a": [1, 2]}), EdgeFilter(("tred",), min_sources=2)
    record = Example(math.nan, edges, {2: (0.5, 1.5)}, rows, score[::-1])
    write_study(study.with_records(record), tmp_path / "study", report=False)

    again = read_study(tmp_path / "study")
    back = again.require(Example)
    assert math.isnan(back.top)
    assert (back.edges, back.counts) == (edges, {2: (0.5, 1.5)})
    assert back.rows.equals(rows)
    assert back.score.equals(score)
    assert again.summary["example"]["inner"]["filter"]["sources"] == ["tred"]


def test_a_record_replaces_the_earlier_one_whole_and_leaves_the_earlier_study(study):
    full = Example(0.1, EdgeFilter(), {1: ()}, pd.DataFrame({"a": [1]}), study.grouping.labels)
    first = study.with_records(full)
    second = first.with_records(replace(full, counts={}, rows=None, score=None))
    assert second.require(Example) == Example(0.1, EdgeFilter())
    assert first.require(Example).counts == {1: ()}
    assert first.without(Example).summary == study.summary
    assert first.without(Example).tables["subtypes"].equals(study.tables["subtypes"])
    with pytest.raises(InputError, match="Run the example"):
        study.require(Example)


def test_groups_keep_their_names_and_colours(study):
    named = study.with_records(study.grouping.renamed({2: "<b>", 4: "Empty"}, {1: "#000000"}))
    assert named.grouping.named() == ["Subtype 1", "<b>", "Subtype 3", "Empty"]
    assert named.summary["sizes"] == [*study.grouping.sizes, 0]
    assert set(named.tables["subtypes"].query("subtype == 2")["group"]) == {"<b>"}
    assert named.grouping.colour(1) == "#000000"
    assert len({study.grouping.colour(number) for number in range(1, 41)}) == 40
    assert len(repr(named)) < 400
    assert "&lt;b&gt;" in named._repr_html_()


def test_a_study_and_its_tables_print_briefly(demo_folder):
    study = read_study(demo_folder)
    assert "subtypes: 165 x " in repr(study.tables)
    assert len(repr(study.tables)) < 1_000 and "_atlas" not in repr(study.tables)
    assert f"{study.summary['stability']:.3g}" in repr(study)
