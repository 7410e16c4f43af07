"""All or nothing, in transactions that are small enough for any heap.

One writer at a time holds a lock, which the server releases if the writer dies. The writer marks
the store as `pending: 'undo'`, and adds in batches. With each batch it commits a journal entry that
would undo it. What is to go is not deleted, but listed in entries that would finish the change.
Setting the mark to 'finish' is the commit. Then whoever holds the lock, the writer or the next
regfuse to come by, carries out the entries of that kind, drops the others and clears the mark.

Readers trust only what they read while the store was unmarked and its count of changes stood still.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

import neo4j
from neo4j import exceptions

from ..errors import StoreError
from ..model import KINDS
from ..schema import ELEMENTS, MOLECULE, Element
from ..version import FORMAT_VERSION, check_format
from .connection import Connection, run

log = logging.getLogger(__name__)

Outcome = Literal["undo", "finish"]

_SET_UP = (
    "CREATE CONSTRAINT regfuse_store IF NOT EXISTS FOR (s:RegfuseStore) REQUIRE s.id IS UNIQUE",
    "CREATE INDEX regfuse_id IF NOT EXISTS FOR (n:Regfuse) ON (n.id)",
    "CREATE INDEX regfuse_name IF NOT EXISTS FOR (n:Regfuse) ON (n.name)",
    "CALL db.awaitIndex('regfuse_id')",
    "CALL db.awaitIndex('regfuse_name')",
)
_STORE = "(s:RegfuseStore {id: 'store'})"


class State(NamedTuple):
    """The store's format, how often a writer has begun, and what its last change still needs."""

    format: int = 0
    changes: int = 0
    pending: Outcome | None = None


def read_state(connection: Connection) -> State:
    """The state of the store, unless a later regfuse has written it."""
    query = f"MATCH {_STORE} RETURN s.format, s.changes, s.pending"
    state = State(*connection.reading(lambda session: run(session, query).single()) or ())
    check_format(state.format, connection.address)
    return state


def setting(element: Element, *, create: bool = False) -> str:
    """The query that gives nodes the properties in `$rows`."""
    node = f"CREATE (x:{element.name})" if create else f"MATCH (x:{element.name} {{id: row.id}})"
    query = f"UNWIND $rows AS row {node} SET x += row"
    if element is MOLECULE:  # Browser colours by label, so a molecule carries its kind as one.
        query += f" REMOVE x:{':'.join(KINDS)}"
        for kind in KINDS:
            query += f" FOREACH (_ IN CASE x.kind WHEN '{kind}' THEN [1] END | SET x:{kind})"
    return query


@contextmanager
def turn(connection: Connection) -> Iterator["Journal"]:
    """Wait for any writer, and settle what an interrupted one has left."""
    for statement in _SET_UP:
        connection.execute(statement)
    session = connection.session(write=True)
    try:
        lock = session.begin_transaction()
        lock.run("MERGE (s:RegfuseStore {id: 'lock'}) SET s.taken_at = datetime()").consume()
        journal = Journal(connection, lock)
        if pending := read_state(connection).pending:
            if pending == "undo":
                log.info("Undoing an interrupted write to %s.", connection.address)
            journal.settle()
        yield journal
    finally:
        with suppress(exceptions.Neo4jError, exceptions.DriverError):  # the lock is gone already
            session.close()


class Journal:
    """The steps of a change, for the holder of the lock."""

    def __init__(self, connection: Connection, lock: neo4j.Transaction) -> None:
        self._connection, self._lock = connection, lock
        self._number, self._entries = 0, 0

    @contextmanager
    def change(self) -> Iterator[None]:
        """Keep the steps that are taken in this block, or undo them if it raises."""
        self._take_over("s.pending = 'undo'")
        try:
            yield
            with self.step() as transaction:
                run(transaction, f"MATCH {_STORE} SET s.pending = 'finish'")
        except Exception:
            # If the server is out of reach, the next regfuse that reaches it does this.
            with suppress(exceptions.Neo4jError, exceptions.DriverError, StoreError):
                self.settle()
            raise
        self.settle()

    @contextmanager
    def step(self) -> Iterator[neo4j.Transaction]:
        """One small transaction. It is not managed, which would retry a full heap in vain."""
        self._lock.run("RETURN 1").consume()  # an idle connection may be dropped
        with self._connection.session(write=True) as session, session.begin_transaction() as step:
            # Writing to the node first makes a successor wait until this step has ended.
            fence = f"MATCH {_STORE} SET s.changed_at = datetime() RETURN s.changes"
            if step.run(fence).value() != [self._number]:  # pyright: ignore
                raise StoreError(
                    f"Another regfuse has taken over at {self._connection.address}. Try again."
                )
            yield step

    def note(
        self, step: neo4j.Transaction, outcome: Outcome, element: Element, **what: Any
    ) -> None:
        """Enter what this outcome takes: the `ids` to delete, or as JSON the `rows` to restore.

        A relationship's id is Neo4j's own. As those are reused, its `owners` must be given too.
        """
        self._entries += 1
        entry = {"number": self._entries, "outcome": outcome, "element": element.name, **what}
        step.run("CREATE (:RegfuseJournal $entry)", entry=entry)

    def settle(self) -> None:
        """Carry out the entries of the pending outcome, the last first, and clear the mark."""
        pending = self._take_over()
        entries = "MATCH (j:RegfuseJournal) RETURN id(j) AS id ORDER BY j.number DESC"
        with self.step() as step:
            ids = step.run(entries).value()
        for id_ in ids:
            with self.step() as step:
                taking = "MATCH (j) WHERE id(j) = $id WITH j, j{.*} AS entry DELETE j RETURN entry"
                (entry,) = step.run(taking, id=id_).value()
                if entry["outcome"] == pending:
                    _carry_out(step, entry)
        with self.step() as step:
            run(step, f"MATCH {_STORE} REMOVE s.pending")

    def _take_over(self, *assignments: str) -> Outcome | None:
        """Raise the count of changes, which stops any step that an earlier writer has under way."""
        self._lock.run("RETURN 1").consume()
        counting = ["s.format = $format", "s.changes = coalesce(s.changes, 0) + 1", *assignments]
        query = f"MERGE {_STORE} SET {', '.join(counting)} RETURN s.changes, s.pending"
        with self._connection.session(write=True) as session:
            ((self._number, pending),) = run(session, query, {"format": FORMAT_VERSION}).values()
        return pending


def _carry_out(step: neo4j.Transaction, entry: dict[str, Any]) -> None:
    element = ELEMENTS[entry["element"]]
    if "rows" in entry:
        run(step, setting(element), {"rows": json.loads(entry["rows"])})
    elif element.ends:
        query = (
            f"UNWIND $ids AS i MATCH ()-[x:{element.name}]->() "
            f"WHERE id(x) = i AND coalesce(x.{element.owner}, '') IN $owners DELETE x"
        )
        run(step, query, entry)
    else:
        run(step, f"UNWIND $ids AS id MATCH (x:{element.name} {{id: id}}) DETACH DELETE x", entry)
