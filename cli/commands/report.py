"""The command that draws a study's report again."""

from __future__ import annotations

from functools import partial
from typing import Annotated

from typer import echo

from ... import graphstore
from ... import report as reports
from ..derivation import Derived, Keywords
from ..options import StoreOption, StudyArgument
from ..registry import SHARE, command

_METAVARS = {"names": "N=TEXT", "colours": "N=COLOUR", "width": "MM"}


@command(SHARE)
def report(
    *,
    folder: StudyArgument,
    options: Annotated[Keywords, Derived(reports.present, metavars=_METAVARS)],
    store: StoreOption = None,
) -> None:
    """Draw the report again, with your names, colours and tracks, and figures for a journal."""
    from ...report.presentation import WITHOUT_PATIENTS, Presentation
    from ...study.groups.publishing import publish, published_names

    study = reports.update_study(folder, partial(reports.present, **options))
    echo(f"Report: {folder / 'report.html'}")
    choices = study.require(Presentation)
    if choices.figures:
        echo(f"Figures, {choices.width:g} mm wide: {folder / 'figures'}")
    if choices.without_patients:
        echo(f"Without patient data: {folder / WITHOUT_PATIENTS}")
    if options.keys() & {"names", "colours"}:
        with graphstore.open_store(store, write=True) as graph:
            for name in published_names(study, graph):
                publish(study, graph, name)
