"""Rows that report the same pair become one edge that keeps the evidence of them all."""

import re
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from ...graphstore.model import EVIDENCE
from ..numbers import pc


def merge_rows(rows: pd.DataFrame, molecules: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """The edges, and the position of the first row of each.

    `rows` has the edge columns, with molecules as positions and text as categoricals. An edge has
    its rows' strongest evidence, highest score, and all their methods and publications. Its sign
    is 0 where the rows disagree; where none has one, a miRNA is taken to repress.
    """
    ids = molecules["id"].to_numpy(object)
    by_id = np.argsort(ids.astype(str))
    place = np.argsort(by_id)
    directed = rows["directed"].to_numpy()
    start, end = place[rows["regulator"].to_numpy()], place[rows["target"].to_numpy()]
    flip = ~directed & (start > end)
    start[flip], end[flip] = end[flip], start[flip]

    keys = (start * len(ids) + end) * 2 + directed
    order = np.argsort(keys, kind="stable")
    is_first = np.diff(keys[order], prepend=-1) > 0
    bounds, firsts = np.flatnonzero(is_first), order[is_first]
    edge = np.cumsum(is_first) - 1

    def reduce(function: np.ufunc, values: pd.Series) -> np.ndarray:
        return function.reduceat(values.to_numpy()[order], bounds)

    regulators, targets = by_id[start[firsts]], by_id[end[firsts]]
    up, down = reduce(np.maximum, rows["sign"]) > 0, reduce(np.minimum, rows["sign"]) < 0
    is_mirna = molecules["kind"].eq("miRNA").to_numpy(bool)
    down |= ~up & directed[firsts] & is_mirna[regulators]
    strength = rows["evidence"].cat.set_categories(EVIDENCE).cat.codes
    edges = {
        "regulator": ids[regulators],
        "target": ids[targets],
        "directed": directed[firsts],
        "evidence": np.array(EVIDENCE, object)[reduce(np.minimum, strength)],
        "sign": up.astype(np.int64) - down,
        "score": reduce(np.fmax, rows["score"]),
        "methods": _unite(rows["methods"], order, edge, _methods),
        "pmids": _unite(rows["pmids"], order, edge, _pmids),
    }
    return pd.DataFrame(edges, copy=False), firsts


def _methods(cell: str) -> Iterable[str]:
    return filter(None, map(str.strip, cell.split("|")))


def _pmids(cell: str) -> Iterable[str]:
    """The numbers that stand alone, so not those inside a DOI."""
    return re.findall(r"(?<![\w./-])([1-9]\d*)(?:\.0+)?(?![\w/-]|\.\w)", cell)


def _unite(
    cells: pd.Series, order: np.ndarray, edge: np.ndarray, split: Callable[[str], Iterable[str]]
) -> np.ndarray:
    """For each edge, the distinct words of its rows' cells, sorted and joined by "|"."""
    split_cells = [list(split(cell)) for cell in cells.cat.categories]
    words = sorted({word for cell in split_cells for word in cell})
    count = edge[-1] + 1
    if not words:
        return np.full(count, "", object)
    number = {word: position for position, word in enumerate(words)}
    numbered = pa.array(
        [[number[word] for word in cell] for cell in split_cells], pa.list_(pa.int32())
    )
    per_row = numbered.take(cells.cat.codes.to_numpy()[order])
    owners = edge[pc.list_parent_indices(per_row).to_numpy()]
    keys = np.sort(owners * len(words) + per_row.flatten().to_numpy())
    owners, chosen = np.divmod(keys[np.diff(keys, prepend=-1) > 0], len(words))
    offsets = np.searchsorted(owners, np.arange(count + 1)).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, pa.array(words).take(chosen))
    return pc.binary_join(lists, "|").to_pandas().to_numpy()
