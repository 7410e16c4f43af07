"""Feature ranks that were computed elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd

from .errors import InputError
from .numbers import to_numbers
from .tables import open_table


def read_ranking(path: Path) -> pd.DataFrame:
    """`id name kind rank` from a table with at least the columns `name` and `rank`."""
    table = open_table(path, header=["name", "rank"])
    positions = {name: table.find(name) for name in ("id", "name", "kind", "rank")}
    if positions["name"] is None or positions["rank"] is None:
        raise InputError(f"{path} needs the columns name and rank; it has {table.columns[:6]}.")
    present = {name: position for name, position in positions.items() if position is not None}
    cells = table.read(list(present.values())).set_axis(list(present), axis=1)
    ranks = to_numbers(cells["rank"], place=lambda row: f"{path}, line {cells.index[row]}")
    if len(bad := cells.index[~(np.isfinite(ranks) & (ranks >= 0))]):
        raise InputError(f"{path}, line {bad[0]}: a rank must be a number of at least 0.")
    if len(ranks) > 3 and np.array_equal(np.sort(ranks), np.arange(1, len(ranks) + 1)):
        raise InputError(
            f"{path} ranks by position (1, 2, 3...). Give scores: the higher, the more important."
        )
    return cells.reindex(columns=list(positions), fill_value="").assign(rank=ranks)


def match_ranking(ranking: pd.DataFrame, features: pd.Series) -> pd.DataFrame:
    """Each feature's row of the ranking, or NaN.

    A feature is sought by its name, then by the symbol in `SYMBOL|entrez`, then among the ids, and
    last in any letter case. A name that the ranking repeats has its highest rank.
    """
    ranking = ranking.sort_values(["rank", "name", "id"], ascending=False, ignore_index=True)
    symbols = features.str.replace(r"\|.*", "", regex=True)
    attempts = [
        (features, ranking["name"]),
        (symbols, ranking["name"].where(ranking["name"] != "?")),
        (features.str.replace(r".*\|", "", regex=True), ranking["id"]),
        (symbols.str.upper(), ranking["name"].where(ranking["name"] != "?").str.upper()),
    ]
    rows = np.full(len(features), -1)
    for wanted, offered in attempts:
        first = offered.dropna().drop_duplicates()
        found = wanted.map(pd.Series(first.index, index=first)).fillna(-1).to_numpy(dtype=int)
        rows = np.where(rows < 0, found, rows)
    return ranking.reindex(rows).set_axis(features.index)
