"""Every source's report of every regulation at once, with molecules as positions in a list."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from .model import EVIDENCE, EdgeFilter
from .pairs import passing, positions
from .schema import TEXT, pc

PROPERTIES = ("evidence", "sign", "score", "pmids")


@dataclass(frozen=True)
class Reports:
    """The reports that pass a filter, without those of a molecule on itself.

    Attributes
    ----------
    molecules
        `name` and `kind` by id.
    table
        ``regulator target source evidence sign score publications row``, by pair and source. The
        first four are positions in `molecules`, `sources` and EVIDENCE, and `row` one in `pmids`.
    """

    molecules: pd.DataFrame
    sources: list[str]
    table: pd.DataFrame
    pmids: pa.Array

    @classmethod
    def of(
        cls, table: pa.Table, molecules: pd.DataFrame, sources: list[str], edges: EdgeFilter
    ) -> Self:
        """From an `edge_table` with PROPERTIES; `sources` are those that count."""
        edges = replace(edges, sources=sources, evidence=edges.evidence or EVIDENCE)
        counts, tails, heads = passing(table, molecules.index, edges)
        papers = pc.list_value_length(table["pmids"]).fill_null(0)
        columns = {
            "regulator": tails,
            "target": heads,
            "source": positions(table["source"], sources),
            "evidence": positions(table["evidence"], EVIDENCE),
            "sign": table["sign"].fill_null(0).to_numpy(),
            "score": table["score"].to_numpy(),
            "publications": papers.take(table["row"]).to_numpy(),
            "row": table["row"].to_numpy(),
        }
        counts &= (tails != heads) & (columns["source"] >= 0)
        columns = {name: column[counts] for name, column in columns.items()}
        return cls(molecules, sources, pd.DataFrame(columns, copy=False), table["pmids"])

    def support(self, regulators: ArrayLike, targets: ArrayLike, by: ArrayLike) -> pd.DataFrame:
        """``sign evidence sources pmids`` of these pairs, pooled for each value of `by`.

        The sign is the one on which the sources agree, or 0, and the evidence is the strongest.
        A value of `by` whose pairs no source reports has no row.
        """
        size = np.int64(len(self.molecules))
        keys = self.table["regulator"].to_numpy() * size + self.table["target"].to_numpy()
        wanted = np.asarray(regulators) * size + np.asarray(targets)
        start, stop = keys.searchsorted(wanted, "left"), keys.searchsorted(wanted, "right")
        counts = stop - start
        rows = np.repeat(stop - np.cumsum(counts), counts) + np.arange(counts.sum())
        reports, owners = self.table.iloc[rows], np.repeat(np.asarray(by), counts)
        pooled, sources = reports.groupby(owners), reports["source"].to_numpy()
        papers = self.pmids.take(reports["row"].to_numpy())
        cited = owners[pc.list_parent_indices(papers).to_numpy()]
        return pd.DataFrame(
            {
                "sign": np.sign(pooled["sign"].min() + pooled["sign"].max()),
                "evidence": pooled["evidence"].min().map(dict(enumerate(EVIDENCE))),
                "sources": joined_words(owners, pa.array(self.sources, TEXT).take(sources)),
                "pmids": joined_words(cited, pc.list_flatten(papers)),
            }
        ).fillna({"pmids": ""})


def joined_words(owners: np.ndarray, words: pa.Array) -> pd.Series:
    """Each owner's distinct words, sorted and joined by "|"."""
    table = pa.table({"owner": owners, "word": words}).group_by(["owner", "word"]).aggregate([])
    lists = table.sort_by("word").group_by("owner", use_threads=False).aggregate([("word", "list")])
    cells = pc.binary_join(lists["word_list"], "|").to_pylist()
    return pd.Series(cells, lists["owner"].to_numpy(), dtype=object)
