"""What a store asks of a database. Only set-up and bulk writing differ between the two engines."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .errors import StoreError

if TYPE_CHECKING:
    import pyarrow as pa

    from .schema import Element

T = TypeVar("T")
Parameters = Mapping[str, Any]
Rows = tuple[list[str], list[list[Any]]]

MAX_ROWS = 5_000_000
FOR_EACH_ID = "UNWIND $ids AS id\n"  # how our queries about many molecules start
READ_ONLY = "This query would change the graph. Give `write=True` to allow it."


class Reader(ABC):
    """Runs regfuse's own queries."""

    @abstractmethod
    def read(self, query: str, parameters: Parameters | None = None) -> pa.Table:
        """The rows of a query, which sees only regfuse's part of the graph."""

    def records(self, query: str, parameters: Parameters) -> list[dict[str, Any]]:
        """The same rows as `read`, each as a dictionary."""
        return self.read(query, parameters).to_pylist()

    def table(self, element: Element, columns: Sequence[str] | None = None) -> pa.Table:
        """Every node of a label, or every relationship of a type, in some columns or in all."""
        return self.read(element.select(columns)).cast(element.schema_of(columns))


class Transaction(ABC):
    """Changes that others see all at once or never.

    Tables have the columns of `Element.schema`; relationships' text may be dictionary-encoded.
    """

    @abstractmethod
    def table(self, element: Element) -> pa.Table:
        """An element's rows as changed so far. Relationships may have a user's columns too."""

    @abstractmethod
    def unlinked(self, ids: Collection[str]) -> list[str]:
        """Those of the molecules that no relationship touches, not even a user's."""

    @abstractmethod
    def put_nodes(self, element: Element, nodes: pa.Table) -> None:
        """Add nodes, or set the properties of those that exist."""

    @abstractmethod
    def delete_nodes(self, element: Element, ids: list[str]) -> None:
        """Delete nodes, and any relationship still attached to them."""

    @abstractmethod
    def swap_relationships(self, element: Element, owners: Collection[str], new: pa.Table) -> None:
        """Delete the relationships of these owners and add the new ones."""


class Engine(Reader):
    """An open database. `name` says where it is, without a password."""

    name: str

    @abstractmethod
    def state(self) -> str:
        """A text that differs after any change of the graph, whoever made it."""

    @abstractmethod
    def kept_folder(self) -> Path | None:
        """Where tables that were worked out from the graph may stay, if anywhere."""

    @abstractmethod
    def sources(self) -> list[str]:
        """The names of the loaded sources, in order."""

    @abstractmethod
    def transaction(self) -> AbstractContextManager[Transaction]:
        """Wait for any other writer, then commit on leaving the block without an error."""

    def take_copy(self, store: Engine, copy_all: Callable[[], None], *, anew: bool) -> None:
        """Become a copy of a store. Unless `anew`, an engine may bring over only what differs."""
        copy_all()

    @abstractmethod
    def ask(self, query: str, parameters: Parameters, *, timeout: float, write: bool) -> Rows:
        """Run a user's query as it is. Nodes and relationships come back as dictionaries."""

    @abstractmethod
    def close(self) -> None:
        """Release the file or the connection."""


def limited(rows: Iterable[T], timeout: float) -> Iterator[T]:
    """The rows of a user's query. A small result in the engine can unfold into billions."""
    deadline = time.monotonic() + timeout
    for count, row in enumerate(rows):
        if count == MAX_ROWS:
            raise too_many_rows()
        if time.monotonic() > deadline:
            raise timed_out(timeout)
        yield row


def too_many_rows() -> StoreError:
    """The error for a result that is too large to hold."""
    return StoreError(f"The query gives over {MAX_ROWS:,} rows. Narrow it, or add a LIMIT.")


def timed_out(timeout: float) -> StoreError:
    """The error for a query that was stopped."""
    return StoreError(f"The query was stopped after {timeout:g} s. Narrow it, or raise `timeout=`.")
