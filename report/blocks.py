"""What a part of the report is made of. All text is plain, and is escaped where it is shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Figure:
    """A picture, saved as figures/NAME.svg. `draw` is called with the report's style in force."""

    name: str
    caption: str
    draw: Callable[[], "matplotlib.figure.Figure"]


@dataclass(frozen=True)
class Table:
    """Rows to show, under readable column names.

    NAME.tsv holds the study's table of this name, or else these rows.
    """

    name: str
    caption: str
    rows: pd.DataFrame


@dataclass(frozen=True)
class Heading:
    """A title within a section."""

    text: str


Block = str | Heading | Figure | Table


@dataclass(frozen=True)
class Section:
    """One topic. Without blocks it only adds its sentences to the report.

    Attributes
    ----------
    blocks : paragraphs, headings, figures and tables, in order.
    findings : sentences for "What was found", at the top.
    trust : sentences for "How far to trust it", below them.
    methods : sentences for the methods paragraph, in the past tense.
    """

    title: str
    blocks: Sequence[Block] = ()
    findings: Sequence[str] = ()
    trust: Sequence[str] = ()
    methods: Sequence[str] = ()
