"""Options that several commands share, so that their names and help agree."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from .output import Format

if TYPE_CHECKING:
    from ..graphstore.model import EdgeFilter
    from ..graphstore.store import Store

# The headings under which `regfuse --help` lists the commands.
ANALYSE, BUILD, ASK, SHARE = "Find subtypes", "Build the graph", "Ask the graph", "Share the graph"

StoreOption = Annotated[
    str | None,
    Option(
        "--store",
        envvar="REGFUSE_STORE",
        metavar="PATH|URL",
        help="The graph: a path, or a neo4j:// address. By default in your data folder.",
    ),
]
FormatOption = Annotated[Format, Option("--format", help="How to print the table.")]
SeedOption = Annotated[int, Option("--seed", min=0, help="Seed of every random step.")]
StudyArgument = Annotated[Path, Argument(metavar="DIR", help="A study folder.")]
OutOption = Annotated[Path, Option("--out", metavar="DIR", help="The study folder to write.")]
OverwriteOption = Annotated[
    bool, Option("--overwrite", help="Replace what an earlier run wrote to --out.")
]

CovariateOption = Annotated[
    list[str] | None,
    Option("--covariate", metavar="COLUMN", help="Adjust hazard ratios for it; repeatable."),
]
BatchOption = Annotated[
    str | None, Option("--batch", metavar="COLUMN", help="Check the subtypes against this batch.")
]

CHECKS = "Resampling"
RankingOption = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Ranks (name, rank) in place of the store's.", rich_help_panel="Method"
    ),
]
ResamplesOption = Annotated[
    int | None,
    Option(
        min=0,
        help="Reruns on 80% of the patients: 20, or 10 above 2,000 patients. 0 skips them.",
        rich_help_panel=CHECKS,
    ),
]
SchedulerOption = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Use this Dask scheduler's workers.", rich_help_panel=CHECKS),
]
JobsOption = Annotated[
    int | None,
    Option(min=1, help="Reruns at a time; by default one for each core.", rich_help_panel=CHECKS),
]


def _edges(name: str, metavar: str, help: str, **settings: Any) -> Any:
    return Option(name, metavar=metavar, help=help, rich_help_panel="Which edges count", **settings)


@dataclass(frozen=True)
class GraphOptions:
    """A store to read, and which of its edges count."""

    store: StoreOption = None
    source: Annotated[
        list[str] | None, _edges("--source", "NAME", "Only this source's edges; repeatable.")
    ] = None
    evidence: Annotated[
        list[str] | None,
        _edges("--evidence", "KIND", "Only validated, high-throughput or predicted; repeatable."),
    ] = None
    min_sources: Annotated[
        int, _edges("--min-sources", "N", "Only pairs with this many sources.", min=1)
    ] = 1

    def open(self) -> "Store":
        from ..graphstore.store import open_store

        return open_store(self.store)

    @property
    def edges(self) -> "EdgeFilter":
        from ..graphstore.model import EdgeFilter

        return EdgeFilter(tuple(self.source or ()), tuple(self.evidence or ()), self.min_sources)


def expand_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of each dataclass parameter, and hand the command the dataclass."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [own[name]]
        )
    ]

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        built = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**values, **built)

    vars(expanded)["__signature__"] = inspect.Signature(parameters)
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
