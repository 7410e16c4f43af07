"""The command that shows the whole job without any download."""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import Annotated

from ..derivation import Derived, Keywords
from ..options import OutOption, OverwriteOption
from ..output import print_study
from ..registry import ANALYSE, command


def _demo_options() -> Derived:
    from ...study import demonstration

    return Derived(demonstration.demo)


@command(ANALYSE)
def demo(
    *,
    out: OutOption = Path("regfuse-demo"),
    overwrite: OverwriteOption = False,
    options: Annotated[Keywords, _demo_options()],
) -> None:
    """Run the whole job offline on a simulated cohort and network, in a store of its own."""
    from ...report.pages.page import write_report, write_study
    from ...report.sections.outcomes import prognosis, replication
    from ...study import demonstration
    from ...study.outcomes.records import Prognosis
    from ...study.storage.folder import save_study
    from ...study.storage.staging import staged

    with staged(out, overwrite=overwrite) as folder:
        subtypes, validation, risk = demonstration.demo(folder, **options)
        save_study(subtypes, folder)
        write_report(subtypes, folder)
        write_study(validation, folder / "validation")
        write_study(risk, folder / "risk")
    print("The cohorts and the network are simulated.\n")
    print_study(subtypes, out)
    for name, findings in (
        ("validation", replication.findings(validation)),
        ("risk", prognosis.findings(risk.require(Prognosis))),
    ):
        print("", *findings, f"Report: {out / name / 'report.html'}", sep="\n")
    where = f"{shlex.quote(str(out))} --store {shlex.quote(str(out / 'store'))}"
    print(f"\nFor a journal's figures: regfuse report {where} --figures pdf")
    print(f"To see the network:      regfuse browser SIMTF1 --study {where}")
