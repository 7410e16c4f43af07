"""A study's folder with what is drawn for people: the report, and its figures as files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...study.results import Study
from ...study.storage.folder import change_study, holds_other_groups, save_study
from ...study.storage.outputs import remove_outputs
from ...study.storage.spreadsheet import write_tsv
from ...study.storage.staging import staged
from ..blocks import Figure
from ..presentation import WITHOUT_PATIENTS, Presentation
from .processes import meanwhile, uncollected

_JOURNAL_DPI = 600


def write_study(
    study: Study, out: str | Path, *, overwrite: bool = False, report: bool = True
) -> None:
    """Write the study folder with its report, whole or not at all.

    Parameters
    ----------
    study
        The study to write.
    out
        The folder to write it in.
    overwrite
        Replace an earlier study's files, and leave all others. What `explore` wrote there goes
        too, unless the groups are the same.
    report
        Whether to draw the report and its figures.

    Examples
    --------
    >>> write_study(study, "copy", report=False)
    >>> read_study("copy").grouping.sizes == study.grouping.sizes
    True
    """
    out = Path(out)
    other_groups = holds_other_groups(out, study)
    with staged(out, overwrite=overwrite) as draft:
        if report:
            with meanwhile([partial(save_study, study, draft)]):
                write_report(study, draft)
        else:
            save_study(study, draft)
    if other_groups:
        remove_outputs(out / "explore")


def update_study(folder: str | Path, step: Callable[[Study], Study]) -> Study:
    """Apply a step to the study in a folder, save what it changed, and renew the report.

    Other writers of the folder wait meanwhile. Files that the step did not change keep any edits.

    Parameters
    ----------
    folder
        The study's folder.
    step
        A function that takes the study and returns a changed one.

    Returns
    -------
    Study
        What the step returned.

    Examples
    --------
    >>> update_study("demo", lambda study: characterize(study, store, fdr=0.05)).grouping.k
    3
    """
    return change_study(Path(folder), step, write_report)


@uncollected()
def write_report(study: Study, draft: Path) -> None:
    """Write the report and figures/ into a study folder's draft."""
    from ..sections.inputs import provenance_tables
    from .contents import all_sections
    from .lookup import lookup_data
    from .rendering import render_page, with_pictures

    sections, choices = all_sections(study), study.require(Presentation)
    figures = [block for part in sections for block in part.blocks if isinstance(block, Figure)]
    folder, title = draft / "figures", choices.title or draft.parent.resolve().name
    folder.mkdir(exist_ok=True)
    with meanwhile([partial(_save, figure, folder, choices) for figure in figures]):
        render = partial(render_page, study, title, sections, lookup_data(study))
        pages = {"report.html": render()}
        if choices.without_patients:
            pages[WITHOUT_PATIENTS] = render(patients=False)
        for table in provenance_tables(study):
            write_tsv(table.rows, draft / f"{table.name}.tsv")
    for name, page in pages.items():
        (draft / name).write_text(with_pictures(page, folder), encoding="utf-8")


def _save(figure: Figure, folder: Path, choices: Presentation) -> None:
    from ..drawing.journal import at_width
    from ..drawing.style import save_figure, style

    with style():
        drawn, svg = figure.draw(), folder / f"{figure.name}.svg"
        save_figure(lambda: drawn, svg)
        if paths := [svg.with_suffix(f".{suffix}") for suffix in choices.figures]:
            save_figure(lambda: at_width(drawn, choices.width), *paths, dpi=_JOURNAL_DPI)
