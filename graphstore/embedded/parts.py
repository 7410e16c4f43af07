"""A table's rows in Parquet files, one for each owner."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from ..schema import TEXT, pc
from .snapshot import Snapshot, digest, write_whole

_ROW_GROUP = 131_072


def open_part(snapshot: Snapshot, file: str) -> pq.ParquetFile:
    """One file, checked against its checksum."""
    return pq.ParquetFile(pa.BufferReader(snapshot.read(file)))


def read_parts(snapshot: Snapshot, files: list[str], columns: pa.Schema | None = None) -> pa.Table:
    """The rows of these files in the given columns, or in all. A column that one lacks is null."""
    names = None if columns is None else columns.names
    tables = [open_part(snapshot, file).read(names, use_threads=False) for file in files]
    if columns is None:
        return pa.concat_tables(tables or [pa.table({})], promote_options="permissive")
    return pa.concat_tables(conformed(table, columns) for table in tables or [pa.table({})])


def conformed(table: pa.Table, columns: pa.Schema) -> pa.Table:
    """The table in these columns and types, with nulls for those that it lacks."""
    arrays = [
        table[name].cast(kind) if name in table.column_names else pa.nulls(len(table), kind)
        for name, kind in zip(columns.names, columns.types, strict=True)
    ]
    return pa.Table.from_arrays(arrays, schema=columns)


def to_parquet(rows: pa.Table, columns: pa.Schema) -> bytes:
    """The same bytes for the same rows, however they are chunked or encoded in memory."""
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, columns, compression="zstd", store_schema=False) as writer:
        for start in range(0, len(rows), _ROW_GROUP):
            writer.write_table(conformed(rows.slice(start, _ROW_GROUP), columns).combine_chunks())
    return sink.getvalue().to_pybytes()


def write_part(folder: Path, rows: pa.Table, known: pa.Schema | None = None) -> str:
    """Store the rows and return the file's name. `known` gives the types of its columns."""
    fields = [known.field(f.name) if known and f.name in known.names else f for f in rows.schema]
    content = to_parquet(rows, pa.schema(fields))
    name = f"{digest(content)}.parquet"
    write_whole(folder / name, content)
    return name


def by_owner(rows: pa.Table, column: str) -> Iterator[tuple[str, pa.Table]]:
    """The rows of each owner. Those without one, which a user has made, go under ""."""
    owners = rows[column].cast(TEXT).fill_null("")
    names = sorted(pc.unique(owners).to_pylist())
    for name in names:
        yield name, rows if len(names) == 1 else rows.filter(pc.equal(owners, name))
