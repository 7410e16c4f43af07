"""The embedded engine: whole tables come from Parquet, and Cypher goes to the index."""

from __future__ import annotations

import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from shutil import copyfile
from typing import TYPE_CHECKING, Any

from ..engine import Engine, Parameters, Rows, Transaction
from ..errors import StoreError
from . import index, statements
from .querying import Querier, answer
from .session import Session
from .snapshot import (
    FOLDER,
    POINTER,
    Manifest,
    Snapshot,
    Unwritable,
    clear_away,
    draft_name,
    only_one,
    remove,
)
from .worker import Worker

if TYPE_CHECKING:
    import pyarrow as pa

    from ..schema import Element

log = logging.getLogger(__name__)

_KEPT = "kept"


class Embedded(Engine):
    """The store in a folder. Until its first write it reads as empty, and nothing is on disk."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise StoreError(f"{folder} is a file. A store is a folder, or a neo4j:// address.")
        self.name = str(folder)
        self._folder = folder / FOLDER
        self._temporary = ExitStack()
        self._querier = Querier(self._opened())

    @property
    def snapshot(self) -> Snapshot:
        """The state that was opened, or that this process wrote last."""
        return self._querier.snapshot

    def state(self) -> str:
        return self.snapshot.name

    def kept_folder(self) -> Path | None:
        return self.snapshot.folder / _KEPT if self.snapshot.name else None

    def sources(self) -> list[str]:
        return sorted(filter(None, self.snapshot.manifest.parts.get("Release", ())))

    def table(self, element: Element, columns: Sequence[str] | None = None) -> pa.Table:
        from .parts import read_parts

        files = self.snapshot.manifest.parts.get(element.name, {}).values()
        return read_parts(self.snapshot, list(files), element.schema_of(columns))

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        import pyarrow as pa

        return pa.concat_tables(self._querier.read(Session.arrow, query, parameters or {}))

    def records(self, query: str, parameters: Parameters) -> list[dict[str, Any]]:
        parts = self._querier.read(Session.records, query, parameters)
        return [record for part in parts for record in part]

    def ask(self, query: str, parameters: Parameters, *, timeout: float, write: bool) -> Rows:
        query = statements.allowed(query, write=write)
        if write and not statements.only_reads(query):
            return self._ask_and_keep(query, parameters, timeout)
        return self._querier.ask(query, parameters, timeout)

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        from .building import Plan
        from .changes import Changes

        with self._writing():
            changes = Changes(self.snapshot)
            yield changes
            with self._committing(changes.manifest) as snapshot:
                # A slow index waits for the first query, so a series of changes pays for it once.
                for plan in (Plan(snapshot, lean=lean) for lean in (False, True)):
                    if plan.is_quick:
                        plan.build()
                        break

    def close(self) -> None:
        self._querier.close()
        self._temporary.close()

    def _opened(self) -> Snapshot:
        """The latest state, after any migration."""
        old = self._folder.with_name("graph.lbug")
        if not old.is_file() or (self._folder / POINTER).exists():
            return Snapshot.latest(self._folder)
        from .migration import migrate

        try:
            migrate(old, self._folder)
            return Snapshot.latest(self._folder)
        except Unwritable as error:
            log.warning("%s Until its owner opens it, each command migrates it anew.", error)
        elsewhere = self._temporary.enter_context(tempfile.TemporaryDirectory(prefix="regfuse-"))
        migrate(old, Path(elsewhere, FOLDER))
        return Snapshot.latest(Path(elsewhere, FOLDER))

    def _move_to(self, snapshot: Snapshot) -> None:
        self._querier.close()
        self._querier = Querier(snapshot)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Wait for other writers, and move on to the state that they have left."""
        with only_one(self._folder, "writing"):
            if not (latest := Snapshot.latest(self._folder)).name:
                latest = Snapshot.prepare(self._folder, Manifest())
                latest.commit()
            self._move_to(latest)
            try:
                yield
            finally:
                with suppress(OSError, StoreError):
                    clear_away(self._folder)
                    index.clear_away(self._folder)

    @contextmanager
    def _committing(self, manifest: Manifest) -> Iterator[Snapshot]:
        """The new state, for the block to index. It is committed unless the block fails."""
        snapshot = Snapshot.prepare(self._folder, manifest)
        try:
            with only_one(self._folder, "indexing"):
                yield snapshot
            snapshot.commit()
        except BaseException:
            snapshot.close()
            raise
        remove(self._folder / _KEPT)
        self._move_to(snapshot)

    def _ask_and_keep(self, query: str, parameters: Parameters, timeout: float) -> Rows:
        """Run a statement on a copy of the index, and store what it has made of the tables."""
        from .building import Plan
        from .capture import capture, verify
        from .definitions import Definition

        def may_differ(table: Definition) -> bool:
            return statements.may_change(query, table.name, of_relationships=bool(table.ends))

        with self._writing():
            scratch = self._folder / draft_name("draft")
            scratch.mkdir()
            copy = copyfile(self._querier.index_file(may_be_lean=False), scratch / "copy.lbug")
            with Worker(copy, write=True) as engine:
                rows = answer(engine, query, parameters, timeout)
                manifest = capture(engine, self.snapshot, scratch, may_differ)
            old, new = self.snapshot.manifest.parts, manifest.parts
            with self._committing(manifest) as snapshot:
                file = Plan(snapshot).build()
                if changed := [name for name in manifest.definitions if new[name] != old.get(name)]:
                    verify(snapshot, file, changed, scratch)
        return rows
