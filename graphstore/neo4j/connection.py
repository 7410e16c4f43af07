"""The official driver, with its failures put into words.

Each of regfuse's nodes carries the label `Regfuse` beside its own, and each of its queries asks
for that label, so other data in the same database is neither read nor changed.
"""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import uuid4

import neo4j
import pyarrow as pa
from neo4j import exceptions

from ..engine import FOR_EACH_ID, READ_ONLY, Parameters, Reader
from ..errors import StoreError, first_line
from ..rows import unnest
from ..schema import TEXT, WHOLE, Element, only_ours
from .server import LocalServer

T = TypeVar("T")

# The driver would print its own account of a failure beside ours.
logging.getLogger("neo4j").addHandler(logging.NullHandler())

_NODES_AT_ONCE = 500
# While its statistics lag behind a load, Neo4j may scan the whole index once for each id.
_EACH_ID = re.compile(r"\((\w+):\w+:Regfuse \{id: (?:row\.)?id\}\)\S*")


def run(runner: Any, query: str, parameters: Parameters | None = None) -> neo4j.Result:
    """Run one of regfuse's own queries in a session or a transaction."""
    query = _EACH_ID.sub(r"\g<0> USING INDEX SEEK \1:Regfuse(id)", only_ours(query))
    return runner.run(query, dict(parameters or {}))


class Connection(Reader):
    """A Neo4j database, named by NEO4J_DATABASE or else the user's default."""

    def __init__(self, address: str) -> None:
        if "@" in address:
            raise StoreError(
                "A user or password in the store's address would show in the process list. "
                "Give them as NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        self.address = address
        self._user = os.environ.get("NEO4J_USERNAME") or "neo4j"
        self._database = os.environ.get("NEO4J_DATABASE") or None
        self._has_answered = False
        try:
            parts = urlsplit(address)
            if not parts.scheme.startswith(("neo4j", "bolt")) or parts.port == 0:
                raise ValueError(parts.scheme)
            password = os.environ.get("NEO4J_PASSWORD") or LocalServer().password_for(parts)
            self._driver = neo4j.GraphDatabase.driver(
                address,
                auth=(self._user, password) if password else None,
                connection_timeout=10,
                connection_acquisition_timeout=15,
                # A firewall may drop an idle connection without a word, and a read would hang.
                max_connection_lifetime=120,
                fetch_size=20_000,
                notifications_min_severity="OFF",
                telemetry_disabled=True,
            )
        except (ValueError, exceptions.ConfigurationError):
            raise StoreError(
                "The store's address should look like neo4j://HOST:PORT, neo4j+s://HOST or "
                "bolt://HOST:PORT."
            ) from None
        self.is_local = LocalServer().serves(parts) is not None
        # Bookmarks let a reader on a cluster see what this process has written. The local server
        # needs none, and would wait in vain for one from before an import.
        self._bookmarks = None if self.is_local else neo4j.GraphDatabase.bookmark_manager()

    def session(self, *, write: bool) -> neo4j.Session:
        """A new session. In one that is not for writing, the server refuses any change."""
        return self._driver.session(
            database=self._database,
            default_access_mode=neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS,
            bookmark_manager=self._bookmarks,
        )

    def reading(self, job: Callable[[neo4j.Session], T]) -> T:
        """The result of a job that only reads, which is done again if its connection was lost."""
        try:
            with self.session(write=False) as session:
                result = job(session)
        except (exceptions.ServiceUnavailable, exceptions.SessionExpired):
            if not self._has_answered:
                raise
            with self.session(write=False) as session:
                result = job(session)
        self._has_answered = True
        return result

    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        return self.reading(lambda session: _table(session, query, parameters))

    def table(self, element: Element, columns: Sequence[str] | None = None) -> pa.Table:
        if not element.ends:
            return super().table(element, columns)
        # A record per node travels much quicker than one per edge.
        schema = element.schema_of(columns)
        if "head" in schema.names and set(schema.types) <= {TEXT, WHOLE}:
            # Many edges of a node agree in these properties, which are then sent only once.
            query = element.select(columns).replace("b.id AS", "collect(b.id) AS")
            return unnest(self.read(query), "head").select(schema.names).cast(schema)
        ends = {"tail": "a.id", "head": "endNode(x).id"}
        lists = ", ".join(f"[x IN edges | {ends.get(n, f'x.`{n}`')}]" for n in schema.names)
        tail, head = element.ends
        query = (
            f"MATCH (a:{tail}) WITH a, [(a)-[x:{element.name}]->(:{head}) | x] AS edges "
            f"WHERE size(edges) > 0 RETURN [{lists}] AS columns"
        )

        def fetch(session: neo4j.Session) -> pa.Table:
            records, parts = run(session, query), [schema.empty_table()]
            while nodes := records.fetch(_NODES_AT_ONCE):
                cells = zip(*(node[0] for node in nodes), strict=True)
                arrays = [pa.array(list(chain.from_iterable(column))) for column in cells]
                parts.append(pa.table(arrays, schema.names).cast(schema))
            return pa.concat_tables(parts)

        return self.reading(fetch)

    def last_transaction(self) -> str:
        """The server's bookmark of the last change by anyone, which reading sees from now on."""

        def bookmark(session: neo4j.Session) -> str:
            # The second query waits for a change that the first found committed but not applied.
            session.run("MATCH (s:RegfuseStore) RETURN count(s)").consume()
            marks = session.last_bookmarks().raw_values
            session.run("MATCH (s:RegfuseStore) RETURN count(s)").consume()
            return " ".join(sorted(marks)) or uuid4().hex

        return self.reading(bookmark)

    def execute(self, statement: str) -> None:
        """Run a statement that can be repeated, until no other client's stands in its way."""
        with self.session(write=True) as session:
            session.execute_write(lambda transaction: run(transaction, statement).consume())

    def close(self) -> None:
        self._driver.close()

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into a `StoreError` with the cause and the remedy."""
        try:
            yield
        except (exceptions.Neo4jError, exceptions.DriverError, OSError) as error:
            raise StoreError(self._explanation(error)) from None
        except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
            raise StoreError(
                f"One of regfuse's properties in {self.address} was given a value of another type "
                f"({first_line(error)[:120]}). Set it back with `regfuse query --write`."
            ) from None
        except ValueError as error:
            if self._has_answered:
                raise
            raise StoreError(self._explanation(error)) from None  # a host that cannot be looked up

    def _explanation(self, error: Exception) -> str:
        server = f"Neo4j at {self.address}"
        if isinstance(error, exceptions.AuthError):
            return (
                f"{server} refused the user {self._user!r}. "
                "Check NEO4J_USERNAME and NEO4J_PASSWORD."
            )
        if not isinstance(error, exceptions.Neo4jError):
            if self._has_answered:
                return f"Lost the connection to {server}. Check the server, and retry."
            return (
                f"Cannot reach {server}. Check the address and that the server runs; "
                "`regfuse neo4j start` starts a local one."
            )
        code = error.code or ""
        if "Memory" in code:
            return (
                f"{server} ran out of memory. Raise server.memory.heap.max_size (locally: "
                "`regfuse neo4j start --heap 8g`), and dbms.memory.transaction.total.max if it "
                "is set."
            )
        if code.endswith("AccessMode"):
            return READ_ONLY
        return f"{server} says: {first_line(error.message)}"


def _table(session: neo4j.Session, query: str, parameters: Parameters | None) -> pa.Table:
    """The rows of a query that names each column with AS.

    The driver spends most of its time per record, so many rows travel as one.
    """
    names = re.findall(r"AS `?(\w+)", query.rpartition("RETURN")[2])
    collecting = f"RETURN collect([{', '.join(f'`{name}`' for name in names)}]) AS rows"
    whole = f"CALL {{\n{query}\n}} {collecting}"
    if FOR_EACH_ID in query and "collect(" not in query:
        # A row per edge, for many molecules, would fill the server's heap if all were collected.
        of_one = whole.replace(FOR_EACH_ID, "WITH one WITH one AS id\n")
        whole = f"UNWIND $ids AS one CALL {{ WITH one {of_one} }} RETURN rows"
    rows = list(chain.from_iterable(run(session, whole, parameters).value()))
    if not rows:
        return pa.table({name: pa.nulls(0) for name in names})
    return pa.table([pa.array(column) for column in zip(*rows, strict=True)], names=names)
