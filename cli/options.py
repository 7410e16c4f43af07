"""Options that several commands share, so that their names and help agree."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from .output import Format

if TYPE_CHECKING:
    from ..graphstore.model import EdgeFilter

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

_EDGES = "Which edges count"
SourceOption = Annotated[
    list[str] | None,
    Option("--source", help="Only this source's edges; repeatable.", rich_help_panel=_EDGES),
]
EvidenceOption = Annotated[
    list[str] | None,
    Option(
        "--evidence",
        help="Only validated, high-throughput or predicted edges; repeatable.",
        rich_help_panel=_EDGES,
    ),
]
MinSourcesOption = Annotated[
    int,
    Option(
        "--min-sources", min=1, help="Only pairs with this many sources.", rich_help_panel=_EDGES
    ),
]


def edge_filter(
    source: list[str] | None, evidence: list[str] | None, min_sources: int
) -> "EdgeFilter":
    """The three edge options as one filter."""
    from ..graphstore.model import EdgeFilter

    return EdgeFilter(tuple(source or ()), tuple(evidence or ()), min_sources)
