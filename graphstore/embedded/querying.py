"""Running Cypher on a snapshot, through an index that is built if there is none to be trusted."""

from __future__ import annotations

import logging
import re
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..engine import FOR_EACH_ID, MAX_ROWS, Parameters, Rows, too_many_rows
from . import index, lean, workarounds
from .session import Session
from .snapshot import Snapshot, Unwritable, only_one
from .worker import Worker, explained

if TYPE_CHECKING:
    from .building import Plan

T = TypeVar("T")

log = logging.getLogger(__name__)

_FEW_IDS = 32


class Querier:
    """A snapshot with the engine at hand. Closing it closes the snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._resources = ExitStack()
        self._resources.callback(snapshot.close)
        self._busy = threading.Lock()
        self._indexes: dict[bool, Path] = {}  # by whether each is lean
        self._workers: dict[Path, Worker] = {}
        self._session: tuple[Session, bool] | None = None

    def read(
        self, fetch: Callable[[Session, str, dict[str, Any]], T], query: str, parameters: Parameters
    ) -> list[T]:
        """Run one of regfuse's own queries in this process, which is quicker, perhaps in parts."""
        try:
            with self._busy:
                if self._session is None:
                    file = self.index_file(may_be_lean=True)
                    session = self._resources.enter_context(closing(Session(str(file))))
                    self._session = session, index.is_lean(file)
                session, is_lean = self._session
                query = lean.adapted(query) if is_lean else query
                query = re.sub(r"\bid\(\w+\)", r"offset(\g<0>)", query)  # a number, as in Neo4j
                parts = _by_single_ids(*workarounds.with_literals(query, parameters))
                return [fetch(session, *part) for part in parts]
        except (RuntimeError, MemoryError) as error:
            raise explained(error) from None

    def ask(self, query: str, parameters: Parameters, timeout: float) -> Rows:
        """Run a user's query, which only reads, in another process."""
        with self._busy:
            file = self.index_file(may_be_lean=lean.suffices_for(query))
            if file not in self._workers or not self._workers[file].is_alive:
                self._workers[file] = self._resources.enter_context(Worker(file))
            query = lean.adapted(query) if index.is_lean(file) else query
            columns, rows = answer(self._workers[file], query, parameters, timeout)
            return list(map(lean.as_asked, columns)), rows

    def index_file(self, *, may_be_lean: bool) -> Path:
        """An index of the snapshot."""
        kinds = (True, False) if may_be_lean else (False,)
        if known := [self._indexes[kind] for kind in kinds if kind in self._indexes]:
            return known[0]
        file = self._stored(kinds) or self._built(kinds)
        self._indexes[index.is_lean(file)] = file
        return file

    def close(self) -> None:
        """Release the files and end the processes."""
        self._resources.close()

    def _stored(self, kinds: tuple[bool, ...]) -> Path | None:
        files = (index.file_of(self.snapshot, lean=kind) for kind in kinds if self.snapshot.name)
        return next((file for file in files if index.verified(file)), None)

    def _built(self, kinds: tuple[bool, ...]) -> Path:
        store = self.snapshot.folder
        if self.snapshot.name:
            try:
                with only_one(store, "indexing"):
                    if not (file := self._stored(kinds)):  # or else another regfuse was first
                        plan = self._plan(kinds)
                        log.info("Indexing %s rows of %s, once.", f"{plan.rows:,}", store.parent)
                        file = plan.build()
                        index.clear_away(store)
                return file
            except Unwritable as error:
                log.warning("%s Until its owner queries it, each command indexes it anew.", error)
        elsewhere = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="regfuse-"))
        return self._plan(kinds).build(Path(elsewhere))

    def _plan(self, kinds: tuple[bool, ...]) -> Plan:
        from .building import Plan

        full = Plan(self.snapshot)
        return Plan(self.snapshot, lean=True) if any(kinds) and not full.is_quick else full


def answer(engine: Worker, query: str, parameters: Parameters, timeout: float) -> Rows:
    """The rows of a user's statement, within its limits."""

    def plan_of(query: str, parameters: Parameters) -> str:
        query = "EXPLAIN " + re.sub(r"(?i)^(EXPLAIN(\s+LOGICAL)?|PROFILE)\b", "", query)
        return str(engine.call("ask", query, parameters, MAX_ROWS, timeout=timeout))

    for setting in workarounds.settings_for(query):
        engine.run(setting)
    query, parameters = workarounds.safe_query(query, parameters, plan_of)
    columns, rows = engine.call("ask", query, parameters, MAX_ROWS, timeout=timeout)
    if rows is None:
        raise too_many_rows()
    return columns, rows


def _by_single_ids(query: str, parameters: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """The query as it is, or once for each of a few ids.

    Ladybug scans every edge to join them to a list, but follows its index from a single id.
    """
    others = dict(parameters)
    ids = others.pop("ids", ())
    if FOR_EACH_ID not in query or not 0 < len(ids) <= _FEW_IDS:
        return [(query, parameters)]
    single = query.replace(FOR_EACH_ID, "").replace("{id: id}", "{id: $id}")
    return [(single, others | {"id": one}) for one in ids]
