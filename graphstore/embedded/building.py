"""Building the index from the Parquet files.

The engine only ever fills an empty table: adding to a full one is ten times slower, and several
of its faults lie in updates and deletions. Tables that have not changed stay as they are in a copy
of the last index.
"""

import json
import shutil
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import pyarrow as pa

from ..errors import StoreError
from ..schema import ELEMENTS, MOLECULE, TEXT, TEXTS, pc
from ..version import FORMAT_VERSION
from . import index
from .definitions import MARKER, Definition, quoted, tables_of
from .parts import open_part, read_parts, to_parquet
from .session import AS_TEXT, SEPARATOR
from .snapshot import Snapshot, digest, draft_name, files_of, remove
from .statements import literal
from .worker import Worker

_QUICK_ROWS = 1_500_000  # which take a few seconds


class Plan:
    """What it takes to index a snapshot: the `stale` tables, to be filled with so many `rows`."""

    def __init__(self, snapshot: Snapshot, *, lean: bool = False) -> None:
        self._snapshot, self._parts = snapshot, defaultdict(dict, snapshot.manifest.parts)
        self._file = index.file_of(snapshot, lean=lean)
        tables = tables_of(snapshot.manifest).items()
        self._tables = {name: table.made_lean() if lean else table for name, table in tables}
        self._fingerprints: dict[str, str] = {}
        for name, table in self._tables.items():
            nodes = [self._fingerprints[label] for pair in table.ends for label in pair]
            facts = [asdict(table), sorted(self._parts[name].items()), nodes]
            self._fingerprints[name] = digest(
                json.dumps([facts, snapshot.manifest.macros]).encode()
            )
        self._base = index.newest(snapshot.folder, lean=lean) if snapshot.name else None
        self._built = (self._base and index.verified(self._base)) or {}
        if self._built.get(MOLECULE.name) != self._fingerprints[MOLECULE.name]:
            self._base, self._built = None, {}
        self.stale = [n for n, mark in self._fingerprints.items() if self._built.get(n) != mark]
        self._rows: dict[str, int] = {}
        self._columns: dict[str, pa.Schema] = {}
        for file in (file for name in self.stale for file in self._parts[name].values()):
            part = open_part(snapshot, file)
            self._rows[file], self._columns[file] = part.metadata.num_rows, part.schema_arrow
        self.rows = sum(self._rows.values())
        self.is_quick = self.rows <= _QUICK_ROWS

    def build(self, elsewhere: Path | None = None) -> Path:
        """Write the index, by default in the store, whose lock for indexing the caller holds."""
        file = elsewhere / self._file.name if elsewhere else self._file
        for abandoned in files_of(file.parent, "building"):
            remove(abandoned)
        scratch = file.with_name(draft_name("building"))
        scratch.mkdir()
        try:
            draft = scratch / "index.lbug"
            if self._base:
                shutil.copyfile(self._base, draft)
            # The engine would take some characters in a folder's name for wildcards.
            cwd = self._snapshot.folder if self._snapshot.name else scratch
            with Worker(draft, write=True, cwd=cwd) as engine:
                self._define(engine)
                for name in self.stale:
                    self._fill(engine, self._tables[name], scratch)
                engine.run("CHECKPOINT")
                engine.call("close")
            index.install(draft, file, self._fingerprints)
        finally:
            remove(scratch)
        return file

    def _define(self, engine: Worker) -> None:
        for name in reversed(self._built):
            if self._built[name] != self._fingerprints.get(name):
                engine.run(f"DROP TABLE {quoted(name)}")
        if self._base:
            for (name,) in engine.run("CALL show_sequences() RETURN name"):
                if not name.endswith("_serial"):
                    engine.run(f"DROP SEQUENCE {quoted(name)}")
        else:
            engine.run(f"CREATE NODE TABLE {MARKER}(id STRING PRIMARY KEY, format INT64)")
            engine.run(f"CREATE (:{MARKER} {{id: 'store', format: {FORMAT_VERSION}}})")
        # A default may call a macro or a sequence.
        macros = [] if self._base else self._snapshot.manifest.macros
        sequences = self._snapshot.manifest.sequences
        tables = [one for name in self.stale for one in self._tables[name].creation()]
        for statement in (*sequences, *macros, *tables):
            engine.run(statement)

    def _fill(self, engine: Worker, table: Definition, scratch: Path) -> None:
        groups = defaultdict(list)
        for part, file in self._parts[table.name].items():
            if self._rows[file]:
                groups[tuple(table.ends_of(part)) if table.ends else ()].append(file)
        name, columns = quoted(table.name), ", ".join(map(quoted, table.columns))
        for ends, files in groups.items():
            paths = ", ".join(map(literal, self._with_all_columns(table, files, scratch)))
            pair = " (from={}, to={})".format(*map(literal, ends)) if len(table.ends) > 1 else ""
            engine.run(f"COPY {name}{f'({columns})' if columns else ''} FROM [{paths}]{pair}")
        pattern = f"()-[x:{name}]->()" if table.ends else f"(x:{name})"
        expected = sum(self._rows[file] for files in groups.values() for file in files)
        if expected and engine.run(f"MATCH {pattern} RETURN count(*)") != [[expected]]:
            raise StoreError(f"The engine did not take all {expected:,} rows of {table.name}.")
        for column in (column for column, kind in table.columns.items() if kind == "SERIAL"):
            ((last,),) = engine.run(f"MATCH {pattern} RETURN max(x.{quoted(column)})")
            if last is not None:
                sequence = quoted(f"{table.name}_{column}_serial")
                engine.run(f"DROP SEQUENCE {sequence}")
                engine.run(f"CREATE SEQUENCE {sequence} START {last + 1} MINVALUE 0")

    def _with_all_columns(self, table: Definition, files: list[str], scratch: Path) -> list[str]:
        """The files' paths. One that lacks a column, new or lean, is written again with it."""
        schemas = [self._columns[file] for file in files]
        if table.name in ELEMENTS:
            schemas.append(ELEMENTS[table.name].schema)
        types = {field.name: field.type for schema in schemas for field in schema}
        names = [*table.end_columns, *table.columns]
        columns = pa.schema({name: types.get(name, pa.string()) for name in names})
        paths = []
        for file in files:
            if self._columns[file].names == names:
                paths.append(file)
            else:
                rows = read_parts(self._snapshot, [file])
                for name in set(names) & {AS_TEXT + name for name in rows.column_names}:
                    values = rows[name.removeprefix(AS_TEXT)]
                    if values.type == TEXTS:
                        values = pc.binary_join(values, SEPARATOR)
                    rows = rows.append_column(name, values.cast(TEXT))
                (scratch / file).write_bytes(to_parquet(rows, columns))
                is_inside = scratch.parent == self._snapshot.folder
                paths.append(f"{scratch.name if is_inside else scratch}/{file}")
        return paths
