"""Between the model's DataFrames, where a list is text joined by "|", and the stored tables."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from . import schema
from .model import MEMBER_COLUMNS, PRECURSOR_COLUMNS, Release, SourceContent
from .rows import having, unnest, with_column
from .schema import Element, pc

_RELEASE_JSON = ("options", "dropped", "dropped_names")


def to_table(element: Element, frame: pd.DataFrame, **constants: Any) -> pa.Table:
    """The frame's columns and the constants as a stored table; any other column has no values.

    Relationships come in millions and repeat their text, so theirs is dictionary-encoded.
    """
    columns = {}
    for field in element.schema:
        # A constant, or each category of a column, is converted once and then repeated.
        if field.name in constants or field.name not in frame:
            values, codes = pa.array([constants.get(field.name)]), np.zeros(len(frame), np.int8)
        else:
            values = pa.Table.from_pandas(frame[[field.name]]).column(0).combine_chunks()
            is_coded = isinstance(values, pa.DictionaryArray)
            values, codes = (values.dictionary, values.indices) if is_coded else (values, None)
        if field.type == schema.TEXTS:
            text = values.cast(schema.TEXT)
            values = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), "|")
        elif field.type == schema.REAL:
            values = pc.add(values.cast(schema.REAL), 0.0)  # Ladybug sorts -0.0 below -1.0
        column = pa.chunked_array([values.cast(field.type)])
        column = _encoded(column) if element.ends else column
        columns[field.name] = column if codes is None else column.take(codes)
    return pa.table(columns)


def _encoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The column with each distinct text, alone or in a list, held once."""
    if column.type == schema.TEXT:
        return column.dictionary_encode()
    if column.type != schema.TEXTS:
        return column
    lists = column.combine_chunks()
    words = lists.values.dictionary_encode()
    return pa.chunked_array([pa.ListArray.from_arrays(lists.offsets, words, mask=lists.is_null())])


def to_frame(table: pa.Table) -> pd.DataFrame:
    """A query's rows as a DataFrame."""
    return table.to_pandas(use_threads=False)


def without_lists(table: pa.Table, *names: str) -> pa.Table:
    """The table with its lists, or the named columns, joined into text; empty for no list."""
    for name in names or [field.name for field in table.schema if field.type == schema.TEXTS]:
        text = pc.binary_join(table[name].cast(schema.TEXTS), "|").fill_null("")
        table = with_column(table, name, text)
    return table


def members(pathways: pa.Table) -> pa.Table:
    """A row for each member in a result of pathways.cypher, by source, pathway and molecule."""
    rows = unnest(pathways, "molecule").select([*MEMBER_COLUMNS, "source"])
    rows = rows.cast(pa.schema(dict.fromkeys(rows.column_names, schema.TEXT)))
    return rows.sort_by([(name, "ascending") for name in ("source", "pathway", "molecule")])


def sources_tables(contents: Iterable[SourceContent], loaded_at: str) -> dict[Element, pa.Table]:
    """What these sources store together."""
    parts = [_source_tables(content, loaded_at) for content in contents]
    return {
        element: pa.concat_tables(part[element] for part in parts if element in part)
        for element in set().union(*parts)
    }


def _source_tables(content: SourceContent, loaded_at: str) -> dict[Element, pa.Table]:
    """What one source stores. The molecules' kinds are not yet settled against other sources."""
    source = content.release.source
    frames: dict[Element, pd.DataFrame] = {}
    factors = set(content.factors)
    if (molecules := content.molecules) is not None:
        factors.update(molecules["id"][molecules["kind"] == "TF"])
        captions = molecules["name"].astype(str).str.removeprefix("hsa-")
        frames[schema.MOLECULE] = molecules.assign(caption=captions)
    if (precursors := content.precursors) is not None:
        frames[schema.PRECURSOR] = precursors
        matures = precursors["matures"].astype(str).str.split("|")
        links = pd.DataFrame({"tail": precursors["id"], "head": matures}).explode("head")
        frames[schema.MATURES_TO] = links[links["head"] != ""]
    if (edges := content.edges) is not None:
        edges = edges.rename(columns={"regulator": "tail", "target": "head"}, copy=False)
        directed = edges["directed"].astype(bool)
        for element, rows in ((schema.REGULATES, directed), (schema.INTERACTS_WITH, ~directed)):
            frames[element] = edges if rows.all() else edges[rows]
    if (members := content.members) is not None:
        ids = f"{source}:" + members["pathway"].astype(str)
        frames[schema.MEMBER_OF] = pd.DataFrame({"tail": members["molecule"], "head": ids})
        pathways = {"id": ids, "accession": members["pathway"], "name": members["pathway_name"]}
        frames[schema.PATHWAY] = pd.DataFrame(pathways).drop_duplicates("id")
    tables = {
        element: to_table(element, frame, source=source, release=content.release.release)
        for element, frame in frames.items()
    }
    row = asdict(content.release)
    row |= {name: json.dumps(row[name], default=str) for name in _RELEASE_JSON}
    row |= {"id": source, "loaded_at": loaded_at, "factors": sorted(factors)}
    row = {name: None if value == [] else value for name, value in row.items()}
    return tables | {schema.RELEASE: pa.Table.from_pylist([row], schema.RELEASE.schema)}


def to_molecules(table: pa.Table) -> pd.DataFrame:
    """Molecules in MOLECULE_COLUMNS, with their other names as Arrow-backed text."""
    molecules = to_frame(table.select(["id", "name", "kind"]))
    for name in ("previous", "aliases", "xrefs"):
        molecules[name] = pd.arrays.ArrowExtensionArray(table[name])
    return molecules


def precursors(nodes: pa.Table, links: pa.Table) -> pa.Table:
    """Stored precursors by id, each with the mature forms that it is linked to."""
    lists = links.sort_by("head").group_by("tail", use_threads=False).aggregate([("head", "list")])
    matures = lists["head_list"].take(pc.index_in(nodes["id"], lists["tail"]))
    table = without_lists(nodes.append_column("matures", matures), "aliases", "matures")
    return table.select(PRECURSOR_COLUMNS).sort_by("id")


def to_studies(table: pa.Table) -> pd.DataFrame:
    """Stored studies by name, with their details as further columns."""
    studies = to_frame(table.sort_by("id"))
    details = pd.DataFrame([_details(text) for text in studies.pop("details")])
    return studies.drop(columns="id").join(details)


def to_release(row: dict[str, Any]) -> Release:
    """A stored release as the model's, even one that a user has made or edited."""
    row = row | {name: _details(row[name]) for name in _RELEASE_JSON}
    blank = Release(row["id"], "", [], [])
    return replace(blank, **{name: row[name] for name in vars(blank) if row[name] is not None})


def _details(text: str | None) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(details := json.loads(text or "{}"), dict):
            return details
    return {}


def study_tables(
    name: str,
    properties: dict[str, Any],
    subtypes: pd.DataFrame,
    expression: pd.DataFrame,
    regulators: pd.DataFrame | None,
    published_at: str,
) -> dict[Element, pa.Table]:
    """What one study stores. Values without a property of their own go into `details`."""

    def subtype_ids(frame: pd.DataFrame) -> pd.Series:
        return f"{name}:" + frame["subtype"].astype(str)

    study = _with_details(schema.STUDY, pd.DataFrame([properties]))
    groups = _with_details(schema.SUBTYPE, subtypes.rename(columns={"subtype": "number"}))
    names = groups.get("name", "subtype " + groups["number"].astype(str))
    groups = groups.assign(id=subtype_ids(subtypes), name=names)
    links = pd.DataFrame({"tail": name, "head": groups["id"]})
    results = {
        element: to_table(
            element, rows.assign(tail=rows["molecule"], head=subtype_ids(rows)), study=name
        )
        for element, rows in ((schema.EXPRESSED_IN, expression), (schema.ACTIVE_IN, regulators))
        if rows is not None
    }
    return {
        schema.STUDY: to_table(schema.STUDY, study, id=name, name=name, published_at=published_at),
        schema.SUBTYPE: to_table(schema.SUBTYPE, groups, study=name),
        schema.HAS_SUBTYPE: to_table(schema.HAS_SUBTYPE, links, study=name),
        **results,
    }


def _with_details(element: Element, frame: pd.DataFrame) -> pd.DataFrame:
    others = frame.drop(columns=list(element.properties), errors="ignore")
    rows = others.astype(object).replace({np.nan: None}).to_dict("index").values()
    return frame.assign(details=[json.dumps(row, default=str) for row in rows])


def to_edges(
    results: dict[str, pa.Table], among: set[str] | None, min_sources: int
) -> pd.DataFrame:
    """The edges of the pairs that enough sources report, by pair and source.

    Each result is keyed by the end that must be `among` those.
    """
    parts, pair = [], ["regulator", "target", "directed"]
    for end, result in results.items():
        result = result if among is None or not len(result) else having(result, among, end)
        edges = to_frame(without_lists(result, "methods", "pmids")).fillna({"sign": 0})
        parts.append(edges.astype({"directed": bool, "sign": int, "score": float}))
    edges = pd.concat(parts).drop_duplicates([*pair, "source"])
    if min_sources > 1:
        edges = edges[edges.groupby(pair)["sign"].transform("size") >= min_sources]
    return edges.sort_values([*pair, "source"], ignore_index=True)
