"""Many edges at once, as positions in a list of molecules, where strings would be slow."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from .model import EdgeFilter
from .schema import TEXT, WHOLE, pc


def positions(column: Any, among: Iterable[str] | pa.Array) -> np.ndarray:
    """Where each text of a column stands among distinct others, or -1."""
    known = among if isinstance(among, pa.Array) else pa.array(among, TEXT)
    if not pa.types.is_dictionary(column.type):
        return pc.index_in(column.cast(TEXT), known).fill_null(-1).to_numpy()
    column = _whole(column)
    return _per_row(column, positions(column.dictionary, known))


def edge_table(rows: pa.Table) -> pa.Table:
    """Edges of one type, sorted by `tail`, `head` and `source`, with their text encoded.

    Lists are slow to move, so any `pmids` keep their order, and `row` says where an edge's are.
    """
    columns = {
        name: _whole(column.dictionary_encode() if column.type == TEXT else column)
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    }
    key = np.zeros(len(rows), np.int64)
    for words in (columns[name] for name in ("tail", "head", "source")):
        key *= len(words.dictionary) + 2
        key += _per_row(words, pc.rank(words.dictionary).to_numpy().astype(np.int32))
    order = pa.array(np.argsort(key).astype(np.int32))
    papers = {"pmids": columns.pop("pmids"), "row": order} if "pmids" in columns else {}
    return pa.table({name: column.take(order) for name, column in columns.items()} | papers)


def passing(
    table: pa.Table, ids: Iterable[str], edges: EdgeFilter
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Whether each row of an `edge_table` counts and joins two of the ids, and those ends."""
    known = pa.array(ids, TEXT)
    tails, heads = (positions(table[end], known) for end in ("tail", "head"))
    counts = (tails | heads) >= 0
    for column, allowed in (("source", edges.sources), ("evidence", edges.evidence)):
        if allowed:
            counts &= positions(table[column], allowed) >= 0
    if edges.min_sources > 1:
        rows = np.flatnonzero(counts)
        sizes = np.diff(_starts(tails[rows], heads[rows]), append=len(rows))
        counts[rows] = np.repeat(sizes >= edges.min_sources, sizes)
    return counts, tails, heads


def arcs(ids: list[str], result: pa.Table, min_sources: int) -> pd.DataFrame:
    """The distinct arcs in a result of subgraph.cypher, an interaction in both directions."""
    known, shift = pa.array(ids, TEXT), len(ids).bit_length()
    # Sorting is most of the work, and twice as quick on half the bytes.
    width, last = np.int32 if shift < 16 else np.int64, 2**shift - 1

    def unnested(relation: str) -> tuple[np.ndarray, pa.ChunkedArray]:
        rows = result.filter(pc.equal(result["relation"].cast(TEXT), relation))
        lists = rows["numbers"].cast(pa.list_(WHOLE))
        molecules = positions(rows["molecule"], known).astype(width)
        return molecules.repeat(pc.list_value_length(lists).to_numpy()), pc.list_flatten(lists)

    molecules, numbers = unnested("is")

    def reported(relation: str) -> np.ndarray:
        tails, targets = unnested(relation)
        places = pc.index_in(targets, numbers).fill_null(-1).to_numpy()
        heads = np.append(molecules, width(-1)).take(places)
        keys = (tails << shift | heads)[(heads >= 0) & (heads != tails)]
        if min_sources == 1:
            return keys
        keys.sort()
        later = keys[min_sources - 1 :]
        return later[later == keys[: len(later)]]

    both_ways = reported("interacts")
    back = (both_ways & last) << shift | both_ways >> shift
    keys = np.sort(np.concatenate([reported("regulates"), both_ways, back]))
    keys = keys.take(_starts(keys))
    return _frame(ids, keys >> shift, keys & last)


def signed(table: pa.Table, ids: list[str], edges: EdgeFilter) -> pd.DataFrame:
    """Distinct pairs with the sign on which all sources that give one agree, or else 0."""
    counts, tails, heads = passing(table, ids, edges)
    tails, heads = tails[counts], heads[counts]
    signs, starts = np.sign(table["sign"].fill_null(0).to_numpy()[counts]), _starts(tails, heads)
    agreed = np.sign(np.minimum.reduceat(signs, starts) + np.maximum.reduceat(signs, starts))
    return _frame(ids, tails[starts], heads[starts]).assign(sign=agreed)


class SourceCounter:
    """Counts each source's edges by the kinds of their ends.

    `tables` has an `edge_table` for each value of `directed`, and `kinds` is indexed by id.
    """

    def __init__(
        self, tables: Mapping[bool, pa.Table], kinds: pd.Series, edges: EdgeFilter
    ) -> None:
        self._ids, self._edges = pa.array(kinds.index, TEXT), []
        dictionaries = (_whole(table["source"]).dictionary for table in tables.values())
        sources = sorted({""}.union(*(words.to_pylist() for words in dictionaries)))
        kind, names = pd.factorize(kinds.fillna(""), sort=True)
        self._groups = pd.MultiIndex.from_product(
            [sources, names, names, [False, True]],
            names=["source", "regulator_kind", "target_kind", "directed"],
        )
        kind, size = kind.astype(np.int32), len(names)
        for directed, table in tables.items():
            counts, tails, heads = passing(table, self._ids, edges)
            source = positions(table["source"], sources).clip(0)
            if not counts.all():
                source, tails, heads = source[counts], tails[counts], heads[counts]
            groups = (source * size + kind.take(tails)) * size + kind.take(heads)
            self._edges.append((2 * groups + directed, tails, heads))
        self._total = self._count(groups for groups, _, _ in self._edges)

    def among(self, ids: Iterable[str]) -> pd.DataFrame:
        """The `total` of each group that has edges, and those `found` between these molecules."""
        inside = positions(self._ids, list(ids)) >= 0
        found = self._count(
            groups[inside.take(tails) & inside.take(heads)] for groups, tails, heads in self._edges
        )
        counts = pd.DataFrame({"total": self._total, "found": found}, self._groups)
        return counts[self._total > 0].reset_index()

    def _count(self, parts: Iterable[np.ndarray]) -> np.ndarray:
        return np.sum([np.bincount(part, minlength=len(self._groups)) for part in parts], axis=0)


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _per_row(words: pa.DictionaryArray, values: np.ndarray) -> np.ndarray:
    """Each row's value, given that of each distinct word; -1 where a row has no word."""
    return np.append(values, np.int32(-1)).take(words.indices.fill_null(-1).to_numpy())


def _starts(*columns: np.ndarray) -> np.ndarray:
    """The first row of each run of equal rows."""
    differs = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.flatnonzero(np.r_[True, differs][: len(columns[0])])


def _frame(ids: list[str], tails: np.ndarray, heads: np.ndarray) -> pd.DataFrame:
    """The columns `regulator` and `target`, as categories in the order of `ids`."""
    dtype = pd.CategoricalDtype(pd.Index(ids, dtype=object))
    ends = {"regulator": tails, "target": heads}
    return pd.DataFrame(
        {name: pd.Categorical.from_codes(cast(Any, at), dtype=dtype) for name, at in ends.items()}
    )
