"""The Neo4j engine. journal.py tells how it keeps a change all or nothing."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import neo4j
import pyarrow as pa
from neo4j import exceptions, graph

from ..engine import Engine, Parameters, Rows, Transaction, limited, timed_out
from ..errors import StoreError
from ..schema import RELEASE, Element
from .changes import Changes
from .connection import Connection
from .importing import imported
from .journal import Journal, State, read_state, turn
from .server import KEPT, LocalServer

T = TypeVar("T")

log = logging.getLogger(__name__)

# In format 1, every molecule without a source is one that its catalogue has withdrawn.
_FROM_FORMAT_1 = """
MATCH (m:Molecule) WHERE m.source IS NULL
SET m.withdrawn_by = CASE m.kind WHEN 'miRNA' THEN 'mirbase' ELSE 'hgnc' END
"""


class Remote(Engine):
    """The store in a Neo4j database."""

    def __init__(self, address: str) -> None:
        self.name = address
        self._connection = Connection(address)
        try:
            with self._connection.explained():
                self._state = read_state(self._connection)
        except StoreError:
            self.close()
            raise

    def state(self) -> str:
        with self._connection.explained():
            return self._connection.last_transaction()

    def kept_folder(self) -> Path | None:
        # Of another server we would not learn that it has been restored from a backup.
        return LocalServer().folder / KEPT if self._connection.is_local else None

    def sources(self) -> list[str]:
        return sorted(filter(None, self.table(RELEASE, ["source"])["source"].to_pylist()))

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        return self._consistently(lambda: self._connection.read(query, parameters))

    def table(self, element: Element, columns: Sequence[str] | None = None) -> pa.Table:
        return self._consistently(lambda: self._connection.table(element, columns))

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        connection = self._connection
        with connection.explained():
            self._state = read_state(connection)
            with self._turn() as journal:
                if self._state.format == 1:
                    connection.execute(_FROM_FORMAT_1)
                changes = Changes(connection)
                yield changes
                if not imported(connection, changes.parts(), self._state):
                    with journal.change():
                        changes.write(journal)
            self._consistently(lambda: None)  # an import leaves the indexes to be made
            # Fresh statistics for everyone's queries, if this user may ask for them.
            with suppress(exceptions.ClientError):
                connection.execute("CALL db.prepareForReplanning()")

    def take_copy(self, store: Engine, copy_all: Callable[[], None], *, anew: bool) -> None:
        from .mirroring import Mirror

        mirror = Mirror.between(store, self)
        if anew or not (mirror and mirror.holds_only_copies()):
            copy_all()
        if mirror:
            mirror.update(lasting=True)

    def ask(self, query: str, parameters: Parameters, *, timeout: float, write: bool) -> Rows:
        answer = partial(_answer, query, parameters, timeout)
        if not write:
            return self._consistently(lambda: self._connection.reading(answer))
        self._consistently(lambda: None)
        with self._connection.explained(), self._connection.session(write=True) as session:
            return answer(session)

    def close(self) -> None:
        self._connection.close()

    def _consistently(self, job: Callable[[], T]) -> T:
        """The result of a reading job during which no change was under way."""
        with self._connection.explained():
            while not (before := self._state).pending:
                try:
                    result = job()
                    if self._is_still(before):
                        return result
                except exceptions.Neo4jError:
                    if self._is_still(before):  # else it may have met what a writer just deleted
                        raise
            with self._turn():
                return job()

    def _is_still(self, before: State) -> bool:
        self._state = now = read_state(self._connection)
        return now == before

    @contextmanager
    def _turn(self) -> Iterator[Journal]:
        if self._state.pending == "undo":
            log.info("Waiting for a write to %s to end.", self.name)
        try:
            with turn(self._connection) as journal:
                self._state = read_state(self._connection)
                yield journal
        except exceptions.ClientError as error:
            if "Forbidden" not in (error.code or "") or not self._state.pending:
                raise
            self._state = read_state(self._connection)
            raise StoreError(
                f"A write to {self.name} is under way or was interrupted. Try again later, or have "
                "a user who may write there run `regfuse sources`, which settles it."
            ) from None


def _answer(query: str, parameters: Parameters, timeout: float, session: neo4j.Session) -> Rows:
    try:
        result = session.run(neo4j.Query(cast(Any, query), timeout=timeout), {**parameters})
        return list(result.keys()), [_plain(list(row)) for row in limited(result, timeout)]
    except exceptions.Neo4jError as error:
        if "TimedOut" in (error.code or ""):
            raise timed_out(timeout) from None
        raise


def _plain(value: Any) -> Any:
    if isinstance(value, graph.Path):
        return {"nodes": _plain(value.nodes), "relationships": _plain(value.relationships)}
    if isinstance(value, graph.Entity | dict):
        return {name: _plain(item) for name, item in sorted(value.items())}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
