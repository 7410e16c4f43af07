"""A transaction on the Parquet files. It writes new files, and a new manifest that lists them."""

import logging
from collections.abc import Collection, Iterator
from copy import deepcopy

import pyarrow as pa

from ..engine import Transaction
from ..rows import keys_of, without
from ..schema import MOLECULE, TEXT, Element, pc
from .definitions import tables_of
from .parts import by_owner, conformed, read_parts, write_part
from .snapshot import Snapshot

log = logging.getLogger(__name__)


class Changes(Transaction):
    """Changes to a snapshot. Columns that a user has added go along with their rows."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.manifest = deepcopy(snapshot.manifest)

    def table(self, element: Element) -> pa.Table:
        if element.ends:
            return self._whole(element)
        return read_parts(self._snapshot, list(self._parts(element.name).values()), element.schema)

    def unlinked(self, ids: Collection[str]) -> list[str]:
        lonely = set(ids)
        for table, part, column in self._ends_at(MOLECULE) if lonely else ():
            ends = read_parts(self._snapshot, [self._parts(table)[part]], pa.schema({column: TEXT}))
            lonely.difference_update(pc.unique(ends[column]).to_pylist())
        return sorted(lonely)

    def put_nodes(self, element: Element, nodes: pa.Table) -> None:
        old = self._whole(element)
        nodes = _with_additions(nodes, old, ["id"])
        self._write_nodes(element, _joined(without(old, nodes["id"]), nodes))

    def delete_nodes(self, element: Element, ids: list[str]) -> None:
        for table, part, column in self._ends_at(element):
            parts = self._parts(table)
            if part not in parts:
                continue
            rows = read_parts(self._snapshot, [parts[part]])
            kept = without(rows, ids, column)
            if lost := len(rows) - len(kept):
                log.warning("%d of your %s lost their %s, and went too.", lost, table, element.name)
                parts[part] = write_part(self._snapshot.folder, kept)
        self._write_nodes(element, without(self._whole(element), ids))

    def swap_relationships(self, element: Element, owners: Collection[str], new: pa.Table) -> None:
        parts = self._parts(element.name)
        leaving = {owner: parts.pop(owner) for owner in owners if owner in parts}
        for owner, rows in by_owner(new, element.owner):
            if owner in leaving and element.name in self.manifest.definitions:
                old = read_parts(self._snapshot, [leaving[owner]])
                rows = _with_additions(rows, old, ["tail", "head"])
            if owner in parts:
                rows = _joined(self._whole(element, [parts[owner]]), rows)
            parts[owner] = write_part(self._snapshot.folder, rows, element.schema)

    def _parts(self, table: str) -> dict[str, str]:
        return self.manifest.parts.setdefault(table, {})

    def _whole(self, element: Element, files: list[str] | None = None) -> pa.Table:
        """The element's rows in its own columns, then in any that a user has added."""
        rows = read_parts(self._snapshot, files or list(self._parts(element.name).values()))
        added = [field for field in rows.schema if field.name not in element.schema.names]
        return conformed(rows, pa.schema([*element.schema, *added]))

    def _write_nodes(self, element: Element, nodes: pa.Table) -> None:
        self.manifest.parts[element.name] = {
            owner: write_part(self._snapshot.folder, rows)
            for owner, rows in by_owner(nodes.sort_by("id"), element.owner)
        }

    def _ends_at(self, element: Element) -> Iterator[tuple[str, str, str]]:
        """The table, part and column of all relationships' ends with this label, ours or not."""
        for name, table in tables_of(self.manifest).items():
            for part in list(self._parts(name)) if table.ends else ():
                for column, label in zip(table.end_columns, table.ends_of(part), strict=True):
                    if label == element.name:
                        yield name, part, column


def _joined(old: pa.Table, new: pa.Table) -> pa.Table:
    return pa.concat_tables([old, conformed(new, old.schema)])


def _with_additions(new: pa.Table, old: pa.Table, keys: list[str]) -> pa.Table:
    """The new rows, with the columns that they lack taken from the old rows of the same keys."""
    if added := [name for name in old.column_names if name not in new.column_names]:
        places = pc.index_in(keys_of(new, keys), keys_of(old, keys))
        for name in added:
            new = new.append_column(name, old[name].take(places))
    return new
