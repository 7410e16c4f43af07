"""The store: the same methods, and the same answers, on either engine."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..cypher import query_text
from .answer import Answer
from .engine import Engine
from .errors import StoreError
from .keeping import Keeper
from .location import locate
from .model import (
    ALL_EDGES,
    EVIDENCE,
    MOLECULE_COLUMNS,
    EdgeFilter,
    Release,
    SourceContent,
)
from .parameters import checked

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from . import pairs, reports, schema, tables, writing
    from .derived import Derived
else:

    class _Later:
        """A module that is imported on first use, safely from any thread, unlike a LazyLoader's."""

        def __init__(self, module: str) -> None:
            self._module = f"{__package__}.{module}"

        def __getattr__(self, name: str) -> Any:
            return getattr(import_module(self._module), name)

    # These import pandas, which takes longer than most questions.
    pairs, reports, schema, tables, writing = map(
        _Later, ("pairs", "reports", "schema", "tables", "writing")
    )

DEFAULT_TIMEOUT, _LONGEST_TIMEOUT = 60.0, 1e6
_FILTER = " OR (e.source IN $sources AND e.evidence IN $evidence)"


def open_store(location: str | Path | None = None, *, write: bool = False) -> Store:
    """Open the store in a folder or at a neo4j:// address. Use it in a `with` block.

    A store that does not exist reads as empty, and the first change creates it.

    Parameters
    ----------
    location
        A folder, or a neo4j:// address. By default it is $REGFUSE_STORE, or else the store in
        your data folder.
    write
        Allow changes to the graph.

    Returns
    -------
    store
        The open store.

    Examples
    --------
    >>> with open_store("demo/store") as graph:
    ...     graph.names()["kind"].nunique()
    3
    """
    place = locate(location)
    if isinstance(place, Path):
        from .embedded.engine import Embedded

        return Store(Embedded(place), write=write)
    from .neo4j.engine import Remote

    return Store(Remote(place), write=write)


class Store:
    """A graph of molecules, with the sources and studies that it was built from.

    Every change is all or nothing. Rows come in a fixed order, whatever the engine.
    `open_store` gives one.

    Examples
    --------
    >>> list(store.names())
    ['name', 'kind']
    """

    def __init__(self, engine: Engine, *, write: bool) -> None:
        self.engine = engine
        self.kept = Keeper(engine)
        self._write = write

    @property
    def name(self) -> str:
        """The folder or the address."""
        return self.engine.name

    def __repr__(self) -> str:
        return f"<Store at {self.name}, open for {'writing' if self._write else 'reading'}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file or the connection."""
        self.engine.close()

    def replace(self, contents: Sequence[SourceContent]) -> None:
        """Load sources, each in the place of any loaded source of its name."""
        by_name = {content.release.source: content for content in contents}
        new = tables.sources_tables(by_name.values(), _now())
        with self._writable().transaction() as graph:
            writing.swap_sources(graph, list(by_name), new)

    def remove(self, source: str) -> None:
        """Unload one source, unless it brought molecules that others still use."""
        self._require("source", [source], self.engine.sources())
        with self._writable().transaction() as graph:
            writing.swap_sources(graph, [source], {})

    def publish(
        self,
        name: str,
        properties: dict[str, Any],
        subtypes: pd.DataFrame,
        expression: pd.DataFrame,
        regulators: pd.DataFrame | None = None,
    ) -> None:
        """Write a study's subtype-level results, in the place of any study of that name.

        `subtypes` has the columns subtype, size and any others; `expression` has molecule,
        subtype, mean, z, log2fc and fdr; `regulators` has molecule, subtype, score, rank,
        direction, fdr and key.
        """
        new = tables.study_tables(name, properties, subtypes, expression, regulators, _now())
        with self._writable().transaction() as graph:
            writing.swap_study(graph, name, new)

    def unpublish(self, name: str) -> None:
        """Remove a study."""
        self._require("study", [name], self.studies()["name"].tolist())
        with self._writable().transaction() as graph:
            writing.swap_study(graph, name, {})

    def copy_to(self, other: Store, *, overwrite: bool = False) -> None:
        """Copy every source and study to another store, on either engine.

        Parameters
        ----------
        other
            A store that is open for writing.
        overwrite
            Replace the sources and studies that the other store holds. The local Neo4j needs this
            only if it holds any that did not come from this store.

        Examples
        --------
        >>> with open_store("backup", write=True) as backup:
        ...     store.copy_to(backup)
        ...     backup.releases() == store.releases()
        True
        """
        if self.name == other.name:
            raise StoreError(f"{self.name} cannot be copied onto itself. Give another store.")
        if not self.engine.sources():
            raise StoreError(f"The store at {self.name} is empty, so there is nothing to copy.")
        target = other._writable()
        copy_all = partial(writing.copy_all, self.engine, target, overwrite=overwrite)
        target.take_copy(self.engine, copy_all, anew=overwrite)

    def releases(self) -> list[Release]:
        """The loaded sources, by name."""
        return [tables.to_release(row) for row in self._derived.releases().to_pylist()]

    def studies(self) -> pd.DataFrame:
        """A row per published study: its name, `published_at` and its properties."""
        return tables.to_studies(self.engine.table(schema.STUDY))

    def molecules(self) -> pd.DataFrame:
        """Every molecule, in MOLECULE_COLUMNS. The lists of other names are Arrow-backed text."""
        return tables.to_molecules(self._derived.molecules("molecules", MOLECULE_COLUMNS))

    def names(self) -> pd.DataFrame:
        """The `name` and `kind` of every molecule, indexed by id."""
        return self._derived.names()

    def locations(self) -> pd.Series:
        """The chromosome band of every molecule, such as 8q24.21, by id; empty where unknown."""
        table = self._derived.molecules("locations", ("id", "location"))
        return tables.to_frame(table).set_index("id")["location"].fillna("")

    def precursors(self) -> pd.DataFrame:
        """Every miRNA precursor, in PRECURSOR_COLUMNS."""
        parts = map(self.engine.table, (schema.PRECURSOR, schema.MATURES_TO))
        return tables.to_frame(self.kept.table("precursors", lambda: tables.precursors(*parts)))

    def pathways(self) -> pd.DataFrame:
        """A row per gene set and member: MEMBER_COLUMNS and `source`."""
        members = self.kept.table("pathways", lambda: tables.members(self.read("pathways")))
        return tables.to_frame(members)

    def subgraph(self, ids: Iterable[str] | None, edges: EdgeFilter = ALL_EDGES) -> pd.DataFrame:
        """The distinct arcs between these molecules (None: all), as `regulator` and `target`.

        An interaction gives an arc in each direction, and self-loops are left out. Both columns
        are categorical, with the sorted ids as categories.
        """
        ids = self._sorted(ids)
        return pairs.arcs(ids, self.read("subgraph", edges, ids=ids), edges.min_sources)

    def regulation(self, ids: Iterable[str] | None, edges: EdgeFilter = ALL_EDGES) -> pd.DataFrame:
        """The distinct regulations between these molecules: `regulator`, `target` and `sign`.

        The sign is 0 where no source gives one, or where sources disagree.
        """
        edges = self._completed(edges)
        table = self._derived.filterable(schema.REGULATES, edges, "sign")
        return pairs.signed(table, self._sorted(ids), edges)

    def reports(
        self, edges: EdgeFilter = ALL_EDGES, *, interactions: bool = False
    ) -> reports.Reports:
        """Every source's report of every regulation that counts, with its evidence and papers.

        With `interactions` they are of those instead, each from its smaller id to its larger.
        """
        element = schema.INTERACTS_WITH if interactions else schema.REGULATES
        sources = sorted(set(self._completed(edges).sources or self.engine.sources()))
        table = self._derived.edges(element, *reports.PROPERTIES)
        return reports.Reports.of(table, self.names(), sources, edges)

    def source_counts(self, ids: Iterable[str], edges: EdgeFilter = ALL_EDGES) -> pd.DataFrame:
        """Each source's edges in `total`, and those `found` between these molecules.

        There is a row per `source`, `regulator_kind`, `target_kind` and `directed`.
        """
        return self._derived.source_counter(self._completed(edges)).among(ids)

    def edges_of(
        self,
        ids: Iterable[str],
        *,
        among: Iterable[str] | None = None,
        edges: EdgeFilter = ALL_EDGES,
    ) -> pd.DataFrame:
        """Every edge that touches these molecules, and whose other end is `among` those given.

        The columns are EDGE_COLUMNS, `source` and `release`.
        """
        ids = self._sorted(ids)
        others = None if among is None else set(among)
        results = {"target": self.read("edges_from", edges, ids=ids)}
        if others != set(ids):
            results["regulator"] = self.read("edges_to", edges, ids=ids)
        return tables.to_edges(results, others, edges.min_sources)

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> pd.DataFrame:
        """Run your own Cypher. It can change the graph only if the store is open for writing.

        Parameters
        ----------
        cypher
            One statement.
        parameters
            The value of $NAME, as JSON or text. In Python, a dictionary of the values by name.
        timeout
            Give up after this many seconds.

        Returns
        -------
        table
            The rows. A node or a relationship is a dictionary of its properties.

        Examples
        --------
        >>> store.query("MATCH (m:Molecule {name: $gene}) RETURN m.kind", {"gene": "SIMTF1"})
          m.kind
        0     TF
        """
        return self.answer(cypher, parameters, timeout=timeout).to_frame()

    def answer(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Answer:
        """What `query` gives, as plain rows."""
        if not timeout > 0:
            raise StoreError(f"`timeout=` must be above 0 seconds; got {timeout:g}.")
        values, timeout = checked(cypher, parameters or {}), min(timeout, _LONGEST_TIMEOUT)
        return Answer(*self.engine.ask(cypher, values, timeout=timeout, write=self._write))

    def read(self, name: str, edges: EdgeFilter = ALL_EDGES, /, **parameters: Any) -> pa.Table:
        """Run the query ``cypher/NAME.cypher``; `edges` supplies the parameters of its filter."""
        return self.engine.read(*self._filtered(name, edges, parameters))

    def records(
        self, name: str, edges: EdgeFilter = ALL_EDGES, /, **parameters: Any
    ) -> list[dict[str, Any]]:
        """What `read` gives, as a dictionary for each row."""
        return self.engine.records(*self._filtered(name, edges, parameters))

    def _filtered(
        self, name: str, edges: EdgeFilter, parameters: dict[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        query = query_text(name)
        edges = self._completed(edges)
        if not edges.evidence:
            # Left in, the condition would double the time, as its columns would still be read.
            return query.replace(_FILTER, ""), parameters | {"unfiltered": True}
        allowed = {"sources": list(edges.sources), "evidence": list(edges.evidence)}
        return query, parameters | allowed | {"unfiltered": False}

    def _completed(self, edges: EdgeFilter) -> EdgeFilter:
        """The filter with both its sources and its kinds of evidence spelt out, or with neither."""
        if not (edges.sources or edges.evidence):
            return edges
        loaded = self.engine.sources()
        self._require("source", edges.sources, loaded)
        return replace(edges, sources=edges.sources or loaded, evidence=edges.evidence or EVIDENCE)

    @cached_property
    def _derived(self) -> Derived:
        from .derived import Derived

        return Derived(self.engine, self.kept)

    def _writable(self) -> Engine:
        if not self._write:
            raise StoreError(
                f"The store at {self.name} is open for reading; open it with `write=True`."
            )
        return self.engine

    def _sorted(self, ids: Iterable[str] | None) -> list[str]:
        return sorted(set(self.names().index if ids is None else ids))

    def _require(self, what: str, names: Iterable[str], present: list[str]) -> None:
        for name in names:
            if name not in present:
                listed = ", ".join(present) or "none"
                raise StoreError(
                    f"No {what} {name!r} in the store at {self.name}. It has: {listed}."
                )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
