"""The embedded engine, Ladybug.

A store is a folder with one database file, which never changes once it has its name. A writer
works on a copy and renames it into place. So a killed writer leaves the old graph, and readers
need no lock: each keeps the file that it opened.
"""

import logging
import math
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

import ladybug
import pyarrow as pa

from . import schema
from .engine import READ_ONLY, Engine, Parameters, Rows, Transaction, limited, timed_out
from .errors import StoreError, first_line
from .schema import Element, pc
from .tables import encoded

log = logging.getLogger(__name__)

GRAPH_FILE = "graph.lbug"
# Ladybug reserves this much address space; its default of 8 TB fails under a cluster's ulimit -v.
_MAX_BYTES = 2**32
_FOR_EACH_ID, _FEW_IDS = "UNWIND $ids AS id\n", 32
_TYPES = {
    schema.TEXT: "STRING",
    schema.TEXTS: "STRING[]",
    schema.WHOLE: "INT64",
    schema.REAL: "DOUBLE",
}


class _Database(Transaction):
    """One database file."""

    def __init__(self, file: Path, store: str, *, write: bool) -> None:
        new = not file.exists()
        self._store = store
        try:
            self._database = ladybug.Database(
                file, read_only=not write, max_db_size=_MAX_BYTES, buffer_pool_size=_buffers(write)
            )
            # A second thread makes COPY no faster, and costs a tenth more memory.
            self._connection = ladybug.Connection(self._database, num_threads=1 if write else 0)
        except RuntimeError as error:
            raise StoreError(f"Cannot open the store at {store}: {first_line(error)}") from None
        if new:
            self._create_schema()
        versions = self.read("MATCH (s:RegfuseStore) RETURN s.format")
        schema.check_format(max(versions.column(0).to_pylist(), default=0), store)

    def _create_schema(self) -> None:
        self.run("CREATE NODE TABLE RegfuseStore(id STRING PRIMARY KEY, format INT64)")
        self.run(f"CREATE (:RegfuseStore {{id: 'store', format: {schema.FORMAT_VERSION}}})")
        for element in schema.NODES + schema.RELATIONSHIPS:
            self._create_table(element, {name: _TYPES[t] for name, t in element.properties.items()})

    def _create_table(self, element: Element, types: dict[str, str]) -> None:
        columns = ", ".join(f"`{name}` {kind}" for name, kind in types.items())
        if element.ends:
            tail, head = element.ends
            self.run(f"CREATE REL TABLE {element.name}(FROM {tail} TO {head}, {columns})")
        else:
            self.run(f"CREATE NODE TABLE {element.name}(id STRING PRIMARY KEY, {columns})")

    def run(self, query: str, parameters: Parameters | None = None) -> ladybug.QueryResult:
        try:
            result = self._connection.execute(query, dict(parameters or {}))
        except RuntimeError as error:
            raise StoreError(f"The store at {self._store} failed: {first_line(error)}") from None
        assert not isinstance(result, list)
        return result

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        with self.run(query, parameters) as result:
            return result.get_as_arrow(100_000)

    def create_nodes(self, element: Element, nodes: pa.Table) -> None:
        columns = ", ".join(f"`{name}`" for name in nodes.column_names)
        self._feed(f"COPY {element.name}({columns}) FROM $rows", nodes)

    def update_nodes(self, element: Element, nodes: pa.Table) -> None:
        changes = ", ".join(f"x.`{name}` = `{name}`" for name in element.properties)
        self._feed(f"LOAD FROM $rows MATCH (x:{element.name}) WHERE x.id = id SET {changes}", nodes)

    def delete_nodes(self, element: Element, ids: list[str]) -> None:
        query = f"UNWIND $ids AS id MATCH (x:{element.name} {{id: id}}) DETACH DELETE x"
        self.run(query, {"ids": ids})

    def swap_relationships(self, element: Element, owners: Collection[str], new: pa.Table) -> None:
        # Filling an empty table is several times faster than adding to a full one or deleting
        # from it, so the table is made anew, with any column that a user has added.
        if not owners and not len(new):
            return
        info = self.read(f"CALL table_info('{element.name}') RETURN name, type").to_pydict()
        types = dict(zip(info["name"], info["type"], strict=True))
        rows = self.read(element.select(types))
        leaving = pc.is_in(rows[element.owner], pa.array(owners, schema.TEXT))
        if not len(new) and not pc.any(leaving).as_py():
            return
        rows = _encoded(rows.filter(pc.invert(leaving)))
        rows = pa.concat_tables([rows, _encoded(new)], promote_options="permissive")
        pa.default_memory_pool().release_unused()  # COPY itself takes 0.8 kB for each edge
        self.run(f"DROP TABLE {element.name}")
        self._create_table(element, types)
        self._feed(f"COPY {element.name} FROM $rows", rows)
        stored = self.read(f"MATCH {element.pattern} RETURN count(*)").column(0)[0].as_py()
        if stored != len(rows):
            raise StoreError(
                f"Only {stored:,} of {len(rows):,} edges were written; nothing changed."
            )

    def _feed(self, query: str, rows: pa.Table) -> None:
        # Ladybug takes an empty batch for the end of the table.
        if batches := [batch for batch in rows.to_batches() if len(batch)]:
            self.run(query, {"rows": pa.Table.from_batches(batches)})

    def ask(self, query: str, parameters: Parameters, timeout: float) -> Rows:
        self._connection.set_query_timeout(math.ceil(1000 * timeout))
        try:
            # With a parameter, Ladybug takes one statement only, as Neo4j does.
            result = self._connection.execute(query, {"_": 0, **parameters})
            assert not isinstance(result, list)
            with result:
                return result.get_column_names(), [_plain(row) for row in limited(result, timeout)]
        except StoreError:
            raise
        except RuntimeError as error:
            if str(error) == "Interrupted.":
                raise timed_out(timeout) from None
            refused = re.search("read.only", str(error))
            raise StoreError(READ_ONLY if refused else first_line(error)) from None
        finally:
            self._connection.set_query_timeout(0)

    def close(self) -> None:
        self._connection.close()
        self._database.close()


class Embedded(Engine):
    """The store in a folder. Until its first write it reads as empty, and nothing is on disk."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise StoreError(f"{folder} is a file. A store is a folder, or a neo4j:// address.")
        self.name = str(folder)
        self._file = folder / GRAPH_FILE
        self._open()

    def _open(self) -> None:
        self._resources = ExitStack()
        file = self._file
        if not file.exists():
            file = Path(self._resources.enter_context(tempfile.TemporaryDirectory()), GRAPH_FILE)
            _Database(file, self.name, write=True).close()
        self._database = _Database(file, self.name, write=False)
        self._resources.callback(self._database.close)

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        others = dict(parameters or {})
        ids = others.pop("ids", ())
        if _FOR_EACH_ID not in query or not 0 < len(ids) <= _FEW_IDS:
            return self._database.read(query, parameters)
        # Ladybug scans every edge to join them to a list, but follows its index from a single id.
        single = query.replace(_FOR_EACH_ID, "").replace("{id: id}", "{id: $id}")
        return pa.concat_tables(self._database.read(single, others | {"id": one}) for one in ids)

    @contextmanager
    def transaction(self) -> Iterator[_Database]:
        draft = self._file.with_name("draft") / GRAPH_FILE
        with _only_writer(self._file.parent):
            shutil.rmtree(draft.parent, ignore_errors=True)
            draft.parent.mkdir()
            self.close()
            try:
                if self._file.exists():
                    shutil.copy(self._file, draft)
                with closing(_Database(draft, self.name, write=True)) as database:
                    yield database
                    database.run("CHECKPOINT")
                with draft.open("rb+") as written:
                    os.fsync(written.fileno())
                draft.replace(self._file)
            finally:
                shutil.rmtree(draft.parent, ignore_errors=True)
                self._open()

    def ask(self, query: str, parameters: Parameters, *, timeout: float, write: bool) -> Rows:
        if write:
            with self.transaction() as database:
                return database.ask(query, parameters, timeout)
        # Outside a transaction, even a read-only database lets CHECKPOINT leave files behind.
        self._database.run("BEGIN TRANSACTION READ ONLY")
        try:
            return self._database.ask(query, parameters, timeout)
        finally:
            with suppress(StoreError):  # a failed query has ended the transaction
                self._database.run("ROLLBACK")

    def close(self) -> None:
        self._resources.close()


def _encoded(table: pa.Table) -> pa.Table:
    return pa.table(list(map(encoded, table.columns)), table.column_names)


def _buffers(write: bool) -> int:
    """The most memory that Ladybug may use. Its default, 0, is most of the machine's.

    That is slow to set up and may not fit under ulimit -v, but a large load needs it.
    """
    if write and sys.platform != "win32":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
            return 0
    return _MAX_BYTES


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    import filelock

    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / "write.lock")
    try:
        held = lock.acquire(blocking=False)
    except filelock.Timeout:
        log.info("Waiting for another regfuse that is writing to %s.", folder)
        held = lock.acquire()
    with held:
        yield


def _plain(value: Any) -> Any:
    """A value as Neo4j would give it: a node or a relationship is the properties that it has."""
    if isinstance(value, dict):
        if "_NODES" in value:
            return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
        if "_ID" in value:
            value = {k: item for k, item in value.items() if item is not None and k[0] != "_"}
        return {name: _plain(item) for name, item in sorted(value.items())}
    if isinstance(value, Decimal):  # the sum of whole numbers
        return int(value) if value == int(value) else float(value)
    return [_plain(item) for item in value] if isinstance(value, list) else value
