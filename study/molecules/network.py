"""The network that a study drew on: its sources, and which of their edges counted."""

import logging
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, Self

from ...graphstore.model import ALL_EDGES, EdgeFilter
from ...graphstore.store import Store
from ..graph.coverage import proper_name
from ..records import Record, Stored
from ..results import Study

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SourceUsed:
    """A source as it was loaded. One that is `added_later` had no part in making the groups."""

    source: str
    release: str
    files: list[str]
    sha256: list[str]
    url: str
    terms: str
    options: dict[str, Any]
    edges: int
    citation: str = field(default="", compare=False)
    added_later: bool = field(default=False, compare=False)

    @property
    def title(self) -> str:
        """Its name and release."""
        return f"{proper_name(self.source)} {self.release}".strip()


@dataclass(frozen=True)
class Network(Record):
    """Every source that a step of the study used.

    Attributes
    ----------
    filter
        The edges that counted when the groups were made.
    last_filter
        Those that counted in the latest step, if there was one.
    """

    SECTION: ClassVar[str] = "network"

    sources: Annotated[list[SourceUsed], Stored("sources")]
    filter: EdgeFilter = ALL_EDGES
    last_filter: EdgeFilter | None = None

    @classmethod
    def of(cls, store: Store, edges: EdgeFilter = ALL_EDGES) -> Self:
        """The network in this store."""
        names = [column.name for column in fields(SourceUsed) if column.name != "added_later"]
        loaded = ({name: getattr(release, name) for name in names} for release in store.releases())
        return cls([SourceUsed(**source) for source in loaded], edges)


def study_edges(study: Study) -> EdgeFilter:
    """The edges that the study last used, which later steps keep to unless told otherwise."""
    network = study.get(Network)
    return (network.last_filter or network.filter) if network else ALL_EDGES


def with_network(study: Study, store: Store, edges: EdgeFilter) -> Study:
    """Record that a later step used this store and filter, and say if the store is another."""
    earlier, current = study.get(Network) or Network([]), Network.of(store).sources
    added = [source for source in current if source not in earlier.sources]
    gone = [source for source in earlier.sources if source not in current]
    if earlier.sources and (added or gone):
        changes = [
            f"{verb} {', '.join(source.title for source in sources)}"
            for verb, sources in (("adds", added), ("lacks", gone))
            if sources
        ]
        log.info("This is not the store that the study used: it %s.", " and ".join(changes))
    sources = [*earlier.sources, *(replace(source, added_later=True) for source in added)]
    return study.with_records(Network(sources, earlier.filter, edges))
