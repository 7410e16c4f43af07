"""Options that several commands share, so that their names and help agree."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .. import graphstore, study
from .derivation import Derived, Keywords
from .output import Format

METHOD, RESAMPLING = "Method", "Resampling"

StoreOption = Annotated[
    str | None,
    Option(
        "--store",
        envvar="REGFUSE_STORE",
        metavar="PATH|URL",
        help="The graph: a path, or a neo4j:// address. By default in your data folder.",
    ),
]
FormatOption = Annotated[
    Format, Option("--format", metavar="|".join(Format), help="How to print the table.")
]
StudyArgument = Annotated[Path, Argument(metavar="DIR", help="A study folder.")]
OutOption = Annotated[Path, Option("--out", metavar="DIR", help="The study folder to write.")]
OverwriteOption = Annotated[
    bool, Option("--overwrite", help="Replace what an earlier run wrote to --out.")
]


@dataclass(frozen=True)
class GraphOptions:
    """A store to read, and which of its edges count."""

    store: StoreOption = None
    filter: Annotated[
        Keywords | None,
        Derived(
            graphstore.EdgeFilter,
            options=["sources", "evidence", "min_sources"],
            panel="Which edges count",
        ),
    ] = None

    def open(self) -> graphstore.Store:
        return graphstore.open_store(self.store)

    def open_if(self, needed: bool) -> AbstractContextManager[graphstore.Store | None]:
        """The store if the work needs one or the user named one."""
        return self.open() if needed or self.store else nullcontext()

    def preparing(self, store: graphstore.Store | None) -> AbstractContextManager[object]:
        """Get the store ready while the block reads a cohort. Any error recurs at its first use."""
        from ..analysis.threads import beside
        from ..study.graph.loading import prepare_store

        return beside(partial(prepare_store, store, **self.edges)) if store else nullcontext()

    @property
    def edges(self) -> Keywords:
        """`edges=` if any of its options was given, so that a function keeps its own default."""
        return {"edges": graphstore.EdgeFilter(**self.filter)} if self.filter else {}


@dataclass(frozen=True)
class WorkerOptions:
    """Where reruns are computed."""

    keywords: Annotated[
        Keywords,
        Derived(
            study.open_workers,
            options=["scheduler"],
            panel=RESAMPLING,
            metavars={"scheduler": "ADDRESS"},
        ),
    ]

    def open(self) -> AbstractContextManager:
        return study.open_workers(**self.keywords)
