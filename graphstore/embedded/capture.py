"""From the engine's file back to Parquet: after a user's statement, and to migrate a store.

What is kept is the statement's outcome, never the statement, which might give another when run
again. A user's edit of one of regfuse's rows thus becomes part of its source or study.
"""

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from ..errors import StoreError
from ..schema import ELEMENTS
from ..version import FORMAT_VERSION
from .definitions import MARKER, Definition, additions, quoted, tables_of
from .parts import by_owner, read_parts, write_part
from .snapshot import Manifest, Snapshot, draft_name, remove
from .statements import literal
from .worker import Worker


def capture(
    engine: Worker, before: Snapshot, scratch: Path, may_differ: Callable[[Definition], bool]
) -> Manifest:
    """The manifest of all that the engine holds. Other tables keep their files of `before`."""
    engine.run(f"EXPORT DATABASE {literal(str(scratch / 'schema'))} (SCHEMA_ONLY=true)")
    script = (scratch / "schema" / "schema.cypher").read_text(encoding="utf-8")
    statements = re.split(r";\n(?=CREATE |DROP |RETURN |$)", script)
    tables, known = _definitions(engine, statements), tables_of(before.manifest)
    if before.name:
        _check_ours(engine, tables)
    manifest = Manifest(
        definitions=additions(tables),
        macros=[one for one in statements if one.startswith("CREATE MACRO")],
        sequences=list(_sequences(engine)),
    )
    for name, table in tables.items():
        if table == known.get(name) and not may_differ(table):
            manifest.parts[name] = before.manifest.parts.get(name, {})
        else:
            parts = _parts(engine, table, tables, scratch)
            manifest.parts[name] = {part: write_part(before.folder, rows) for part, rows in parts}
    return manifest


def verify(snapshot: Snapshot, index: Path, names: Collection[str], scratch: Path) -> None:
    """Refuse an index in which these tables have other rows than in the snapshot's files."""
    tables = tables_of(snapshot.manifest)
    with Worker(index) as engine:
        for name in names:
            files = snapshot.manifest.parts.get(name, {})
            indexed = dict(_parts(engine, tables[name], tables, scratch))
            for part, file in files.items():
                stored = _sorted(read_parts(snapshot, [file]), tables[name])
                if len(stored) and not (part in indexed and _same(stored, indexed[part])):
                    raise StoreError(
                        f"The values in {name} would not survive a rebuild of the index, so "
                        "nothing has changed. Give its columns simpler types."
                    )


def _definitions(engine: Worker, statements: list[str]) -> dict[str, Definition]:
    tables = {}
    for name, kind, comment in sorted(engine.run("CALL show_tables() RETURN name, type, comment")):
        rows = engine.run(f"CALL table_info({literal(name)}) RETURN *")
        columns = {row[1]: row[2] for row in rows}
        defaults = {row[1]: row[3] for row in rows if row[3] not in ("", "NULL")}
        if kind == "NODE":
            key = next(row[1] for row in rows if row[4])
            tables[name] = Definition(name, columns, key, defaults=defaults, comment=comment)
        else:
            ends = [
                row[:2] for row in engine.run(f"CALL show_connection({literal(name)}) RETURN *")
            ]
            creation = next(s for s in statements if s.startswith(f"CREATE REL TABLE `{name}`"))
            multiplicity = re.findall("(?:ONE|MANY)_(?:ONE|MANY)", creation)[-1]
            tables[name] = Definition(name, columns, "", ends, defaults, multiplicity, comment)
    tables.pop(MARKER, None)
    return tables


def _sequences(engine: Worker) -> Iterator[str]:
    """Statements that create the user's sequences, each at the value that it will give next."""
    for name, _, start, step, least, most, cycles in engine.run("CALL show_sequences() RETURN *"):
        if name.endswith("_serial"):  # belongs to a SERIAL column
            continue
        with suppress(StoreError):  # it has not been used yet
            start = engine.run(f"RETURN currval({literal(name)})")[0][0] + step
        if not least <= start <= most:
            start = (least if step > 0 else most) if cycles else start - step
        yield (
            f"CREATE SEQUENCE {quoted(name)} START {start} INCREMENT {step} MINVALUE {least} "
            f"MAXVALUE {most} {'CYCLE' if cycles else 'NO CYCLE'}"
        )


def _check_ours(engine: Worker, tables: dict[str, Definition]) -> None:
    for name, ours in tables_of(Manifest()).items():
        table = tables.get(name)
        if (
            table is None
            or table.ends != ours.ends
            or not ours.columns.items() <= table.columns.items()
            or set(ours.end_columns) & set(table.columns)
        ):
            raise StoreError(
                f"regfuse needs the table {name} as it is, so nothing has changed. You may add "
                "columns to it, and change its rows."
            )
    if engine.run(f"MATCH (s:{MARKER}) RETURN s.*") != [["store", FORMAT_VERSION]]:
        raise StoreError(f"{MARKER} is regfuse's bookkeeping, so nothing has changed.")


def _parts(
    engine: Worker, table: Definition, tables: dict[str, Definition], scratch: Path
) -> Iterator[tuple[str, pa.Table]]:
    """A table's rows as the engine has them, part by part."""
    for number, ends in enumerate(table.ends or [[]]):
        file = scratch / draft_name("arrow")
        engine.call("save", table.selection(tables, ends), str(file))
        with pa.OSFile(str(file)) as stream:
            rows = pa.ipc.open_file(stream).read_all()
        remove(file)
        parts = [(str(number) if ends else "", rows)] if len(rows) else []
        if table.name in ELEMENTS:
            parts = by_owner(rows, ELEMENTS[table.name].owner)
        yield from ((part, _sorted(rows, table)) for part, rows in parts)


def _sorted(rows: pa.Table, table: Definition) -> pa.Table:
    return rows.sort_by([(name, "ascending") for name in table.end_columns or [table.key]])


def _same(stored: pa.Table, indexed: pa.Table) -> bool:
    indexed = indexed.select(stored.column_names).cast(stored.schema)
    # NaN equals nothing, and relationships between the same nodes may come in any order.
    return stored.equals(indexed) or (
        sorted(map(repr, stored.to_pylist())) == sorted(map(repr, indexed.to_pylist()))
    )
