"""A transaction on Neo4j: changes gather in memory, and are then written in batches."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from ..engine import Transaction
from ..errors import StoreError
from ..rows import having, without
from ..schema import ELEMENTS, RELATIONSHIPS, TEXT, TEXTS, Element, pc
from .connection import Connection, run
from .journal import Journal, setting

# A batch of either takes about 50 MB of the server's heap.
RELATIONSHIPS_PER_BATCH, NODES_PER_BATCH = 20_000, 5_000

_LINKS = """
UNWIND $ids AS id
MATCH (m:Molecule {id: id})-[x]-()
RETURN DISTINCT m.id AS id, type(x) AS type, toStringOrNull(x.source) AS source,
       toStringOrNull(x.study) AS study
"""


class Changes(Transaction):
    """What is to change in a graph that no other regfuse is writing to."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._nodes_before: dict[Element, pa.Table] = {}
        self._nodes: dict[Element, pa.Table] = {}
        self._written_ids: dict[Element, set[str]] = defaultdict(set)
        self._leaving: dict[Element, set[str]] = defaultdict(set)
        self._added: dict[Element, list[pa.Table]] = defaultdict(list)

    def table(self, element: Element) -> pa.Table:
        if element.ends:
            kept = without(self._connection.table(element), self._leaving[element], element.owner)
            return pa.concat_tables([kept, *(t.cast(element.schema) for t in self._added[element])])
        if element not in self._nodes:
            self._nodes[element] = self._nodes_before[element] = self._connection.table(element)
        return self._nodes[element]

    def unlinked(self, ids: Collection[str]) -> list[str]:
        if not ids:
            return []
        linked = set()
        for link in self._connection.read(_LINKS, {"ids": list(ids)}).to_pylist():
            element = ELEMENTS.get(link["type"])
            if not element or link[element.owner] not in self._leaving[element]:
                linked.add(link["id"])
        for table in (table for tables in self._added.values() for table in tables):
            linked.update(*(pc.unique(table[end]).to_pylist() for end in ("tail", "head")))
        return [id_ for id_ in ids if id_ not in linked]

    def put_nodes(self, element: Element, nodes: pa.Table) -> None:
        ids = nodes["id"].to_pylist()
        self._nodes[element] = pa.concat_tables([without(self.table(element), ids), nodes])
        self._written_ids[element].update(ids)

    def delete_nodes(self, element: Element, ids: list[str]) -> None:
        self._nodes[element] = without(self.table(element), ids)

    def swap_relationships(self, element: Element, owners: Collection[str], new: pa.Table) -> None:
        self._leaving[element].update(owners)
        kept = [without(table, owners, element.owner) for table in self._added[element]]
        self._added[element] = [table for table in (*kept, new) if len(table)]

    def parts(self) -> dict[Element, list[pa.Table]]:
        """The nodes as they will be, and the new relationships: all of a graph that was empty."""
        return {element: [nodes] for element, nodes in self._nodes.items() if nodes} | self._added

    def write(self, journal: Journal) -> None:
        """Add what is new, and enter in the journal what is to go."""
        for element in self._nodes:
            self._write_nodes(journal, element)
        node_ids = _NodeIds(self._connection)
        for element in RELATIONSHIPS:
            annotated = self._retire(journal, element) if self._leaving[element] else []
            for table in self._added[element]:
                _create_relationships(journal, element, table, node_ids)
            _keep_annotations(journal, element, annotated)

    def _write_nodes(self, journal: Journal, element: Element) -> None:
        before, after = self._nodes_before[element], self._nodes[element]
        for batch in _slices(without(before, after["id"]), NODES_PER_BATCH):
            with journal.step() as step:
                journal.note(step, "finish", element, ids=batch["id"].to_pylist())
        written = having(after, self._written_ids[element])
        for batch in _slices(without(written, before["id"]), NODES_PER_BATCH):
            with journal.step() as step:
                run(step, setting(element, create=True), {"rows": batch.to_pylist()})
                journal.note(step, "undo", element, ids=batch["id"].to_pylist())
        for batch in _slices(having(written, before["id"]), NODES_PER_BATCH):
            old_rows = having(before, batch["id"]).to_pylist()
            with journal.step() as step:
                run(step, setting(element), {"rows": batch.to_pylist()})
                journal.note(step, "undo", element, rows=json.dumps(old_rows))

    def _retire(self, journal: Journal, element: Element) -> list[int]:
        """Enter the leaving relationships for deletion, and return those with a user's property."""
        tail, head = element.ends or ("", "")
        owners = sorted(self._leaving[element])
        query = f"""
            MATCH (a:{tail})
            WITH COLLECT {{
                MATCH (a)-[x:{element.name}]->(:{head}) WHERE x.{element.owner} IN $owners RETURN x
            }} AS leaving WHERE size(leaving) > 0
            RETURN [x IN leaving | id(x)],
                   [x IN leaving WHERE any(key IN keys(x) WHERE NOT key IN $ours) | id(x)]
        """
        parameters = {"owners": owners, "ours": list(element.properties)}
        rows = self._connection.reading(lambda session: run(session, query, parameters).values())
        # In the order of their ids, neighbours on disk go together.
        ids = sorted(id_ for leaving, _ in rows for id_ in leaving)
        for batch in _slices(ids, RELATIONSHIPS_PER_BATCH):
            with journal.step() as step:
                journal.note(step, "finish", element, ids=batch, owners=owners)
        return [id_ for _, annotated in rows for id_ in annotated]


class _NodeIds:
    """Neo4j's own ids of our nodes, by which it finds them much sooner than through an index."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tables: dict[str, pa.Table] = {}

    def of(self, label: str, ids: pa.ChunkedArray) -> np.ndarray:
        if label not in self._tables:
            query = f"MATCH (x:{label}) RETURN x.id AS id, id(x) AS internal"
            self._tables[label] = self._connection.read(query)
        nodes = self._tables[label]
        places = pc.index_in(ids, nodes["id"].cast(TEXT))
        return nodes["internal"].cast(pa.int64()).take(places).fill_null(-1).to_numpy()


def _create_relationships(
    journal: Journal, element: Element, table: pa.Table, node_ids: _NodeIds
) -> None:
    tails, heads = map(node_ids.of, element.ends or (), (table["tail"], table["head"]))
    owners = table[element.owner].cast(TEXT).fill_null("").combine_chunks().dictionary_encode()
    # Each node that a batch touches costs about as much as a relationship, so it should touch few.
    ends = sorted((tails, heads), key=lambda end: len(np.unique(end)))
    order = np.lexsort((*ends, owners.indices.to_numpy()))
    table = table.drop_columns(["tail", "head"]).combine_chunks()
    for rows in _slices(order, RELATIONSHIPS_PER_BATCH):
        properties, parameters = _properties(element, table.take(rows))
        query = (
            "UNWIND range(0, size($tails) - 1) AS i "
            "MATCH (a) WHERE id(a) = $tails[i] MATCH (b) WHERE id(b) = $heads[i] "
            f"CREATE (a)-[x:{element.name} {{{properties}}}]->(b) RETURN collect(id(x))"
        )
        parameters |= {"tails": tails[rows].tolist(), "heads": heads[rows].tolist()}
        with journal.step() as step:
            (ids,) = run(step, query, parameters).value()
            if len(ids) != len(rows):
                raise StoreError(
                    "A node was deleted during the load, so nothing changed. Try again."
                )
            journal.note(step, "undo", element, ids=ids, owners=owners.dictionary.to_pylist())


def _properties(element: Element, batch: pa.Table) -> tuple[str, dict[str, Any]]:
    """The properties of row `i` as Cypher, and their parameters.

    For speed the values travel as one list per column, or as one value where all are alike.
    """
    cells, parameters = [], {}
    for name, kind in element.properties.items():
        column = batch[name].cast(kind)
        if column.null_count < len(column):
            alike = kind != TEXTS and len(pc.unique(column)) == 1
            parameters[name] = column[0].as_py() if alike else column.to_pylist()
            cells.append(f"{name}: ${name}" + ("" if alike else "[i]"))
    return ", ".join(cells), parameters


def _keep_annotations(journal: Journal, element: Element, old_ids: list[int]) -> None:
    """Copy a user's properties from old relationships to those that take their place."""
    ours = ", ".join(f"{name}: new.{name}" for name in element.properties)
    query = f"""
        UNWIND $ids AS i MATCH (a)-[old]->(b) WHERE id(old) = i
        MATCH (a)-[new:{element.name}]->(b)
        WHERE new <> old AND new.{element.owner} = old.{element.owner}
        SET new += old {{.*, {ours}}}
    """
    for ids in _slices(old_ids, NODES_PER_BATCH):
        with journal.step() as step:
            run(step, query, {"ids": ids})


def _slices(rows: Any, size: int) -> Iterator[Any]:
    return (rows[start : start + size] for start in range(0, len(rows), size))
