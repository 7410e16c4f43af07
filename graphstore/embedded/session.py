"""One open Ladybug file.

This module is also the program that `worker.py` starts, under any release of Ladybug, so it
imports nothing from regfuse.
"""

import os
import pickle
import re
import signal
import sys
import threading
from collections.abc import Iterator
from decimal import Decimal
from importlib import import_module
from queue import SimpleQueue
from typing import Any

RELEASE = "0.18.3"  # whose faults workarounds.py knows
MAX_MEMORY = 2**32
_MAX_THREADS = 4
# In a lean index, how the name of a property kept as text starts, and what joins a list.
AS_TEXT, SEPARATOR = "__", "\x1f"


class Session:
    """A connection to a file. Every failure of the engine is a RuntimeError."""

    def __init__(self, file: str, write: bool = False, any_release: bool = False) -> None:
        ladybug = _load_ladybug()
        if not any_release and (installed := ladybug.__version__) != RELEASE:
            raise RuntimeError(
                f"This environment has Ladybug {installed}, which may give wrong rows; regfuse "
                f"needs {RELEASE}. Run `pip install ladybug=={RELEASE}`, or give regfuse an "
                "environment of its own."
            )
        buffers, file_size = _reservations(file, write)
        # A second thread makes COPY no faster, and costs a tenth more memory.
        threads = 1 if write else min(os.cpu_count() or 1, _MAX_THREADS)
        self._database = ladybug.Database(
            file,
            read_only=not write,
            max_db_size=file_size,
            buffer_pool_size=buffers,
            max_num_threads=threads,
        )
        self._connection = ladybug.Connection(self._database)

    def run(self, statement: str) -> list[list[Any]]:
        """The rows of one of regfuse's own statements."""
        with self._connection.execute(statement) as result:
            return result.get_all()

    def arrow(self, query: str, parameters: dict[str, Any]) -> Any:
        """The rows of a query as an Arrow table."""
        with self._connection.execute(query, parameters) as result:
            return result.get_as_arrow(100_000)

    def records(self, query: str, parameters: dict[str, Any]) -> list[dict[str, Any]]:
        """The rows of a query as dictionaries."""
        with self._connection.execute(query, parameters) as result:
            names = result.get_column_names()
            return [dict(zip(names, row, strict=True)) for row in result]

    def save(self, query: str, file: str) -> None:
        """Write the rows of a query to an Arrow file."""
        import pyarrow as pa

        rows = self.arrow(query, {})
        if any("struct" in str(kind) for kind in rows.schema.types):
            # The engine's own Arrow is malformed where a struct is null.
            rows = pa.Table.from_pylist(self.records(query, {}), rows.schema)
        with pa.ipc.new_file(file, rows.schema) as writer:
            writer.write(rows)

    def ask(
        self, statement: str, parameters: dict[str, Any], max_rows: int
    ) -> tuple[list[str], list[list[Any]] | None]:
        """The columns and the rows of a user's statement; no rows if there are too many."""
        # With a parameter, Ladybug takes one statement only, as Neo4j does.
        with self._connection.execute(statement, {"_": 0, **parameters}) as result:
            fits = result.get_num_tuples() <= max_rows
            return result.get_column_names(), [_plain(row) for row in result] if fits else None

    def close(self) -> None:
        """Release the file."""
        self._connection.close()
        self._database.close()


def _load_ladybug() -> Any:
    try:
        # The package itself would hide why its library cannot be loaded.
        import_module("ladybug._lbug")
    except ImportError as error:
        # Its wheel brings OpenSSL along, so one that lacks it was built or installed otherwise.
        needs = "OpenSSL 3" if re.search("libssl|libcrypto", str(error)) else f"more ({error})"
        raise RuntimeError(
            f"The embedded engine, Ladybug, needs {needs}. Install its wheel again with `pip "
            "install --force-reinstall --only-binary ladybug regfuse`, or keep the graph in Neo4j."
        ) from None
    return import_module("ladybug")


def _reservations(file: str, write: bool) -> tuple[int, int]:
    """The bytes of address space for the engine's buffers, and for its file.

    Its defaults add up to 8 TB, which fails under a cluster's `ulimit -v`.
    """
    limit = -1
    if sys.platform != "win32":
        import resource

        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    limited = 0 < limit < 2**40
    if write:
        return (limit // 3, 2**29) if limited else (0, 2**35)  # 0 is most of the machine's memory
    file_size = 2 ** max(os.stat(file).st_size.bit_length(), 26)  # noqa: PTH116
    return min(limit // 6, MAX_MEMORY) if limited else MAX_MEMORY, file_size


def _plain(value: Any) -> Any:
    """A value as Neo4j would give it: a node or a relationship is the properties that it has."""
    if isinstance(value, dict):
        if "_NODES" in value:
            return {"nodes": _plain(value["_NODES"]), "relationships": _plain(value["_RELS"])}
        if "_ID" in value:
            value = dict(_properties(value))
        return {name: _plain(item) for name, item in sorted(value.items())}
    if isinstance(value, Decimal):  # the sum of whole numbers
        return int(value) if value == int(value) else float(value)
    return [_plain(item) for item in value] if isinstance(value, list) else value


def _properties(entity: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in entity.items():
        if name == f"{AS_TEXT}score" and value is not None:
            yield "score", float(value)
        elif name.startswith(AS_TEXT) and isinstance(value, str):
            yield name.removeprefix(AS_TEXT), value.split(SEPARATOR) if value else []
        elif value is not None and not name.startswith("_"):
            yield name, value


def _serve() -> None:
    """Answer each pickled (method, arguments) on standard input with (succeeded, value)."""
    requests: SimpleQueue[tuple[str, tuple]] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # regfuse has ended, perhaps killed in the middle of a statement

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    threading.Thread(target=listen, daemon=True).start()
    session = None
    while True:
        method, arguments = requests.get()
        try:
            if method == "open":
                session, reply = Session(*arguments), (True, None)
            else:
                reply = True, getattr(session, method)(*arguments)
        except Exception as error:
            reply = False, str(error) or type(error).__name__
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
