"""The tables that are worked out from a graph, each once for each of its states."""

from collections.abc import Sequence

import pandas as pd
import pyarrow as pa

from . import pairs, tables
from .engine import Engine
from .keeping import Keeper
from .model import EdgeFilter
from .schema import INTERACTS_WITH, MOLECULE, REGULATES, RELEASE, Element


class Derived:
    """An engine's nodes and edges in the forms that a store answers from."""

    def __init__(self, engine: Engine, kept: Keeper) -> None:
        self._engine, self._kept = engine, kept

    def releases(self) -> pa.Table:
        """Every release by id, without its long list of `factors`."""
        columns = [name for name in RELEASE.schema.names if name != "factors"]
        return self._kept.table(
            "releases", lambda: self._engine.table(RELEASE, columns).sort_by("id")
        )

    def molecules(self, name: str, columns: Sequence[str]) -> pa.Table:
        """These columns of every molecule by id, with lists joined into text, kept as `name`."""

        def read() -> pa.Table:
            return tables.without_lists(self._engine.table(MOLECULE, columns)).sort_by("id")

        return self._kept.table(name, read)

    def names(self) -> pd.DataFrame:
        """The `name` and `kind` of every molecule, indexed by id."""
        return tables.to_frame(self.molecules("names", ("id", "name", "kind"))).set_index("id")

    def edges(self, element: Element, *properties: str) -> pa.Table:
        """The `edge_table` of one type, with these properties beside its `source`."""
        columns = ("tail", "head", "source", *properties)
        return self._kept.table(
            "-".join([element.name, *properties]),
            lambda: pairs.edge_table(self._engine.table(element, columns)),
        )

    def filterable(self, element: Element, edges: EdgeFilter, *properties: str) -> pa.Table:
        """`edges`, with `evidence` too if the filter asks about it."""
        return self.edges(element, *properties, *(["evidence"] if edges.evidence else []))

    def source_counter(self, edges: EdgeFilter) -> pairs.SourceCounter:
        """The counter of the edges that pass a filter."""

        def count() -> pairs.SourceCounter:
            types = {True: REGULATES, False: INTERACTS_WITH}
            both = {directed: self.filterable(type_, edges) for directed, type_ in types.items()}
            return pairs.SourceCounter(both, self.names()["kind"], edges)

        return self._kept.value("source counter", count, edges)
