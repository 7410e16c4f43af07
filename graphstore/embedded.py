"""The embedded engine, Ladybug.

A store is a folder with one database file, which never changes once it has its name. A writer
works on a copy and renames it into place. So a killed writer leaves the old graph, and readers
need no lock: each keeps the file that it opened.
"""

import logging
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import ladybug
import pyarrow as pa
import pyarrow.compute as pc

from . import schema
from .engine import Engine, Parameters, Rows, Transaction
from .errors import StoreError
from .schema import Element

log = logging.getLogger(__name__)

GRAPH_FILE = "graph.lbug"
# Ladybug reserves this much address space; its default of 8 TB fails under a cluster's ulimit -v.
_MAX_BYTES = 2**32
_TYPES = {
    schema.TEXT: "STRING",
    schema.TEXTS: "STRING[]",
    schema.WHOLE: "INT64",
    schema.REAL: "DOUBLE",
}


class _Database(Transaction):
    """One database file, or an empty graph in memory."""

    def __init__(self, file: Path | None, store: str, *, write: bool) -> None:
        new = file is None or not file.exists()
        self._store = store
        try:
            self._database = ladybug.Database(file, read_only=not write, max_db_size=_MAX_BYTES)
            self.connection = ladybug.Connection(self._database)
        except RuntimeError as error:
            raise StoreError(f"Cannot open the store at {store}: {_first_line(error)}") from None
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
            result = self.connection.execute(query, dict(parameters or {}))
        except RuntimeError as error:
            raise StoreError(f"The store at {self._store} failed: {_first_line(error)}") from None
        assert not isinstance(result, list)
        return result

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        with self.run(query, parameters) as result:
            return result.get_as_arrow(100_000)

    def create_nodes(self, element: Element, nodes: pa.Table) -> None:
        columns = ", ".join(f"`{name}`" for name in nodes.column_names)
        self.run(f"COPY {element.name}({columns}) FROM $nodes", {"nodes": nodes})

    def update_nodes(self, element: Element, nodes: pa.Table) -> None:
        changes = ", ".join(f"x.`{name}` = `{name}`" for name in element.properties)
        query = f"LOAD FROM $nodes MATCH (x:{element.name}) WHERE x.id = id SET {changes}"
        self.run(query, {"nodes": nodes})

    def delete_nodes(self, element: Element, ids: list[str]) -> None:
        query = f"UNWIND $ids AS id MATCH (x:{element.name} {{id: id}}) DETACH DELETE x"
        self.run(query, {"ids": ids})

    def swap_relationships(self, element: Element, owners: Collection[str], new: pa.Table) -> None:
        # Filling an empty table is several times faster than adding to a full one or deleting
        # from it, so the table is made anew, with any column that a user has added.
        assert element.ends
        info = self.read(f"CALL table_info('{element.name}') RETURN name, type").to_pydict()
        types = dict(zip(info["name"], info["type"], strict=True))
        whole = Element(element.name, element.owner, dict.fromkeys(types), element.ends)
        rows = self.read(whole.select())
        leaving = pc.is_in(rows[element.owner], pa.array(owners, schema.TEXT))
        if not len(new) and not pc.any(leaving).as_py():
            return
        rows = rows.filter(pc.invert(leaving))
        rows = pa.concat_tables([rows, new], promote_options="permissive")
        self.run(f"DROP TABLE {element.name}")
        self._create_table(element, types)
        if len(rows):
            self.run(f"COPY {element.name} FROM $rows", {"rows": rows})

    def close(self) -> None:
        self.connection.close()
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
        exists = self._file.exists()
        self._database = _Database(self._file if exists else None, self.name, write=not exists)

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        return self._database.read(query, parameters)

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
        result = self._database.run(query, parameters)
        return result.get_column_names(), list(map(list, result.get_all()))

    def close(self) -> None:
        self._database.close()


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


def _first_line(error: Any) -> str:
    return str(error).strip().partition("\n")[0]
