"""What is worked out once for each state of a graph, and kept in memory or also on disk.

A kept file is only a shortcut. One that is missing, damaged or from other code is made again.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from isal.isal_zlib import crc32

from .engine import Engine

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")

_CHECKSUM_BYTES = 4


class Keeper:
    """The results for an engine's present state, by name. Several threads may ask at once."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._results: dict[str, tuple[object, Any]] = {}
        self._locks: dict[str, threading.Lock] = {}

    def value(self, name: str, make: Callable[[], T], options: object = None) -> T:
        """What `make` gives, which is called again only if the graph or the `options` change."""
        with self._locks.setdefault(name, threading.Lock()):
            key = self._engine.state(), options
            if name not in self._results or self._results[name][0] != key:
                self._results[name] = key, make()
            return self._results[name][1]

    def table(self, name: str, make: Callable[[], pa.Table]) -> pa.Table:
        """The same for a table, which later processes find on disk if the engine has a place."""
        return self.value(name, partial(self._from_disk, name, make))

    def _from_disk(self, name: str, make: Callable[[], pa.Table]) -> pa.Table:
        import pyarrow as pa

        state, folder = self._engine.state(), self._engine.kept_folder()
        if folder is None:
            return make()
        file, seed = folder / f"{name}.arrow", f"{state} {name} {_code()}\n".encode()
        with suppress(OSError):
            content = memoryview(file.read_bytes())
            body, checksum = content[len(seed) : -_CHECKSUM_BYTES], content[-_CHECKSUM_BYTES:]
            if content[: len(seed)] == seed and checksum == _checksum(body):
                return pa.ipc.open_stream(body).read_all()
        table, sink = make(), pa.BufferOutputStream()
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
            writer.write(table)
        body, draft = sink.getvalue(), file.with_suffix(f".{os.urandom(8).hex()}")
        if self._engine.state() == state:
            with suppress(OSError):  # the folder is read-only, or the disk full
                try:
                    folder.mkdir(exist_ok=True)
                    with draft.open("wb") as stream:
                        stream.writelines((seed, body, _checksum(body)))
                    draft.replace(file)
                finally:
                    draft.unlink(missing_ok=True)
        return table


def _checksum(content: Any) -> bytes:
    return crc32(content).to_bytes(_CHECKSUM_BYTES)


@cache
def _code() -> int:
    """A checksum of the modules and queries that make the kept tables."""
    here = Path(__file__).parent
    files = [*here.glob("*.py"), *here.with_name("cypher").glob("*.cypher")]
    return crc32(b"".join(file.read_bytes() for file in sorted(files)))
