"""Commands that start from survival."""

from __future__ import annotations

from typing import Annotated

from ... import report, study
from ..cohort_options import CohortOptions
from ..derivation import Derived, Keywords
from ..options import GraphOptions, OutOption, OverwriteOption, StudyArgument, WorkerOptions
from ..output import Format, print_study, print_table
from ..registry import ANALYSE, command


@command(ANALYSE)
def prognosis(
    *,
    files: CohortOptions,
    out: OutOption,
    overwrite: OverwriteOption = False,
    options: Annotated[Keywords, Derived(study.prognosis, panel="Risk score")],
    workers: WorkerOptions,
    graph: GraphOptions,
) -> None:
    """Fit a cross-validated risk score, and divide the patients by it."""
    from ...report.sections.outcomes.prognosis import findings
    from ...study.outcomes.records import Prognosis
    from ...study.storage.staging import check_target

    check_target(out, overwrite=overwrite)
    with graph.open() as store, workers.open() as pool:
        result = study.prognosis(files.read(), store, workers=pool, **graph.edges, **options)
    report.write_study(result, out, overwrite=overwrite)
    print(*findings(result.require(Prognosis)), sep="\n", end="\n\n")
    print_study(result, out)


@command(ANALYSE)
def survival(
    *,
    folder: StudyArgument,
    options: Annotated[Keywords, Derived(study.survival)],
) -> None:
    """Compare a study's groups on another endpoint, or adjusted for other covariates."""
    from ...report.survival_words import survival_finding, term_name
    from ...study.clinical.survival import Survival

    result = report.update_study(folder, lambda stored: study.survival(stored, **options))
    survival = result.require(Survival)
    groups = survival.groups[["patients", "events", "median_time", "five_year"]].round(2)
    groups.insert(0, "group", survival.groups["subtype"].map(result.grouping.name))
    print_table(groups.rename(columns={"median_time": "median_days"}), Format.TABLE)
    if (ratios := survival.hazard_ratios) is not None:
        ratios = ratios.assign(term=[term_name(result, term) for term in ratios["term"]])
        print()
        print_table(ratios[["model", "term", "hazard_ratio", "lower", "upper", "p"]], Format.TABLE)
    print(f"\n{survival_finding(result)}\nReport: {folder / 'report.html'}")
