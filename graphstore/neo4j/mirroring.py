"""Keeping the local server up to date with a store, without harm to what a user put there.

A ledger beside the server lists each source and study that came from a store. Only those are ever
replaced or removed; all else in the server is the user's.
"""

import hashlib
import json
import logging
from typing import Self
from urllib.parse import urlsplit

import pyarrow as pa

from .. import writing
from ..embedded.engine import Embedded
from ..embedded.snapshot import write_whole
from ..engine import Engine, Reader, Transaction
from ..rows import having
from ..schema import ELEMENTS, MOLECULE, OWNED, RELEASE, STUDY, Element, pc
from .server import LocalServer

log = logging.getLogger(__name__)

# Where an entry of the ledger came from, if not from the one store that it names.
_ANY_STORE, _FOLDER = "any store", "a study folder"
_KEEPS_ITS_OWN = (
    "The local Neo4j keeps its own %s, which did not come from %s. "
    "`regfuse copy --overwrite` replaces all that it holds."
)
_STAMPED = {
    RELEASE: ("id", "release", "loaded_at", "sha256", "options", "edges"),
    STUDY: ("id", "published_at", "details"),
}


class Mirror:
    """The local server, as a copy of an embedded store."""

    def __init__(self, store: Engine, server: Engine) -> None:
        self._store, self._server = store, server
        self._file = LocalServer().folder / "mirrored.json"
        try:
            self._ledger: dict[str, str] = json.loads(self._file.read_text())
        except (OSError, ValueError):
            self._ledger = {}  # then all is the user's
        self._contents: dict[str, str] = {}

    @classmethod
    def between(cls, store: Engine, server: Engine) -> Self | None:
        """The mirror, if one of these is an embedded store and the other the local server."""
        fits = isinstance(store, Embedded) and LocalServer().serves(urlsplit(server.name))
        return cls(store, server) if fits else None

    def holds_only_copies(self) -> bool:
        """Whether none of the server's sources and studies is the user's own."""
        return not any(map(self._users_own, (RELEASE, STUDY)))

    def update(self, *, lasting: bool = False) -> None:
        """Bring in what is new, and drop what the store no longer has.

        What a `lasting` update brings gives way only to a later state of the same store.
        """
        sources, studies = (self._outdated(kind, lasting) for kind in (RELEASE, STUDY))
        self._save()
        if sources or studies:
            log.info("Bringing the local Neo4j up to date: %s.", ", ".join(sources + studies))
            with self._server.transaction() as graph:
                _swap(self._store, graph, sources, studies)
        self._ledger |= self._contents
        self._save()

    def is_from_folder(self, study: str) -> bool:
        """Whether a study was published in the server only to be drawn."""
        return self._ledger.get(_stamps(self._server, STUDY).get(study, "")) == _FOLDER

    def note_from_folder(self, study: str) -> None:
        """Let a study that was just published give way to any other of its name."""
        self._ledger[_stamps(self._server, STUDY)[study]] = _FOLDER
        self._save()

    def _save(self) -> None:
        write_whole(self._file, json.dumps(self._ledger).encode())

    def _users_own(self, kind: Element) -> set[str]:
        copies, origins = _stamps(self._store, kind), (self._store.name, _ANY_STORE, _FOLDER)
        return {
            name
            for name, stamp in _stamps(self._server, kind).items()
            if stamp != copies.get(name) and self._ledger.get(stamp) not in origins
        }

    def _outdated(self, kind: Element, lasting: bool) -> list[str]:
        """The sources or studies to replace or remove. Those that arrive enter the ledger."""
        wanted, present = _stamps(self._store, kind), _stamps(self._server, kind)
        users_own, outdated = self._users_own(kind), []
        for name in sorted(wanted.keys() | present.keys()):
            if name in users_own:
                if name in wanted:
                    log.warning(_KEEPS_ITS_OWN, name, self._store.name)
            elif name in wanted:
                is_new = wanted[name] != present.get(name)
                if self._is_edited(kind, name, wanted[name]) or is_new:
                    outdated.append(name)
                if lasting or wanted[name] not in self._ledger:
                    origin = _ANY_STORE if is_new and not lasting else self._store.name
                    self._ledger[wanted[name]] = origin
            elif self._ledger[present[name]] != _FOLDER:
                if _is_annotated(self._server, kind, name):
                    log.info("The local Neo4j keeps %s, as you have added to it.", name)
                else:
                    outdated.append(name)
        return outdated

    def _is_edited(self, kind: Element, name: str, stamp: str) -> bool:
        """Whether a user's Cypher has changed an owner's relationships in the store since."""
        parts = self._store.snapshot.manifest.parts if isinstance(self._store, Embedded) else {}
        files = " ".join(parts.get(e.name, {}).get(name, "") for e in OWNED[kind] if e.ends)
        self._contents[f"{stamp} files"] = files
        return self._ledger.get(f"{stamp} files", files) != files


def _stamps(graph: Reader, kind: Element) -> dict[str, str]:
    """For each source or study, a text that changes whenever it is loaded or published again."""
    rows = graph.table(kind, _STAMPED[kind]).to_pylist()
    return {row["id"]: hashlib.sha256(repr(row).encode()).hexdigest()[:20] for row in rows}


def _swap(store: Reader, graph: Transaction, sources: list[str], studies: list[str]) -> None:
    if not writing.owners(graph):
        writing.swap_all(graph, {element: store.table(element) for element in ELEMENTS.values()})
        return
    if sources:
        tables = {e: having(store.table(e), sources, e.owner) for e in OWNED[RELEASE]}
        # Edges may use molecules that their catalogue has withdrawn.
        is_new = ~pc.field("id").isin(graph.table(MOLECULE)["id"])
        withdrawn = store.table(MOLECULE).filter(pc.field("withdrawn_by").is_valid() & is_new)
        tables[MOLECULE] = pa.concat_tables([tables[MOLECULE], withdrawn])
        writing.swap_sources(graph, sources, tables)
    for study in studies:
        tables = {e: having(store.table(e), [study], e.owner) for e in OWNED[STUDY]}
        writing.swap_study(graph, study, tables)


def _is_annotated(server: Reader, kind: Element, owner: str) -> bool:
    """Whether a user has added anything that would be lost with this source or study."""
    types = list(ELEMENTS)
    for element in OWNED[kind]:
        added = "any(key IN keys(x) WHERE NOT key IN $keys)"
        if not element.ends:
            added += " OR EXISTS { (x)-[e]-() WHERE NOT type(e) IN $types }"
        query = f"MATCH {element.pattern} WHERE x.{element.owner} = $owner AND ({added})"
        given = {"owner": owner, "keys": element.schema.names, "types": types}
        if len(server.read(f"{query} RETURN 1 AS added LIMIT 1", given)):
            return True
    return False
