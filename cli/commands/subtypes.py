"""Commands that find subtypes and compare methods."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

from ... import analysis, report, study
from ..cohort_options import CohortOptions
from ..derivation import Declarer, Derived, Keywords
from ..options import (
    METHOD,
    RESAMPLING,
    FormatOption,
    GraphOptions,
    OutOption,
    OverwriteOption,
    WorkerOptions,
)
from ..output import Format, print_study, print_table
from ..registry import ANALYSE, command

_PANELS = {
    **dict.fromkeys(["k", "ks", "method", "methods", "ranking"], METHOD),
    **dict.fromkeys(["resamples", "rewirings"], RESAMPLING),
}


def _shared_settings() -> set[str]:
    return {name for method in analysis.METHODS.values() for name in method.reads}


def _method_functions() -> dict[str, Declarer]:
    return {name: method.function for name, method in analysis.METHODS.items()}


@command(ANALYSE)
def subtype(
    *,
    files: CohortOptions,
    out: OutOption,
    overwrite: OverwriteOption = False,
    options: Annotated[Keywords, Derived(study.subtype, panels=_PANELS)],
    settings: Annotated[
        Keywords, Derived(analysis.Settings, options=_shared_settings(), panel=METHOD)
    ],
    keywords: Annotated[Keywords, Derived(_method_functions(), panel=METHOD)],
    workers: WorkerOptions,
    graph: GraphOptions,
) -> None:
    """Find a cohort's subtypes, test them, and write a study folder with its report."""
    from ...analysis.clustering.methods import method_named
    from ...study.storage.staging import check_target

    check_target(out, overwrite=overwrite)
    partial = "method" in options and method_named(options["method"]).partial
    with graph.open_if("ranking" not in options) as store, workers.open() as pool:
        with graph.preparing(store):
            cohort = files.read(partial=partial)
        result = study.subtype(
            cohort, store, workers=pool, **graph.edges, **options, **settings, **keywords
        )
    report.write_study(result, out, overwrite=overwrite, report="quick" not in options)
    print_study(result, out)


@command(ANALYSE)
def compare(
    *,
    files: CohortOptions,
    options: Annotated[Keywords, Derived(study.compare, panels=_PANELS)],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write the table and its figure here.")
    ] = None,
    overwrite: OverwriteOption = False,
    format: FormatOption = Format.TABLE,
    workers: WorkerOptions,
    graph: GraphOptions,
) -> None:
    """Run NCIS, consensus clustering, SNF, WSNF, NEMO and robust on one cohort, side by side."""
    if out:
        from ...report.pages.comparison import check_comparison_target

        check_comparison_target(out, overwrite=overwrite)
    with graph.open_if("ranking" not in options) as store, workers.open() as pool:
        table = study.compare(files.read(), store, workers=pool, **graph.edges, **options)
    print_table(table, format)
    if out:
        report.write_comparison(table, out, overwrite=overwrite)
